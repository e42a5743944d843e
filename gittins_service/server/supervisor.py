"""Running the server: a small process that holds the socket and replaces workers that die."""

import logging
import os
import socket
import sys
import tempfile
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from ..errors import ServerError
from .logs import log_config
from .settings import Settings

_KEEP_ALIVE = 75  # seconds; longer than a client's or a proxy's, so that they close first
_SILENT_SECONDS = 30  # before a worker counts as hung; many may be starting on few cores


class _Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        # With its own copy of a worker's end open, it would wait out a ping to one that has died.
        for worker in self.processes:
            worker.child_conn.close()
        super().keep_subprocess_alive()


def serve(settings: Settings) -> None:
    config = uvicorn.Config(
        partial(_start_worker, settings),
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        lifespan="on",
        ws="none",
        log_config=log_config(settings),
        access_log=False,
        proxy_headers=settings.access_log,  # nothing else reads the client's address
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=settings.shutdown_seconds,
        timeout_worker_healthcheck=_SILENT_SECONDS,
    )
    with _bound(config) as listener, tempfile.TemporaryDirectory(prefix="gittins-") as counters:
        if sys.platform == "linux":  # drop a client that reads nothing; uvicorn would wait for it
            limit = min(round(1000 * settings.stall_seconds) + 1000, 2**31 - 1)
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, limit)
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = counters
        supervisor = _Supervisor(config, [listener])  # uvicorn.run would leave one worker unwatched
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise ServerError("a worker could not start; the log above has the cause")


def _bound(config: uvicorn.Config) -> socket.socket:
    try:
        return config.bind_socket()
    except SystemExit as stop:
        raise ServerError(f"cannot listen on {config.host}:{config.port}") from stop


def _start_worker(settings: Settings) -> ASGIApp:
    try:
        from .app import create_app  # only workers load numba; prometheus_client needs its folder

        return create_app(settings)
    except Exception:
        logging.getLogger("gittins_service").exception("A worker could not start")
        sys.exit(STARTUP_FAILURE)  # or it would be started again for ever
