"""Lookups over HTTP and on the command line."""

import socket
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx2
from scipy.special import betaincinv

from gittins_service import Client

from .lookups import GITTINS, HORIZON, decision_seconds
from .servers import GITTINS_COMMAND, gittins_server, running
from .timing import report, seconds, table_states

_CONNECTIONS = 16


def lookup_paths(count: int) -> list[str]:
    return [
        f"/v1/index/gittins?horizon={HORIZON}&t={t}&successes={successes}&failures={failures}"
        for t, successes, failures in zip(*table_states(HORIZON, count), strict=True)
    ]


def _request_seconds(port: int, paths: list[str]) -> float:
    """The server's time for one request, with a request waiting on every connection."""
    requests = [f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() for path in paths]
    with ExitStack() as stack:
        address = ("127.0.0.1", port)
        links = [
            stack.enter_context(socket.create_connection(address)) for _ in range(_CONNECTIONS)
        ]

        def receive(link: socket.socket) -> None:
            reply = link.recv(4096)
            if not reply.startswith(b"HTTP/1.1 200"):
                sys.exit(f"unexpected reply: {reply!r}")
            while not reply.endswith(b"}"):
                reply = link.recv(4096)

        def send_all() -> None:
            for number, request in enumerate(requests):
                if number >= _CONNECTIONS:
                    receive(links[number % _CONNECTIONS])
                links[number % _CONNECTIONS].sendall(request)
            for link in links:
                receive(link)

        return seconds(send_all) / len(requests)


def http(tables: Path) -> None:
    paths = lookup_paths(5000)
    with running("-m", "uvicorn", "benchmarks.baselines:plain_app", "--no-access-log") as server:
        plain_route = _request_seconds(server.port, paths)
        with httpx2.Client(base_url=server.url) as plain:
            plain_call = seconds(partial(plain.get, paths[0]))
    with gittins_server(tables) as server:
        taken = _request_seconds(server.port, paths)
        report("`GET /v1/index/gittins`, one worker", taken, "constant FastAPI route", plain_route)
        with Client(server.url) as client:
            taken = seconds(partial(client.index, GITTINS, 10, 3, 2))
            report("`Client`, one state", taken, "httpx2 to that route", plain_call)
            taken = decision_seconds(client)
            report("`Bandit` on `Client`, a round", taken, "httpx2 to that route", plain_call)
            t, successes, failures = table_states(HORIZON, 100_000)
            taken = seconds(partial(client.index, GITTINS, t, successes, failures))
            local = seconds(partial(betaincinv, successes + 1.0, failures + 1.0, 0.99))
            report("`Client`, each of 100,000", taken / 1e5, "`betaincinv` in process", local / 1e5)


def start_up(tables: Path) -> None:
    def python(*arguments: str) -> float:
        command = [sys.executable, *arguments]
        return seconds(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))

    light = python("-c", "import numpy; from pydantic import BaseModel")
    name = "importing numpy, pydantic"
    report("`gittins --help`", python(*GITTINS_COMMAND, "--help"), name, light)
    client = python("-c", "from gittins_service import Bandit, Client, Gittins")
    report("Importing the client", client, name, light)
    state = [f"--horizon={HORIZON}", "--t=10", "--successes=3", "--failures=2"]
    taken = python(*GITTINS_COMMAND, "index", "gittins", *state, f"--tables={tables}")
    report("`gittins index gittins`", taken, "importing numba", python("-c", "import numba"))
