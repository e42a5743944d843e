"""One state's index at a cost that grows with log(remaining).

A player who may retire only between jumps has a lower index, by an amount that is proportional to
the jumps' length. Two solutions, one with jumps half as long, are extrapolated to no jumps at all.
The error is measured, not proven: see `scripts/accuracy`.
"""

import math

import numpy as np

from ...core.checks import FloatArray
from ...core.deadline import NEVER_SET, checkpoint
from .band import Rows, bracket, room_for
from .jumps import EXACT_LEVELS, NODES, Calibration, jump_back
from .newton import first_price

JUMPS = 64  # for each halving; `NODES` has room for no more
ERROR_SHARE = 4e-4  # of the scale: the larger of the posterior's deviation and index - mean
ERROR_FLOOR = 1e-14  # what float64 can resolve near 1

_STARTING_STAGES = ((6, 2e-3), (16, 4e-4))  # jumps for each halving, and the root's precision
_PRECISION = 2e-5


def solve_long(
    alpha: float, beta: float, remaining: int, jumps: int = JUMPS, discount: float = 1.0
) -> float:
    """From `jumps` and twice as many, for each halving. `remaining` is above EXACT_LEVELS."""
    mean = alpha / (alpha + beta)
    if 1 - mean <= ERROR_FLOOR:
        return mean
    buffers, scratch = np.empty((5, NODES)), np.empty(room_for(EXACT_LEVELS))
    price = first_price(alpha, beta, remaining, discount)
    roots: list[tuple[float, float]] = []
    for count, precision in (*_STARTING_STAGES, (jumps, _PRECISION), (2 * jumps, _PRECISION)):
        if len(roots) >= 2:  # start a little short: a price above the root tells us little
            price += 0.9 * (_extrapolate(roots, 1 / count) - price)
        price = price if mean < price < 1 else mean
        calibration = Calibration(alpha, beta, remaining, discount, price)
        price = _root(calibration, count, precision, buffers, scratch)
        roots.append((1 / count, price))
    return min(max(_extrapolate(roots, 0), mean), 1.0)


def error_bound(alpha: FloatArray, beta: FloatArray, index: FloatArray) -> FloatArray:
    total = alpha + beta
    deviation = np.sqrt(alpha * beta / (total + 1)) / total
    return np.asarray(ERROR_SHARE * np.maximum(deviation, index - alpha / total) + ERROR_FLOOR)


def _extrapolate(roots: list[tuple[float, float]], length: float) -> float:
    (coarse_length, coarse), (fine_length, fine) = roots[-2:]
    return fine + (fine - coarse) * (fine_length - length) / (coarse_length - fine_length)


def _root(
    calibration: Calibration, jumps: int, precision: float, buffers: FloatArray, scratch: FloatArray
) -> float:
    """The index with these jumps, to `precision` times its distance from the mean or from 1.

    The gap is almost a parabola that just touches zero, on which Newton's method only halves the
    distance. So each step is stretched, by up to 2, as the last two steps suggest.
    """
    alpha, beta, remaining, discount, price = calibration
    mean = alpha / (alpha + beta)
    lower, upper = mean, 1.0
    last_price, last_step = price, 0.0
    while True:
        checkpoint()  # a pass takes milliseconds
        calibration = Calibration(alpha, beta, remaining, discount, price)
        band = jump_back(calibration, jumps, buffers, scratch)
        distance = min(price - mean, 1 - price)
        root, _ = bracket(*calibration, 0.0, 1e-7 * distance, band, Rows(*scratch), NEVER_SET)
        step = root - price
        lower, upper = max(lower, price + step), (upper if step > 0 else price)
        close = precision * distance + 4 * math.ulp(price)
        if upper - lower <= close:
            return min(lower, upper)
        if step <= 0:
            price = lower
            continue
        shrinking = last_step > step
        stretch = min(max((price - last_price) / (last_step - step), 1), 2) if shrinking else 1
        if step <= close:
            return min(price + stretch * step, upper)
        last_price, last_step = price, step
        price = min(price + (0.1 + 0.9 * stretch) * step, (lower + upper) / 2)
