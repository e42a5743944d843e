"""Receiving a body, within the limits on its size, its pace and the worker's memory."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import HTTPException, Request

from .admission import BusyError, Claim
from .settings import Settings

_BYTES_A_PLACE = 4_000_000


class BodyReader:
    def __init__(self, settings: Settings, free_bytes: int) -> None:
        """A body of up to `free_bytes` takes no place among the slow work."""
        self._settings, self._free_bytes = settings, free_bytes
        self._discarding = asyncio.Lock()

    async def read(self, request: Request, claim: Claim) -> list[bytes]:
        chunks, arriving = [], self._arriving(request)
        try:
            async for chunk, expected in arriving:
                if expected > self._free_bytes:
                    claim.raise_to(1 + expected // _BYTES_A_PLACE)
                chunks.append(chunk)
        except BusyError:
            if chunks or "expect" not in request.headers:  # else the client waits to be asked
                chunks.clear()
                await self._discard(arriving)
            raise
        return chunks

    async def _arriving(self, request: Request) -> AsyncIterator[tuple[bytes, int]]:
        """Each chunk, with the least that the whole will come to. The first comes unread, empty."""
        chunk: bytes | None = b""
        size, stream = 0, request.stream()
        declared = int(request.headers.get("content-length", 0))
        while chunk is not None:
            size += len(chunk)
            if (expected := max(size, declared)) > (limit := self._settings.max_body_bytes):
                raise HTTPException(413, f"body: is over the limit of {limit:,} bytes")
            yield chunk, expected
            try:
                async with asyncio.timeout(self._settings.stall_seconds):
                    chunk = await anext(stream, None)
            except TimeoutError:
                raise HTTPException(
                    408, "body: stopped arriving", {"connection": "close"}
                ) from None

    async def _discard(self, arriving: AsyncIterator[object]) -> None:
        """One chunk for each turn of the loop. uvicorn would read them all flat out."""
        async for _ in arriving:
            async with self._discarding:
                await asyncio.sleep(0)
