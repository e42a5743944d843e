"""Rewards of 0 or 1, with a Beta prior. The statistics are the successes and the failures."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from .. import numerics
from ..core import checks
from ..core.checks import FloatArray, Floats, IntArray, Ints
from ..core.models import integer_schema
from ..core.results import Answer
from .bernoulli_scalars import FORMULAS
from .family import Criterion, Prior, Providers, StateField, States, relative_entropy

UNIFORM = (1.0, 1.0)
_PLAIN = {bool, int, float, np.bool_, np.int64, np.float64}


class Bernoulli(States):
    name = "bernoulli"
    fields: ClassVar[Mapping[str, StateField]] = {
        "successes": StateField("The arm's observed ones.", integer_schema(0)),
        "failures": StateField("The arm's observed zeros.", integer_schema(0)),
    }
    default_prior = UNIFORM
    lowest, highest, variance_terms = 0.0, 1.0, (0.0, 1.0, -1.0)
    provides = frozenset(
        {"kl_upper", "biased_kl_upper", "k_inf_upper", "hoeffding_upper"}
        | {"quantile", "draw", "gittins_index"}
    )
    scalar_formulas = FORMULAS
    __slots__ = ()

    @classmethod
    def check_prior(cls, prior: object, field: str) -> tuple[float, float]:
        return checks.prior(prior, field)

    @classmethod
    def read(
        cls, t: Ints, prior: Prior | None, given: Mapping[str, Any], noise: float | None = None
    ) -> States:
        ones = checks.counts(given.get("successes"), "successes")
        zeros = checks.counts(given.get("failures"), "failures")
        if type(t) is not int:
            t, ones, zeros = checks.broadcast(t=t, successes=ones, failures=zeros)
        elif not type(ones) is type(zeros) is int:
            ones, zeros = checks.broadcast(successes=ones, failures=zeros)
        return Bernoulli(t, prior, (ones, zeros))

    @classmethod
    def of_arm(cls, arm: Any, prior: Prior | None, noise: float | None = None) -> States:
        if type(ones := arm.successes) is type(zeros := arm.failures) is int:
            return Bernoulli(0, prior, (ones, zeros))
        return Bernoulli(0, prior, (*arm.aligned("successes", "failures").values(),))

    def given(self) -> dict[str, Any]:
        return {"successes": self.statistics[0], "failures": self.statistics[1]}

    def outcomes(self) -> tuple[Any, ...]:
        """The sums of reward and of 1 - reward."""
        return self.statistics

    @property
    def pulls(self) -> Any:
        return self.statistics[0] + self.statistics[1]

    @property
    def mean(self) -> Any:
        pulls = self.pulls
        return self.outcomes()[0] / (pulls + (pulls == 0))

    @classmethod
    def after(cls, arm: States, reward: object) -> States:
        ones, zeros, *others = arm.statistics
        return arm.with_statistics(ones + (reward == 1), zeros + (reward == 0), *others)

    def count_in_place(self, reward: object) -> bool:
        if type(reward) in _PLAIN and self.shared is None and reward in (0, 1):
            ones, zeros = self.statistics
            self.statistics = (ones + 1, zeros) if reward else (ones, zeros + 1)
            return True
        return False

    def after_pulls(
        self, pulls: IntArray, means: FloatArray, generator: np.random.Generator
    ) -> Self:
        (ones, zeros), won = self.statistics, generator.binomial(pulls, means)
        return self.with_statistics(ones + won, zeros + (pulls - won))

    @classmethod
    def divergence(cls, mean: FloatArray, other: float, noise: Floats) -> FloatArray:
        return relative_entropy(mean, other) + relative_entropy(1 - mean, 1 - other)

    def with_moments(self, pulls: Any, mean: Any) -> Self:
        return self.with_statistics(pulls * mean, pulls * (1 - mean))

    def with_pending(self, pending: Any) -> Self:
        if self.prior is not None:
            (ones, zeros, *others), mean = self.statistics, self.posterior_mean()
            return self.with_statistics(
                ones + pending * mean, zeros + pending * (1 - mean), *others
            )
        pulls = self.pulls
        growth = 1 + pending / (pulls + (pulls == 0))
        if not self.shape:  # one arm, which has been played
            return self.with_statistics(*[counts * growth for counts in self.statistics])
        borrowed = (pulls == 0) * pending / np.maximum(pulls.sum(axis=0), 1)

        def grown(counts: Any) -> Any:
            by_state = (..., *[None] * (counts.ndim - pulls.ndim))  # a histogram has one more axis
            return counts * growth[by_state] + counts.sum(axis=0) * borrowed[by_state]

        ones, zeros, *others = map(grown, self.statistics)
        halves = pending / 2 * ~pulls.any(axis=0)  # where no arm has a mean yet
        return self.with_statistics(ones + halves, zeros + halves, *others)

    def posterior(self) -> tuple[Any, Any]:
        (a, b), (ones, zeros) = self.prior or UNIFORM, self.outcomes()
        return a + ones, b + zeros

    def posterior_mean(self) -> Any:
        alpha, beta = self.posterior()
        return alpha / (alpha + beta)

    def posterior_variance(self) -> Any:
        alpha, beta = self.posterior()
        total = alpha + beta
        return alpha * beta / (total * total * (total + 1))

    def evidence(self) -> Any:
        return sum(self.posterior())

    def quantile(self, upper_tail: Floats) -> Any:
        return numerics.beta_quantile(*self.posterior(), upper_tail)

    def draw(self, generator: np.random.Generator) -> Any:
        return generator.beta(*self.posterior())

    def draw_by_seed(self) -> Any:
        return numerics.beta_draws(*self.posterior(), self.seed)

    def posteriors(self) -> Any:
        return numerics.posteriors.beta(*self.posterior())

    def kl_upper(self, exploration: Floats) -> Any:
        ones, zeros = self.outcomes()
        return numerics.kl_upper(ones, zeros, exploration)

    def biased_kl_upper(self, exploration: Floats) -> Any:
        ones, zeros = self.outcomes()
        return numerics.kl_upper(ones, zeros + 1, exploration)

    def k_inf_upper(self, exploration: Floats) -> Any:
        return self.kl_upper(exploration)

    def hoeffding_upper(self, exploration: Floats) -> Any:
        pulls = self.pulls
        divisor = (
            pulls * 1.0
            if (is_played := checks.every(pulls))
            else np.maximum(pulls, 1.0 * (pulls == 0))
        )
        index = self.outcomes()[0] / divisor + np.sqrt(exploration / divisor)
        return index if is_played else np.where(pulls > 0, index, np.inf)

    def gittins_index(
        self, providers: Providers, criterion: Criterion, term: Any, tolerance: float | None
    ) -> Answer:
        alpha, beta = self.posterior()
        answer = providers.answer(("bernoulli", criterion), (alpha, beta, term), tolerance)
        answer.alpha, answer.beta = alpha, beta
        return answer
