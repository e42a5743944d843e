"""Bounds on regret.

In the limit, a consistent policy's is at least a constant times log t. The K-strategy's also has an
upper bound at every horizon.

The constant sums, over the worse arms, the gap in means divided by a divergence. Lai and Robbins
take the divergence to the best arm's law, and Burnetas and Katehakis take K_inf at the best mean.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import rel_entr

from ..core import checks
from ..core.checks import FloatArray, Floats
from ..core.errors import InvalidInputError
from ..policies import KLUCB
from ..rewards.bernoulli import Bernoulli
from ..rewards.family import States
from ..rewards.finite_support import check_values

_SAME_MEAN = 1e-12  # two laws with one mean may not add up to it alike
_K_STRATEGY = KLUCB(exploration="k-strategy")
_STRETCHES = 2000  # of rounds, each bounded by its largest term


@dataclass(frozen=True)
class LowerBounds:
    """The constants: equal within a reward family. For other laws the second is the larger."""

    lai_robbins: float
    burnetas_katehakis: float


def k_inf(values: ArrayLike, weights: ArrayLike, mean: float) -> float:
    """The least divergence from a law on [0, 1] to any law on [0, 1] with at least this mean.

    Parameters
    ----------
    values, weights : sequences
        The law's rewards, and their counts or probabilities.
    mean : float

    Returns
    -------
    float
        K_inf, in nats.

    Examples
    --------
    >>> round(k_inf([0.25, 1], [1, 1], mean=0.75), 10) == round(math.log(9 / 8) / 2, 10)
    True
    """
    rewards, chances = check_law(values, weights)
    mean = checks.real(mean, "mean", 0, 1)
    rewards, chances = rewards[chances > 0], chances[chances > 0]
    if mean == 1:
        return 0.0 if rewards.min() == 1 else math.inf
    # The dual form: the most that a bet against the rewards' reaching the mean can grow, in log.
    losses = (rewards - mean) / (1 - mean)

    def slope(stake: float) -> float:
        return float(-chances @ (losses / (1 - stake * losses)))

    if slope(0) <= 0:
        return 0.0
    stake = math.nextafter(1, 0)  # all in, when the best law puts mass on an unseen 1
    if slope(stake) < 0:
        stake = brentq(slope, 0, stake, xtol=1e-300, maxiter=2000)
    return max(float(chances @ np.log1p(-stake * losses)), 0.0)


def check_law(values: object, weights: object) -> tuple[FloatArray, FloatArray]:
    """Rewards, and their probabilities."""
    rewards = check_values(values)
    chances = np.atleast_1d(checks.reals(weights, "weights", 0, checks.MAX_COUNT))
    if chances.shape != rewards.shape:
        raise InvalidInputError("weights", "must be a flat list, with one weight for each value")
    if not chances.any():
        raise InvalidInputError("weights", "must not all be 0")
    return rewards, chances / chances.sum()


def lower_bounds(values: FloatArray, chances: FloatArray) -> LowerBounds:
    """For arms whose laws on `values` are the rows of `chances`."""
    means = chances @ values
    gaps = means.max() - means
    best, worse = chances[gaps <= _SAME_MEAN], np.flatnonzero(gaps > _SAME_MEAN)
    divergences = [rel_entr(chances[arm], best).sum(axis=1).min() for arm in worse]
    least = [k_inf(values, chances[arm], min(means.max(), 1)) for arm in worse]
    return LowerBounds(*(float((gaps[worse] / each).sum()) for each in (divergences, least)))


def family_lower_bounds(family: type[States], means: FloatArray, noise: Floats) -> LowerBounds:
    """For arms that are known to be of this family, each with its known noise."""
    gaps = means.max() - means
    if not (worse := gaps > 0).any():
        return LowerBounds(0.0, 0.0)
    constant = float((gaps[worse] / family.divergence(means, means.max(), noise)[worse]).sum())
    return LowerBounds(constant, constant)


@lru_cache
def _misses(arms: int, horizon: int) -> float:
    """The K-strategy bound's sum over the rounds, which does not depend on the means."""
    f = _K_STRATEGY.explore
    edges = np.unique(np.geomspace(arms, max(horizon, arms), _STRETCHES).round())
    first, last = edges[:-1].astype(np.int64), edges[1:].astype(np.int64) - 1
    terms = np.ceil(f(last) * np.log(last)) * np.exp(-f(first))
    return float(4 * math.e * np.diff(edges) @ terms)


def k_strategy_bound(means: FloatArray, horizon: int) -> float:
    """The most expected regret that the K-strategy can have on Bernoulli arms.

    It is the theorem of Maillard, Munos and Stoltz (2011), with f(t) = log(e t log^3(e t)).
    """
    best = float(means.max())
    if best in (0, 1):
        return 2.0 * (len(means) - 1) * best
    worse = means[best - means > _SAME_MEAN]
    gaps, f = best - worse, _K_STRATEGY.explore
    misses = _misses(len(means), horizon)
    leading = f(horizon) / Bernoulli.divergence(worse, best, 0)
    variance = np.minimum(worse * (1 - worse), best * (1 - best))
    constant = 1 / (8 * gaps**2 * np.where(worse > 0, variance, np.inf) ** 2)
    # Any c gives a bound. The least has leading c^3 = 2 constant (1 + c), which this converges to.
    c = np.ones(len(worse))
    for _ in range(12):
        c = np.maximum(np.cbrt(2 * constant * (1 + c) / leading), 1e-100)
    return float(gaps @ ((1 + c) * leading + misses + constant * (1 + 1 / c) ** 2 + 3))
