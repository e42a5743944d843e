"""Where a state's index stands in a table, and the kernels that read it from there."""

import math

import numpy as np
from numpy.typing import NDArray

from ...checks import FloatArray, IntArray
from ...jit import inlined, kernel, unsigned
from ..lookup import RUN, Lookups

_ROUNDING = 2.0**-51  # 2.3 - 0.3 is 2 only to within this, relatively


def states_up_to(size: int) -> int:
    """The states in slices 1 to `size`, which is also where the next slice starts."""
    return size * (size + 1) * (size + 2) // 6


@inlined
def _whole_shift(posterior: float, prior: float) -> tuple[float, bool]:
    """The count that takes `prior` to `posterior`, and whether there is one."""
    shift = np.floor(posterior - prior + 0.5)
    return shift, (shift >= 0) & (abs(prior + shift - posterior) <= _ROUNDING * posterior)


@inlined
def _locate(
    horizon: int, a: float, b: float, alpha: float, beta: float, remaining: int
) -> tuple[int, int]:
    """A state's slice and its place, or 0 and 0. In floats, with no branch, to be vectorised."""
    (successes, has_ones), (failures, has_zeros) = _whole_shift(alpha, a), _whole_shift(beta, b)
    pulls = successes + failures
    size = remaining + pulls
    place = (size - 1) * size * (size + 1) * (1 / 6) + pulls * (pulls + 1) / 2 + successes + 0.5
    is_held = has_ones & has_zeros & (size <= horizon)
    return int(size if is_held else 0.0), int(place if is_held else 0.0)


@inlined
def _index(stored: float, alpha: float, beta: float, remaining: int) -> float:
    """Rounding to float32 may have taken the value below the mean, where no index is."""
    mean = alpha / (alpha + beta)
    return mean if remaining == 1 else max(mean, float(stored))


@kernel
def read_one(
    values: NDArray[np.float32],
    verified: NDArray[np.bool_],
    a: float,
    b: float,
    alpha: float,
    beta: float,
    remaining: int,
) -> float:
    """The index; NaN if the table lacks it; minus the slice's size if that is not `verified`."""
    size, place = _locate(len(verified), a, b, alpha, beta, remaining)
    if size == 0:
        return math.nan
    return _index(values[place], alpha, beta, remaining) if verified[size - 1] else -size


@kernel
def fill(
    values: NDArray[np.float32],
    verified: NDArray[np.bool_],
    a: float,
    b: float,
    lookups: Lookups,
    mark: int,
    room: IntArray,
    stored: FloatArray,
) -> tuple[int, int]:
    """Returns how many states it answered, and how many it left in slices that are not `verified`.

    Such a state's index is minus its slice's size. `room` is 2 by RUN, and `stored` RUN long.
    """
    sizes, places, filled, waiting = room[0], room[1], 0, 0
    for start in range(0, len(lookups.found), RUN):
        run = slice(start, start + RUN)
        alpha, beta, remaining = lookups.alpha[run], lookups.beta[run], lookups.remaining[run]
        index, answered_by = lookups.found[run], lookups.answered_by[run]
        wanted = 0
        for state in range(len(index)):
            size, places[state] = _locate(
                len(verified), a, b, alpha[state], beta[state], remaining[state]
            )
            sizes[state] = size = 0 if answered_by[state] else size
            wanted += size > 0
        if not wanted:
            continue
        for state in range(len(index)):  # so short a loop that many reads are under way at once
            stored[state] = values[unsigned(places[state])]
        for state in range(len(index)):
            if sizes[state] and verified[unsigned(sizes[state] - 1)]:
                index[state] = _index(stored[state], alpha[state], beta[state], remaining[state])
                answered_by[state] = mark
                filled += 1
            elif sizes[state]:
                index[state] = -sizes[state]
                waiting += 1
    return filled, waiting
