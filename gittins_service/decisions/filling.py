"""Filling a batch to equal indices.

Each pull goes to the arm with the highest index, and then counts as evidence at that arm's present
mean, so its index falls. In the end every arm in use has the same index: one level to find.

Indices are read at up to 64 numbers of pulls, and joined by straight lines.

The leading arm gets at least as much as any rival. Without that, the weekly shop of
docs/evidence.md loses over a third more.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.checks import FloatArray, Floats, IntArray
from ..numerics.elementary import add_up
from ..numerics.jit import inlined, kernel
from .curves import HUGE, Curves, Game, add_knots, extra_pulls, gather, pulls_above, row_of

_ROUNDING = 1e-15  # indices that are relatively closer than this are tied
_LEAST_FLOAT = 5e-324
FEWEST_OUTCOMES = 12  # for a lead that leaves no doubt; fewer say more about the prior
_LEAST_SHARE = 1e-9  # of an arm's evidence; less would be lost in rounding
_CLEAR_LEAD = 3  # posterior deviations
_FEW_CURVES = 64  # up to here, reading every knot is quicker than more calls
_NEAR = 0.02  # of the batch: a level that is this close shows which knots to read
_LEAST_KNOWN = 0.01  # pulls, as a share of the batch


class _Rules(NamedTuple):
    """By game and arm."""

    least: FloatArray  # pulls
    leaders: NDArray[np.bool_]


def leading_arms(
    mean: FloatArray, pulls: FloatArray, batch: IntArray, deviation: Floats = np.inf
) -> NDArray[np.bool_]:
    """The arms with the highest posterior mean, among those that have outcomes to show for it.

    A handful of outcomes is not enough to be trusted with a whole batch, unless no arm has more, or
    the posterior's `deviation` leaves no doubt.
    """
    known = (pulls > 0) & (pulls >= np.minimum(_LEAST_KNOWN * batch, pulls.max(axis=0)))
    best_known = mean.max(axis=0, where=known, initial=-HUGE)
    known |= (pulls >= FEWEST_OUTCOMES) & (mean > best_known + _CLEAR_LEAD * deviation)
    return np.asarray(known & (mean == mean.max(axis=0, where=known, initial=-np.inf)))


def fill_batch(
    index: Callable[[FloatArray], FloatArray],
    batch: IntArray,
    leaders: NDArray[np.bool_],
    floors: Floats = 0.0,
    index_of: Callable[[IntArray, IntArray, FloatArray], FloatArray] | None = None,
) -> FloatArray:
    """Each arm's share of the batch, by arm and game. `batch` is by game, and at least 1.

    `index` takes extra pulls by (knot, 1, game) and gives indices by (knot, arm, game), never NaN.
    `index_of` gives the same for lists of arms, games and extra pulls, so that fewer are read.
    A leader gets as much as any rival wins, so that every period compares them, unless the batch is
    one pull. `floors` are least shares, which add to at most 1. They count as evidence too.
    """
    extra, (arms, games) = extra_pulls(batch), leaders.shape
    shape = (knots := extra.shape[1]), arms, games
    curves = Curves(extra, np.empty(shape), np.empty(shape, np.int8))
    known = (
        np.arange(knots)
        if index_of is None or leaders.size <= _FEW_CURVES or knots < 3
        else np.array([0, knots - 1])
    )
    curves.indices[known] = index(extra.T[known, None])
    curves.following[known] = np.append(known[1:], knots)[:, None, None]
    least = np.empty((games, arms))
    least.T[:] = floors * batch
    rules = _Rules(least, np.ascontiguousarray((leaders & (batch > 1)).T))
    scratch = Game.for_arms(arms), np.zeros((2, arms))
    given, unsolved = np.empty((games, arms)), np.ones(games, np.bool_)
    wanted = np.empty((3, 3 * leaders.size), np.int64)
    while (count := _fill(curves, rules, *scratch, unsolved, wanted, given)) and index_of:
        knot, arm, game = wanted[:, :count]
        pulls = np.broadcast_to(extra, (games, knots))[game, knot]
        curves.indices[knot, arm, game] = index_of(arm, game, pulls)
    return np.asarray(given.T / batch)


def is_settled(
    index: Callable[[FloatArray], FloatArray],
    mean: FloatArray,
    evidence: FloatArray,
    variance: FloatArray,
) -> NDArray[np.bool_]:
    """By game: whether one arm has the best mean, and no rival's index is above that mean.

    `index` gives each arm's index at its present mean, had it this much evidence, prior included.
    A rival is given the variance of its difference from the leader, whose mean is in doubt too.
    """
    leads = mean == mean.max(axis=0)
    leader = variance.max(axis=0, where=leads, initial=0)
    beaten = index(evidence * np.maximum(variance / (variance + leader), _LEAST_SHARE)) <= mean.max(
        axis=0
    )
    return np.asarray((leads | beaten).all(axis=0) & (leads.sum(axis=0) == 1))


@inlined
def _hand_out(
    game: Game, least: FloatArray, leaders: NDArray[np.bool_], level: float, pulls: FloatArray
) -> tuple[float, float]:
    """Each arm's pulls at this level. Returns their sum, and how many were won by an index."""
    most = won = 0.0
    for arm in range(len(pulls)):
        pulls[arm] = pulls_above(game, arm, level)
        most, won = max(most, pulls[arm]), won + pulls[arm]
    for arm in range(len(pulls)):
        pulls[arm] = max(most if leaders[arm] else pulls[arm], least[arm])
    return add_up(pulls), won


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
def _widest_levels(game: Game) -> tuple[float, float]:
    """The level cannot fall below that at which one arm would take the whole batch."""
    low = high = -HUGE
    for arm in range(len(game.counts)):
        low, high = (
            max(low, game.indices[arm, game.counts[arm] - 1]),
            max(high, game.indices[arm, 0]),
        )
    return low - (2 * _ROUNDING * abs(low) + _LEAST_FLOAT), high


