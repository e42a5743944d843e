from typing import Any, Literal

from ..rewards.family import Providers, States
from .base import BayesianPolicy, ScalarIndex, Schedule
from .exploration import ExploringPolicy


class BayesUCB(BayesianPolicy, ExploringPolicy):
    """The posterior's quantile at 1 - 1 / (t log(horizon)^c).

    Parameters
    ----------
    prior : (float, float)
        a and b of the Beta prior; (1, 1) by default.
    c : float
        The weight of the log log term; 0 by default. Above 0 it needs a `horizon`.

    References
    ----------
    Kaufmann, Cappé and Garivier, "On the efficiency of Bayesian bandit algorithms from a
    frequentist point of view", 2011.

    Examples
    --------
    >>> from gittins_service import Engine
    >>> round(Engine().index(BayesUCB(), t=100, successes=0, failures=1).index, 9)
    0.9
    """

    name: Literal["bayes-ucb"] = "bayes-ucb"
    needs = "quantile"

    @property
    def upper_tail(self) -> Schedule:
        confidence = self.confidence
        return lambda t: 1 / confidence(t)

    def index(self, states: States) -> Any:
        return states.quantile(self.upper_tail(states.t))

    def scalar_index(self, providers: Providers) -> ScalarIndex | None:
        return self._scalar_index(self.upper_tail)
