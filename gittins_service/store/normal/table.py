"""The Normal tables' files, and reading them."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ...core.checks import FloatArray
from ...rewards.family import Criterion
from ..cubic import prepare_axes
from ..format import Contents, TableFile
from ..provider import RUN, Limits, Lookups
from ..stored import StoredTable
from ..values import MemoryBudget
from .interpolation import fill, positions, read_one

_LAYOUT = (
    b"ratio[i, j] is for a Normal arm with unit noise, mean 0, n = evidence[i] and f = future[j]. "
    b"Its Gittins index is ratio*f/sqrt(n*(1 + f)*(n + 1 + f)), "
)


@dataclass(frozen=True)
class NormalContents(Contents):
    """The knots of each axis. A slice is one line along `future`."""

    evidence: tuple[float, ...]
    future: tuple[float, ...]

    criterion: ClassVar[Criterion]
    dataset = "ratio"

    @staticmethod
    @abstractmethod
    def future_of(term: Any) -> Any:
        """From the rounds remaining, or the discount."""

    @abstractmethod
    def terms(self) -> NDArray[Any]:
        """The rounds remaining, or the discount, at each knot of `future`."""

    @classmethod
    def from_attributes(cls, attributes: Any) -> Self:
        return cls(tuple(attributes["evidence"].tolist()), tuple(attributes["future"].tolist()))

    def attributes(self) -> dict[str, NDArray[Any]]:
        return {name: np.array(knots, "<f8") for name, knots in vars(self).items()}

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.evidence), len(self.future)

    @property
    def slices(self) -> int:
        return len(self.evidence)

    def span(self, number: int) -> slice:
        return slice((number - 1) * len(self.future), number * len(self.future))


class HorizonContents(NormalContents):
    criterion = "horizon"
    format = b"gittins-normal-horizon-table"
    layout = _LAYOUT + b"with f + 1 rounds remaining."

    @staticmethod
    def future_of(term: Any) -> Any:
        return term - 1.0

    def terms(self) -> NDArray[Any]:
        return np.array(self.future, dtype=np.int64) + 1


class DiscountContents(NormalContents):
    criterion = "discount"
    format = b"gittins-normal-discount-table"
    layout = _LAYOUT + b"at a discount of f/(1 + f)."

    @staticmethod
    def future_of(term: Any) -> Any:
        return term / (1.0 - term)

    def terms(self) -> NDArray[Any]:
        future = np.array(self.future)
        return np.asarray(future / (1 + future))


class NormalTable(StoredTable[NormalContents]):
    name = "universal-table"

    def __init__(self, file: TableFile[NormalContents], budget: MemoryBudget) -> None:
        super().__init__(file, budget)
        axes = positions(*file.contents.attributes().values())
        self._grid = file.read_all(), *prepare_axes([*axes])
        self._future_of = file.contents.future_of

    def _reader(self, term: float) -> Callable[..., tuple[float, float]]:
        return lambda evidence, term: read_one(*self._grid, evidence, self._future_of(term))

    def fill(self, lookups: Lookups, mark: int, limits: Limits) -> tuple[int, FloatArray]:
        evidence, term = lookups.states
        bound, scratch = np.empty(len(evidence)), np.empty((4, RUN))
        states = evidence, self._future_of(term)
        arguments: Any = *self._grid, *states, *lookups[1:], mark, bound, scratch
        return fill(*arguments), bound


class HorizonTable(NormalTable):
    contents_type = HorizonContents


class DiscountTable(NormalTable):
    contents_type = DiscountContents
