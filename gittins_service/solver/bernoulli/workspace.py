"""The memory in which slices are solved one after another, and the kernels that work on it."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ...core.checks import FloatArray, IntArray
from ...numerics.lanes import ROW_BYTES
from .bounds import mark_wide, round_all, start_all
from .sweep import NOTES, Band, Blocks, Brackets, Slice, sweep

_CACHE_LINE = 64


class Workspace(Protocol):
    """On the CPU or a GPU."""

    coarse_lanes: int
    finishing_lanes: int
    least_blocks: int  # in a finishing sweep

    def start(self, triangle: Slice) -> None:
        """Give every state its first bracket, and want them all narrowed."""

    def sweep(self, blocks: Blocks) -> None: ...

    def keep_wide(self, width: float) -> tuple[IntArray, FloatArray]:
        """Want only the brackets that are wider than this. Gives their states and bounds."""

    def rounded(self, tolerance: float) -> tuple[NDArray[np.float32], int]:
        """The brackets' middles, and how many of them miss the tolerance."""


def states_in(size: int) -> int:
    return size * (size + 1) // 2


class CpuWorkspace:
    coarse_lanes, finishing_lanes = ROW_BYTES // 4, ROW_BYTES // 8
    least_blocks = 0

    def __init__(self, largest_size: int, states: int = 0) -> None:
        """With room to bracket this many `states`; by default, the whole triangle."""
        # One buffer for them all: under Dask, which frees memory at once, new pages cost 10%.
        self._room = np.empty((states or states_in(largest_size), 2))
        self._ends = np.empty((largest_size + 3, 2))
        self._rows = _aligned((NOTES + largest_size + 3) * ROW_BYTES).reshape(-1, ROW_BYTES)
        self._notes = np.empty((NOTES, 2), dtype=np.int64)

    def start(self, triangle: Slice) -> None:
        states = states_in(triangle.size - triangle.margin) - states_in(triangle.first)
        self._triangle, self.bounds = triangle, self._room[:states]
        self._wanted = np.ones(len(self.bounds), dtype=np.bool_)
        start_all(triangle, self.bounds)

    def sweep(self, blocks: Blocks) -> None:
        rows = self._rows.view(blocks.shares.dtype)
        band = Band(self._ends, rows[NOTES:], rows[:NOTES], self._notes)
        factor = self._triangle.discount if self._triangle.discount < 1 else None
        sweep(self._triangle, blocks, Brackets(self.bounds, self._wanted), band, factor)

    def keep_wide(self, width: float) -> tuple[IntArray, FloatArray]:
        mark_wide(self.bounds, width, self._wanted)
        states = np.flatnonzero(self._wanted)
        return states, self.bounds.take(states, axis=0)

    def rounded(self, tolerance: float) -> tuple[NDArray[np.float32], int]:
        values = np.empty(len(self.bounds), dtype=np.float32)
        return values, round_all(self.bounds, values, tolerance)


def _aligned(size: int) -> NDArray[Any]:
    """Bytes that start on a cache line, so that no vector straddles two."""
    spare = np.empty(size + _CACHE_LINE, dtype=np.uint8)
    start = -spare.ctypes.data % _CACHE_LINE
    return spare[start : start + size]
