"""Any Normal state's index from a grid of ratios, by cubic interpolation in two logarithms.

`future` is what the rounds after this one are worth: remaining - 1, or discount / (1 - discount).
A `ratio` is the index over its `scale`. It is of order 1 everywhere, and has a limit at either end
of evidence. The grid's coordinates put those limits at finite places, so it holds any evidence.

With n for the evidence and f for the future, the ratio is index sqrt(n (1 + f) (n + 1 + f)) / f.
The result is continuous, and falls as evidence grows at a rate between n^-1/2 and n^-1.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.checks import FloatArray
from ...numerics.elementary import log
from ...numerics.jit import brief_kernel, inlined, kernel, unfused
from ..cubic import Intervals, across_lines, along_line, interval_of, knots_in
from ..provider import RUN

ERROR_SHARE = 1e-5  # of the smaller of the posterior's deviation and the index
EVIDENCE_SHIFT, FUTURE_SHIFT = 0.02, 0.25
CEILING = 4e9  # a few times the longest future
MOST_FUTURE = 1.000001e9  # a discount of 1 - 1e-9 is rounded to a little over 1e9


def positions(evidence: Any, future: Any) -> tuple[Any, Any]:
    """The numbers whose logarithms are the grid's coordinates."""
    return (evidence + EVIDENCE_SHIFT) / (1 + evidence * (1 / CEILING)), future + FUTURE_SHIFT


def scale(evidence: Any, future: Any) -> Any:
    """In posterior deviations: how far the mean can move in the time, times the future's share."""
    return future / (1 + future) * np.sqrt((1 + future) / (evidence + 1 + future))


_positions, _scale = unfused(positions), unfused(scale)


@inlined
def _is_held(evidence: float, future: float) -> bool:
    return 0 < evidence < math.inf and 0 <= future <= MOST_FUTURE


@unfused
def _coordinates(evidence: float, future: float) -> tuple[float, float]:
    x, y = _positions(evidence, future)
    return log(x), log(y)


@inlined
def _ratio(
    ratios: NDArray[np.float32],
    intervals: Intervals,
    stencils: FloatArray,
    x: float,
    y: float,
) -> float:
    lines = knots_in(stencils[0], interval_of(intervals[0], stencils[0], x), x)
    node, weights = knots_in(stencils[1], interval_of(intervals[1], stencils[1], y), y)
    return along_line(across_lines(ratios, lines, node), weights)


@inlined
def _index(bonus: float, deviation: float) -> tuple[float, float]:
    """From the index in posterior deviations: the index, and its error bound."""
    bonus = abs(bonus)  # with no future, a ratio is extrapolated, and 0 times it may be -0
    return bonus * deviation, ERROR_SHARE * min(bonus, 1.0) * deviation


@brief_kernel
def read_one(
    ratios: NDArray[np.float32],
    intervals: Intervals,
    stencils: FloatArray,
    evidence: float,
    future: float,
) -> tuple[float, float]:
    """The index, NaN outside the grid, and its error bound."""
    if not _is_held(evidence, future):
        return math.nan, math.nan
    ratio = _ratio(ratios, intervals, stencils, *_coordinates(evidence, future))
    return _index(ratio * _scale(evidence, future), 1 / math.sqrt(evidence))


@kernel
def fill(
    ratios: NDArray[np.float32],
    intervals: Intervals,
    stencils: FloatArray,
    evidences: FloatArray,
    futures: FloatArray,
    tolerance: float,
    indices: FloatArray,
    marks: NDArray[np.int32],
    mark: int,
    error_bound: FloatArray,
    scratch: FloatArray,
) -> int:
    """`read_one`'s steps, each over a run of states: the CPU then works on several at once.

    `scratch` is 4 by RUN.
    """
    filled, xs, ys, scales, deviations = 0, scratch[0], scratch[1], scratch[2], scratch[3]
    for start in range(0, len(indices), RUN):
        run = slice(start, start + RUN)
        evidence, future = evidences[run], futures[run]
        found, answered_by, bounds = indices[run], marks[run], error_bound[run]
        for state in range(len(found)):
            xs[state], ys[state] = _coordinates(evidence[state], future[state])
        for state in range(len(found)):
            scales[state] = _scale(evidence[state], future[state])
            deviations[state] = 1 / math.sqrt(evidence[state])
        for state in range(len(found)):
            if not answered_by[state] and _is_held(evidence[state], future[state]):
                ratio = _ratio(ratios, intervals, stencils, xs[state], ys[state])
                index, bound = _index(ratio * scales[state], deviations[state])
                if bound <= tolerance:
                    found[state], bounds[state], answered_by[state] = index, bound, mark
                    filled += 1
    return filled
