"""The posterior covariance of a base rate that takes a random walk, when the arms are unknown too.

Arm k's average in period t is Normal about its own mean plus the period's level, with precision
w[k, t]. The arms' priors are flat, and the last period's level is 0.

Given the arms, the levels' covariance is F'F, where F is one pass of a scalar Kalman filter. With
Z[k] = F w[k] / sqrt(sum w[k]), not knowing the arms makes it F' inverse(I - Z'Z) F. Woodbury's
identity trades that matrix for I - ZZ' when there are fewer arms than periods, so a game costs
arms * periods * min(arms, periods).
"""

import math
from functools import partial

import numpy as np

from ..core.checks import FloatArray
from ..core.deadline import checkpoint
from ..numerics.elementary import add_up
from ..numerics.jit import inlined, kernel


def covariance_times(
    precision: FloatArray, steps: FloatArray, vectors: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The levels' covariance times each vector, and a log-determinant for the steps' likelihood.

    `precision` is by game, arm and period; `vectors` by game, vector and period. `steps` is by game
    and period: the variance of the step that follows it. Equal vectors give equal bits.
    """
    checkpoint()
    games, arms, periods = precision.shape
    products, log_determinant = np.array(vectors, order="C"), np.empty(games)
    size = min(arms, periods)
    scratch = np.empty((arms, periods)), np.empty((size, size)), np.empty(size)
    arrays = np.ascontiguousarray(precision), np.ascontiguousarray(steps), np.empty((2, periods))
    _multiply(*arrays, *scratch, products, log_determinant)
    return products, log_determinant


@partial(inlined, fastmath={"contract", "reassoc"})  # so that the sum is vectorised
def _dot(first: FloatArray, second: FloatArray, length: int) -> float:
    total = 0.0
    for at in range(length):
        total += first[at] * second[at]
    return total


@inlined
def _prepare_filter(precision: FloatArray, steps: FloatArray, gains: FloatArray) -> float:
    """By period: the share of evidence that outlasts its step, and the deviation that is left."""
    known = log_determinant = 0.0
    for t in range(len(steps)):
        for arm in range(len(precision)):
            known += precision[arm, t]
        step = steps[t] if t < len(steps) - 1 else 0.0
        kept = 1 / (1 + step * known)
        gains[0, t], gains[1, t] = kept, math.sqrt(step * kept)
        known *= kept
        log_determinant -= math.log(kept)
    return log_determinant


@inlined
def _filter(gains: FloatArray, values: FloatArray, scale: float, out: FloatArray) -> None:
    carried = 0.0
    for t in range(len(values)):
        carried += values[t]
        out[t] = carried * gains[1, t] * scale
        carried *= gains[0, t]


@inlined
def _smooth(gains: FloatArray, values: FloatArray) -> None:
    """The filter's transpose."""
    carried = 0.0
    for t in range(len(values) - 1, -1, -1):
        values[t] = carried = carried * gains[0, t] + values[t] * gains[1, t]


@inlined
def _factor(rows: FloatArray, lower: FloatArray) -> float:
    """The Cholesky factor of I - rows rows', and that matrix's log-determinant."""
    log_determinant = 0.0
    for i in range(len(rows)):
        for j in range(i + 1):
            rest = (i == j) - _dot(rows[i], rows[j], rows.shape[1]) - _dot(lower[i], lower[j], j)
            lower[i, j] = math.sqrt(rest) if i == j else rest / lower[j, j]
        log_determinant += 2 * math.log(lower[i, i])
    return log_determinant


@inlined
def _solve(lower: FloatArray, values: FloatArray) -> None:
    for i in range(len(values)):
        values[i] = (values[i] - _dot(lower[i], values, i)) / lower[i, i]
    for i in range(len(values) - 1, -1, -1):
        values[i] /= lower[i, i]
        for j in range(i):
            values[j] -= lower[i, j] * values[i]


@inlined
def _solve_by_arms(
    z: FloatArray, lower: FloatArray, by_arm: FloatArray, values: FloatArray
) -> None:
    for arm in range(len(z)):
        by_arm[arm] = _dot(z[arm], values, len(values))
    _solve(lower, by_arm)
    for arm in range(len(z)):
        for t in range(len(values)):
            values[t] += z[arm, t] * by_arm[arm]


@kernel
def _multiply(
    precision: FloatArray,
    steps: FloatArray,
    gains: FloatArray,
    z: FloatArray,
    lower: FloatArray,
    by_arm: FloatArray,
    vectors: FloatArray,
    log_determinant: FloatArray,
) -> None:
    few_arms = z.shape[0] < z.shape[1]
    for game in range(len(precision)):
        log_determinant[game] = _prepare_filter(precision[game], steps[game], gains)
        for arm in range(len(z)):
            total = add_up(precision[game, arm])
            _filter(gains, precision[game, arm], 1 / math.sqrt(total) if total else 0.0, z[arm])
        log_determinant[game] += _factor(z, lower) if few_arms else _factor(z.T, lower)
        for number in range(vectors.shape[1]):
            vector = vectors[game, number]
            _filter(gains, vector, 1.0, vector)
            if few_arms:
                _solve_by_arms(z, lower, by_arm, vector)
            else:
                _solve(lower, vector)
            _smooth(gains, vector)
