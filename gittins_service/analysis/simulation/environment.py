"""The arms that a simulation plays on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...core import checks
from ...core.checks import LARGEST, FloatArray, IntArray
from ...core.errors import InvalidInputError
from ...interface.requests import MAX_ARMS
from ...policies import Policy
from ...rewards import DEFAULT_REWARDS
from ...rewards.family import States
from ...rewards.finite_support import check_values
from ..bounds import LowerBounds, check_law, family_lower_bounds, k_strategy_bound, lower_bounds

BERNOULLI = np.array([0.0, 1.0])
LEAST_DEVIATION = 1e-50
_ORDERS_AT_ONCE = 2**20


@dataclass(frozen=True)
class TrueArms:
    """What the policies do not know. Arrays are by arm and run, or broadcast to that."""

    family: type[States]
    means: FloatArray
    deviations: FloatArray  # of one reward, if the family takes a noise
    orders: tuple[float, float] | None = None  # their mean and deviation, if rewards are revenue
    values: FloatArray = field(default_factory=BERNOULLI.copy)  # rising, from 0 to 1
    laws: FloatArray | None = None  # each arm's chances of those, if they are not just 0 and 1

    @property
    def has_values(self) -> bool:
        """Whether every reward is one of `values`."""
        return self.family.name == DEFAULT_REWARDS

    @property
    def is_bernoulli(self) -> bool:
        return self.has_values and len(self.values) == 2

    def chances(self) -> FloatArray:
        """By arm, run and value."""
        if self.laws is None:
            return np.stack([1 - self.means, self.means], axis=-1)
        return np.broadcast_to(self.laws[:, None], (*self.means.shape, len(self.values)))

    def within_range(self, means: FloatArray) -> FloatArray:
        if self.orders:
            return np.clip(means, 0, self.orders[0])
        return np.clip(means, self.family.lowest, self.family.highest)

    def rewards(self, pulls: IntArray, means: FloatArray, generator: np.random.Generator) -> States:
        """Of these pulls, when the arms have these means."""
        if self.orders is None:
            unplayed = self.family.unplayed(pulls.shape).with_noise(self.deviations)
            return unplayed.after_pulls(pulls, means, generator)
        size, deviation = self.orders
        sigma = np.sqrt(np.log1p((deviation / size) ** 2))
        left = generator.binomial(pulls, means / size).ravel()
        sums, squares = np.zeros((2, pulls.size))
        while waiting := int(np.count_nonzero(left)):
            now = np.minimum(left, max(_ORDERS_AT_ONCE // waiting, 1))
            cells, left = np.repeat(np.arange(pulls.size), now), left - now
            amounts = size * generator.lognormal(-(sigma**2) / 2, sigma, len(cells))
            sums += np.bincount(cells, amounts, pulls.size)
            squares += np.bincount(cells, amounts**2, pulls.size)
        mean = sums.reshape(pulls.shape) / np.maximum(pulls, 1)
        spread = np.maximum(squares.reshape(pulls.shape) - pulls * mean**2, 0)
        sample = np.sqrt(spread / np.maximum(pulls - 1, 1))
        return self.family.read(0, None, {"pulls": pulls, "mean": mean, "deviation": sample})


@dataclass(frozen=True)
class Environment:
    """Arms as of one run. If they are `drawn_from` a prior, each run has its own means."""

    arms: TrueArms
    drawn_from: tuple[float, float] | None = None

    def __len__(self) -> int:
        return len(self.arms.means)

    def draw(self, runs: int, generator: np.random.Generator) -> tuple[TrueArms, IntArray]:
        """Drawn arms are put in order, best first. Also gives the place that each came from."""
        shape = len(self), runs
        if self.drawn_from is None:
            arms = replace(self.arms, means=np.broadcast_to(self.arms.means, shape))
            return arms, np.arange(len(self))[:, None]
        means = self.arms.family.unplayed(shape, self.drawn_from).draw(generator)
        order = np.argsort(-means, axis=0)
        means = self.arms.within_range(np.take_along_axis(means, order, axis=0))
        return replace(self.arms, means=means), order

    def means(self) -> FloatArray | None:
        return self.arms.means[:, 0] if self.drawn_from is None else None

    def lower_bounds(self) -> LowerBounds | None:
        arms, means = self.arms, self.means()
        if means is None or arms.orders:
            return None
        if arms.laws is not None:
            return lower_bounds(arms.values, arms.laws)
        return family_lower_bounds(arms.family, means, arms.deviations[:, 0])

    def upper_bound(self, horizon: int) -> float | None:
        means = self.means()
        return (
            k_strategy_bound(means, horizon)
            if self.arms.is_bernoulli and means is not None
            else None
        )

    def with_spread(self, deviation: object, orders: object, policies: Sequence[Policy]) -> Self:
        """How Normal rewards vary: by default, as the policies take them to."""
        arms = self.arms
        for name, given in {"deviation": deviation, "orders": orders}.items():
            if given is not None and not arms.family.takes_noise:
                raise InvalidInputError(name, f"is for normal rewards, not {arms.family.name}")
        if orders is not None:
            if deviation is not None:
                raise InvalidInputError("deviation", "does not go with orders, which set it")
            sizes = checks.pair(orders, "orders", LEAST_DEVIATION, 1e50, "a mean and a deviation")
            checks.reals(arms.means[:, 0], "means", 0, sizes[0])
            return replace(self, arms=replace(arms, orders=sizes))
        if deviation is None:
            if len(noises := {policy.noise for policy in policies} - {None}) > 1:
                raise InvalidInputError("deviation", "is required when the policies' noises differ")
            deviation = noises.pop() if noises else 1.0
        each = np.atleast_1d(checks.reals(deviation, "deviation", LEAST_DEVIATION, 1e50))
        if each.shape not in ((1,), (len(self),)):
            checks.refuse(deviation, "deviation", "one number, or one for each arm")
        return replace(self, arms=replace(arms, deviations=each[:, None]))


def check_environment(
    family: type[States], means: object, laws: object, arms: object, drawn_from: object
) -> Environment:
    if sum(given is not None for given in (means, laws, arms)) != 1:
        raise InvalidInputError("means", "give exactly one of means, laws and arms")
    unit = np.ones((1, 1))
    if arms is not None:
        if drawn_from is None and not family.has_flat_default:
            drawn_from = family.default_prior
        count = _arm_count(checks.count(arms, "arms"), "arms")
        prior = family.check_prior(drawn_from, "drawn_from")
        return Environment(TrueArms(family, np.zeros((count, 1)), unit), prior)
    if drawn_from is not None:
        raise InvalidInputError("drawn_from", "goes with a number of arms, not with means or laws")
    if means is not None:
        ends = max(family.lowest, -LARGEST), min(family.highest, LARGEST)
        fixed = np.asarray(checks.reals(means, "means", *ends))
        _arm_count(len(fixed) if fixed.ndim == 1 else 0, "means")
        return Environment(TrueArms(family, fixed[:, None], unit))
    if family.name != DEFAULT_REWARDS:
        raise InvalidInputError("laws", f"do not go with {family.name} rewards; give means")
    if not isinstance(laws, Sequence) or not all(isinstance(law, Mapping) for law in laws):
        checks.refuse(laws, "laws", "a list of mappings from a reward to its weight")
    count = _arm_count(len(laws), "laws")
    checked = [check_law([*law], [*law.values()]) for law in laws]
    values = check_values(np.unique(np.concatenate([BERNOULLI, *(each for each, _ in checked)])))
    chances = np.zeros((count, len(values)))
    for row, (rewards, weights) in zip(chances, checked, strict=True):
        row[np.searchsorted(values, rewards)] = weights
    fixed = (chances * values).sum(axis=1, keepdims=True)
    return Environment(TrueArms(family, fixed, unit, None, values, chances))


def _arm_count(count: int, field: str) -> int:
    if not 2 <= count <= MAX_ARMS:
        raise InvalidInputError(field, f"must give from 2 to {MAX_ARMS:,} arms")
    return count
