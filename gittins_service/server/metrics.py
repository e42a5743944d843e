"""Prometheus metrics, and the access log. Workers count in shared files, so any can report all.

No label's value comes from a request, so their number is bounded.
"""

import time
from collections.abc import Awaitable, Mapping
from functools import cache
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..results import SourceName
from .process import log

_SECONDS = (1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 30)
_ACCESS_LINE = "%(client)s %(method)s %(path)s %(status)d %(seconds).6f s"


class Metrics:
    def __init__(self) -> None:
        requests = Counter("gittins_requests", "Requests answered.", ["route", "status"])
        seconds = Histogram(
            "gittins_request_duration_seconds",
            "From a request's headers to the end of its reply.",
            ["route"],
            buckets=_SECONDS,
        )
        answers = Counter("gittins_answers", "Indices given.", ["source"])
        self._tables = Gauge(
            "gittins_tables_loaded", "Exact tables in use.", multiprocess_mode="mostrecent"
        )
        # Finding a series by its labels takes longer than a lookup.
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self._answers = {source: answers.labels(source) for source in get_args(SourceName)}

    def count_answers(self, sources: Mapping[str, int]) -> None:
        for source, count in sources.items():
            self._answers[source].inc(count)

    def report(self, tables: int) -> bytes:
        self._tables.set(tables)
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)

    def observing(self, app: ASGIApp, access_log: bool) -> ASGIApp:
        async def observe(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                return await app(scope, receive, send)
            start, status = time.perf_counter(), 500

            def note_status(message: Message) -> Awaitable[None]:
                nonlocal status
                status = message.get("status", status)
                return send(message)

            try:
                return await app(scope, receive, note_status)
            finally:
                seconds = time.perf_counter() - start
                route = scope.get("route_path") or getattr(scope.get("route"), "path", "other")
                self._requests(route, status).inc()
                self._seconds(route).observe(seconds)
                if access_log:
                    _log_access(scope, status, seconds)

        return observe


def _log_access(scope: Scope, status: int, seconds: float) -> None:
    fields = {
        "client": (scope["client"] or ["-"])[0],
        "method": scope["method"],
        "path": scope["raw_path"].decode("ascii", "backslashreplace"),  # still escaped: one line
        "status": status,
        "seconds": seconds,
    }
    log.info(_ACCESS_LINE, fields)
