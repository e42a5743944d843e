"""One exact table, as a source of indices."""

import bisect
import math
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...core.results import TableInfo
from ...numerics.jit import bound_kernel
from ..format import FORMAT_VERSION, Contents, TableFile
from ..provider import RUN, CompiledProvider, Limits, Lookups, compiled_fill
from ..stored import StoredTable
from ..values import MemoryBudget, TableValues
from .layout import (
    DiscountedExactContents,
    Exact,
    ExactContents,
    Levels,
    fill,
    fill_from,
    read_one,
    stored_index,
)


class _CompiledCopies(NamedTuple):
    in_memory: tuple[Any, ...]
    scratch: tuple[Any, ...]
    rest: CompiledProvider

    def fill(self, lookups: Lookups, waiting: int) -> bool:
        answers = lookups.found, lookups.answered_by, 1
        filled, in_file = fill(*(self.in_memory + lookups.states + answers + self.scratch))
        if filled == waiting or in_file:
            return not in_file
        return compiled_fill(self.rest, lookups, waiting - filled)


class ExactTable(StoredTable[Exact]):
    name = "exact-table"
    contents_type: ClassVar[type[Contents]] = ExactContents

    def __init__(self, file: TableFile[Exact], budget: MemoryBudget) -> None:
        super().__init__(file, budget)
        contents = file.contents
        built: dict[str, Any] = {"horizon": None, **vars(contents)}
        self.info = TableInfo(
            name=file.path.stem,
            **built,
            states=math.prod(contents.shape),
            bytes=file.size,
            format_version=FORMAT_VERSION,
            checksum=file.checksum,
        )
        self._values = values = TableValues(file, budget)
        self._in_memory: Any = values.copies, values.starts, *contents.prior, contents.levels
        self._slice_starts = [contents.span(n).start for n in range(1, contents.slices + 1)]
        self.most_term = self.info.horizon or 1

    def _reader(self, term: float) -> Callable[..., tuple[float, float]]:
        return bound_kernel(read_one, (*self._in_memory, self.info.tolerance), (1.0, 1.0, term))

    def read_one(self, state: tuple[Any, ...], limits: Limits) -> tuple[float, float]:
        while (index := self.read_from_memory(*state)[0]) < 0:
            size = bisect.bisect(self._slice_starts, place := int(-index) - 1)
            if (stored := self._values.read({size}, [place], 1, limits.checks_slices)) is not None:
                return stored_index(stored[0], *state), self.info.tolerance
        return index, self.info.tolerance

    def fill(self, lookups: Lookups, mark: int, limits: Limits) -> tuple[int, float]:
        total = 0
        while self.info.tolerance <= lookups.tolerance:
            filled, waiting = _fill(self._in_memory, lookups, mark)
            total += filled
            if not waiting or self._fill_from_file(lookups, mark, limits.checks_slices):
                return total + waiting, self.info.tolerance
        return 0, self.info.tolerance

    def compiled(self, states: int, rest: CompiledProvider | None) -> CompiledProvider | None:
        return None if rest is None else _CompiledCopies(self._in_memory, _scratch(), rest)

    def _fill_from_file(self, lookups: Lookups, mark: int, checks_slices: bool) -> bool:
        states = np.flatnonzero(lookups.found < 0)
        places = (-1 - lookups.found[states]).astype(np.int64)
        sizes = np.flatnonzero(np.bincount(np.searchsorted(self._slice_starts, places, "right")))
        stored = self._values.read({*sizes.tolist()}, places, len(lookups.found), checks_slices)
        if stored is not None:
            fill_from(stored, states, lookups, mark)
        return stored is not None

    @staticmethod
    def warm_up() -> None:
        _warm_up(None, 1)


class DiscountedExactTable(ExactTable):
    contents_type = DiscountedExactContents

    @staticmethod
    def warm_up() -> None:
        _warm_up((0.5, 1, 1), 0.5)


def _warm_up(levels: Levels, term: float) -> None:
    """Compile the kernels before any table is there."""
    in_memory = np.zeros(1, np.float32), np.array([-1, 0]), 1.0, 1.0, levels
    read_one(*in_memory, 1e-6, 1.0, 1.0, term)
    lookups = Lookups.of(np.ones(1), np.ones(1), np.array([term]))
    _fill(in_memory, lookups, 1)
    stored = np.frombuffer(bytes(4), np.float32)
    stored_index(stored[0], 1.0, 1.0, term)
    fill_from(stored, np.zeros(1, np.int64), lookups, 1)


def _scratch() -> tuple[Any, ...]:
    return np.empty((2, RUN), dtype=np.int64), np.empty(RUN, dtype=np.float32)


def _fill(in_memory: Any, lookups: Lookups, mark: int) -> tuple[int, int]:
    rest: Any = *lookups.states, lookups.found, lookups.answered_by, mark, *_scratch()
    return fill(*in_memory, *rest)
