"""Where a state's index stands in a table, and the kernels that read it from there."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...core.checks import FloatArray, IntArray
from ...numerics.jit import brief_kernel, inlined, kernel, unsigned
from ...solver.bernoulli.workspace import states_in
from ..format import Contents
from ..provider import RUN, Lookups

_ROUNDING = 2.0**-51  # 2.3 - 0.3 is 2 only to within this, relatively

# A discounted table's discount, its pulls, and the levels in a slice. For a horizon it is None,
# which is compiled apart. A state's `term` is its rounds remaining, or its discount.
Levels: TypeAlias = tuple[float, int, int] | None


def states_up_to(size: int) -> int:
    """The states in slices 1 to `size`, which is also where the next slice starts."""
    return size * (size + 1) * (size + 2) // 6


def _counts_at(places: IntArray) -> tuple[IntArray, IntArray]:
    """The successes and failures of the states at these places in a triangle."""
    pulls = ((np.sqrt(8 * places + 1) - 1) // 2).astype(np.int64)
    successes = places - pulls * (pulls + 1) // 2
    return successes, pulls - successes


class Exact(Contents):
    """What both kinds of exact table have. Their fields are named as `TableInfo`'s are."""

    prior: tuple[float, float]
    tolerance: float

    dataset = "index"

    @property
    def levels(self) -> Levels:
        return None

    @abstractmethod
    def states_at(self, places: IntArray) -> tuple[IntArray, IntArray, NDArray[Any]]:
        """The successes, the failures, and the rounds remaining or the discount."""

    def attributes(self) -> dict[str, NDArray[Any]]:
        return {
            name: np.array(value, "<i8" if name in ("horizon", "pulls") else "<f8")
            for name, value in vars(self).items()
        }

    def is_met_by(self, other: Self) -> bool:
        return vars(other) | {"tolerance": max(other.tolerance, self.tolerance)} == vars(self)


@dataclass(frozen=True)
class ExactContents(Exact):
    horizon: int
    prior: tuple[float, float]
    tolerance: float

    format = b"gittins-exact-table"
    layout = (
        b"With N = successes + failures and m = horizon - t + N, the finite-horizon Gittins index "
        b"is index[(m-1)*m*(m+1)/6 + N*(N+1)/2 + successes], counting from 0, for m up to horizon."
    )

    @classmethod
    def from_attributes(cls, attributes: Any) -> Self:
        a, b = map(float, attributes["prior"])
        return cls(int(attributes["horizon"]), (a, b), float(attributes["tolerance"]))

    @property
    def shape(self) -> tuple[int, ...]:
        return (states_up_to(self.horizon),)

    @property
    def slices(self) -> int:
        return self.horizon

    def span(self, number: int) -> slice:
        return slice(states_up_to(number - 1), states_up_to(number))

    def states_at(self, places: IntArray) -> tuple[IntArray, IntArray, NDArray[Any]]:
        starts = np.array([*map(states_up_to, range(self.horizon))])
        sizes = np.searchsorted(starts, places, side="right")
        successes, failures = _counts_at(places - starts[sizes - 1])
        return successes, failures, sizes - successes - failures


