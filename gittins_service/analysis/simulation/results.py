"""What a simulation reports."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...core.checks import FloatArray, IntArray
from ...core.results import to_json
from ...core.tabular import Tabular
from ...policies import Policy
from ...policies.registry import saved_policy
from ..bounds import LowerBounds
from .endings import Ending, Outcomes

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999)


@dataclass(frozen=True)
class Curve:
    """The mean regret after each of `t` rounds."""

    t: IntArray
    regret: FloatArray
    standard_error: FloatArray


@dataclass(frozen=True)
class PolicyResult(Outcomes):
    """`regret` is the final mean, and `regrets` has each run's. `pulls` are means by arm."""

    policy: Policy
    regret: float
    standard_error: float
    quantiles: dict[str, float]
    pulls: FloatArray
    curve: Curve
    regrets: FloatArray
    discounted_reward: float | None
    discounted_standard_error: float | None
    discounted_rewards: FloatArray | None

    def summary(self) -> dict[str, Any]:
        """Everything that is not by run."""
        names = ["regret", "standard_error", "quantiles", "pulls", "curve", "bias"]
        names += ["discounted_reward", "discounted_standard_error"]
        own = {name: getattr(self, name) for name in names}
        return {"policy": saved_policy(self.policy)} | own | self.figures()


@dataclass(frozen=True)
class Results(Tabular):
    """`means` and the bounds are None when each run draws its own arms."""

    horizon: int
    runs: int
    seed: int
    means: FloatArray | None
    lower_bounds: LowerBounds | None
    k_strategy_bound: float | None
    policies: dict[str, PolicyResult]

    def rows(self) -> list[dict[str, Any]]:
        """A flat record for each policy. `to_pandas` and `to_polars` give them as a frame."""
        rows = []
        for label, result in self.policies.items():
            names = ["regret", "standard_error"]
            if result.discounted_reward is not None:
                names += ["discounted_reward", "discounted_standard_error"]
            own = {name: getattr(result, name) for name in names}
            quantiles = {f"quantile_{level}": each for level, each in result.quantiles.items()}
            rows.append({"policy": label} | own | result.figures() | quantiles)
        return rows

    def to_json(self) -> str:
        """Everything that is not by run."""
        policies = {label: result.summary() for label, result in self.policies.items()}
        return to_json(vars(self) | {"policies": policies}).decode()


class BlockResult(NamedTuple):
    means: FloatArray  # of the regret, at each point of the curve
    variances: FloatArray
    regrets: FloatArray
    total_pulls: IntArray
    discounted: FloatArray | None
    ending: Ending | None


def combine(policy: Policy, points: IntArray, blocks: list[BlockResult]) -> PolicyResult:
    means, variances, each_regrets, total_pulls, discounted, endings = zip(*blocks, strict=True)
    regrets = np.concatenate(each_regrets)
    shares = np.array([[len(each) / len(regrets)] for each in each_regrets])
    mean = (shares * means).sum(axis=0)
    variance = (shares * (variances + (means - mean) ** 2)).sum(axis=0)
    freedom = len(regrets) - 1 or np.nan
    error = np.sqrt(variance / freedom)
    worth = None if discounted[0] is None else np.concatenate(discounted)
    return PolicyResult(
        [ending for ending in endings if ending],
        policy=policy,
        regret=float(mean[-1]),
        standard_error=float(error[-1]),
        quantiles=dict(
            zip(map(str, QUANTILES), np.quantile(regrets, QUANTILES).tolist(), strict=True)
        ),
        pulls=np.sum(total_pulls, axis=0) / len(regrets),
        curve=Curve(points, mean, error),
        regrets=regrets,
        discounted_reward=None if worth is None else float(worth.mean()),
        discounted_standard_error=None if worth is None else float(np.sqrt(worth.var() / freedom)),
        discounted_rewards=worth,
    )
