"""What the two ways of playing share: a block of runs that advance together."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core import checks
from ...core.checks import FloatArray, IntArray, Ints
from ...core.errors import InvalidInputError
from ...numerics.elementary import add_up
from ...numerics.jit import kernel
from ...policies import Policy
from ...policies.registry import check_policy
from .endings import Ending
from .environment import TrueArms

SECONDS_AN_INDEX = 3e-8  # roughly, on one core; it is the unit of work
MAX_INDICES = 10**13


class Work(NamedTuple):
    """A block's cost: step n, counted from 0, takes `first` + n `growth`."""

    steps: int
    first: int
    growth: int = 0

    def total(self) -> int:
        return self.steps * self.first + self.growth * self.steps * (self.steps - 1) // 2


class Runs(NamedTuple):
    """One policy, on these arms."""

    policy: Policy
    arms: TrueArms
    generator: np.random.Generator
    horizons: IntArray | None = None  # by run, in place of the policy's
    discount: float | None = None


@kernel
def mean_and_variance(regrets: FloatArray) -> tuple[float, float]:
    """Every way of playing calls this, so that they agree to the last bit."""
    mean, squares = add_up(regrets) / len(regrets), 0.0
    for regret in regrets:
        squares += (regret - mean) ** 2
    return mean, squares / len(regrets)


class Block(ABC):
    def __init__(self, runs: Runs) -> None:
        self.policy, self.arms, self.generator, self._horizons, self._discount = runs
        self.pulls = np.zeros(self.arms.means.shape, dtype=np.int64)
        self.discounted = np.zeros(len(self.pulls.T))  # of the pulled arms' means
        self.curve: list[tuple[float, float]] = []  # the regret's mean and variance
        self._unplayed = self.policy.family.unplayed(
            self.pulls.shape, self.policy.default_prior(), self.policy.noise
        )

    @abstractmethod
    def play(self) -> Iterator[int]:
        """Gives the most rounds played, after each step."""

    def play_with_curve(self, marks: IntArray) -> Iterator[int]:
        """As `play`, adding to `curve` at each of these rounds. The last is the horizon."""
        marked = {*marks.tolist()}
        for t in self.play():
            if t in marked:
                self.curve.append(mean_and_variance(self.regrets()))
            yield t

    @abstractmethod
    def regrets(self) -> FloatArray: ...

    @abstractmethod
    def ending(self) -> Ending: ...

    def _clock(self, t: Ints) -> Any:
        """The round to tell the policy."""
        if self._horizons is None:
            return t
        return self.policy.clock(np.minimum(t, self._horizons - 1), self._horizons)


def check_work(indices: int, field: str) -> None:
    if indices > MAX_INDICES:
        limit = f"past the limit of {MAX_INDICES:.0e}"
        raise InvalidInputError(
            field, f"and runs come to the work of {indices:.3g} indices, {limit}"
        )


def check_policies(policies: object, horizon: int = 0) -> dict[str, Policy]:
    """By label. They all take one family's rewards."""
    if isinstance(policies, Sequence):
        named = {check_policy(policy).name: policy for policy in policies}
        if len(named) < len(policies):
            raise InvalidInputError("policies", "has a name twice; give a mapping from labels")
        policies = named
    if not isinstance(policies, Mapping) or not policies:
        checks.refuse(policies, "policies", "a list of policies, or a mapping from labels to them")
    labelled = {str(label): check_policy(policy, horizon) for label, policy in policies.items()}
    if len(families := sorted({policy.rewards for policy in labelled.values()})) > 1:
        reason = f"must all have the same `rewards`, not {' and '.join(families)}"
        raise InvalidInputError("policies", reason)
    return labelled
