"""Any state's index from a grid of bonuses, by cubic interpolation in three logarithms.

A `bonus` is the index's log-odds less the mean's, in posterior deviations. It is of order 1
everywhere. Any bonus of 0 or more gives an index between the mean and 1, and keeps the digits of
an index that is close to either 0 or 1.

One more success raises the index and one more failure lowers it. The exception is just under 1,
where a success can be worth less than the step between two floats, and the index stays as it is.

The axes are `evidence`, alpha beta / (alpha + beta); the rounds; and `odds`, alpha / beta. A
state's `term` is its rounds remaining, as an integer, or its discount, as a float. A discount
stands for 1 / (1 - discount) rounds.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...core.checks import FloatArray
from ...numerics.elementary import exp_in_lanes, log
from ...numerics.jit import brief_kernel, inlined, kernel, unfused, unsigned
from ...numerics.lanes import lane
from ..cubic import Intervals, across_lines, along_line, interval_of, knots_in
from ..provider import RUN

LEAST_PARAMETER = 0.1
MOST = 10**9  # alpha, beta or remaining
ERROR_SHARE = 1.5e-3  # of the larger of the posterior's deviation and index - mean

_MEAN_ROUNDING = 1e-15

Coordinates: TypeAlias = tuple[float, float, float]
Cell: TypeAlias = tuple[int, int, int]  # the interval on each axis


def to_bonus(alpha: FloatArray, beta: FloatArray, index: FloatArray) -> FloatArray:
    total = alpha + beta
    log_odds_ratio = np.log1p((index - alpha / total) * total / (alpha * (1 - index)))
    return np.asarray(log_odds_ratio * np.sqrt(alpha * beta * (total + 1)) / total)


@inlined
def _rounds(term: float) -> float:
    if isinstance(term, float):  # settled when it is compiled
        return min(1 / (1 - term), MOST)  # 1 - 1e-9 rounds to a little more
    return float(term)


@inlined
def _is_held(alpha: float, beta: float, term: float) -> bool:
    return min(alpha, beta) >= LEAST_PARAMETER and max(alpha, beta, term) <= MOST


@unfused
def _coordinates(alpha: float, beta: float, term: float) -> Coordinates:
    return log(alpha * beta / (alpha + beta)), log(_rounds(term)), log(alpha / beta)


@inlined
def _cell(intervals: Intervals, stencils: FloatArray, coordinates: Coordinates) -> Cell:
    return (
        interval_of(intervals[0], stencils[0], coordinates[0]),
        interval_of(intervals[1], stencils[1], coordinates[1]),
        interval_of(intervals[2], stencils[2], coordinates[2]),
    )


@inlined
def _bonus(
    bonuses: NDArray[np.float32], stencils: FloatArray, cell: Cell, coordinates: Coordinates
) -> float:
    first, plane_weights = knots_in(stencils[0], cell[0], coordinates[0])
    lines = knots_in(stencils[1], cell[1], coordinates[1])
    node, node_weights = knots_in(stencils[2], cell[2], coordinates[2])
    values = lane(plane_weights, 0) * across_lines(bonuses[unsigned(first)], lines, node)
    for plane in range(1, 4):
        in_plane = across_lines(bonuses[unsigned(first + plane)], lines, node)
        values = values + lane(plane_weights, plane) * in_plane
    return along_line(values, node_weights)


@unfused
def _index(alpha: float, beta: float, term: float, bonus: float) -> tuple[float, float]:
    total = alpha + beta
    mean, log_odds_deviation = alpha / total, total / math.sqrt(alpha * beta * (total + 1))
    ones = alpha * exp_in_lanes(bonus * log_odds_deviation)
    share = min(ones, beta) / (ones + beta)  # the smaller side has the digits
    index = max(share if ones < beta else 1 - share, mean)
    bound = ERROR_SHARE * max(log_odds_deviation * mean * (beta / total), index - mean)
    is_last = term == (0 if isinstance(term, float) else 1)
    return mean if is_last else index, _MEAN_ROUNDING if is_last else bound


@brief_kernel
def read_one(
    bonuses: NDArray[np.float32],
    intervals: Intervals,
    stencils: FloatArray,
    alpha: float,
    beta: float,
    term: float,
) -> tuple[float, float]:
    """The index, NaN outside the grid, and its error bound."""
    if not _is_held(alpha, beta, term):
        return math.nan, math.nan
    at = _coordinates(alpha, beta, term)
    bonus = _bonus(bonuses, stencils, _cell(intervals, stencils, at), at)
    return _index(alpha, beta, term, bonus)


@kernel
def fill(
    bonuses: NDArray[np.float32],
    intervals: Intervals,
    stencils: FloatArray,
    alphas: FloatArray,
    betas: FloatArray,
    terms: NDArray[Any],
    tolerance: float,
    indices: FloatArray,
    marks: NDArray[np.int32],
    mark: int,
    error_bound: FloatArray,
    scratch: FloatArray,
    cells: NDArray[np.int16],
) -> int:
    """`read_one`'s steps, each over a run of states: the CPU then works on several at once.

    `scratch` and `cells` are 3 by RUN.
    """
    filled, (first, second, third) = 0, (scratch[0], scratch[1], scratch[2])
    for start in range(0, len(indices), RUN):
        run = slice(start, start + RUN)
        alpha, beta, term = alphas[run], betas[run], terms[run]
        found, answered_by, bounds = indices[run], marks[run], error_bound[run]
        for state in range(len(found)):
            at = _coordinates(alpha[state], beta[state], term[state])
            first[state], second[state], third[state] = at
        for state in range(len(found)):
            at = first[state], second[state], third[state]
            is_wanted = not answered_by[state] and _is_held(alpha[state], beta[state], term[state])
            cell = _cell(intervals, stencils, at) if is_wanted else (-1, -1, -1)
            cells[0, state], cells[1, state], cells[2, state] = cell
        for state in range(len(found)):
            at = first[state], second[state], third[state]
            cell = cells[0, state], cells[1, state], cells[2, state]
            first[state] = _bonus(bonuses, stencils, cell, at) if cell[0] >= 0 else math.inf
        for state in range(len(found)):
            answer = _index(alpha[state], beta[state], term[state], first[state])
            second[state], third[state] = answer
        for state in range(len(found)):
            if first[state] < math.inf and third[state] <= tolerance:
                found[state], bounds[state], answered_by[state] = second[state], third[state], mark
                filled += 1
    return filled
