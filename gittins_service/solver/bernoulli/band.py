"""One state's backward pass, at a price and one just above it, which brackets the index.

The gap is convex. So the root of its tangent at the first price is a lower bound, and the root of
its chord, if that lies between the two prices, an upper bound.

Rows go in groups of eight, one vector each, which stay in place from level to level: a load that
straddled two stores would wait for both. Groups under the band retire, and those over it are 0.
With a `discount` under 1, `remaining` counts the levels down to the cut-off.
"""

import math
from typing import Any, NamedTuple

from ...core.checks import FloatArray
from ...core.deadline import Flag
from ...numerics.elementary import fused_multiply_add
from ...numerics.jit import inlined, kernel
from ...numerics.lanes import (
    count_above,
    count_up,
    if_above,
    keep_rolled,
    lane,
    like,
    load_eight,
    most,
    shifted,
    store_eight,
)
from .discounting import rounds_from

GROUP = 8


class Rows(NamedTuple):
    worth: FloatArray  # U
    slope: FloatArray  # dU / d price
    dearer: FloatArray  # U at the second price


class _Level(NamedTuple):
    alpha: float  # of row 0
    weight: float  # alpha + beta
    rounds: float  # from here on
    price: float
    span: float  # up to the second price


def room_for(levels: int) -> tuple[int, int]:
    """The shape of the `Rows`: whole groups, with spares to overshoot and to align."""
    return len(Rows._fields), (levels // GROUP + 4) * GROUP


@inlined
def _even_row(level: _Level) -> float:
    """The row whose mean would be the price."""
    return float(fused_multiply_add(level.price, level.weight, -level.alpha))


@inlined
def _retire(level: _Level, row: Any) -> Any:
    """Not by way of the mean: its rounding, times the rounds, would pass for a reason to play."""
    return level.rounds * (1 / level.weight) * (_even_row(level) - row)


@inlined
def _row_numbers(rows: Rows, group: int) -> Any:
    return count_up(load_eight(rows.worth, 0)) + GROUP * group


@inlined
def _store(rows: Rows, group: int, worth: Any, slope: Any, dearer: Any) -> None:
    store_eight(rows.worth, group, worth)
    store_eight(rows.slope, group, slope)
    store_eight(rows.dearer, group, dearer)


@inlined
def _expected(values: FloatArray, group: int, mean: Any) -> Any:
    failure = load_eight(values, group)
    return failure + mean * (shifted(failure, load_eight(values, group + 1)) - failure)


@inlined
def _play(rows: Rows, group: int, mean: Any) -> tuple[Any, Any, Any]:
    worth, slope = _expected(rows.worth, group, mean), _expected(rows.slope, group, mean)
    return worth, slope, _expected(rows.dearer, group, mean)


@inlined
def _step_back(rows: Rows, low: int, choosing: int, high: int, level: _Level) -> None:
    """Groups `low` to `high`. Those from `choosing` on have means over both prices."""
    alpha, weight, rounds, _, span = level
    row, scale = _row_numbers(rows, low), 1 / weight
    for group in range(low, choosing):
        worth, slope, dearer = _play(rows, group, row * scale + alpha * scale)
        retire, row = _retire(level, row), row + GROUP
        slope = if_above(worth, retire, slope, rounds)
        _store(rows, group, most(worth, retire), slope, most(dearer, retire + rounds * span))
        keep_rolled()
    for group in range(choosing, high + 1):
        _store(rows, group, *_play(rows, group, row * scale + alpha * scale))
        row = row + GROUP
        keep_rolled()


@inlined
def _all_retire(rows: Rows, group: int, level: _Level) -> bool:
    """Each row is looked at: after jumps, unlikely rows retire even above rows that play."""
    return bool(count_above(level.rounds, load_eight(rows.slope, group)) == 0)


@inlined
def _move_low(rows: Rows, low: int, high: int, level: _Level) -> int:
    """So that the lowest group retires. Then so will all under it, for the next GROUP levels."""
    if _all_retire(rows, low, level):
        return low + (low < high and _all_retire(rows, low + 1, level))
    if low > 0:
        retire, rounds = _retire(level, _row_numbers(rows, low - 1)), level.rounds
        _store(rows, low - 1, retire, like(retire, rounds), retire + rounds * level.span)
    return max(low - 1, 0)


@inlined
def _move_high(rows: Rows, high: int, negligible: float, level: _Level) -> int:
    """Drop the top groups whose U is negligible, if their means are over both prices."""
    least_row = max(_even_row(level) + level.span * level.weight, 0)
    zero = like(load_eight(rows.worth, 0), 0.0)
    while GROUP * high >= least_row and rows.dearer[GROUP * high] < negligible:
        _store(rows, high, zero, zero, zero)
        high -= 1
    return high


@inlined
def _to_groups(rows: Rows, low_row: int, high_row: int, level: _Level) -> tuple[int, int]:
    """From rows with a worth and a slope. The lowest group retires, unless it is the first."""
    low, high = max(low_row - GROUP, 0) // GROUP, high_row // GROUP
    for row in range(GROUP * low, GROUP * (high + 2)):
        if row < low_row:
            rows.worth[row], rows.slope[row] = _retire(level, row), level.rounds
        elif row > high_row:
            rows.worth[row] = rows.slope[row] = 0.0
        rows.dearer[row] = rows.worth[row] + level.span * rows.slope[row]
    return low, high


@inlined
def _roots(rows: Rows, level: _Level) -> tuple[float, float]:
    mean, (_, _, rounds, price, span) = level.alpha / level.weight, level
    worth, slope, dearer = _play(rows, 0, mean)
    gap = lane(worth, 0) - _retire(level, 0)
    dearer_gap = lane(dearer, 0) - (_retire(level, 0) + rounds * span)
    lower = price + gap / (rounds - lane(slope, 0))
    if lower <= price:
        return lower, price
    if dearer_gap > 0:
        return max(lower, price + span), math.inf
    return lower, price + span * (gap / (gap - dearer_gap))


@kernel
def bracket(
    alpha: float,
    beta: float,
    remaining: int,
    discount: float,
    price: float,
    span: float,
    negligible: float,
    band: tuple[int, int, int],
    rows: Rows,
    stop: Flag,
) -> tuple[float, float]:
    """A lower and an upper bound, passing back from a band: its level, low row and high row.

    U must be linear over the `span` there. The upper bound may be `negligible` too low.
    """
    (known_level, low_row, high_row), total = band, alpha + beta
    later = rounds_from(known_level, remaining, discount)
    low, high = _to_groups(
        rows, low_row, high_row, _Level(alpha, total + known_level, later, price, span)
    )
    rounds = rounds_from(known_level - 1, remaining, discount)
    # A round weighs `share` of the rounds from it on, plus `unit`.
    share, unit = 1 - discount, 1.0 if discount == 1 else 0.0
    interest = share / discount
    pulls = known_level
    while pulls > 1 and GROUP * low <= pulls and high >= 0:
        if stop[0]:
            return math.nan, math.nan
        choosing = int(((price + span) * (total + pulls) - alpha) / GROUP + 1)
        choosing = max(min(choosing, high + 1), low)
        # The band stays put for some levels, so that the CPU can predict where the loops end.
        for _ in range(min(GROUP, pulls - 1)):
            pulls, later, rounds = pulls - 1, rounds, rounds + (interest * rounds + unit)
            _step_back(rows, low, choosing, high, _Level(alpha, total + pulls, later, price, span))
        level, high = _Level(alpha, total + pulls, later, price, span), min(high, pulls // GROUP)
        low = _move_low(rows, low, high, level)
        high = _move_high(rows, high, negligible * (share * later + unit), level)
    if low > 0 or high < 0:  # the choice is the same whatever the pulls bring
        return alpha / total, max(price, alpha / total)
    return _roots(rows, _Level(alpha, total, rounds, price, span))
