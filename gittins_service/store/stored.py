"""Opening a table's file as the kind that its tag names."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic

from ..core import checks
from ..core.checks import Floats
from ..core.errors import StoreError
from ..core.results import TableInfo
from .format import Contents, Kind, TableFile
from .kinds import KINDS
from .provider import CompiledProvider, Limits, Lookups
from .values import MemoryBudget


class StoredTable(ABC, Generic[Kind]):
    """An index provider that reads a file."""

    name: str  # an answer's `source`
    contents_type: ClassVar[type[Contents]]
    info: TableInfo  # of a table in a user's folder
    most_term: float = checks.MAX_COUNT  # rounds remaining, or a discount, that it may hold

    def __init__(self, file: TableFile[Kind], budget: MemoryBudget) -> None:
        self.file, self.path, self.kind = file, file.path, KINDS[file.contents.format]

    @cached_property
    def read_from_memory(self) -> Callable[..., tuple[float, float]]:
        """`read_one`, from the state's coordinates. An index that only the file has is negative."""
        return self._reader(1 if self.kind.serves[1] == "horizon" else 0.5)

    @abstractmethod
    def _reader(self, term: float) -> Callable[..., tuple[float, float]]:
        """For terms of this one's type."""

    def read_one(self, state: tuple[Any, ...], limits: Limits) -> tuple[float, float]:
        """One state's index, NaN if the table does not hold it, and the index's error bound."""
        return self.read_from_memory(*state)

    @abstractmethod
    def fill(self, lookups: Lookups, mark: int, limits: Limits) -> tuple[int, Floats]:
        """As for any `Provider`."""

    def compiled(self, states: int, rest: CompiledProvider | None) -> CompiledProvider | None:
        """The same for a kernel with this many states. Those that it lacks go on to `rest`."""
        return None

    @staticmethod
    def warm_up() -> None:
        """Compile the kernels of a kind whose files may come later."""


def table_class(tag: object) -> Any:
    if not isinstance(tag, bytes) or tag not in KINDS:
        raise StoreError("it is not a table of a kind that this release reads")
    return KINDS[tag].load(KINDS[tag].table)


def contents_type(tag: object) -> Any:
    return table_class(tag).contents_type


def open_exact(path: Path, budget: MemoryBudget | None = None) -> StoredTable[Any]:
    """A table in a user's folder."""
    file = TableFile(path, contents_type)
    if KINDS[file.contents.format].shipped:
        raise StoreError("it is of a kind that comes with the package, and not an exact table")
    table: StoredTable[Any] = table_class(file.contents.format)(file, budget or MemoryBudget())
    return table


@cache
def open_shipped(path: Path) -> StoredTable[Any]:
    file = TableFile(path, contents_type)
    table: StoredTable[Any] = table_class(file.contents.format)(file, MemoryBudget())
    return table
