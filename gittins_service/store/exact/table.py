"""One exact table, read through a memory map. Each slice is checked when it is first used."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...checks import FloatArray, IntArray
from ...errors import UncheckedSliceError
from ...results import TableInfo
from ..format import FORMAT_VERSION, Contents, TableFile
from ..lookup import RUN, Lookups
from .layout import fill, read_one, states_up_to


@dataclass(frozen=True)
class ExactContents(Contents):
    horizon: int
    prior: tuple[float, float]
    tolerance: float

    format = b"gittins-exact-table"
    dataset = "index"
    layout = (
        b"With N = successes + failures and m = horizon - t + N, the finite-horizon Gittins index "
        b"is index[(m-1)*m*(m+1)/6 + N*(N+1)/2 + successes], counting from 0, for m up to horizon."
    )

    @classmethod
    def from_attributes(cls, attributes: Any) -> Self:
        a, b = map(float, attributes["prior"])
        return cls(int(attributes["horizon"]), (a, b), float(attributes["tolerance"]))

    def attributes(self) -> dict[str, NDArray[Any]]:
        return {
            "horizon": np.array(self.horizon, "<i8"),
            "prior": np.array(self.prior, "<f8"),
            "tolerance": np.array(self.tolerance, "<f8"),
        }

    @property
    def shape(self) -> tuple[int, ...]:
        return (states_up_to(self.horizon),)

    @property
    def slices(self) -> int:
        return self.horizon

    def span(self, number: int) -> slice:
        return slice(states_up_to(number - 1), states_up_to(number))


class ExactTable:
    name = "exact-table"

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = file = TableFile(path, ExactContents)
        self.info = TableInfo(
            name=path.stem,
            horizon=file.contents.horizon,
            prior=file.contents.prior,
            tolerance=file.contents.tolerance,
            states=len(file.values),
            bytes=file.size,
            format_version=FORMAT_VERSION,
            checksum=file.checksum,
        )
        self._verified = np.zeros(file.contents.slices, dtype=np.bool_)

    def read_one(
        self, alpha: float, beta: float, remaining: int, checks_slices: bool = True
    ) -> tuple[float, float]:
        """A state's index, NaN if the table does not hold it, and the index's error bound."""
        (a, b), values = self.info.prior, self._file.values
        while (index := read_one(values, self._verified, a, b, alpha, beta, remaining)) < 0:
            self._verify([int(-index)], checks_slices)
        return index, self.info.tolerance

    def fill(self, lookups: Lookups, mark: int, checks_slices: bool) -> tuple[int, float]:
        """Answer the waiting states that the table holds. Returns how many, and their bound."""
        (a, b), values, total = self.info.prior, self._file.values, 0
        while self.info.tolerance <= lookups.tolerance:
            filled, waiting = fill(values, self._verified, a, b, lookups, mark, *_room())
            total += filled
            if not waiting:
                break
            sizes = -lookups.found[lookups.found < 0]
            self._verify(np.unique(sizes).astype(int).tolist(), checks_slices)
        return total, self.info.tolerance

    def verify(self) -> None:
        self._verify([*range(1, self.info.horizon + 1)])

    @staticmethod
    def warm_up() -> None:
        """Compile the kernels before any table is there."""
        values, verified = np.frombuffer(bytes(4), np.float32), np.ones(1, np.bool_)
        read_one(values, verified, 1.0, 1.0, 1.0, 1.0, 1)
        lookups = Lookups.of(np.ones(1), np.ones(1), np.ones(1, np.int64), 1.0)
        fill(values, verified, 1.0, 1.0, lookups, 1, *_room())

    def _verify(self, sizes: list[int], checks_slices: bool = True) -> None:
        if not checks_slices:
            raise UncheckedSliceError
        self._file.verify(sizes)
        self._verified[np.array(sizes) - 1] = True


def _room() -> tuple[IntArray, FloatArray]:
    return np.empty((2, RUN), dtype=np.int64), np.empty(RUN, dtype=np.float32)
