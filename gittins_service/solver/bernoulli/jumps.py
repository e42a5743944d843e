"""The far part of a long backward pass, where the player may retire only now and then.

Divide U by the posterior's density at the price. A jump of j pulls is then a convolution with the
Binomial(j, price) probabilities, the same for every state. Each halving of the distance to the
root takes a fixed number of jumps, so a pass costs log(remaining).

Where a jump is wide, only every `stride`-th row is kept: a `node`. A sum over the nodes equals the
sum over all rows, to rounding, for anything that is smooth on the jump's scale.
"""

import math
from typing import NamedTuple

from ...core.checks import FloatArray
from ...numerics.elementary import stirling_error
from ...numerics.jit import kernel, unsigned
from .discounting import rounds_from

EXACT_LEVELS = 2048  # jumps stop at or below this level
NODES = 8192  # room for the widest band, with up to 128 jumps a halving

_REACH = 7.5  # deviations that a jump or the band covers
_RARE_REACH = 12  # rows beyond that: the tails are Poisson for rare events
_STRIDE = 0.6  # of a jump's deviation, at most
_LEAST_VARIANCE_TO_SKIP_ROWS = 20


class Calibration(NamedTuple):
    alpha: float
    beta: float
    remaining: int
    discount: float
    price: float


class _Band(NamedTuple):
    """Nodes `low` to `high` play on, and their values are stored from position `low - origin`."""

    level: int
    stride: int
    origin: int
    low: int
    high: int


@kernel
def _deviance(count: float, expected: float, excess: float) -> float:
    """count log(count / expected) - excess, where the two terms may nearly cancel."""
    ratio = excess / (count + expected)
    if abs(ratio) > 0.02:
        return count * math.log(count / expected) - excess
    square = ratio * ratio
    odd_powers = square * (1 / 3 + square * (1 / 5 + square * (1 / 7 + square / 9)))
    return ratio * (excess + 2 * count * odd_powers)


@kernel
def _density(a: float, b: float, price: float, excess: float) -> float:
    """price^a (1 - price)^b / B(a, b), given a - price (a + b). lgamma would lose the digits."""
    total = a + b
    deviance = _deviance(a, total * price, excess) + _deviance(b, total * (1 - price), -excess)
    correction = stirling_error(total) - stirling_error(a) - stirling_error(b)
    return math.sqrt(a * b / (2 * math.pi * total)) * math.exp(max(correction - deviance, -500))


@kernel
def _state(calibration: Calibration, level: int, row: int) -> tuple[float, float]:
    """A state's density at the price, and price - mean."""
    alpha, beta, _, _, price = calibration
    excess = (alpha * (1 - price) - beta * price) + (row - price * level)
    density = _density(alpha + row, beta + (level - row), price, excess)
    return density, -excess / (alpha + beta + level)


@kernel
def _retired(calibration: Calibration, level: int, rounds: float, row: int) -> tuple[float, float]:
    """The scaled U and slope of a player who retires."""
    density, margin = _state(calibration, level, row)
    slope = rounds / density
    return slope * margin, slope


@kernel
def _deviation(pulls: int, price: float) -> float:
    return math.sqrt(pulls * price * (1 - price))


@kernel
def _likely_nodes(pulls: int, price: float, stride: int) -> tuple[int, int]:
    reach = _REACH * _deviation(pulls, price) + _RARE_REACH
    least, most = max(pulls * price - reach, 0), min(pulls * price + reach, pulls)
    return math.ceil(least / stride), math.floor(most / stride)


@kernel
def _jump_length(level: int, jumps: int) -> int:
    """The jumps that go half way from `level` to the root, or a little further."""
    # What a jump loses goes as its length less 1, and that must halve when `jumps` doubles.
    return 1 + round(level / (2 * jumps))


@kernel
def _stride(pulls: int, price: float) -> int:
    deviation = _deviation(pulls, price)
    if deviation**2 < _LEAST_VARIANCE_TO_SKIP_ROWS:
        return 1
    return 1 << int(math.log2(_STRIDE * deviation))


