"""The universal tables' files, and reading them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...core.checks import FloatArray
from ...numerics.jit import bound_kernel
from ..cubic import prepare_axes
from ..format import Contents, TableFile
from ..provider import RUN, CompiledProvider, Limits, Lookups
from ..stored import StoredTable
from ..values import MemoryBudget
from .interpolation import fill, read_one


@dataclass(frozen=True)
class Grid(Contents):
    """Its fields are the knots of three axes."""

    dataset = "bonus"

    @classmethod
    def from_attributes(cls, attributes: Any) -> Self:
        return cls(*(tuple(attributes[axis.name].tolist()) for axis in fields(cls)))

    def attributes(self) -> dict[str, NDArray[Any]]:
        return {name: np.array(knots, "<f8") for name, knots in vars(self).items()}

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, vars(self).values()))


@dataclass(frozen=True)
class UniversalContents(Grid):
    """A slice is one line along `odds`."""

    evidence: tuple[float, ...]
    remaining: tuple[float, ...]
    odds: tuple[float, ...]

    format = b"gittins-universal-table"
    layout = (
        b"bonus[i, j, k] is for alpha = evidence[i]*(1 + odds[k]), beta = alpha/odds[k] and "
        b"remaining[j] rounds. With n = alpha + beta, the finite-horizon Gittins index has odds "
        b"of odds[k]*exp(bonus*n/sqrt(alpha*beta*(n + 1))). NaN marks a node that is not needed."
    )

    @property
    def slices(self) -> int:
        return len(self.evidence) * len(self.remaining)

    def span(self, number: int) -> slice:
        return slice((number - 1) * len(self.odds), number * len(self.odds))


@dataclass(frozen=True)
class DiscountedContents(Grid):
    """A slice is the plane of one `evidence`."""

    evidence: tuple[float, ...]
    rounds: tuple[float, ...]
    odds: tuple[float, ...]

    format = b"gittins-discounted-universal-table"
    layout = (
        b"bonus[i, j, k] is for alpha = evidence[i]*(1 + odds[k]), beta = alpha/odds[k] and a "
        b"discount of 1 - 1/rounds[j]. With n = alpha + beta, the Gittins index has odds "
        b"of odds[k]*exp(bonus*n/sqrt(alpha*beta*(n + 1))). NaN marks a node that is not needed."
    )

    @property
    def slices(self) -> int:
        return len(self.evidence)

    def span(self, number: int) -> slice:
        plane = len(self.rounds) * len(self.odds)
        return slice((number - 1) * plane, number * plane)


def _scratch() -> tuple[Any, ...]:
    return np.empty((3, RUN)), np.empty((3, RUN), np.int16)


class _CompiledGrid(NamedTuple):
    grid: tuple[Any, ...]
    scratch: tuple[Any, ...]
    bounds: FloatArray

    def fill(self, lookups: Lookups, waiting: int) -> bool:
        rest = math.inf, lookups.found, lookups.answered_by, 1, self.bounds
        return fill(*(self.grid + lookups.states + rest + self.scratch)) == waiting


class UniversalTable(StoredTable[Grid]):
    name = "universal-table"
    contents_type: ClassVar[type[Contents]] = UniversalContents

    def __init__(self, file: TableFile[Grid], budget: MemoryBudget) -> None:
        super().__init__(file, budget)
        self._grid = file.read_all(), *prepare_axes([*file.contents.attributes().values()])

    def _reader(self, term: float) -> Callable[..., tuple[float, float]]:
        return bound_kernel(read_one, self._grid, (1.0, 1.0, term))

    def fill(self, lookups: Lookups, mark: int, limits: Limits) -> tuple[int, FloatArray]:
        bound, scratch = np.empty(len(lookups.found)), _scratch()
        arguments: Any = *self._grid, *lookups.states, *lookups[1:], mark, bound, *scratch
        return fill(*arguments), bound

    def compiled(self, states: int, rest: CompiledProvider | None) -> CompiledProvider:
        return _CompiledGrid(self._grid, _scratch(), np.empty(states))


class DiscountedUniversalTable(UniversalTable):
    contents_type = DiscountedContents
