"""Any real rewards, such as revenue, with a Normal posterior for their mean.

`shared` is the noise if it is known. Otherwise it is estimated, and is 0 until two rewards have
differed. Till then nothing says how far off a mean may be, so no arm's pulls count as evidence.

In a game the estimate is the deviation within all the arms together. While they have few pulls it
is drawn towards the deviation of all their rewards, which it equals if each arm's rewards are the
same so far. An arm whose own deviation is over 1.5 times the estimate gets its own over 1.5.

UCB, UCB2 and MOSS multiply their bonus by twice the noise. KL-UCB gives mean + noise sqrt(2 f(t) /
pulls).
"""

from typing import Any, Self

import numpy as np

from .. import numerics
from ..core import checks
from ..core.checks import LARGEST, FloatArray, Floats, IntArray
from ..core.results import Answer
from .family import Criterion, IndexKind, Prior, Providers
from .means import MeanStates

_ROUNDING = 2.0**-51
_NOISIER = 1.5  # times the common deviation. Past it an arm has more, as after one huge order
_BETWEEN_WEIGHT = 2  # in degrees of freedom


class Normal(MeanStates):
    name = "normal"
    default_prior = 0.0, np.inf
    takes_noise = pools_arms = True
    provides = frozenset({"quantile", "draw", "kl_upper", "hoeffding_upper", "gittins_index"})
    __slots__ = ()

    @classmethod
    def check_prior(cls, prior: object, field: str) -> tuple[float, float]:
        mean, deviation = checks.pair(prior, field, wanted="a mean and a deviation")
        if deviation < 1 / LARGEST:
            checks.refuse(prior, field, "a mean and a positive deviation")
        return mean, deviation

    def pooled(self, by_period: bool = False) -> Self:
        """The deviation within arms, drawn at first towards that of all the rewards together.

        So arms whose first rewards were each the same are still told apart only slowly.
        """
        if self.shared is not None:
            return self
        pulls, mean, squares, _ = self.statistics
        whole = (self.summed(1) if by_period else self).summed(0)
        overall = whole.statistics[2] / np.maximum(whole.pulls - 1, 1)
        own_squares, own_freedom = squares, np.maximum(pulls - 1, 0)
        if by_period:
            own_squares, own_freedom = (
                part.sum(1, keepdims=True) for part in (squares, own_freedom)
            )
        freedom = own_freedom.sum(axis=0)
        within = own_squares.sum(axis=0) / np.maximum(freedom, 1)
        weight = np.where(within > 0, freedom / (freedom + _BETWEEN_WEIGHT), 0)
        common = np.sqrt(within**weight * overall ** (1 - weight))
        noise = np.maximum(common, np.sqrt(own_squares / np.maximum(own_freedom, 1)) / _NOISIER)
        return self.with_statistics(pulls, mean, squares, np.broadcast_to(noise, self.shape))

    def sample(
        self, pulls: IntArray, means: FloatArray, generator: np.random.Generator
    ) -> tuple[Any, ...]:
        noise = self.noise()
        squares = 2 * noise**2 * generator.gamma((pulls - 1) / 2)
        return generator.normal(means, noise / np.sqrt(pulls)), squares

    def with_noise(self, noise: Floats) -> Self:
        return self.with_statistics(*self.statistics[:3], np.broadcast_to(noise, self.shape))

    @classmethod
    def divergence(cls, mean: FloatArray, other: float, noise: Floats) -> FloatArray:
        return np.asarray(((other - mean) / noise) ** 2 / 2)

    def noise(self) -> Any:
        """While it is unknown, any scale will do."""
        if checks.every(noise := self.statistics[3]):
            return noise
        spread = (self.prior or self.default_prior)[1]
        return np.where(noise > 0, noise, np.where(spread < np.inf, spread, 1.0))

    def reward_variance(self, mean: Any) -> Any:
        return self.noise() ** 2

    def spread(self) -> Any:
        if self.shared is not None:
            return numerics.VarianceFunction(constant=self.shared**2)
        return np.sqrt(self.statistics[2] / np.maximum(self.pulls - 1, 1))

    def _proper_prior(self) -> Prior | None:
        """None if it is flat for every arm."""
        return self.prior if self.prior and checks.some(self.prior[1] < np.inf) else None

    def _prior_pulls(self) -> Any:
        prior = self._proper_prior()
        return np.minimum(self.noise() / prior[1], 1e50) ** 2 if prior else 0.0

    def evidence(self) -> Any:
        return self.pulls * (self.statistics[3] > 0) + self._prior_pulls()

    def posterior(self) -> tuple[Any, Any]:
        """Its mean and deviation. Both are infinite with no evidence."""
        return self.posterior_mean(), self.posterior_variance() ** 0.5

    def reported_posterior(self) -> tuple[Any, Any]:
        return None, None

    def posterior_mean(self) -> Any:
        if (prior := self._proper_prior()) is None:
            return _infinite_unless(self.pulls > 0, self.mean)
        prior_pulls, evidence = self._prior_pulls(), self.evidence()
        mean = self.mean + (prior[0] - self.mean) * (prior_pulls / (evidence + (evidence == 0)))
        return _infinite_unless(self.pulls + prior_pulls > 0, mean)

    def posterior_variance(self) -> Any:
        evidence = self.evidence()
        return _infinite_unless(evidence > 0, self.noise() ** 2 / (evidence + (evidence == 0)))

    def posteriors(self) -> Any:
        return numerics.posteriors.normal(*self.posterior())

    def made_proper(self) -> Self:
        return MeanStates.made_proper(self.with_statistics(*self.statistics[:3], self.noise()))

    def is_vague(self) -> Any:
        return self.evidence() == 0

    def _plus(self, deviations: Any) -> Any:
        """The posterior mean, and this many of the posterior's deviations."""
        evidence = self.evidence()
        bonus = deviations * self.noise() / (evidence + (evidence == 0)) ** 0.5
        return _infinite_unless(evidence > 0, self.posterior_mean() + bonus)

    def quantile(self, upper_tail: Floats) -> Any:
        """A tail of 1, as Bayes-UCB asks for in the first two rounds, gives the mean."""
        return self._plus(-numerics.ndtri(upper_tail - (upper_tail >= 1) / 2))

    def draw(self, generator: np.random.Generator) -> Any:
        return self._plus(generator.standard_normal(self.shape))

    def kl_upper(self, exploration: Floats) -> Any:
        return self._plus(np.sqrt(2 * exploration))

    def hoeffding_upper(self, exploration: Floats) -> Any:
        """Rewards from 0 to 1 have the tails of a deviation of a half."""
        return self._plus(2 * np.sqrt(exploration))

    def gittins_index(
        self, providers: Providers, criterion: Criterion, term: Any, tolerance: float | None
    ) -> Answer:
        """The providers have the index for a noise of 1 and a mean of 0."""
        evidence, noise = self.evidence(), self.noise()
        kind: IndexKind = "normal", criterion
        is_known = evidence > 0
        positive = evidence if checks.every(is_known) else evidence + (evidence == 0) * 1.0
        if not self.shape:
            answer = providers.answer(
                kind, (float(positive), term), tolerance and tolerance / noise
            )
        else:
            tolerances = None if tolerance is None else tolerance / noise
            answer = _each_within(tolerances, providers, kind, (positive, term))
        bonus = noise * answer.index
        index = _infinite_unless(is_known, self.posterior_mean() + bonus)
        bound = noise * answer.error_bound + _ROUNDING * (abs(self.mean) + bonus)
        answer.index, answer.error_bound = (
            (index, bound) if self.shape else map(float, (index, bound))
        )
        return answer


def _infinite_unless(is_known: Any, value: Any) -> Any:
    return value if checks.every(is_known) else np.where(is_known, value, np.inf)


def _each_within(
    tolerances: FloatArray | None, providers: Providers, kind: IndexKind, state: tuple[Any, ...]
) -> Answer:
    """Providers take one tolerance for all, so a state that misses its own is asked for alone."""
    answer = providers.answer(kind, state, None)
    if tolerances is None or not (missed := answer.error_bound > tolerances).any():
        return answer
    bounds = np.full(missed.shape, answer.error_bound)
    sources = np.full(missed.shape, answer.source, dtype=object)
    for tolerance in np.unique(tolerances[missed]).tolist():
        alike = missed & (tolerances == tolerance)
        parts = (np.broadcast_to(part, alike.shape)[alike] for part in state)
        finer = providers.answer(kind, (*parts,), tolerance)
        answer.index[alike], bounds[alike], sources[alike] = (
            finer.index,
            finer.error_bound,
            finer.source,
        )
    is_one_source = (sources == sources.flat[0]).all()
    return Answer(answer.index, bounds, sources.flat[0] if is_one_source else sources, None, None)
