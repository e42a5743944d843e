"""What a reward family is: a class of `States`, with the model of an arm as callers give it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from pydantic import Field, PlainValidator, WithJsonSchema, WrapValidator

from .. import numerics
from ..core import checks
from ..core.checks import FloatArray, Floats, IntArray, Ints
from ..core.errors import InvalidInputError
from ..core.models import PAIR_SCHEMA, Model, integer_schema
from ..core.results import Answer

MAX_PERIODS = 50_000
FORMULA_ERROR = 1e-10

Criterion: TypeAlias = Literal["horizon", "discount"]
IndexKind: TypeAlias = tuple[str, Criterion]  # a family's name, and how the future is weighed
Prior: TypeAlias = tuple[Floats, Floats]
Seed: TypeAlias = int | None

Row: TypeAlias = tuple[float, float, str, float | None, float | None]  # one `Answer`'s fields
# A method of `States` for one arm in plain numbers, from its prior, statistics and argument.
ScalarFormula: TypeAlias = Callable[[Any, tuple[Any, ...], Any], Row]


class Providers(Protocol):
    """The engine's tables and solvers. They are handed in, so that no client imports them."""

    def answer(self, kind: IndexKind, state: tuple[Any, ...], tolerance: float | None) -> Answer:
        """`state` has the coordinates of this kind of index, as numbers or arrays."""

    def reader(self, kind: IndexKind) -> ScalarFormula:
        """The same at any tolerance, for one arm whose posterior is its prior plus its counts."""


class StateField(NamedTuple):
    """One argument of `index`. `schema` is for one state; in a batch it may be a list of those."""

    description: str
    schema: dict[str, Any]
    is_shared: bool = False  # by all the states of a batch

    @property
    def is_list(self) -> bool:
        return bool(self.schema["type"] == "array")


_PENDING = StateField(
    "Pulls that have used up a round, and have no outcome yet.", integer_schema(0)
)


def by_period(field: StateField, is_optional: bool = False) -> tuple[Any, ...]:
    """For an arm's field that is one number, or a list with one for each period."""
    each = {"type": "array", "items": field.schema, "maxItems": MAX_PERIODS}
    forms = [field.schema, each, *([{"type": "null"}] if is_optional else [])]
    read = checks.counts if field.schema["type"] == "integer" else checks.reals

    least, most = field.schema["minimum"], field.schema["maximum"]
    usual = int if field.schema["type"] == "integer" else float

    def check(value: Any) -> object:
        if type(value) is usual and least <= value <= most:
            return value
        if value is None and is_optional:
            return None
        if isinstance(value, list | tuple) and len(value) > MAX_PERIODS:
            raise InvalidInputError("", f"has over {MAX_PERIODS:,} periods; merge the oldest")
        checked = read(value, "", least, most)
        if isinstance(checked, np.ndarray) and checked.ndim > 1:
            checks.refuse(value, "", "a number, or a flat list with one for each period")
        return (*checked.tolist(),) if isinstance(checked, np.ndarray) else checked

    description = f"{field.description} A list has one for each period, oldest first."
    return PlainValidator(check), WithJsonSchema({"anyOf": forms}), Field(description=description)


def relative_entropy(part: FloatArray, other: float) -> FloatArray:
    """part log(part / other), which is 0 where the part is."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(part > 0, part * np.log1p((part - other) / other), 0)


class BaseArm(Model):
    """One arm's outcomes so far. Each family adds its own fields."""

    pending: Annotated[Any, *by_period(_PENDING)] = 0
    prior: Annotated[
        tuple[float, float] | None,
        WrapValidator(lambda pair, _: None if pair is None else checks.pair(pair, "")),
        WithJsonSchema({"anyOf": [PAIR_SCHEMA, {"type": "null"}]}),
        Field(description="In place of the policy's."),
    ] = None

    def aligned(self, *names: str) -> dict[str, Any]:
        """These fields: all numbers, or all arrays by period. A lone 0 fits any periods."""
        given = {name: getattr(self, name) for name in names}
        if not (lengths := [len(part) for part in given.values() if type(part) is tuple]):
            return given
        for name, part in given.items():
            if (len(part) if type(part) is tuple else 1 if part else lengths[0]) != lengths[0]:
                checks.refuse(part, name, f"a list with one for each of the {lengths[0]} periods")
            if part is not None:
                given[name] = np.full(max(lengths[0], 1), part or 0)  # no periods are one empty one
        return given


