"""Filling a batch to equal indices.

Each pull goes to the arm with the highest index, and then counts as evidence at that arm's present
mean, so its index falls. In the end every arm in use has the same index: one level to find.

Indices are read at up to 64 numbers of pulls, and joined by straight lines.

The leading arm gets at least as much as any rival. Without that, the weekly shop of
docs/evidence.md loses over a third more.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..core.checks import FloatArray, Floats, IntArray
from .curves import HUGE, Curves, Known, extra_pulls
from .level import Rules, fill_to_level

FEWEST_OUTCOMES = 12  # for a lead that leaves no doubt; fewer say more about the prior
_LEAST_SHARE = 1e-9  # of an arm's evidence; less would be lost in rounding
_CLEAR_LEAD = 3  # posterior deviations
_FEW_CURVES = 64  # up to here, reading more knots is quicker than making more calls
_LEAST_KNOWN = 0.01  # pulls, as a share of the batch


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
    curves = Curves(extra, np.empty(shape), np.empty(shape, np.int8), leaders.size <= _FEW_CURVES)
    reads_all = index_of is None or knots < 3
    read = np.arange(knots) if reads_all else np.array([0, knots - 1])
    curves.indices[read] = index(extra.T[read, None])
    curves.following[read] = np.append(read[1:], knots)[:, None, None]

    least = np.empty((games, arms))
    least.T[:] = floors * batch
    rules = Rules(least, np.ascontiguousarray((leaders & (batch > 1)).T))
    scratch = Known.for_arms(arms), np.zeros((2, arms))
    unsolved, given = np.ones(games, np.bool_), np.empty((games, arms))
    wanted = np.empty((3, max(3 * leaders.size, knots * _FEW_CURVES)), np.int64)
    while (count := fill_to_level(curves, rules, *scratch, unsolved, wanted, given)) and index_of:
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
