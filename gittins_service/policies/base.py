"""What every policy is, and what it may ask of the engine."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, NoReturn, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ..checks import FloatArray, Floats, IntArray, Ints
from ..errors import InvalidInputError
from ..fields import Horizon, Model, Prior
from ..results import Answer
from ..states import States

UNIFORM = (1.0, 1.0)
FORMULA_ERROR = 1e-10

HORIZON_FIELD = Field(description="Rounds in the whole game, all arms together.")


class Numerics(Protocol):
    """The compiled work. The engine hands it in, so that a policy imports none of it."""

    def gittins(
        self, alpha: Floats, beta: Floats, remaining: Ints, tolerance: float | None
    ) -> Answer: ...

    def beta_quantile(self, alpha: Floats, beta: Floats, upper_tail: Floats) -> Floats: ...

    def kl_upper(self, successes: Floats, failures: Floats, exploration: Floats) -> Floats: ...

    def k_inf_upper(self, states: States, exploration: Floats) -> Floats: ...


class Policy(Model):
    """A rule for choosing arms, with its settings."""

    name: str
    horizon: Annotated[Horizon | None, HORIZON_FIELD] = None

    bernoulli_only: ClassVar[bool] = False
    is_random: ClassVar[bool] = False  # its index is drawn, from the states' seed
    has_memory: ClassVar[bool] = False  # it keeps one whole number for each arm, 0 at first

    def default_prior(self) -> tuple[float, float]:
        """The prior of an arm that has none of its own."""
        return UNIFORM

    def uses_horizon(self) -> bool:
        """Whether the index depends on the horizon."""
        return type(self).model_fields["horizon"].is_required()

    def for_arms(self, count: int) -> Self:
        """The policy to play on this many arms."""
        return self

    @abstractmethod
    def evaluate(self, states: States, numerics: Numerics, tolerance: float | None) -> Answer:
        """The indices of checked states that are short of the horizon."""

    def drift(self, t: IntArray, rounds: IntArray) -> FloatArray:
        """How far, relatively, an idle arm's exploration moves over these rounds."""
        return np.log(np.log(t + rounds + 2) / np.log(t + 2))

    def check_allocates(self, field: str) -> None:
        if self.has_memory:
            raise InvalidInputError(
                field, f"{self.name} has memory, so it cannot share out a batch"
            )

    # Below, axis 0 runs over a game's arms. Any other runs over games played together.

    def candidates(self, index: FloatArray, states: States, memory: IntArray) -> NDArray[np.bool_]:
        """The arms among which to choose evenly. May update `memory`."""
        return np.asarray(index == index.max(axis=0))

    def remember(self, chosen: NDArray[np.bool_], states: States, memory: IntArray) -> None:
        """Update `memory` for a pull of the chosen arm."""

    def refuse_reward(self, reward: float, field: str) -> NoReturn:
        reason = (
            f"{self.name} takes rewards of 0 and 1 only, not {reward:g}; k-inf takes any between"
        )
        raise InvalidInputError(field, reason)


class BayesianPolicy(Policy):
    prior: Annotated[Prior, Field(description="a and b of the Beta prior.")] = UNIFORM

    def default_prior(self) -> tuple[float, float]:
        return self.prior


def formula_answer(
    index: Any, tolerance: float | None, posterior: tuple[Any, Any] | tuple[()] = ()
) -> Answer:
    if tolerance is not None and tolerance < FORMULA_ERROR:
        reason = f"must be at least {FORMULA_ERROR:g} for this policy, not {tolerance:g}"
        raise InvalidInputError("tolerance", reason)
    if isinstance(index, np.ndarray) and index.ndim:
        return Answer(index, FORMULA_ERROR, "formula", *posterior)
    return Answer(float(index), FORMULA_ERROR, "formula", *map(float, posterior))


def mean_plus_bonus(states: States, squared_bonus_times_pulls: Any) -> Any:
    """The index of the UCB family, which is infinite for an unplayed arm."""
    pulls = states.pulls()
    divisor = np.maximum(pulls, 1.0)
    index = states.outcomes()[0] / divisor + np.sqrt(squared_bonus_times_pulls / divisor)
    return index if np.all(pulls) else np.where(pulls > 0, index, np.inf)
