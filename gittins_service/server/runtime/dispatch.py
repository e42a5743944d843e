"""Where each request is answered: on the event loop if it is quick, else by a pool process."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...core.deadline import time_limit
from ...core.errors import GittinsError, SolverLimitError, UncheckedSliceError
from ...engine import Engine
from ..api import handlers
from ..api.handlers import Handler, Reply
from ..api.problems import BusyError
from .admission import Claim, Slots
from .bodies import BodyReader
from .metrics import Metrics
from .pace import TooSlowError
from .pool import ProcessPool
from .resources import hold, pace_of
from .settings import Settings

LOOKUP_PATH = "/v1/index/{policy}"
_LOOKUP_PREFIX = LOOKUP_PATH.partition("{")[0]

# What the loop takes on itself: a small request at once, and a larger one when its turn comes.
_LOOP_SECONDS = 0.003
_LOOP_SOLVER_BUDGET = 1e5  # a kernel cannot read the clock
_AT_ONCE_BYTES = 1_000
_LOOP_BYTES = 8_000

_SHORTCUTS: dict[str, tuple[Handler, int]] = {  # with the most bytes that each takes
    "/v1/index": (handlers.index_many, _LOOP_BYTES),
    "/v1/choose": (handlers.choose, _LOOP_BYTES),
    "/v1/allocate": (handlers.allocate_briefly, _AT_ONCE_BYTES),
}


class Dispatcher:
    def __init__(self, engine: Engine, settings: Settings, metrics: Metrics) -> None:
        budget = min(_LOOP_SOLVER_BUDGET, settings.solver_budget)
        self._quick = engine.limited(budget, checks_slices=False)
        self._checking = engine.limited(budget, checks_slices=True)
        self._metrics, self._settings = metrics, settings
        self._turn = asyncio.Lock()
        self._slots = Slots(settings.helpers + settings.queue, "slow work")
        self._bodies = BodyReader(settings, self._slots, free_bytes=_LOOP_BYTES)
        self.pool = ProcessPool(settings)
        audience = "private" if settings.token else "public"
        cached = f"{audience}, max-age={settings.cache_seconds}" if settings.cache_seconds else ""
        self._caching = {True: (cached or "no-store").encode(), False: b"no-store"}

    def with_shortcut(self, app: ASGIApp) -> ASGIApp:
        """Answer small requests before FastAPI, which costs more than they do.

        Whatever is refused or slow goes on to the route, which asks the same again.
        """

        async def shortcut(scope: Scope, receive: Receive, send: Send) -> None:
            path, method, reply = scope.get("path", ""), scope.get("method"), None
            if method == "GET" and path.startswith(_LOOKUP_PREFIX):
                reply, path = self._look_up(path, scope["query_string"]), LOOKUP_PATH
            elif method == "POST" and (handler := self._brief_handler(scope)):
                first = await _first_message(receive, self._settings.stall_seconds)
                if first and "body" in first and not first.get("more_body"):
                    reply = await self._try_briefly(handler, first["body"], scope)
                receive = _again(first, receive)
            if reply is None:
                return await app(scope, receive, send)
            scope["route_path"] = path
            headers = self._sent(reply, len(reply.body))
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            return await send({"type": "http.response.body", "body": reply.body})

        return shortcut

    def _look_up(self, path: str, query: bytes) -> Reply | None:
        """One state has no loop for a time limit to stop, so none is set."""
        if len(query) <= _AT_ONCE_BYTES:
            with suppress(GittinsError):
                return handlers.index_one(path[len(_LOOKUP_PREFIX) :], self._quick, query)
        return None

    def _brief_handler(self, scope: Scope) -> Handler | None:
        if scope["path"] not in _SHORTCUTS:
            return None
        (handler, most), headers = _SHORTCUTS[scope["path"]], dict(scope["headers"])
        if (
            not 0
            < int(headers.get(b"content-length", 0))
            <= min(most, self._settings.max_body_bytes)
        ):
            return None
        if handler is handlers.index_many:
            return handlers.for_batch(headers.get(b"content-type", b"").decode("latin-1"))
        return handler

    async def _try_briefly(self, handler: Handler, body: bytes, scope: Scope) -> Reply | None:
        try:
            # An allocation takes as long as twenty lookups.
            if len(body) > _AT_ONCE_BYTES or handler is handlers.allocate_briefly:
                return await self._answer_in_turn(handler, body)
            return self._answer_briefly(handler, body)
        except GittinsError as error:
            scope["is_slow"] = isinstance(error, SolverLimitError)
            return None

    async def answer(self, request: Request, handler: Handler, slow: bool = False) -> Response:
        chunks = await self._bodies.read(request)
        if request.method != "POST":
            chunks = [request.scope["query_string"]]
        if not (slow or request.scope.get("is_slow")) and sum(map(len, chunks)) <= _LOOP_BYTES:
            with suppress(SolverLimitError):
                reply = await self._answer_here(handler, b"".join(chunks))
                return self._response(reply, [reply.body])
        hold(request, Claim(self._slots, pace_of(request))).raise_to(1)
        try:
            # With the body read, the next message can only be a disconnection.
            return self._response(*await self.pool.ask(handler, chunks, request.receive()))
        except asyncio.CancelledError:  # the time for a stop has run out
            raise BusyError("the server is stopping") from None

    async def _answer_here(self, handler: Handler, payload: bytes) -> Reply:
        try:
            if len(payload) <= _AT_ONCE_BYTES:
                return self._answer_briefly(handler, payload)
            return await self._answer_in_turn(handler, payload)
        except UncheckedSliceError:  # once for each slice, and it may wait for the disk
            return await asyncio.to_thread(partial(handler, self._checking, payload))

    async def _answer_in_turn(self, handler: Handler, payload: bytes) -> Reply:
        async with self._turn:
            await asyncio.sleep(0)  # lookups that are waiting go first
            return self._answer_briefly(handler, payload)

    def _answer_briefly(self, handler: Handler, payload: bytes) -> Reply:
        with time_limit(_LOOP_SECONDS):
            return handler(self._quick, payload)

    def _response(self, reply: Reply, chunks: list[bytes]) -> Response:
        response = Response(chunks[0]) if len(chunks) == 1 else StreamingResponse(_in_turn(chunks))
        response.raw_headers = self._sent(reply, sum(map(len, chunks)))
        return response

    def _sent(self, reply: Reply, size: int) -> list[tuple[bytes, bytes]]:
        """Count a reply's indices, and give its headers."""
        self._metrics.count_answers(reply.sources)
        caching = b"cache-control", self._caching[reply.cacheable]
        return [(b"content-type", reply.media_type), (b"content-length", b"%d" % size), caching]


async def _first_message(receive: Receive, stall_seconds: float) -> Message | None:
    """None if the client is too slow."""
    # It has usually arrived, and a timer costs a fifth of a lookup. So first ask without waiting.
    asking = receive().__await__()
    try:
        next(asking)
    except StopIteration as arrived:
        message: Message = arrived.value
        return message
    asking.close()
    with suppress(TimeoutError):
        async with asyncio.timeout(stall_seconds):
            return await receive()
    return None


def _again(first: Message | None, receive: Receive) -> Receive:
    """For the route: the message that the shortcut took, and then the rest."""
    waiting = [first]

    async def receive_again() -> Message:
        if not waiting:
            return await receive()
        if (message := waiting.pop()) is None:
            raise TooSlowError
        return message

    return receive_again


async def _in_turn(chunks: list[bytes]) -> AsyncIterator[bytes]:
    for chunk in chunks:
        yield chunk
        await asyncio.sleep(0)
