"""When a call is sent, and when it is sent again.

Each retry comes after any Retry-After, in seconds or as a date, and a pause that doubles from 0.1 s
to 5 s. By default there are 3. Then, if the server is busy or has answered before, there are more
until 30 s or `timeout` have passed; for a busy server, that time starts again whenever it answers a
call in the same queue. When two calls in a row get no answer, those queued behind them fail too.

With no reply within `timeout`, or status 504, slow work is not sent again, and other calls by
default only once. Nothing is sent again if Retry-After is longer than `timeout`.
"""

import math
import random
import time
from collections.abc import Callable
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, Generic, Self

import httpx2

from ..core.errors import ServerError
from .calls import Call
from .connection import Connection, Response
from .pacing import CallQueues, Turn

_BUSY_STATUSES = {429, 503}
_GATEWAY_TIMEOUT = 504
_PASSING_STATUSES = {*_BUSY_STATUSES, 502, _GATEWAY_TIMEOUT}
_RETRIES = 3
_PATIENCE = 30.0  # seconds, for a server that is busy or restarting
_FIRST_PAUSE = 0.1  # seconds; it doubles with each retry
_LONGEST_PAUSE = 5.0
_JITTER = random.SystemRandom()  # leaves the caller's seeded generator alone

Outcome = Response | httpx2.Response | httpx2.RequestError


class Tries:
    """The tries of one request."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._count = 0
        self._patient_since = time.monotonic()

    def pause_after(self, outcome: Outcome) -> float | None:
        """How long to wait before trying again; None if this outcome is final."""
        self._count += 1
        connection = self._connection
        if not _passing_fault(outcome):
            connection.has_answered = True
            return None
        asked = _retry_after(outcome)
        backoff = min(_FIRST_PAUSE * 2.0 ** min(self._count - 1, 10), _LONGEST_PAUSE)
        pause = (asked or 0) + backoff * _JITTER.uniform(0.5, 1)
        if self._count <= (_RETRIES if connection.retries is None else connection.retries):
            return pause if (asked or 0) <= connection.timeout else None
        # A server that has never answered may be a wrong address, which should fail at once.
        if connection.retries is None and (connection.has_answered or asked is not None):
            give_up = self._patient_since + min(connection.timeout, _PATIENCE)
            return pause if time.monotonic() + pause < give_up else None
        return None

    def reply(self, outcome: Outcome) -> dict[str, Any]:
        if _passing_fault(outcome) or isinstance(outcome, Exception):
            raise ServerError(self._no_answer(outcome))
        return self._connection.read(outcome)

    def _no_answer(self, outcome: Outcome) -> str:
        name, note = self._connection.name, self._connection.proxy_note
        return f"no answer from {name} in {self._count} tries ({_passing_fault(outcome)}){note}"


class PacedTries(Tries, Generic[Turn]):
    """The tries of a call among others. Before each, wait for `turn` and then call `begin`."""

    def __init__(
        self,
        connection: Connection,
        call: Call[Any],
        queues: CallQueues[Turn],
        new_turn: Callable[[], Turn],
    ) -> None:
        super().__init__(connection)
        self._new_turn, self._slow_queue = new_turn, queues[call.path, True]
        self._queue, self.turn = queues[call.path, call.slow], new_turn()
        self._has_begun = False
        # Work that ran out of time would take as long again. A lookup more likely met a stall.
        self._timeouts_left = 0 if call.slow else 1 if connection.retries is None else math.inf

    def __enter__(self) -> Self:
        self._queue.join(self.turn)
        return self

    def __exit__(self, *exception: object) -> None:
        self.leave()

    def leave(self) -> None:
        """It may be called again."""
        self._queue.leave(self.turn)

    def begin(self) -> None:
        if message := self._queue.dismissal(self.turn):
            raise ServerError(f"the calls ahead of this one got {message}")
        if not self._has_begun:
            self._has_begun, self._patient_since = True, time.monotonic()

    def pause_after(self, outcome: Outcome) -> float | None:
        status = None if isinstance(outcome, Exception) else outcome.status_code
        if status in _BUSY_STATUSES and self._queue is self._slow_queue:
            self._queue.note_refusal(self.turn)
            # A server that is busy with this client's other calls will come to this one.
            self._patient_since = max(self._patient_since, self._queue.answered_at)
        pause = super().pause_after(outcome)
        if status == _GATEWAY_TIMEOUT or isinstance(outcome, httpx2.ReadTimeout):
            self._timeouts_left -= 1
            pause = None if self._timeouts_left < 0 else pause
        if not _passing_fault(outcome):
            self._queue.note_answer(self.turn)
        elif pause is None:
            if self._connection.retries is None and self._queue.answered_at <= self._patient_since:
                self._queue.note_failure(self._no_answer(outcome))
        elif status in _BUSY_STATUSES and self._queue is not self._slow_queue:
            self._queue.leave(self.turn)  # only slow work is refused
            self._queue, self.turn, self._has_begun = self._slow_queue, self._new_turn(), False
            self._queue.join(self.turn)
        return pause


def _passing_fault(outcome: Outcome) -> str | None:
    if isinstance(outcome, Exception):
        return f"{type(outcome).__name__}: {outcome}"
    return f"status {outcome.status_code}" if outcome.status_code in _PASSING_STATUSES else None


def _retry_after(outcome: Outcome) -> float | None:
    """Seconds to wait. A date is read by the server's clock, which may differ from this one."""
    if isinstance(outcome, Exception):
        return None
    text = outcome.headers.get("retry-after", "")
    if text.isdecimal():
        return float(text)
    if (then := _timestamp(text)) is None:
        return None
    return max(then - (_timestamp(outcome.headers.get("date", "")) or time.time()), 0)


def _timestamp(http_date: str) -> float | None:
    try:
        date = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
