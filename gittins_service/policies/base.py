"""What every policy is."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import (
    Field,
    ValidationInfo,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)

from ..core import checks
from ..core.checks import FloatArray, IntArray
from ..core.errors import InvalidInputError
from ..core.models import PAIR_SCHEMA, Horizon, Model
from ..core.results import Answer
from ..rewards import DEFAULT_REWARDS, FAMILIES, Noise, Rewards, check_noise
from ..rewards.family import (
    FORMULA_ERROR,
    Criterion,
    IndexKind,
    Prior,
    Providers,
    ScalarFormula,
    States,
)

HORIZON_FIELD = Field(description="Rounds in the whole game, all arms together.", examples=[500])

# Every subclass so far. Nothing is ever imported because a saved game or a request names it.
BUILT_IN: dict[str, type["Policy"]] = {}  # by name
USER_DEFINED: dict[str, type["Policy"]] = {}  # by module and class


Schedule: TypeAlias = Callable[[Any], Any]  # of `t`, as a number or an array


class ScalarIndex(NamedTuple):
    """A policy's index of one arm: the formula, at the argument that the schedule gives for `t`."""

    formula: ScalarFormula
    schedule: Schedule | None  # None if the argument is the round's seed, with a count of the arms
    never_rises: bool = False  # while its arm is idle; and it is never below the posterior mean
    always_ties: bool = False


class Policy(Model):
    """A rule for choosing arms, with its settings. It is frozen, and compares by value.

    To write your own, subclass `IndexPolicy`. Every policy takes these, by keyword:

    Parameters
    ----------
    horizon : int, optional
        Rounds in the whole game, all arms together. After them, play goes by the posterior mean.
    rewards : str
        The reward family: "bernoulli", the default, "normal", "poisson" or "exponential".
    noise : float, optional
        The known standard deviation of one Normal reward. Left out, it is estimated.

    Examples
    --------
    >>> from gittins_service import KLUCB
    >>> KLUCB(horizon=500).name
    'kl-ucb'
    """

    name: str = Field(default_factory=str)
    horizon: Annotated[Horizon | None, HORIZON_FIELD] = None
    rewards: Annotated[Rewards, Field(exclude_if=lambda name: name == DEFAULT_REWARDS)] = (
        DEFAULT_REWARDS
    )
    noise: Annotated[Noise, Field(exclude_if=lambda noise: noise is None)] = None

    needs: ClassVar[str | None] = None  # the optional method of `States` that its index calls
    is_random: ClassVar[bool] = False  # its index depends on `states.seed`
    has_bonus: ClassVar[bool] = True  # its index falls as evidence grows
    has_memory: ClassVar[bool] = False  # it keeps one whole number for each arm, 0 at first
    is_built_in: ClassVar[bool] = False

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        cls.is_built_in = cls.__module__.startswith(f"{__package__}.")
        if not cls.is_built_in:
            USER_DEFINED[cls.path()] = cls
        elif isinstance(name := cls.model_fields["name"].default, str):
            BUILT_IN[name] = cls

    @classmethod
    def path(cls) -> str:
        return f"{cls.__module__}.{cls.__qualname__}"

    @model_validator(mode="after")
    def _check_rewards(self) -> Self:
        vars(self)["name"] = self.name or type(self).__name__
        if self.rewards != DEFAULT_REWARDS:  # whose states say what they provide
            self.check_takes(self.family, "rewards")
        check_noise(self.family, self.noise)
        return self

    @property
    def family(self) -> type[States]:
        return FAMILIES[self.rewards]

    def check_takes(self, states: States | type[States], field: str) -> None:
        """Refuse a family, or states, that lack what the index needs."""
        if self.needs is not None and self.needs not in states.provides:
            what = f"{states.name} rewards" if isinstance(states, type) else states.described()
            takers = [name for name, each in BUILT_IN.items() if each.needs in states.provides]
            reason = f"{self.name} does not take {what}; {', '.join(takers)} and greedy do"
            raise InvalidInputError(field, reason)

    def default_prior(self) -> Prior | None:
        """The prior of an arm that has none of its own."""
        return None

    def uses_horizon(self) -> bool:
        """Whether the index depends on the horizon."""
        return type(self).model_fields["horizon"].is_required()

    def is_past_horizon(self, t: Any) -> Any:
        return self.horizon is not None and t >= self.horizon

    def ranks_arms_alone(self) -> bool:
        """Whether one arm at a time, in plain numbers, gets the index that it would in an array."""
        pools_arms = self.noise is None and FAMILIES[self.rewards].pools_arms
        return self.is_built_in and not (self.is_random or self.has_memory or pools_arms)

    def for_arms(self, count: int) -> Self:
        """The policy to play on this many arms."""
        return self

    def clock(self, t: Any, horizon: Any) -> Any:
        """The round at which to ask this policy about round `t` of a game with that `horizon`."""
        if self.uses_horizon():
            raise InvalidInputError("policy", f"{self.name} cannot follow each test's own horizon")
        return t

    @abstractmethod
    def evaluate(self, states: States, providers: Providers, tolerance: float | None) -> Answer:
        """The indices of checked states that are short of the horizon."""

    def scalar_index(self, providers: Providers) -> ScalarIndex | None:
        """A quicker way to what `evaluate` gives for one arm, if there is one."""
        return None

    def _scalar_index(self, schedule: Schedule | None) -> ScalarIndex | None:
        """For an index that is just the method that it `needs`."""
        formula = self.family.scalar_formulas.get(self.needs)
        return ScalarIndex(formula, schedule) if formula else None

    def drift(self, t: IntArray, rounds: IntArray) -> FloatArray:
        """How far, relatively, an idle arm's exploration moves over these rounds."""
        return np.log(np.log(t + rounds + 2) / np.log(t + 2))

    # Below, axis 0 runs over a game's arms. Any other runs over games played together.

    def shares(self, states: States) -> FloatArray | None:
        """How often each arm is chosen while nothing is learned, if there is a formula for it."""
        return None

    def priorities(self, index: FloatArray, states: States, memory: IntArray) -> FloatArray:
        """For a policy with memory: what to choose by in place of the index. May update it."""
        return index

    def remember(self, chosen: NDArray[np.bool_], states: States, memory: IntArray) -> None:
        """Update `memory` for a pull of the chosen arm."""


