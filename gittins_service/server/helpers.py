"""Processes that do a worker's slow work.

Threads would not do: parsing a large body holds the GIL for longer than a lookup may wait.
"""

import asyncio
import logging.config
import multiprocessing
import os
import signal
import traceback
from collections.abc import AsyncIterator, Awaitable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeAlias

from ..engine import Engine
from ..errors import InvalidInputError
from .admission import BusyError
from .logs import log_config
from .process import log, ready_engine, when_parent_ends
from .questions import Question, Reply
from .settings import Settings

_NICENESS = 15  # lookups get a core as soon as they want one
_LONGEST_WAIT = 10  # seconds in the queue
_CHUNK_BYTES = 256 * 1024

ReplyInChunks: TypeAlias = tuple[Reply, list[bytes]]


class Helper:
    """One process, asked one question at a time. It is started anew if it has died."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would hold the clients' sockets
        self._pipe, theirs = context.Pipe()
        with theirs:
            self._process = context.Process(target=_help, args=[self._settings, theirs])
            self._process.start()
        self._pipe.recv()  # ready

    def stop(self) -> None:
        self._process.kill()
        self._process.join()

    def ask(self, question: Question, chunks: list[bytes]) -> ReplyInChunks:
        try:
            if not self._process.is_alive():
                self.start()
            _send(self._pipe, question, chunks)
            outcome, chunks = _receive(self._pipe)
            if isinstance(outcome, Reply):
                return outcome, chunks
        except (EOFError, OSError):
            self.stop()
            log.error("Helper [%d] ended with status %s", self._process.pid, self._process.exitcode)
            raise BusyError("the process that was working on this request ended") from None
        raise outcome


class Helpers:
    def __init__(self, settings: Settings) -> None:
        self._all = [Helper(settings) for _ in range(settings.helpers)]
        self._idle = asyncio.LifoQueue[Helper]()  # the last one used has the warmest caches
        self._threads = ThreadPoolExecutor(settings.helpers)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            [*self._threads.map(Helper.start, self._all)]
            for helper in self._all:
                self._idle.put_nowait(helper)
            yield
        finally:
            for helper in self._all:
                helper.stop()

    async def ask(
        self, question: Question, chunks: list[bytes], departure: Awaitable[object]
    ) -> ReplyInChunks:
        """The wait for a helper ends early if `departure` comes first: the caller has then left."""
        turn, left = asyncio.ensure_future(self._idle.get()), asyncio.ensure_future(departure)
        await asyncio.wait([turn, left], timeout=_LONGEST_WAIT, return_when="FIRST_COMPLETED")
        left.cancel()
        if turn.cancel():
            raise BusyError(f"no helper process came free in {_LONGEST_WAIT} seconds")
        helper, loop = turn.result(), asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._threads, helper.ask, question, chunks)
        finally:
            self._idle.put_nowait(helper)


def _help(settings: Settings, pipe: Connection) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # sent to a whole group, which should drain first
        signal.signal(stop, signal.SIG_IGN)
    when_parent_ends(partial(os._exit, 0))
    logging.config.dictConfig(log_config(settings))
    engine = ready_engine(settings)
    os.nice(_NICENESS)
    with suppress(EOFError, ConnectionError):
        pipe.send(None)
        while True:
            _send(pipe, *_answer(engine, *_receive(pipe)))


def _answer(
    engine: Engine, question: Question, chunks: list[bytes]
) -> tuple[Reply | Exception, list[bytes]]:
    try:
        reply = question(engine, b"".join(chunks))
    except InvalidInputError as refusal:
        return refusal, []
    except MemoryError:
        return BusyError("the server is short of memory"), []
    except Exception:
        return RuntimeError(traceback.format_exc()), []  # for the worker's log
    starts = range(0, len(reply.body), _CHUNK_BYTES)
    return reply._replace(body=b""), [reply.body[at : at + _CHUNK_BYTES] for at in starts]


def _send(pipe: Connection, head: object, chunks: list[bytes]) -> None:
    """A worker never has a large body in one piece: filling that much memory holds the GIL."""
    pipe.send((head, len(chunks)))
    for chunk in chunks:
        pipe.send_bytes(chunk)


def _receive(pipe: Connection) -> tuple[Any, list[bytes]]:
    head, count = pipe.recv()
    return head, [pipe.recv_bytes() for _ in range(count)]
