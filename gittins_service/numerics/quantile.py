"""The Beta quantile, by a search that runs on many states at once in a CPU's vectors.

Write x for the point, y for 1 - x, and `excess` for beta x - alpha y. On the scale of the log-odds
the density is x^alpha y^beta / B(alpha, beta). Its ratio to the upper tail, the `hazard`, is a
continued fraction (DiDonato and Morris, 1992). The log of the tail is concave there, and its slope
is minus the hazard, whose own derivatives have closed forms. So Newton's method is safe, and with
two more orders it usually ends in two steps.

A search gives up where the fraction is slow: near the median of huge parameters, and in the body of
a law with a tiny one. SciPy answers those.
"""

import math
from typing import TypeAlias

import numpy as np

from ..core.checks import FloatArray, Floats, flat
from ..core.deadline import pieces
from .elementary import exp_in_lanes, log, log_in_lanes, multiply_add, stirling_error
from .jit import brief_kernel, inlined, kernel, unfused, unsigned
from .scipy_quantile import quantile_by_scipy

_LEAST_PARAMETER = 0.25  # for Paulson's approximation
_LEAST_HAZARD = 1e-3  # a step's rounding is divided by it
_LONGEST_STEP = 40.0  # in log-odds, so that no search underflows
_MOST_STEPS, _MOST_TERMS = 12, 300
_ROUGH, _FINE = 1e-4, 1e-14  # the fraction's last term, relatively: at the first step, and later
_LAST_STEP = 1e-3  # in deviations; the error left is its fourth power

_RUN = 32  # states that go through each step together
_FIRST_PIECE = 4096

Three: TypeAlias = tuple[float, float, float]
Goal: TypeAlias = Three  # alpha, beta, and the log of the tail less the density's at the mean
Point: TypeAlias = Three  # x, y and the excess; NaN once the search is over
Fraction: TypeAlias = Three  # its sum so far, and the two factors that Steed's method carries


@unfused
def _point(goal: Goal, ones: float, zeros: float) -> Point:
    """From the two sides of its odds."""
    scale = 1 / (ones + zeros)
    x, y = ones * scale, zeros * scale
    return x, y, goal[1] * x - goal[0] * y


@unfused
def _start(alpha: float, beta: float, upper_tail: float) -> tuple[Goal, Point]:
    """At Paulson's approximation. Below the median, the search is for 1 - x."""
    a, b = (alpha, beta) if upper_tail <= 0.5 else (beta, alpha)
    log_tail = log(min(upper_tail, 1 - upper_tail))
    errors = stirling_error(a + b) - stirling_error(a) - stirling_error(b)
    goal = a, b, log_tail - log(a * b / (2 * math.pi * (a + b))) / 2 - errors
    root = math.sqrt(-2 * log_tail)
    z = root - (2.30753 + 0.27061 * root) / (1 + root * (0.99229 + 0.04481 * root))  # Hastings'
    p, q = 1 - 1 / (9 * max(a, _LEAST_PARAMETER)), 1 - 1 / (9 * max(b, _LEAST_PARAMETER))
    room = max(q * q - z * z * (1 - q), q * q / 10)
    ratio = (p * q + z * math.sqrt(room * (1 - p) + p * p * (1 - q))) / room
    ones = max(a, _LEAST_PARAMETER) * ratio * ratio * ratio
    return goal, _point(goal, ones if upper_tail < 1 else math.nan, max(b, _LEAST_PARAMETER))


@unfused
def _first_term(goal: Goal, point: Point) -> Fraction:
    return goal[1] * (point[2] + 1) / (goal[1] + 1), 0.0, 1.0


@unfused
def _add_term(goal: Goal, point: Point, so_far: Fraction, m: float, least: float) -> Fraction:
    """Once a term is under `least` of the sum, the last factor is 0, and the sum stays as it is."""
    (a, b, _), (x, y, excess), (hazard, below, carried) = goal, point, so_far
    before, after = b + (2 * m - 1), b + (2 * m + 1)
    inverse = 1 / (before * after)
    shared = m * (a - m) * y * (after * inverse)
    numerator = shared * y * (after * inverse) * ((b + (m - 1)) * (a + b + (m - 1)))
    rest = (b + m) * (before * inverse) * multiply_add(m, 1 + x, excess + 1)
    below = 1 / multiply_add(numerator, below, m + shared + rest)
    term = numerator * carried * below
    return hazard + term, below, -term * below if abs(term) > least * hazard else 0.0


@unfused
def _step(goal: Goal, point: Point, fraction: Fraction) -> tuple[Point, bool]:
    """The next point, and whether it is the last."""
    (a, b, log_tail), (x, y, excess), total = goal, point, goal[0] + goal[1]
    hazard = fraction[0] if (fraction[2] == 0) & (fraction[0] > _LEAST_HAZARD) else math.nan
    per_a, per_b = 1 / a, 1 / b
    fall = a * log_in_lanes(x * total * per_a, excess * per_a)
    fall += b * log_in_lanes(y * total * per_b, -excess * per_b)
    newton, curvature = (fall - log(hazard) - log_tail) / hazard, total * x * y
    second = (hazard - excess) / 2
    third = (2 * second * (2 * hazard - excess) - curvature) / 6
    correction = newton * (newton * (2 * second * second - third) - second)
    step = newton * (1 + correction) if abs(correction) < 0.5 else newton
    growth = exp_in_lanes(min(max(step, -_LONGEST_STEP), _LONGEST_STEP)) if hazard > 0 else math.nan
    return _point(goal, x * growth, y), newton * newton * (curvature + 1) < _LAST_STEP**2


