"""What an index provider is: a table or a solver, which fills the lookups that it can."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..core.checks import FloatArray, Floats
from ..numerics.jit import calls_method

RUN = 512  # states that a kernel takes through each of its steps together


class Limits(NamedTuple):
    """What a call may wait for."""

    solver_budget: float = math.inf
    checks_slices: bool = True


class Lookups(NamedTuple):
    """Flat arrays. A provider puts an index in `found` where `answered_by` is 0, and marks that.

    `states` has an array for each coordinate: for Bernoulli arms and a horizon, alpha, beta and the
    rounds remaining.
    """

    states: tuple[NDArray[Any], ...]
    tolerance: float
    found: FloatArray
    answered_by: NDArray[np.int32]

    @staticmethod
    def of(*states: NDArray[Any], tolerance: float = math.inf) -> "Lookups":
        count = len(states[0])
        return Lookups(states, tolerance, np.zeros(count), np.zeros(count, dtype=np.int32))


class Provider(Protocol):
    @property
    def name(self) -> str:
        """An answer's `source`."""

    def fill(self, lookups: Lookups, mark: int, limits: Limits) -> tuple[int, Floats]:
        """Answer the waiting states that it can. Gives how many, and one bound or one by state."""


class CompiledProvider(Protocol):
    """A provider for kernels: a named tuple of what it reads, with a method that numba compiles."""

    def fill(self, lookups: Lookups, waiting: int) -> bool:
        """Returns whether it answered all of this many waiting states, at any tolerance."""


@calls_method("fill")
def compiled_fill(provider: CompiledProvider, lookups: Lookups, waiting: int) -> bool:
    return provider.fill(lookups, waiting)


def read_each(provider: Provider, *states: NDArray[Any]) -> tuple[FloatArray, Floats]:
    """From one provider alone: the indices, NaN where it has none, and their error bounds."""
    lookups = Lookups.of(*states)
    _, bound = provider.fill(lookups, 1, Limits())
    return np.where(lookups.answered_by, lookups.found, np.nan), bound
