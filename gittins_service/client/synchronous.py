import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import httpx2

from ..core.errors import ServerError
from ..core.results import Allocation, Answer, Choice, Comparison, TableInfo
from ..interface.requests import AllocateRequest, CompareRequest, Game
from ..interface.source import Source
from ..policies import Policy
from ..rewards.family import States
from . import calls
from .connection import DEFAULT_URL, Connection
from .pacing import Turnstile
from .pools import Pool, Pools
from .tries import Outcome, PacedTries, Tries


class Client(Source):
    """`Engine`'s methods, results and exceptions, from a server.

    It may be shared by threads, forked and pickled. Connections are kept alive, and calls wait
    their turn when there are more than the server has room for. That wait counts toward no time
    limit. A pickle holds the arguments given, but not GITTINS_TOKEN: the copy reads its own
    environment.

    Parameters
    ----------
    url : str
        The server's.
    timeout : float
        The longest wait, in seconds, to connect or for more of a reply.
    retries : int, optional
        How often a failed request is sent again, which is harmless: the server keeps no state. By
        default 3 times, and then for up to 30 seconds if the server is busy, or has answered
        before and may be restarting. Slow work that timed out is not sent again.
    token : str, optional
        The server's bearer token; GITTINS_TOKEN by default.

    Examples
    --------
    >>> from gittins_service import Gittins
    >>> with Client("http://127.0.0.1:8000") as client:
    ...     client.index(Gittins(horizon=500), t=10, successes=3, failures=2).source
    'exact-table'
    """

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        timeout: float = 60.0,
        retries: int | None = None,
        token: str | None = None,
    ) -> None:
        self._connection = Connection(url, timeout, retries, token)
        self._pools = Pools(self._connection)

    def tables(self) -> list[TableInfo]:
        return self._send(calls.tables())

    def close(self) -> None:
        self._pools.close()

    def index_checked(self, policy: Policy, states: States, tolerance: float | None) -> Answer:
        return self._send(calls.index(policy, states, tolerance))

    def choose_checked(self, game: Game) -> Choice:
        return self._send(calls.choose(game))

    def allocate_checked(self, request: AllocateRequest) -> Allocation:
        return self._send(calls.allocate(request))

    def compare_checked(self, request: CompareRequest) -> Comparison:
        return self._send(calls.compare(request))

    def _table_bytes(self, info: TableInfo, start: int) -> Iterator[bytes]:
        """A table's file from `start` on. A broken download is taken up where it broke."""
        url = self._connection.url(f"/v1/tables/{quote(info.name)}/file")
        tries = Tries(self._connection)
        while start < info.bytes:
            outcome: Outcome
            try:
                with self._pools.current().http.stream(
                    "GET", url, headers={"range": f"bytes={start}-{info.bytes - 1}"}
                ) as outcome:
                    if outcome.status_code == 206:
                        for chunk in outcome.iter_bytes():
                            yield chunk[: max(info.bytes - start, 0)]
                            start += len(chunk)
                        return
                    if outcome.is_success:
                        raise ServerError("the server, or a proxy before it, ignores Range headers")
                    outcome.read()
            except httpx2.RequestError as error:
                outcome = error
            if (pause := tries.pause_after(outcome)) is None:
                tries.reply(outcome)  # raises
            time.sleep(pause or 0)

    def _send(self, call: calls.Call[calls.Result]) -> calls.Result:
        pool = self._pools.current()
        tries = PacedTries(self._connection, call, pool.queues, Turnstile)
        try:
            with tries:
                outcome = self._last_outcome(call, pool, tries)
        except BaseException:  # Ctrl-C may come on the way into `with`, or out of it
            tries.leave()
            raise
        return call.read(tries.reply(outcome))

    def _last_outcome(
        self, call: calls.Call[Any], pool: Pool, tries: PacedTries[Turnstile]
    ) -> Outcome:
        while True:
            tries.turn.wait()
            tries.begin()
            outcome: Outcome
            try:
                outcome = (
                    self._connection.request(pool.http, call)
                    if self._connection.proxy
                    else pool.direct.request(call)
                )
            except httpx2.RequestError as error:
                outcome = error
            if (pause := tries.pause_after(outcome)) is None:
                return outcome
            time.sleep(pause)
