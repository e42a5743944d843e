from typing import Any, Literal

from ..core.checks import FloatArray
from ..rewards.family import Providers, States
from .base import BayesianPolicy, IndexPolicy, ScalarIndex


class Thompson(BayesianPolicy, IndexPolicy):
    """A draw from the posterior. An arm's share of a batch is its probability of being best.

    Parameters
    ----------
    prior : (float, float)
        a and b of the Beta prior; (1, 1) by default.

    References
    ----------
    Thompson, "On the Likelihood that One Unknown Probability Exceeds Another in View of the
    Evidence of Two Samples", 1933.

    Examples
    --------
    >>> from gittins_service import Engine
    >>> round(Engine().index(Thompson(), 10**6, 250_000, 750_000, seed=1).index, 2)
    0.25
    """

    name: Literal["thompson"] = "thompson"
    needs = "draw"
    is_random = True
    has_bonus = False

    def index(self, states: States) -> Any:
        return states.draw_by_seed()

    def shares(self, states: States) -> FloatArray:
        return states.best_and_loss()[0]

    def scalar_index(self, providers: Providers) -> ScalarIndex | None:
        return self._scalar_index(None)
