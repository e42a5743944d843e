"""The tables that an engine may use."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from ..core.errors import StoreError
from ..rewards.family import IndexKind
from .folder import table_files
from .format import UnreadableError
from .kinds import KINDS
from .stored import StoredTable, open_exact, open_shipped
from .values import TABLE_MEMORY, MemoryBudget

Table: TypeAlias = StoredTable[Any]
_Version: TypeAlias = tuple[Path, *tuple[int, ...]]  # changes whenever the content may have

_log = logging.getLogger("gittins_service")


class Catalogue:
    """The exact tables in a folder, and the shipped ones.

    A damaged file is logged once, and left out until it changes. One that could not be read is
    logged once, and tried again at each refresh.
    """

    def __init__(self, directory: Path | None, table_memory: float = TABLE_MEMORY) -> None:
        self.directory = None if directory is None else directory.absolute()
        self._budget = MemoryBudget(table_memory)
        self._exact: dict[_Version, Table] = {}
        self._faults: dict[_Version, type[StoreError]] = {}
        self._lock = threading.Lock()  # for writers; readers see each dict replaced whole
        self._by_kind: dict[IndexKind, tuple[Table, ...]] = {}
        self.readers: dict[str, list[Any]] = {}  # for providers to keep; reset with those
        self.refresh()

    def exact_tables(self) -> list[Table]:
        """The most accurate first."""
        return sorted(
            self._exact.values(), key=lambda each: (each.info.tolerance, -each.info.states)
        )

    def tables(self, kind: IndexKind) -> tuple[Table, ...]:
        """In the order to try: exact ones, then the shipped one, which loads on first use."""
        if (tables := (by_kind := self._by_kind).get(kind)) is None:
            paths = [
                each.shipped for each in KINDS.values() if each.serves == kind and each.shipped
            ]
            shipped = [self._open((path,), open_shipped) for path in paths]
            exact = [table for table in self.exact_tables() if table.kind.serves == kind]
            tables = by_kind[kind] = (*exact, *filter(None, shipped))
        return tables

    def refresh(self) -> None:
        """Follow the folder. A lookup under way keeps its old table."""
        versions: list[_Version] = []
        for path in table_files(self.directory) if self.directory else []:
            with suppress(OSError):  # removed since the listing
                at = path.stat()
                versions.append((path, at.st_ino, at.st_size, at.st_mtime_ns, at.st_ctime_ns))
        opener = partial(open_exact, budget=self._budget)
        found = {key: self._exact.get(key) or self._open(key, opener) for key in versions}
        with self._lock:
            self._exact = {key: table for key, table in found.items() if table}
            self._by_kind, self.readers = {}, {}
            for key in [key for key in self._faults if len(key) > 1 and key not in found]:
                del self._faults[key]

    def discard(self, table: object, error: StoreError) -> None:
        with self._lock:
            for version in [key for key, other in self._exact.items() if other is table]:
                self._report(version, error)
            self._exact = {key: other for key, other in self._exact.items() if other is not table}
            self._by_kind, self.readers = {}, {}

    def move_to(self, directory: Path | None) -> None:
        self.directory = directory
        self.refresh()

    def _open(self, version: _Version, open_table: Callable[[Path], Table]) -> Table | None:
        if self._faults.get(version, UnreadableError) is UnreadableError:
            try:
                return open_table(version[0])
            except StoreError as error:
                self._report(version, error)
        return None

    def _report(self, version: _Version, error: StoreError) -> None:
        if self._faults.get(version) is not type(error):
            _log.warning("Not using the table %s: %s", version[0], error)
        self._faults[version] = type(error)
