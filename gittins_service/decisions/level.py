"""The kernel of filling.py: finding the level of index at which a batch's pulls run out."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..core.checks import FloatArray, IntArray
from ..numerics.elementary import add_up
from ..numerics.jit import inlined, kernel
from .curves import HUGE, Curves, Known, add_knots, gather, pulls_above, row_of

_ROUNDING = 1e-15  # indices that are relatively closer than this are tied
_LEAST_FLOAT = 5e-324
_NEAR = 0.02  # of the batch: a level that is this close shows which knots to read

Levels: TypeAlias = tuple[float, float]  # one that gives out too many pulls, and one too few


class Rules(NamedTuple):
    """By arm, after any axis for the games."""

    least: FloatArray  # pulls
    leaders: NDArray[np.bool_]


@inlined
def _hand_out(known: Known, rules: Rules, level: float, pulls: FloatArray) -> tuple[float, float]:
    """Each arm's pulls at this level. Returns their sum, and how many were won by an index."""
    most = won = 0.0
    for arm in range(len(pulls)):
        pulls[arm] = pulls_above(known, arm, level)
        most, won = max(most, pulls[arm]), won + pulls[arm]
    for arm in range(len(pulls)):
        pulls[arm] = max(most if rules.leaders[arm] else pulls[arm], rules.least[arm])
    return add_up(pulls), won


@inlined
def _widest(known: Known) -> Levels:
    """The level cannot fall below that at which one arm would take the whole batch."""
    low = high = -HUGE
    for arm in range(len(known.counts)):
        low = max(low, known.indices[arm, known.counts[arm] - 1])
        high = max(high, known.indices[arm, 0])
    return low - (2 * _ROUNDING * abs(low) + _LEAST_FLOAT), high


@inlined
def _sole_arm(known: Known, rules: Rules, level: float) -> int:
    """The only arm that leads or has an index over the level, or else -1."""
    sole, count = -1, 0
    for arm in range(len(known.counts)):
        if rules.leaders[arm] or known.indices[arm, 0] > level:
            sole, count = arm, count + 1
    return sole if count == 1 else -1


@inlined
def _narrow(
    known: Known, rules: Rules, levels: Levels, batch: float, slack: float, pulls: FloatArray
) -> Levels:
    """Until at most `slack` pulls lie between them, or only tied ones."""
    (low, high), may_interpolate = levels, True
    over, most = _hand_out(known, rules, low, pulls)
    under, fewest = _hand_out(known, rules, high, pulls)
    while most - fewest > slack and low < (low + high) / 2 < high:
        level, width = low + (high - low) * ((over - batch) / (over - under)), high - low
        level = level if may_interpolate and low < level < high else (low + high) / 2
        total, won = _hand_out(known, rules, level, pulls)
        if total >= batch:
            low, over, most = level, total, won
        if total <= batch:
            high, under, fewest = level, total, won
        may_interpolate = high - low <= width / 2 or not may_interpolate
    return low, high


@inlined
def _past_ties(levels: Levels) -> Levels:
    low, high = levels
    return low - _ROUNDING * abs(low), high + _ROUNDING * abs(high)


@inlined
def _want_knots(
    curves: Curves, game: int, known: Known, levels: Levels, wanted: IntArray, count: int
) -> int:
    for arm in range(len(known.counts)):
        before = count
        for level in levels:
            if count == before:  # or `known` is out of date
                count = add_knots(curves, game, known, arm, level, wanted, count)
    return count


@inlined
def _part_of_ties(fewer: FloatArray, more: FloatArray, least: FloatArray, batch: float) -> float:
    """What part of the tied pulls fills the batch, when arms below their floors are raised."""
    part = 1.0
    while True:  # each step leaves more arms at their floors, or is the last
        short, tied = batch, 0.0
        for arm in range(len(more)):
            if fewer[arm] + part * (more[arm] - fewer[arm]) > least[arm]:
                short, tied = short - fewer[arm], tied + more[arm] - fewer[arm]
            else:
                short -= least[arm]
        smaller = max(short, 0.0) / tied if tied > 0 else 0.0
        if smaller >= part:
            return part
        part = smaller


@inlined
def _share_ties(
    known: Known, rules: Rules, levels: Levels, batch: float, scratch: FloatArray, pulls: FloatArray
) -> None:
    """Between the two levels lie the pulls that are tied for the last places. They share them."""
    no_floors, fewer = Rules(scratch[0], rules.leaders), scratch[1]
    _hand_out(known, no_floors, levels[1], fewer)
    _hand_out(known, no_floors, levels[0], pulls)
    part = _part_of_ties(fewer, pulls, rules.least, batch)
    for arm in range(len(pulls)):
        pulls[arm] = max(fewer[arm] + part * (pulls[arm] - fewer[arm]), rules.least[arm])


@kernel
def fill_to_level(
    curves: Curves,
    all_rules: Rules,
    known: Known,
    scratch: FloatArray,
    unsolved: NDArray[np.bool_],
    wanted: IntArray,
    given: FloatArray,
) -> int:
    """Give out the pulls of each game that has the knots for it. Returns how many the rest want.

    `scratch` is 2 by the arms, with zeros in its first row.
    """
    count = int(np.int64(0))  # numba would compile each step once more for a plain 0
    for game in range(len(given)):
        if not unsolved[game]:
            continue
        gather(curves, game, known)
        rules, pulls = Rules(all_rules.least[game], all_rules.leaders[game]), given[game]
        batch, levels, before = curves.extra[row_of(curves, game), -1] + 1, _widest(known), count
        sole = _sole_arm(known, rules, levels[0])
        if sole >= 0:
            for arm in range(len(pulls)):
                pulls[arm] = rules.least[arm] if arm != sole else 0.0
            pulls[sole] = batch - add_up(pulls)
        else:
            for slack in (max(_NEAR * batch, 1.0), 1.0):
                if count == before:
                    levels = _narrow(known, rules, levels, batch, slack, pulls)
                    count = _want_knots(curves, game, known, _past_ties(levels), wanted, count)
            if count == before:
                _share_ties(known, rules, _past_ties(levels), batch, scratch, pulls)
        unsolved[game] = count > before
    return count