@inlined
def _sole_arm(game: Game, leaders: NDArray[np.bool_], level: float) -> int:
    """The only arm that leads or has an index over the level, or else -1."""
    sole, count = -1, 0
    for arm in range(len(leaders)):
        if leaders[arm] or game.indices[arm, 0] > level:
            sole, count = arm, count + 1
    return sole if count == 1 else -1


@inlined
def _narrow(
    game: Game,
    rules: tuple[FloatArray, NDArray[np.bool_]],
    levels: tuple[float, float],
    batch: float,
    slack: float,
    pulls: FloatArray,
) -> tuple[float, float]:
    """Levels either side of the batch's, with at most `slack` pulls between them, or only ties."""
    (low, high), may_interpolate = levels, True
    (over, most), (under, fewest) = (
        _hand_out(game, *rules, low, pulls),
        _hand_out(game, *rules, high, pulls),
    )
    while most - fewest > slack and low < (low + high) / 2 < high:
        level, width = low + (high - low) * ((over - batch) / (over - under)), high - low
        level = level if may_interpolate and low < level < high else (low + high) / 2
        total, won = _hand_out(game, *rules, level, pulls)
        if total >= batch:
            low, over, most = level, total, won
        if total <= batch:
            high, under, fewest = level, total, won
        may_interpolate = high - low <= width / 2 or not may_interpolate
    return low, high


@inlined
def _past_ties(levels: tuple[float, float]) -> tuple[float, float]:
    low, high = levels
    return low - _ROUNDING * abs(low), high + _ROUNDING * abs(high)


@inlined
def _add_knots(
    curves: Curves,
    number: int,
    game: Game,
    levels: tuple[float, float],
    wanted: IntArray,
    count: int,
) -> int:
    for arm in range(len(game.counts)):
        first = add_knots(curves, number, game, arm, levels[0], wanted, count)
        count = (
            first
            if first > count
            else add_knots(curves, number, game, arm, levels[1], wanted, count)
        )
    return count


@inlined
def _share_ties(
    game: Game,
    rules: tuple[FloatArray, NDArray[np.bool_]],
    levels: tuple[float, float],
    batch: float,
    scratch: FloatArray,
    pulls: FloatArray,
) -> None:
    """Between the two levels lie the pulls that are tied for the last places. They share them."""
    (least, leaders), no_floors, fewer = rules, scratch[0], scratch[1]
    _hand_out(game, no_floors, leaders, levels[1], fewer)
    _hand_out(game, no_floors, leaders, levels[0], pulls)
    part = _part_of_ties(fewer, pulls, least, batch)
    for arm in range(len(pulls)):
        pulls[arm] = max(fewer[arm] + part * (pulls[arm] - fewer[arm]), least[arm])


@kernel
def _fill(
    curves: Curves,
    rules: _Rules,
    game: Game,
    scratch: FloatArray,
    unsolved: NDArray[np.bool_],
    wanted: IntArray,
    given: FloatArray,
) -> int:
    """Give out the pulls of each game that has the knots for it. Returns how many the rest want."""
    count = int(np.int64(0))  # a literal would have each step compiled for it too
    for number in range(len(given)):
        if not unsolved[number]:
            continue
        gather(curves, number, game)
        least, leaders, pulls = rules.least[number], rules.leaders[number], given[number]
        batch, before = curves.extra[row_of(curves, number), -1] + 1, count
        levels = _widest_levels(game)
        sole = _sole_arm(game, leaders, levels[0])
        if sole >= 0:
            for arm in range(len(pulls)):
                pulls[arm] = batch - (add_up(least) - least[arm]) if arm == sole else least[arm]
        else:
            for slack in (max(_NEAR * batch, 1.0), 1.0):
                if count == before:
                    levels = _narrow(game, (least, leaders), levels, batch, slack, pulls)
                    count = _add_knots(curves, number, game, _past_ties(levels), wanted, count)
            if count == before:
                _share_ties(game, (least, leaders), _past_ties(levels), batch, scratch, pulls)
        unsolved[number] = count > before
    return count
