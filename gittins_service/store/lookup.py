"""Many states on their way through the tables."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import FloatArray, Floats, IntArray

RUN = 512  # states that a kernel takes through each of its steps together


class Lookups(NamedTuple):
    """Flat arrays. A table puts an index in `found` where `answered_by` is 0, and marks that."""

    alpha: FloatArray
    beta: FloatArray
    remaining: IntArray
    tolerance: float
    found: FloatArray
    answered_by: NDArray[np.int32]

    @staticmethod
    def of(alpha: FloatArray, beta: FloatArray, remaining: IntArray, tolerance: float) -> "Lookups":
        index, answered_by = np.zeros(len(alpha)), np.zeros(len(alpha), dtype=np.int32)
        return Lookups(alpha, beta, remaining, tolerance, index, answered_by)


def read_each(
    table: Any, alpha: FloatArray, beta: FloatArray, remaining: IntArray
) -> tuple[FloatArray, Floats]:
    """From one table alone: the indices, NaN where it has none, and their error bounds."""
    lookups = Lookups.of(alpha, beta, remaining, math.inf)
    _, bound = table.fill(lookups, 1, checks_slices=True)
    return np.where(lookups.answered_by, lookups.found, np.nan), bound