@kernel
def _fill_weights(pulls: int, price: float, stride: int, weights: FloatArray) -> None:
    """The Binomial(pulls, price) probabilities at the likely nodes."""
    first, last = _likely_nodes(pulls, price, stride)
    for node in range(first, last + 1):
        ones = node * stride
        density = _density(ones + 1.0, pulls - ones + 1.0, price, ones + 1 - price * (pulls + 2))
        weights[node - first] = density / (price * (1 - price) * (pulls + 1))


@kernel
def _stage(
    calibration: Calibration,
    band: _Band,
    values: FloatArray,
    stride: int,
    first: int,
    last: int,
    staged: FloatArray,
) -> None:
    """Lay the band, and the retired nodes under it, on nodes `first` to `last` of `stride`."""
    staged[:, : last - first + 1] = 0.0
    spacing = band.stride // stride
    rounds = rounds_from(band.level, calibration.remaining, calibration.discount)
    for node in range(-(-first // spacing), min(last // spacing, band.high) + 1):
        if node < band.low:
            worth, slope = _retired(calibration, band.level, rounds, node * band.stride)
        else:
            worth, slope = values[0, node - band.origin], values[1, node - band.origin]
        staged[0, node * spacing - first] = worth * band.stride
        staged[1, node * spacing - first] = slope * band.stride


@kernel
def _convolve(
    staged: FloatArray, weights: FloatArray, taps: int, count: int, out: FloatArray
) -> None:
    out[:count] = 0.0
    for tap in range(unsigned(taps)):
        weight = weights[tap]
        for node in range(unsigned(count)):
            out[node] += weight * staged[node + tap]


@kernel
def _jump(
    calibration: Calibration, band: _Band, pulls: int, stride: int, buffers: FloatArray
) -> _Band:
    values, staged, weights = buffers[:2], buffers[2:4], buffers[4]
    level, price = band.level - pulls, calibration.price
    # The retiring boundary follows the drift, to within two deviations.
    boundary = band.low * band.stride - pulls * price - 2 * _deviation(pulls, price) - 3
    first, last = _likely_nodes(level, price, stride)
    first = max(first, math.floor(boundary / stride))
    if first <= last:
        first_tap, last_tap = _likely_nodes(pulls, price, stride)
        _stage(calibration, band, values, stride, first + first_tap, last + last_tap, staged)
        for part in range(2):
            _convolve(
                staged[part], weights, last_tap - first_tap + 1, last - first + 1, values[part]
            )
    low, rounds = first, rounds_from(level, calibration.remaining, calibration.discount)
    while low <= last:
        if not values[0, low - first] <= _retired(calibration, level, rounds, low * stride)[0]:
            break
        low += 1
    return _Band(level, stride, first, low, last)


@kernel
def jump_back(
    calibration: Calibration, jumps: int, buffers: FloatArray, scratch: FloatArray
) -> tuple[int, int, int]:
    """Pass from the end to the exact levels, with `jumps` for each halving.

    Returns the band there, with U and its slope in `scratch`. `buffers` has shape (5, NODES).
    """
    alpha, beta, remaining, _, price = calibration
    pulls = _jump_length(remaining, jumps)
    stride = _stride(pulls, price)
    least, most = _likely_nodes(remaining, price, stride)
    low = int(min(max((price * (alpha + beta + remaining) - alpha) / stride, least), most))
    band = _Band(remaining, stride, low, low, low - 1)
    # As many halvings whatever `jumps` is, or two passes' errors would not be in proportion.
    for halvings_left in range(math.ceil(math.log2(remaining / EXACT_LEVELS)) - 1, -1, -1):
        _fill_weights(pulls, price, band.stride, buffers[4])
        for _ in range(jumps - 1):
            band = _jump(calibration, band, pulls, band.stride, buffers)
        next_pulls = _jump_length(band.level - pulls, jumps) if halvings_left else 1
        stride = _stride(next_pulls, price)
        _fill_weights(pulls, price, stride, buffers[4])
        band, pulls = _jump(calibration, band, pulls, stride, buffers), next_pulls
    for row in range(band.low, band.high + 1):
        density = _state(calibration, band.level, row)[0]
        scratch[0, row] = buffers[0, row - band.origin] * density
        scratch[1, row] = buffers[1, row - band.origin] * density
    return band.level, min(band.low, band.high + 1), band.high
