"""What both clients know about a server: when to retry, and what a reply means."""

import os
import random
import time
from typing import Any

import httpx2
import orjson

from .. import checks
from ..errors import InvalidInputError, ServerError, SolverLimitError
from ..tokens import TOKEN_VARIABLE, check_token

DEFAULT_URL = "http://127.0.0.1:8000"

_PASSING_STATUSES = {429, 502, 503, 504}
_RETRIES = 3
_PATIENCE = 30.0  # seconds, for a server that is busy or restarting
_FIRST_PAUSE = 0.1  # seconds; it doubles with each retry
_LONGEST_PAUSE = 5.0
_JITTER = random.SystemRandom()  # leaves the caller's seeded generator alone
_REFUSALS = {error.problem_type: error for error in (InvalidInputError, SolverLimitError)}

Outcome = httpx2.Response | httpx2.RequestError


class Connection:
    def __init__(self, url: str, timeout: float, retries: int | None, token: str | None) -> None:
        address, timeout = _server_url(url), checks.real(timeout, "timeout", 0.001, 1e6)
        self.name = str(address.copy_with(userinfo=b""))  # a password stays out of error messages
        self.retries = _RETRIES if retries is None else checks.count(retries, "retries")
        self.patience = min(timeout, _PATIENCE) if retries is None else 0.0
        self.timeout = timeout
        self.has_answered = False
        self.options: dict[str, Any] = {
            "base_url": address,
            "timeout": timeout,
            "headers": {"content-type": "application/json", **_authorization(token)},
        }


class Tries:
    """The tries of one call."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._count = 0
        self._give_up = time.monotonic() + connection.patience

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
        if self._count <= connection.retries:
            return pause if (asked or 0) <= connection.timeout else None
        # A server that has never answered may be a wrong address, which should fail at once.
        is_there = connection.has_answered or asked is not None
        return pause if is_there and time.monotonic() + pause < self._give_up else None

    def reply(self, outcome: Outcome) -> dict[str, Any]:
        name = self._connection.name
        if (fault := _passing_fault(outcome)) or isinstance(outcome, Exception):
            raise ServerError(f"no answer from {name} in {self._count} tries ({fault})")
        if outcome.status_code == 401:
            sent = "authorization" in outcome.request.headers
            cause = "refused the token" if sent else "needs a token"
            raise ServerError(f"{name} {cause} (status 401); set {TOKEN_VARIABLE} to the server's")
        try:
            reply = orjson.loads(outcome.content)
        except orjson.JSONDecodeError:
            reply = None
        if isinstance(reply, dict):
            if outcome.is_success:
                return reply
            if refusal := _REFUSALS.get(str(reply.get("type"))):
                raise refusal(reply["field"], reply["reason"])
        raise ServerError(
            f"{name} replied with status {outcome.status_code}: {outcome.text[:200]!r}"
        )


def _passing_fault(outcome: Outcome) -> str | None:
    if isinstance(outcome, Exception):
        return f"{type(outcome).__name__}: {outcome}"
    return f"status {outcome.status_code}" if outcome.status_code in _PASSING_STATUSES else None


def _retry_after(outcome: Outcome) -> float | None:
    text = "" if isinstance(outcome, Exception) else outcome.headers.get("retry-after", "")
    return float(text) if text.isdecimal() else None


def _authorization(token: str | None) -> dict[str, str]:
    field = TOKEN_VARIABLE if token is None else "token"
    token = os.environ.get(TOKEN_VARIABLE, "") if token is None else token
    return {} if token == "" else {"authorization": f"Bearer {check_token(token, field)}"}


def _server_url(url: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
    except (httpx2.InvalidURL, TypeError):
        parsed = httpx2.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise InvalidInputError("url", f"must be an address such as {DEFAULT_URL}")
    return parsed
