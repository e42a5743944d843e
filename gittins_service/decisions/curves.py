"""How each arm's index falls with its share of a batch: read at knots, joined by straight lines.

Only the two knots around an arm's share matter. So a curve may start with its ends alone, and gain
knots where a solution falls, until that lies between neighbours.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.checks import FloatArray, IntArray
from ..numerics.jit import inlined, unsigned

KNOTS = 64
HUGE = 1e300  # stands for infinity, so that differences are numbers


class Curves(NamedTuple):
    """Of many games."""

    extra: FloatArray  # pulls, by game and knot; one row may stand for every game
    indices: FloatArray  # by knot, arm and game, where known
    following: NDArray[np.int8]  # the same, for the next knot that is known
    fills_gaps: bool  # whether to want every knot around a solution, and not just the nearest


class Known(NamedTuple):
    """One game's known knots, by arm, in order."""

    counts: IntArray
    knots: IntArray
    extra: FloatArray
    indices: FloatArray

    @staticmethod
    def for_arms(arms: int) -> "Known":
        shape = arms, KNOTS
        return Known(np.empty(arms, np.int64), np.empty(shape, np.int64), *np.empty((2, *shape)))


def extra_pulls(batch: IntArray) -> FloatArray:
    """From none to all but the last pull: every number at first, and then evenly in its log."""
    sizes = (batch[:1] if (batch == batch[0]).all() else batch)[:, None]
    knot = np.arange(min(KNOTS, sizes.max()))
    spread = np.maximum(knot, np.round(sizes ** (knot / (KNOTS - 1))) - 1)
    return np.asarray(np.minimum(spread, sizes - 1))


@inlined
def row_of(curves: Curves, game: int) -> int:
    """A game's, in `extra`."""
    return min(game, len(curves.extra) - 1)


@inlined
def gather(curves: Curves, game: int, known: Known) -> None:
    """A pull is reached only through those before it, so an index that rises gains nothing."""
    extra = curves.extra[row_of(curves, game)]
    for arm in range(len(known.counts)):
        knot, count, index = 0, 0, HUGE
        while knot < len(extra):
            at, place = unsigned(knot), unsigned(count)
            index = max(min(curves.indices[at, arm, game], index), -HUGE)
            known.knots[arm, place], known.extra[arm, place] = knot, extra[at]
            known.indices[arm, place] = index
            knot, count = curves.following[at, arm, game], count + 1
        known.counts[arm] = count


@inlined
def _crossing(known: Known, arm: int, level: float) -> tuple[int, float]:
    """The known knot after which the curve falls to the level, or -1; and the pulls until then."""
    curve, extra, last = known.indices[arm], known.extra[arm], unsigned(known.counts[arm] - 1)
    if curve[0] <= level:
        return -1, 0.0
    if curve[last] > level:
        return -1, float(extra[last] + 1)
    place = 0
    for later in range(unsigned(1), last):  # with no branch, as the place is hard to predict
        place += curve[later] > level
    above, below = unsigned(place), unsigned(place + 1)
    part = (curve[above] - level) / (curve[above] - curve[below])
    return place, float(extra[above] + max(np.ceil(part * (extra[below] - extra[above])), 1.0))


@inlined
def pulls_above(known: Known, arm: int, level: float) -> float:
    """How many pulls an arm takes before its index is down to the level."""
    return _crossing(known, arm, level)[1]


@inlined
def _insert(
    curves: Curves, game: int, arm: int, knots: tuple[int, int, int], wanted: IntArray, count: int
) -> int:
    before, knot, after = knots
    curves.following[before, arm, game], curves.following[knot, arm, game] = knot, after
    wanted[0, count], wanted[1, count], wanted[2, count] = knot, arm, game
    return count + 1


@inlined
def add_knots(
    curves: Curves, game: int, known: Known, arm: int, level: float, wanted: IntArray, count: int
) -> int:
    """Where the arm crosses the level, unless its knots there are neighbours.

    Each goes in `wanted` as its knot, arm and game, from column `count` on. Returns the new count.
    """
    place, pulls = _crossing(known, arm, level)
    if place < 0:
        return count
    before, end = known.knots[arm, place], known.knots[arm, place + 1]
    if curves.fills_gaps:
        for knot in range(before + 1, end):
            count = _insert(curves, game, arm, (knot - 1, knot, end), wanted, count)
        return count
    extra, near = curves.extra[row_of(curves, game)], end - 1
    while near > before and extra[near] >= pulls:
        near -= 1
    # A straight line is usually close. If the first one was not, halve as well.
    middle = near if known.counts[arm] == 2 else (before + end) // 2
    for knot in (min(middle, near), near, near + 1, max(middle, near + 1)):
        if before < knot < end:
            before, count = knot, _insert(curves, game, arm, (before, knot, end), wanted, count)
    return count
