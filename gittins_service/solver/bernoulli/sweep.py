"""A backward pass over a whole slice, for a block of rising prices at once.

U is kept in two parts. `ends` is U at the block's first and last price, in float64. `residual` is
how far U lies under the chord between them, with a lane for each price. It is so small that float32
will do. Both are linear in the next level's wherever the player plays on at every price, which is
all but the few rows whose index lies in the block.

For such a row, convexity brackets the index: the chord across the gap's change of sign bounds it
from above, and the neighbouring chords from below.

An error of e in the residual at each pull is no worse than moving the price by e. So each computed
gap is the true gap at some price within e of its own, and the chords are drawn through the least
favourable such prices. e follows the largest residual so far, and comes to a few hundredths of the
width allowed.

The GPU compiles these same functions, with its own `lanes` operations and its own
`shared_out`, `wait_for_lanes` and `narrow`.
"""

import math
from typing import Any, NamedTuple, TypeAlias

from numpy import bool_, float64
from numpy.typing import NDArray

from ...core.checks import FloatArray, IntArray
from ...numerics.jit import inlined, kernel, unsigned
from ...numerics.lanes import (
    count_above,
    lane,
    least,
    like,
    load,
    load_pair,
    most,
    prefetch_pair,
    store,
    store_pair,
    width,
)

NOTES = 32

Factor: TypeAlias = float | None  # the discount, if any: None is compiled apart, and costs nothing


class Slice(NamedTuple):
    a: float
    b: float
    size: int  # remaining + successes + failures, the same for every state
    negligible: float
    rounding: float  # what float64 arithmetic can move a bound by
    discount: float = 1.0  # under 1, `size` counts the levels down to the cut-off
    first: int = 0  # the levels before this one get no brackets
    margin: int = 0  # nor do this many at the end


class Blocks(NamedTuple):
    """Lane j of block i has the price `ends[i, 0] + shares[i, j] (ends[i, 1] - ends[i, 0])`."""

    ends: FloatArray
    shares: FloatArray  # rising from 0 to 1, in the lanes' own precision
    last_levels: IntArray
    drift: (
        float  # the lanes' rounding at each pull, as a share of the middle lane's largest residual
    )


class Brackets(NamedTuple):
    """For each state, level after level: a lower and an upper bound, and whether to narrow them."""

    bounds: FloatArray
    wanted: NDArray[bool_]


class Band(NamedTuple):
    """A pass's memory: size + 3 rows, and NOTES rows whose gaps are yet to be bracketed."""

    ends: FloatArray
    residual: FloatArray
    gaps: FloatArray
    notes: IntArray  # each such row's state, and at how many prices it plays


@inlined
def shared_out(count: int) -> range:
    """This thread's share of some tasks."""
    return range(unsigned(count))


@inlined
def wait_for_lanes() -> None:
    """One thread has them all here."""


@inlined
def narrow(bounds: FloatArray, state: int, lower: float, upper: float) -> None:
    bounds[state, 0], bounds[state, 1] = max(bounds[state, 0], lower), min(bounds[state, 1], upper)


@inlined
def _load(band: Band, row: int) -> tuple[Any, Any]:
    return load_pair(band.ends, row), load(band.residual, row)


@inlined
def _store(band: Band, row: int, worth: tuple[Any, Any]) -> None:
    store_pair(band.ends, row, worth[0])
    store(band.residual, row, worth[1])


@inlined
def _play(
    failure: tuple[Any, Any], success: tuple[Any, Any], mean: float, factor: Factor
) -> tuple[Any, Any]:
    ends = failure[0] + mean * (success[0] - failure[0])
    residual = failure[1] + like(failure[1], mean) * (success[1] - failure[1])
    if factor is None:
        return ends, residual
    return factor * ends, like(residual, factor) * residual


@inlined
def _rounds(levels: int, factor: Factor) -> float:
    """How many times a sure reward counts, with this many levels left."""
    if factor is None:
        return levels
    return 1 / (1 - factor) if levels else 0.0


@inlined
def _play_rows(band: Band, first: int, last: int, a: float, scale: float, factor: Factor) -> None:
    for row in range(first, last + 1):
        _store(band, row, _play(_load(band, row), _load(band, row + 1), (a + row) * scale, factor))


@inlined
def _play_rows_twice(
    band: Band, first: int, last: int, a: float, scale: float, scale_before: float, factor: Factor
) -> None:
    """Two levels for one trip through memory. Row `first` has had the earlier one already."""
    failure, old, alpha = _load(band, first), _load(band, first + 1), a + first
    for row in range(first, last + 1):
        above, mean = _load(band, row + 2), alpha * scale
        alpha += 1
        success = _play(old, above, alpha * scale_before, factor)
        _store(band, row, _play(failure, success, mean, factor))
        failure, old = success, above


@inlined
def _bracket(
    gaps: FloatArray, shares: FloatArray, playing: int, span: float, price_error: float
) -> tuple[float, float]:
    """Bounds on the root of `gaps`, from the block's first price. `playing` of them are positive.

    Each gap is exact at some price within `price_error` of its lane's.
    """
    last = len(gaps) - 1
    right = min(max(playing, 1), last)
    i0, i1 = unsigned(max(right - 2, 0)), unsigned(right - 1)
    i2, i3 = unsigned(right), unsigned(min(right + 1, last))
    g0, g1, g2, g3 = float64(gaps[i0]), float64(gaps[i1]), float64(gaps[i2]), float64(gaps[i3])
    x0, x1, x2, x3 = span * shares[i0], span * shares[i1], span * shares[i2], span * shares[i3]
    if not g1 > 0 >= g2:  # rounding has the signs out of order
        return x1 - price_error, x2 + price_error
    from_left = g1 * max(x1 - x0 - 2 * price_error, 0.0) / (g0 - g1) if g0 > g1 else 0.0
    run = x3 - x2 + 2 * price_error
    from_right = g2 * run / max(g2 - g3, run)  # the gap's slope is at most -1
    return max(x1 + from_left, x2 + from_right) - price_error, x1 + g1 * (x2 - x1) / (
        g1 - g2
    ) + price_error


