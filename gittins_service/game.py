"""A game as its caller holds it: a policy, and named arms with their counts."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StrictStr, model_validator

from . import checks
from .errors import InvalidInputError
from .fields import Count, Horizon, Model, Prior, Seed, real_field
from .policies import AnyPolicy, BayesianPolicy
from .states import MAX_VALUES

MAX_ARMS = 10_000
MAX_ALLOCATED_ARMS = 100
MAX_NAME_LENGTH = 256

_Name = Annotated[StrictStr, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
_Share = Annotated[float, *real_field(0, 1)]
_ONE_FOR_EACH_VALUE = Field(max_length=MAX_VALUES, fail_fast=True)


def _at_most(arms: int) -> tuple[Any, BeforeValidator]:
    """pydantic alone would check every arm before it counts them."""

    def check(named: object) -> object:
        if isinstance(named, Mapping) and len(named) > arms:
            raise InvalidInputError("", f"must have at most {arms:,} arms, not {len(named):,}")
        return named

    return Field(max_length=arms), BeforeValidator(check)


class Arm(Model):
    """One arm's cumulative counts. `pending` pulls have used up rounds, but have no outcome yet.

    Rewards other than 0 and 1 are in `values`, with `counts` of each.
    """

    successes: Count = 0
    failures: Count = 0
    pending: Count = 0
    values: Annotated[tuple[_Share, ...], _ONE_FOR_EACH_VALUE] = ()
    counts: Annotated[tuple[Count, ...], _ONE_FOR_EACH_VALUE] = ()
    prior: Prior | None = None

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if len(self.counts) != len(self.values):
            checks.refuse(
                self.counts, "counts", f"one count for each of the {len(self.values)} values"
            )
        return self

    @property
    def pulls(self) -> int:
        return self.successes + self.failures + self.pending + sum(self.counts)


class Game(Model):
    """A policy and its arms."""

    policy: AnyPolicy
    arms: Annotated[dict[_Name, Arm], Field(min_length=1), *_at_most(MAX_ARMS)]
    seed: Annotated[
        Seed | None,
        Field(description="Picks among ties and random draws."),
    ] = None

    @model_validator(mode="after")
    def _check_against_policy(self) -> Self:
        policy = self.policy
        for name, arm in self.arms.items():
            if arm.prior is not None and not isinstance(policy, BayesianPolicy):
                raise InvalidInputError(f"arms.{name}.prior", f"{policy.name} takes no prior")
            for value in arm.values if policy.bernoulli_only else ():
                if 0 < value < 1:
                    policy.refuse_reward(value, f"arms.{name}.values")
        if len(self.reward_values) > MAX_VALUES:
            reason = (
                f"have more than {MAX_VALUES:,} distinct rewards between them; round the rewards"
            )
            raise InvalidInputError("arms", reason)
        return self

    @property
    def pulls(self) -> int:
        return sum(arm.pulls for arm in self.arms.values())

    @property
    def reward_values(self) -> set[float]:
        return {value for arm in self.arms.values() for value in arm.values}


class RememberedGame(Game):
    memory: Annotated[
        dict[_Name, Count] | None,
        Field(description="For dmed and ucb2: the last reply's `memory`."),
        *_at_most(MAX_ARMS),
    ] = None

    @model_validator(mode="after")
    def _check_memory(self) -> Self:
        if self.memory and not self.policy.has_memory:
            raise InvalidInputError("memory", f"{self.policy.name} keeps none")
        return self


class _GameAtRound(Game):
    t: Annotated[
        Count | None, Field(description="Rounds already played; by default, all the arms' counts.")
    ] = None

    @model_validator(mode="after")
    def _check_rounds(self) -> Self:
        if self.t is not None and self.t < self.pulls:
            checks.refuse(self.t, "t", f"at least the sum of the arms' counts, {self.pulls}")
        return self

    @property
    def rounds_played(self) -> int:
        return self.pulls if self.t is None else self.t


class ChooseRequest(_GameAtRound, RememberedGame):
    """Which arm should be pulled next?"""


class AllocateRequest(_GameAtRound):
    """How should the next batch be shared among the arms?"""

    arms: Annotated[dict[_Name, Arm], Field(min_length=1), *_at_most(MAX_ALLOCATED_ARMS)]
    batch: Annotated[Horizon, Field(description="Pulls in the next batch.")]
    floor: Annotated[_Share, Field(description="The least share of every arm.")] = 0.0
    control: Annotated[_Name | None, Field(description="The arm that `control_share` is for.")] = (
        None
    )
    control_share: Annotated[_Share, Field(description="The least share of the control.")] = 0.0

    @model_validator(mode="after")
    def _check_allocation(self) -> Self:
        self.policy.check_allocates("policy")
        for name, arm in self.arms.items():
            if arm.values:
                raise InvalidInputError(
                    f"arms.{name}.values", "allocate takes successes and failures only"
                )
        if (self.control is not None or self.control_share) and self.control not in self.arms:
            checks.refuse(self.control, "control", "the name of an arm")
        if self.control is not None and not self.control_share:
            raise InvalidInputError("control_share", "must be above 0 when there is a control")
        if (total := math.fsum(map(self.floor_of, self.arms))) > 1 + 1e-13:
            raise InvalidInputError(
                "floor", f"is impossible: the least shares add up to {total:.12g}"
            )
        return self

    def floor_of(self, name: str) -> float:
        return max(self.floor, self.control_share) if name == self.control else self.floor