@unfused
def _found(point: Point, upper_tail: float) -> float:
    return point[0] if upper_tail <= 0.5 else point[1]


@unfused
def _unfound(upper_tail: float) -> float:
    return math.nan if upper_tail < 1 else 0.0


@brief_kernel
def search_one(alpha: float, beta: float, upper_tail: float) -> float:
    """The quantile, or NaN if the search gives up."""
    goal, point = _start(alpha, beta, upper_tail)
    for step in range(_MOST_STEPS):
        fraction = _first_term(goal, point)
        for m in range(1, _MOST_TERMS):
            fraction = _add_term(goal, point, fraction, float(m), _FINE if step else _ROUGH)
            if fraction[2] == 0:
                break
        point, is_last = _step(goal, point, fraction)
        if is_last and step:
            return _found(point, upper_tail)
        if math.isnan(point[0]):
            break
    return _unfound(upper_tail)


# Places in the scratch. Being constants, they let LLVM see that its parts do not overlap.
_STATE, _GOAL, _POINT, _FRACTION, _SCRATCH = range(0, 15 * _RUN, 3 * _RUN)


@inlined
def _get(scratch: FloatArray, at: int) -> Three:
    return scratch[unsigned(at)], scratch[unsigned(at + _RUN)], scratch[unsigned(at + 2 * _RUN)]


@inlined
def _put(scratch: FloatArray, at: int, three: Three) -> None:
    scratch[unsigned(at)], scratch[unsigned(at + _RUN)], scratch[unsigned(at + 2 * _RUN)] = three


@inlined
def _sum_fractions(scratch: FloatArray, least: float) -> None:
    for state in range(_RUN):
        goal, point = _get(scratch, _GOAL + state), _get(scratch, _POINT + state)
        _put(scratch, _FRACTION + state, _first_term(goal, point))
    for m in range(1, _MOST_TERMS):
        unfinished = 0
        for state in range(_RUN):
            goal, point = _get(scratch, _GOAL + state), _get(scratch, _POINT + state)
            fraction = _add_term(goal, point, _get(scratch, _FRACTION + state), float(m), least)
            _put(scratch, _FRACTION + state, fraction)
            unfinished += fraction[2] != 0
        if not unfinished:
            break


@inlined
def _search_run(scratch: FloatArray) -> None:
    """`search_one`'s steps, each over a whole run. A quantile takes the place of its alpha."""
    for state in range(_RUN):
        alpha, beta, tail = _get(scratch, _STATE + state)
        goal, point = _start(alpha, beta, tail)
        _put(scratch, _GOAL + state, goal)
        _put(scratch, _POINT + state, point)
        scratch[_STATE + state] = _unfound(tail)
    for step in range(_MOST_STEPS):
        _sum_fractions(scratch, _FINE if step else _ROUGH)
        searching = 0
        for state in range(_RUN):
            goal, point = _get(scratch, _GOAL + state), _get(scratch, _POINT + state)
            point, is_last = _step(goal, point, _get(scratch, _FRACTION + state))
            is_last &= step > 0
            found, _, tail = _get(scratch, _STATE + state)
            scratch[_STATE + state] = _found(point, tail) if is_last else found
            point = point[0], math.nan if is_last else point[1], point[2]
            _put(scratch, _POINT + state, point)
            searching += point[1] > 0
        if not searching:
            break


@kernel
def search_each(
    alpha: FloatArray, beta: FloatArray, tail: FloatArray, found: FloatArray, scratch: FloatArray
) -> int:
    """Returns how many it gave up on."""
    missed = 0
    for start in range(0, len(found), _RUN):
        for state in range(_RUN):  # the last run is filled up with its last state
            at = unsigned(min(start + state, len(found) - 1))
            _put(scratch, _STATE + state, (alpha[at], beta[at], tail[at]))
        _search_run(scratch)
        for state in range(min(_RUN, len(found) - start)):
            found[unsigned(start + state)] = scratch[_STATE + state]
            missed += math.isnan(scratch[_STATE + state])
    return missed


def new_scratch() -> FloatArray:
    return np.empty(_SCRATCH)


def one_beta_quantile(alpha: float, beta: float, upper_tail: float) -> float:
    if (quantile := search_one(alpha, beta, upper_tail)) >= 0:
        return quantile
    return float(quantile_by_scipy(*np.array([[alpha], [beta], [upper_tail]]))[0])


def beta_quantile(alpha: Floats, beta: Floats, upper_tail: Floats) -> Floats:
    """The point with `upper_tail` above it. One minus a tiny tail would have lost its digits."""
    if isinstance(alpha, float):
        return one_beta_quantile(alpha, float(beta), float(upper_tail))
    states = [flat(part, alpha.shape) for part in (alpha, beta, upper_tail)]
    quantiles, scratch = np.empty(alpha.size), new_scratch()
    for piece in pieces(alpha.size, _FIRST_PIECE):
        (a, b, tail), found = [part[piece] for part in states], quantiles[piece]
        if search_each(a, b, tail, found, scratch):
            missed = np.isnan(found)
            found[missed] = quantile_by_scipy(a[missed], b[missed], tail[missed])
    return quantiles.reshape(alpha.shape)