class States(ABC):
    """Arms at round `t`: what an index is worked out from.

    A policy of your own reads three arrays of one shape: `t`, the rounds played by all arms
    together; `pulls`, this arm's; and `mean`, its average reward, which is 0 before its first.

    Inside the package the parts are all Python numbers, for one arm, or all arrays. Then axis 0
    runs over a game's arms, if they are a game's, and `t` and `prior` need only broadcast.
    """

    name: ClassVar[str]
    fields: ClassVar[Mapping[str, StateField]]
    arm_model: ClassVar[type[BaseArm]]
    examples: ClassVar[Sequence[dict[str, Any]]]  # of `fields`, to compile its kernels with
    default_prior: ClassVar[tuple[float, float]]
    has_flat_default: ClassVar[bool] = False  # then a policy shows its default prior as None
    lowest: ClassVar[float] = -np.inf  # that a mean can be
    highest: ClassVar[float] = np.inf
    variance_terms: ClassVar[tuple[float, float, float]]  # of one reward, by powers of its mean
    pools_arms: ClassVar[bool] = False  # whether `pooled` does anything, with no known noise
    takes_noise: ClassVar[bool] = False  # in place of those
    provides: ClassVar[frozenset[str]]  # which of the optional methods, at the end, it has
    scalar_formulas: ClassVar[Mapping[Any, Any]] = {}  # by method; only for speed

    __slots__ = "prior", "seed", "shared", "statistics", "t"

    def __init__(
        self,
        t: Ints,
        prior: Prior | None,  # None under a policy that has no prior
        statistics: tuple[Any, ...],  # of each arm's rewards, with the states' axes first
        shared: Any = None,  # whatever is the same for all the states
        seed: Seed = None,  # of a random index
    ) -> None:
        self.t, self.prior, self.statistics = t, prior, statistics
        self.shared, self.seed = shared, seed

    # To and from what callers give.

    @classmethod
    @abstractmethod
    def check_prior(cls, prior: object, field: str) -> tuple[float, float]: ...

    @classmethod
    @abstractmethod
    def read(
        cls, t: Ints, prior: Prior | None, given: Mapping[str, Any], noise: float | None = None
    ) -> "States":
        """Check the `fields` that were given to `index`."""

    @classmethod
    @abstractmethod
    def of_arm(cls, arm: Any, prior: Prior | None, noise: float | None = None) -> "States":
        """An `arm_model`'s states at round 0: in numbers, or in arrays by period."""

    @classmethod
    def unplayed(
        cls, shape: tuple[int, ...], prior: Prior | None = None, noise: float | None = None
    ) -> "States":
        return cls.of_arm(cls.arm_model(), prior, noise).map(lambda part: np.full(shape, part))

    @abstractmethod
    def given(self) -> dict[str, Any]:
        """The reverse of `read`."""

    @classmethod
    def stack(cls, arms: Sequence["States"], t: int) -> "States":
        """Single arms, as the arrays of one game. Any periods are axis 1."""
        priors = None if arms[0].prior is None else np.array([arm.prior for arm in arms]).T
        statistics = (*map(np.array, zip(*[arm.statistics for arm in arms], strict=True)),)
        by_arm = (-1, *[1] * len(arms[0].shape))
        prior = None if priors is None else (priors[0].reshape(by_arm), priors[1].reshape(by_arm))
        return type(arms[0])(t, prior, statistics, arms[0].shared)

    # The statistics.

    @property
    @abstractmethod
    def pulls(self) -> Any: ...

    @property
    @abstractmethod
    def mean(self) -> Any: ...

    @classmethod
    @abstractmethod
    def after(cls, arm: "States", reward: object) -> "States":
        """One arm, with one more reward, which is checked here."""

    def count_in_place(self, reward: object) -> bool:
        """A quicker `after`, for usual rewards. Returns whether this was one."""
        return False

    @abstractmethod
    def after_pulls(
        self, pulls: IntArray, means: FloatArray, generator: np.random.Generator
    ) -> Self:
        """With the rewards of more pulls, drawn from arms that have these true means."""

    @abstractmethod
    def with_pending(self, pending: Any) -> Self:
        """With more evidence, at the same mean. An arm with no mean yet borrows the game's."""

    @abstractmethod
    def with_moments(self, pulls: Any, mean: Any) -> Self:
        """With these pulls, which need not be whole, and this mean."""

    def merged(self, other: "States") -> Self:
        """With the other states' rewards too. The prior and the noise stay as they are here."""
        return self.with_statistics(*map(np.add, self.statistics, other.statistics))

    def with_noise(self, noise: Floats) -> Self:
        """With this deviation of one reward, if the family `takes_noise`."""
        return self

    @classmethod
    @abstractmethod
    def divergence(cls, mean: FloatArray, other: float, noise: Floats) -> FloatArray:
        """Kullback-Leibler's, from one reward with this mean to one with the other."""

    def summed(self, axis: int) -> Self:
        """The statistics added up along an axis. `t` and `prior` are left as they are."""
        return self.with_statistics(*[part.sum(axis) for part in self.statistics])

    def pooled(self, by_period: bool = False) -> Self:
        """A game's arms, with what they lack estimated from them together. Periods are axis 1."""
        return self

    def reward_variance(self, mean: Any) -> Any:
        return self.spread()(mean)

    def spread(self) -> Any:
        """For `compare`: a `VarianceFunction`, or else each state's sample deviation."""
        return numerics.VarianceFunction(*self.variance_terms, self.lowest, self.highest)

    # The posterior of the arm's mean, under `default_prior` if the policy has none.

    @abstractmethod
    def posterior(self) -> tuple[Any, Any]:
        """Its two parameters."""

    @abstractmethod
    def posterior_mean(self) -> Any: ...

    @abstractmethod
    def posterior_variance(self) -> Any: ...

    @abstractmethod
    def evidence(self) -> Any:
        """The pulls, with as many more as the prior is worth."""

    @abstractmethod
    def posteriors(self) -> Any:
        """From `numerics.posteriors`."""

    def is_vague(self) -> Any:
        """Whether there is no posterior yet, as for an unplayed arm under a flat prior."""
        return False

    def made_proper(self) -> Self:
        """With a posterior for every arm: a vague one gets one pull at the game's mean."""
        return self.with_pending(1.0 * vague) if checks.some(vague := self.is_vague()) else self

    def best_and_loss(self) -> tuple[FloatArray, FloatArray]:
        """Each arm's probability of being its game's best, and its expected shortfall from that."""
        if not checks.some(vague := self.is_vague()):
            return numerics.best_and_loss(self.posteriors())
        best, loss = numerics.best_and_loss(self.made_proper().posteriors())
        return best, np.where(vague.any(axis=0), np.inf, loss)

    # Optional. A policy's `needs` names the one that it calls.

    def quantile(self, upper_tail: Floats) -> Any:
        """The point that has this much of the posterior above it."""
        raise NotImplementedError

    def draw(self, generator: np.random.Generator) -> Any:
        """From the posterior."""
        raise NotImplementedError

    def draw_by_seed(self) -> Any:
        """The same, from the states' own `seed`."""
        return self.draw(self.generator())

    def kl_upper(self, exploration: Floats) -> Any:
        """The largest q with pulls divergence(mean, q) <= exploration."""
        raise NotImplementedError

    def biased_kl_upper(self, exploration: Floats) -> Any:
        """The same, after one more reward of 0."""
        raise NotImplementedError

    def k_inf_upper(self, exploration: Floats) -> Any:
        """The same, with the least divergence from the observed rewards to any law on [0, 1]."""
        raise NotImplementedError

    def hoeffding_upper(self, exploration: Floats) -> Any:
        """mean + sqrt(exploration / pulls), on a scale where rewards vary as if from 0 to 1."""
        raise NotImplementedError

    def gittins_index(
        self, providers: Providers, criterion: Criterion, term: Any, tolerance: float | None
    ) -> Answer:
        """`term` is the rounds remaining, or the discount."""
        raise NotImplementedError

    # The same for every family.

    @property
    def shape(self) -> tuple[int, ...]:
        return getattr(self.statistics[0], "shape", ())

    def described(self) -> str:
        """For a refusal."""
        return f"{self.name} rewards"

    def reported_posterior(self) -> tuple[Any, Any]:
        """An answer's `alpha` and `beta`."""
        return (None, None) if self.prior is None else self.posterior()

    def generator(self) -> np.random.Generator:
        """What a random index should draw from, so that a seed repeats it."""
        return np.random.default_rng(self.seed)

    def at(self, t: Ints, seed: Seed = None) -> Self:
        return type(self)(t, self.prior, self.statistics, self.shared, seed)

    def with_statistics(self, *statistics: Any) -> Self:
        return type(self)(self.t, self.prior, statistics, self.shared, self.seed)

    def map(self, change: Callable[[Any], Any]) -> Self:
        """The states that come of changing every array alike, as by picking some of its items."""
        shape = self.shape

        def changed(part: Any) -> Any:
            if not isinstance(part, np.ndarray):
                return part
            return change(part if part.shape == shape else np.broadcast_to(part, shape))

        prior = None if self.prior is None else (changed(self.prior[0]), changed(self.prior[1]))
        statistics = (*map(change, map(np.asarray, self.statistics)),)
        return type(self)(changed(self.t), prior, statistics, self.shared, self.seed)

    def twins(self, arm: int) -> Any:
        """Which of a game's arms have the same outcomes and prior as this one."""
        parts = [*self.statistics, *(self.prior or ())]
        same = [(part == part[arm]).reshape(len(part), -1).all(axis=1) for part in parts]
        return np.logical_and.reduce(same)