@inlined
def _note(band: Band, note: int, state: int, gaps: Any, bounds: FloatArray) -> None:
    store(band.gaps, note, gaps)
    band.notes[unsigned(note), 0], band.notes[unsigned(note), 1] = state, count_above(gaps, 0.0)
    prefetch_pair(bounds, state)


@inlined
def _bracket_noted(
    triangle: Slice,
    blocks: Blocks,
    block: int,
    deepest: float,
    band: Band,
    noted: int,
    bounds: FloatArray,
) -> None:
    """Many at once: in the pass itself, each one's divisions would hold up the next level."""
    bottom = blocks.ends[block, 0]
    span = blocks.ends[block, 1] - bottom
    price_error = triangle.rounding + blocks.drift * (deepest + span / 16)
    wait_for_lanes()
    for note in shared_out(noted):
        state, playing = band.notes[note, 0], band.notes[note, 1]
        lower, upper = _bracket(band.gaps[note], blocks.shares[block], playing, span, price_error)
        narrow(bounds, unsigned(state), bottom + lower, bottom + upper + triangle.negligible)
    wait_for_lanes()


@inlined
def _better_residual(play_residual: Any, end_gaps: Any, shares: Any) -> tuple[Any, Any]:
    """The residual and the gaps of a row that plays at the first price and retires at the last."""
    playing = play_residual - like(shares, lane(end_gaps, 1)) * shares
    retiring = like(shares, lane(end_gaps, 0)) * (like(shares, 1.0) - shares)
    return least(playing, retiring), retiring - playing


@inlined
def _trim(band: Band, low: int, high: int, least_row: float, negligible: float, zero: Any) -> int:
    """Drop the top rows whose U is negligible, down to `least_row`. Returns the new top."""
    while high >= max(low, least_row) and lane(load_pair(band.ends, high), 1) < negligible:
        _store(band, high, zero)
        high -= 1
    return high


@inlined
def sweep_block(
    triangle: Slice, blocks: Blocks, block: int, brackets: Brackets, band: Band, factor: Factor
) -> None:
    """Rows under `low` retire at every price, and rows from `playing` up play at every price."""
    a, b, size, negligible, _, _, first, margin = triangle
    prices, shares = load_pair(blocks.ends, block), load(blocks.shares, block)
    bottom, top, zero = lane(prices, 0), lane(prices, 1), (like(prices, 0.0), like(shares, 0.0))
    low = int(min(max(math.floor(bottom * (a + b + (size - 1)) - a), 0), size))
    high = int(min(max(math.ceil(top * (a + b + (size - 1)) - a), -1), size))
    for row in range(low, high + 3):
        _store(band, row, zero)
    scale, deepest, playing, noted = 1 / (a + b + size), 0.0, high + 1, 0
    for level in range(size - 1, blocks.last_levels[block] - 1, -1):
        if low > level + 1 or high < 0:  # no state from here up has its index in this block
            break
        rounds, later = _rounds(size - level, factor), _rounds(size - level - 1, factor)
        scale, scale_before = 1 / (a + b + level), scale
        if low > 0:
            low -= 1
            _store(band, low, (later * (prices - (a + low) * scale_before), zero[1]))
        high = min(high, level)
        played = playing = min(playing, high + 1)
        for row in range(low, played):
            mean = (a + row) * scale
            play, residual = _play(_load(band, row), _load(band, row + 1), mean, factor)
            retire = rounds * (prices - mean)
            if lane(play - retire, 1) > 0:
                playing = row
                break
            if lane(play - retire, 0) <= 0:
                low = row + 1
                continue
            residual, gaps = _better_residual(residual, play - retire, shares)
            _store(band, row, (most(play, retire), residual))
            deepest = max(deepest, lane(residual, width(residual) // 2))
            state = unsigned((level * (level + 1) - first * (first + 1)) // 2 + row)
            if level < size - margin and brackets.wanted[state]:
                if noted == NOTES:
                    _bracket_noted(triangle, blocks, block, deepest, band, noted, brackets.bounds)
                    noted = 0
                _note(band, noted, state, gaps, brackets.bounds)
                noted += 1
        if (size - level) % 2:  # the rows above wait, to take two levels in one trip
            _play_rows(band, playing, playing, a, scale, factor)
        else:
            _play_rows(band, playing, played - 1, a, scale, factor)
            _play_rows_twice(band, played, high, a, scale, scale_before, factor)
            high = _trim(band, low, high, top * (a + b + level) - a, negligible, zero)
    _bracket_noted(triangle, blocks, block, deepest, band, noted, brackets.bounds)


@kernel
def sweep(triangle: Slice, blocks: Blocks, brackets: Brackets, band: Band, factor: Factor) -> None:
    for block in range(len(blocks.ends)):
        sweep_block(triangle, blocks, block, brackets, band, factor)
