"""How much slow work a worker takes on at once. The rest is told to come back."""

from typing import Self


class BusyError(Exception):
    """The request is fine, and may succeed later."""


class Places:
    """Counted on the event loop alone, so it needs no lock."""

    def __init__(self, count: int, purpose: str) -> None:
        self.count = self.free = count
        self.purpose = purpose


class Claim:
    """One request's places, which it keeps until its reply has left: a reply is memory too."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._held = 0

    def raise_to(self, count: int) -> None:
        places = self._places
        more = max(min(count, places.count) - self._held, 0)  # any one request fits an idle server
        if more > places.free:
            raise BusyError(f"the server has no room for more {places.purpose} just now")
        places.free -= more
        self._held += more

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._places.free += self._held
