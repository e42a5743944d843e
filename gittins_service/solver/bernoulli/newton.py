"""One state's index by Newton's method.

Each pass raises a lower bound on the index, to the root of the gap's tangent. The search ends when
a chord's root is just above it: in one pass, from a good guess.

Once `stop` is set, every result is NaN. With a `discount` under 1, `remaining` counts the levels
down to the cut-off.
"""

import math

import numpy as np

from ...core.checks import FloatArray, IntArray
from ...core.deadline import Flag
from ...numerics.jit import inlined, kernel
from .band import GROUP, Rows, bracket
from .discounting import rounds_from

_REACH = 2e-4  # either side of a guess, as a share of its bonus: a table's is seldom further off
_FIRST_RETREAT = 0.08  # of the way from a price to the lower bound; it doubles each time


@kernel
def first_price(alpha: float, beta: float, remaining: int, discount: float) -> float:
    """A rough index: a bonus in posterior deviations, on the scale where they are even."""
    mean, weight = alpha / (alpha + beta), alpha + beta + 1
    rounds = rounds_from(0, remaining, discount)
    angle = math.asin(math.sqrt(mean))
    bonus = math.sqrt(math.log1p(0.4 * (rounds - 1) / weight) / weight) / 2
    guess = math.sin(angle + min(bonus, 0.9 * (math.pi / 2 - angle))) ** 2
    return min(guess, mean * rounds)  # no rule earns more; above it, rounding hides a tiny index


@inlined
def _last_band(
    alpha: float, beta: float, remaining: int, price: float, span: float, rows: Rows
) -> tuple[int, int, int]:
    """U is 0 after the last round. The band starts around the rows whose means are the prices."""
    weight = alpha + beta + (remaining - 1)
    low = int(min(max(np.floor(price * weight - alpha), 0), remaining))
    high = int(min(max(np.floor((price + span) * weight - alpha) + 1, -1), remaining))
    rows.worth[low : high + 1] = rows.slope[low : high + 1] = 0.0
    return remaining, low, high


@kernel
def solve_one(
    alpha: float,
    beta: float,
    remaining: int,
    discount: float,
    tolerance: float,
    guess: float,
    scratch: FloatArray,
    stop: Flag,
) -> float:
    """An index at most `tolerance` below the true one, if the cut-off takes at most a quarter.

    `scratch` has shape `room_for(remaining)`.
    """
    mean = alpha / (alpha + beta)
    if rounds_from(0, remaining, discount) == 1:
        return mean
    # A narrow posterior gets a tighter search, so that neighbouring states stay in order. So do
    # the band's rows, if truncation is under their step in the mean.
    slack = min(tolerance, 1 / remaining, 1e-5 * min(mean, 1 - mean, 1 / (alpha + beta)))
    if not guess >= mean:
        guess = mean + 0.98 * (first_price(alpha, beta, remaining, discount) - mean)
    skip = (GROUP - int(scratch.ctypes.data // 8 % GROUP)) % GROUP  # to a cache line's start
    rows = Rows(scratch[0, skip:], scratch[1, skip:], scratch[2, skip:])
    lower, upper, retreat, reach = mean, math.inf, _FIRST_RETREAT, _REACH * (guess - mean)
    price, span = guess - reach, max(2 * reach, slack / 2)
    while True:
        band = _last_band(alpha, beta, remaining, price, span, rows)
        root, chord = bracket(
            alpha, beta, remaining, discount, price, span, slack / 4, band, rows, stop
        )
        if stop[0]:
            return math.nan
        lower, upper = max(lower, root), min(upper, chord)
        # From a price within the slack, a tangent's root is far closer than that. From further
        # off, it may be a whole bracket short.
        if upper <= lower + (slack / 2 if span <= slack / 2 else slack / 16):
            return min(lower, 1.0)
        span = max(min(abs(root - price) / 2, upper - lower), slack / 2)
        if price - root > 0.3 * (price - mean) and retreat < 1:  # far above, a tangent says little
            price, retreat = price - retreat * (price - lower), 2 * retreat
        else:
            price = lower


@kernel
def solve_each(
    alpha: FloatArray,
    beta: FloatArray,
    remaining: IntArray,
    discount: FloatArray,
    tolerance: float,
    scratch: FloatArray,
    stop: Flag,
    index: FloatArray,
) -> None:
    """`index` comes in with the guesses."""
    for at in range(len(index)):
        index[at] = solve_one(
            alpha[at], beta[at], remaining[at], discount[at], tolerance, index[at], scratch, stop
        )
