from typing import Literal

import numpy as np

from ..results import Answer
from ..states import States
from .base import Numerics, Policy, formula_answer


class Uniform(Policy):
    """An even split: every arm's index is 0, so every round is a tie.

    >>> from gittins_service import Engine
    >>> Engine().index(Uniform(), t=3, successes=2, failures=1).index
    0.0
    """

    name: Literal["uniform"] = "uniform"

    def evaluate(self, states: States, numerics: Numerics, tolerance: float | None) -> Answer:
        return formula_answer(np.zeros(states.shape), tolerance)