@dataclass(frozen=True)
class DiscountedExactContents(Exact):
    """One triangle. A slice is a run of its levels, each with one number of pulls."""

    discount: float
    pulls: int
    prior: tuple[float, float]
    tolerance: float

    format = b"gittins-discounted-exact-table"
    layout = (
        b"With N = successes + failures, the discounted Gittins index is "
        b"index[N*(N+1)/2 + successes], counting from 0, for N up to pulls."
    )

    @classmethod
    def from_attributes(cls, attributes: Any) -> Self:
        a, b = map(float, attributes["prior"])
        discount, pulls = float(attributes["discount"]), int(attributes["pulls"])
        return cls(discount, pulls, (a, b), float(attributes["tolerance"]))

    @property
    def levels(self) -> tuple[float, int, int]:
        # Every slice's pass starts some 10 / (1 - discount) levels further on, so short ones waste.
        return self.discount, self.pulls, max(round(5 / (1 - self.discount)), 250)

    @property
    def shape(self) -> tuple[int, ...]:
        return (states_in(self.pulls + 1),)

    @property
    def slices(self) -> int:
        return -(-self.pulls // self.levels[2])

    def levels_of(self, number: int) -> range:
        """The last slice takes level `pulls` too, which would otherwise often stand alone."""
        step = self.levels[2]
        return range(
            (number - 1) * step, self.pulls + 1 if number == self.slices else number * step
        )

    def span(self, number: int) -> slice:
        levels = self.levels_of(number)
        return slice(states_in(levels.start), states_in(levels.stop))

    def states_at(self, places: IntArray) -> tuple[IntArray, IntArray, NDArray[Any]]:
        return *_counts_at(places), np.full(len(places), self.discount)


@inlined
def _whole_shift(posterior: float, prior: float) -> tuple[float, bool]:
    """The count that takes `prior` to `posterior`, and whether there is one."""
    shift = np.floor(posterior - prior + 0.5)
    return shift, (shift >= 0) & (abs(prior + shift - posterior) <= _ROUNDING * posterior)


@inlined
def _locate(
    slices: int, a: float, b: float, levels: Levels, alpha: float, beta: float, term: float
) -> tuple[int, int]:
    """A state's slice and its place there, or 0 and 0. In floats and branchless, to vectorise."""
    (successes, has_ones), (failures, has_zeros) = _whole_shift(alpha, a), _whole_shift(beta, b)
    pulls = successes + failures
    place = pulls * (pulls + 1) / 2 + successes
    if levels is None:
        size = term + pulls
        is_held = has_ones & has_zeros & (size <= slices)
    else:
        discount, most, step = levels
        size = min(np.floor(pulls / step) + 1, slices)
        place -= (size - 1) * step * ((size - 1) * step + 1) / 2
        is_held = has_ones & has_zeros & (term == discount) & (pulls <= most)
    return int(size if is_held else 0.0), int(place if is_held else 0.0)


@brief_kernel
def stored_index(stored: float, alpha: float, beta: float, term: float) -> float:
    """Rounding to float32 may have taken the value below the mean, where no index is."""
    mean = alpha / (alpha + beta)
    return mean if term == 1 else max(mean, float(stored))


@inlined
def _in_file(levels: Levels, size: int, place: int) -> int:
    """Stands in for an index that is not in memory: minus its place in the file, from 1."""
    if levels is None:
        return -((size - 1) * size * (size + 1) // 6 + place + 1)
    first = (size - 1) * levels[2]
    return -(first * (first + 1) // 2 + place + 1)


@brief_kernel
def read_one(
    copies: NDArray[np.float32],
    starts: IntArray,
    a: float,
    b: float,
    levels: Levels,
    tolerance: float,
    alpha: float,
    beta: float,
    term: float,
) -> tuple[float, float]:
    """The index, NaN if the table lacks it and negative if it is `_in_file`; and its bound."""
    size, place = _locate(len(starts) - 1, a, b, levels, alpha, beta, term)
    if size == 0:
        return math.nan, tolerance
    if starts[size] < 0:
        return float(_in_file(levels, size, place)), tolerance
    return stored_index(copies[starts[size] + place], alpha, beta, term), tolerance


@kernel
def fill(
    copies: NDArray[np.float32],
    starts: IntArray,
    a: float,
    b: float,
    levels: Levels,
    alphas: FloatArray,
    betas: FloatArray,
    terms: NDArray[Any],
    found: FloatArray,
    marks: NDArray[np.int32],
    mark: int,
    scratch: IntArray,
    stored: FloatArray,
) -> tuple[int, int]:
    """Returns how many states it answered, and how many it left `_in_file`.

    `scratch` is 2 by RUN, and `stored` RUN long.
    """
    sizes, places, filled, waiting = scratch[0], scratch[1], 0, 0
    for start in range(0, len(found), RUN):
        run = slice(start, start + RUN)
        alpha, beta, term = alphas[run], betas[run], terms[run]
        index, answered_by = found[run], marks[run]
        wanted = 0
        for state in range(len(index)):
            size, places[state] = _locate(
                len(starts) - 1, a, b, levels, alpha[state], beta[state], term[state]
            )
            sizes[state] = size = 0 if answered_by[state] else size
            wanted += size > 0
        if not wanted:
            continue
        for state in range(len(index)):  # so short a loop that many reads are under way at once
            first = starts[unsigned(sizes[state])]
            stored[state] = copies[unsigned(0 if first < 0 else first + places[state])]
        for state in range(len(index)):
            if starts[unsigned(sizes[state])] >= 0:
                value = stored_index(stored[state], alpha[state], beta[state], term[state])
                index[state], answered_by[state] = value, mark
                filled += 1
            elif sizes[state]:
                index[state] = _in_file(levels, sizes[state], places[state])
                waiting += 1
    return filled, waiting


@kernel
def fill_from(stored: FloatArray, states: IntArray, lookups: Lookups, mark: int) -> None:
    """Answer these states, whose values have been read from the file."""
    alpha, beta, term = lookups.states
    for number, at in enumerate(states):
        state = alpha[at], beta[at], term[at]
        lookups.found[at], lookups.answered_by[at] = stored_index(stored[number], *state), mark
