"""What a request holds until its reply has left, and giving up on a client that stops reading."""

import asyncio
from contextlib import AbstractContextManager, ExitStack
from typing import TypeVar

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .process import log

Held = TypeVar("Held")


class _StalledError(Exception):
    pass


def hold(request: Request, manager: AbstractContextManager[Held]) -> Held:
    stack: ExitStack = request.scope["held"]
    return stack.enter_context(manager)


def holding(app: ASGIApp, stall_seconds: float) -> ASGIApp:
    async def hold_until_sent(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            try:
                async with asyncio.timeout(stall_seconds):
                    await send(message)
            except TimeoutError:
                raise _StalledError from None

        with ExitStack() as scope["held"]:
            try:
                await app(scope, receive, send_in_time)
            except _StalledError:
                log.warning("A client read nothing of its reply for %g seconds", stall_seconds)

    return hold_until_sent
