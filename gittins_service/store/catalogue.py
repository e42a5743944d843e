"""The tables that an engine may use."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias, TypeVar

from ..errors import StoreError
from .exact.table import ExactTable
from .folder import table_files
from .universal.table import SHIPPED, UniversalTable, shipped_table

Table: TypeAlias = ExactTable | UniversalTable
Opened = TypeVar("Opened", bound=Table)
_Version: TypeAlias = tuple[Path, int, int, int]  # changes whenever the file's content may have

_log = logging.getLogger("gittins_service")


class Catalogue:
    """`tables` are in the order to try: exact ones, most accurate first, then the universal one.

    A bad file is logged once, and left out until it changes.
    """

    def __init__(self, directory: Path | None) -> None:
        self._directory = directory
        self._exact: dict[_Version, list[ExactTable]] = {}
        self._universal = _opened(SHIPPED, shipped_table)
        self._lock = (
            threading.Lock()
        )  # for writers; `tables` is replaced whole, so readers need none
        self.tables: tuple[Table, ...] = ()
        self.refresh()

    def exact_tables(self) -> list[ExactTable]:
        return [table for table in self.tables if isinstance(table, ExactTable)]

    def refresh(self) -> None:
        """Follow the folder. A lookup under way keeps its old table, which stays mapped."""
        found = {}
        for path in table_files(self._directory) if self._directory else []:
            with suppress(OSError):  # removed since the listing
                status = path.stat()
                version = path, status.st_ino, status.st_size, status.st_mtime_ns
                known = self._exact.get(version)
                found[version] = (
                    _opened(path, partial(ExactTable, path)) if known is None else known
                )
        with self._lock:
            self._exact = found
            self._publish()

    def discard(self, table: Table, error: StoreError) -> None:
        _report(table.path, error)
        with self._lock:
            for opened in self._exact.values():
                opened[:] = [other for other in opened if other is not table]
            self._publish()

    def move_to(self, directory: Path | None) -> None:
        self._directory = directory
        self.refresh()

    def _publish(self) -> None:
        exact = [table for opened in self._exact.values() for table in opened]
        exact.sort(key=lambda table: (table.info.tolerance, -table.info.horizon))
        self.tables = (*exact, *self._universal)


def _opened(path: Path, open_table: Callable[[], Opened]) -> list[Opened]:
    try:
        return [open_table()]
    except StoreError as error:
        _report(path, error)
        return []


def _report(path: Path, error: StoreError) -> None:
    _log.warning("Not using the table %s: %s", path, error)