class IndexPolicy(Policy):
    """A policy that pulls the arm with the highest index. Subclass it, and write `index`.

    The subclass runs in `simulate`, `two_arm_value`, `Bandit` and an `Engine`, but no server knows
    it. Annotated attributes are its settings, as in any pydantic model. If its index is random,
    set `is_random = True` and draw from `states.generator()`.

    Examples
    --------
    >>> from gittins_service import Engine
    >>> class Optimist(IndexPolicy):
    ...     bonus: float = 1.0
    ...
    ...     def index(self, states):
    ...         return states.mean + self.bonus / (states.pulls + 1) ** 0.5
    >>> Engine().choose(Optimist(bonus=2), {"A": {"successes": 3}, "B": {}}).indices
    {'A': 2.0, 'B': 2.0}
    """

    @abstractmethod
    def index(self, states: States) -> ArrayLike:
        """Each arm's index, from the arrays `states.t`, `states.pulls` and `states.mean`.

        It must depend on that arm's own state alone. It may be infinite, but not NaN.
        """

    def evaluate(self, states: States, providers: Providers, tolerance: float | None) -> Answer:
        index: Any = self.index(states) if self.is_built_in else self._checked_index(states)
        alpha, beta = states.reported_posterior()
        bound: Any = FORMULA_ERROR
        if states.highest > 1:  # the error is relative
            bound = bound * np.where(np.isfinite(index), np.maximum(np.abs(index), 1), 1)
        if tolerance is not None and checks.some(tolerance < bound):
            reason = f"must be at least {np.max(bound):g} for this policy, not {tolerance:g}"
            raise InvalidInputError("tolerance", reason)
        if isinstance(index, np.ndarray) and index.ndim:
            return Answer(index, bound, "formula", alpha, beta)
        if alpha is not None:
            alpha, beta = float(alpha), float(beta)
        return Answer(float(index), float(bound), "formula", alpha, beta)

    def _checked_index(self, states: States) -> FloatArray:
        """A user's code gets arrays of one shape, which it cannot change."""
        arrays = states.map(lambda part: np.broadcast_to(part, part.shape))
        arrays = arrays if states.shape else arrays.map(lambda part: part[None])
        index = self.index(arrays.at(np.broadcast_to(states.t, arrays.shape), states.seed))
        field = f"{type(self).__name__}.index"
        if np.shape(index) not in ((), arrays.shape):
            wanted = f"one number for each state, in the shape {arrays.shape}"
            raise InvalidInputError(field, f"must give {wanted}, not {np.shape(index)}")
        checked = checks.reals(index, field, -np.inf, np.inf)
        return np.full(arrays.shape, checked).reshape(states.shape)


def _check_prior(prior: object, _: object, info: ValidationInfo) -> Prior | None:
    family = FAMILIES[info.data.get("rewards", DEFAULT_REWARDS)]
    if prior is None:
        return None if family.has_flat_default else family.default_prior
    return family.check_prior(prior, "")


class BayesianPolicy(Policy):
    prior: Annotated[
        tuple[float, float] | None,
        WrapValidator(_check_prior),
        WithJsonSchema({"anyOf": [PAIR_SCHEMA, {"type": "null"}]}),
        Field(
            description="Bernoulli: a and b of a Beta law, 1, 1 by default. Normal: a mean and a "
            "deviation. Poisson and exponential: the shape and rate of a Gamma law on the rate. "
            "Those are flat by default.",
            validate_default=True,
        ),
    ] = None

    def default_prior(self) -> Prior | None:
        return self.prior or self.family.default_prior


class GittinsPolicy(BayesianPolicy):
    """What the finite-horizon and the discounted index share."""

    needs = "gittins_index"
    criterion: ClassVar[Criterion]

    @property
    def kind(self) -> IndexKind:
        return self.rewards, self.criterion

    @property
    @abstractmethod
    def term(self) -> Schedule:
        """The rounds remaining, or the discount."""

    def evaluate(self, states: States, providers: Providers, tolerance: float | None) -> Answer:
        return states.gittins_index(providers, self.criterion, self.term(states.t), tolerance)

    def scalar_index(self, providers: Providers) -> ScalarIndex | None:
        if not self.family.scalar_formulas:
            return None
        return ScalarIndex(providers.reader(self.kind), self.term, never_rises=True)
