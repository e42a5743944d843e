"""Cubic interpolation on a grid, in the logarithms of its axes, for the shipped tables' kernels."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..core.checks import FloatArray
from ..numerics.jit import inlined, unsigned
from ..numerics.lanes import lane, load_four

_LOG_REACH = 24  # every coordinate's logarithm is smaller than this
_BINS_PER_UNIT = 64  # a bin is narrower than any step between knots

Intervals: TypeAlias = NDArray[np.int16]
Knots: TypeAlias = tuple[int, Any]  # the first of four, and a lane with the weight of each


def prepare_axes(axes: list[FloatArray]) -> tuple[Intervals, FloatArray]:
    """For each axis: the interval at each bin's start, and each interval's stencil.

    A stencil has four columns for each factor of its knots' Lagrange weights: the three other
    knots, and a scale. Then come the interval's upper end and its first knot's number.
    """
    bins = np.arange(2 * _LOG_REACH * _BINS_PER_UNIT) / _BINS_PER_UNIT - _LOG_REACH
    intervals = np.empty((len(axes), len(bins)), dtype=np.int16)
    stencils = np.zeros((len(axes), max(map(len, axes)), 18))
    for axis, knots in enumerate(map(np.log, axes)):
        ends = np.append(knots[1:-1], np.inf)
        intervals[axis] = np.searchsorted(ends, bins, side="right")
        first = np.clip(np.arange(len(ends)) - 1, 0, len(knots) - 4)
        near = knots[first[:, None] + np.arange(4)]
        others = [np.roll(near, shift, axis=1) for shift in (1, 2, 3)]
        scales = 1 / (near - others).prod(axis=0)
        stencils[axis, : len(ends)] = np.column_stack([*others, scales, ends, first])
    return intervals, stencils


@inlined
def interval_of(intervals: Intervals, stencils: FloatArray, x: float) -> int:
    """From one axis's intervals and stencils."""
    interval = intervals[unsigned(int((x + _LOG_REACH) * _BINS_PER_UNIT))]
    return int(interval + (x >= stencils[unsigned(interval), 16]))


@inlined
def knots_in(stencils: FloatArray, interval: int, x: float) -> Knots:
    at = stencils[unsigned(interval)]
    two = (x - load_four(at, 0)) * (x - load_four(at, 4))
    return int(at[17]), two * ((x - load_four(at, 8)) * load_four(at, 12))


@inlined
def across_lines(plane: NDArray[np.float32], lines: Knots, node: int) -> Any:
    """The values at four nodes from this one on, each interpolated between four lines."""
    first, weights = lines
    values = lane(weights, 0) * load_four(plane[unsigned(first)], node)
    for line in range(1, 4):
        values = values + lane(weights, line) * load_four(plane[unsigned(first + line)], node)
    return values


@inlined
def along_line(values: Any, weights: Any) -> float:
    terms = values * weights
    return float((lane(terms, 0) + lane(terms, 2)) + (lane(terms, 1) + lane(terms, 3)))
