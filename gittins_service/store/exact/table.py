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
from .layout import read_each, read_one, states_up_to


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

    def read_each(
        self, alpha: FloatArray, beta: FloatArray, remaining: IntArray, checks_slices: bool = True
    ) -> tuple[FloatArray, float]:
        """As `read_one`, for flat arrays."""
        (a, b), values = self.info.prior, self._file.values
        index = np.empty(len(alpha))
        while not read_each(values, self._verified, a, b, alpha, beta, remaining, index):
            self._verify(np.unique(-index[index < 0]).astype(int).tolist(), checks_slices)
        return index, self.info.tolerance

    def verify(self) -> None:
        self._verify([*range(1, self.info.horizon + 1)])

    @staticmethod
    def warm_up() -> None:
        """Compile the kernels before any table is there."""
        values, verified = np.frombuffer(bytes(4), np.float32), np.ones(1, np.bool_)
        read_one(values, verified, 1.0, 1.0, 1.0, 1.0, 1)
        read_each(
            values, verified, 1.0, 1.0, np.ones(1), np.ones(1), np.ones(1, np.int64), np.ones(1)
        )

    def _verify(self, sizes: list[int], checks_slices: bool = True) -> None:
        if not checks_slices:
            raise UncheckedSliceError
        self._file.verify(sizes)
        self._verified[np.array(sizes) - 1] = True
