"""The methods of `Engine` and the clients, with the checks that make them all refuse alike."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..core import checks
from ..core.errors import InvalidInputError
from ..core.models import LONGEST_FIELD, SEED_SCHEMA, integer_schema, number_schema
from ..core.results import Allocation, Answer, Choice, Comparison, TableInfo
from ..core.text import number_from_text, option_from_text
from ..policies.base import Policy
from ..policies.registry import check_policy
from ..rewards import DEFAULT_REWARDS, FAMILIES, STATE_FIELDS
from ..rewards.family import BaseArm, StateField, States
from .plain_games import game_to_choose_in
from .requests import AllocateRequest, CompareRequest, Game, Rule

AnswerT = TypeVar("AnswerT")
ChoiceT = TypeVar("ChoiceT")
AllocationT = TypeVar("AllocationT")
ComparisonT = TypeVar("ComparisonT")
Arms: TypeAlias = Mapping[str, BaseArm | Mapping[str, Any]]

SOLVER_BUDGET = 1e10
MAX_BATCH = 1_000_000  # in one HTTP request: states, times values if they have a histogram

# The arguments of `index` after the policy, for the query, the body and the command line.
INDEX_FIELDS = {
    "t": StateField(
        "Rounds already played, all arms together: 0 at the first decision.", integer_schema(0)
    ),
    **STATE_FIELDS,
    "tolerance": StateField(
        "The largest acceptable `error_bound`.", number_schema(checks.MIN_TOLERANCE, 1), True
    ),
    "seed": StateField("Repeats a random index.", SEED_SCHEMA, True),
}


def state_from_text(texts: Mapping[str, str]) -> dict[str, Any]:
    """One state's fields. Only a list has commas, so that 1,000 is never two counts."""
    return {
        name: option_from_text(text) if INDEX_FIELDS[name].is_list else number_from_text(text)
        for name, text in texts.items()
    }


def check_batch(size: int, field: str) -> None:
    if size > MAX_BATCH:
        reason = f"comes to {size:,} counts, and one request takes at most {MAX_BATCH:,}"
        raise InvalidInputError(field, reason)


class BaseSource(ABC, Generic[AnswerT, ChoiceT, AllocationT, ComparisonT]):
    """What can be asked. The result types are open, so that the asyncio client can share it."""

    def index(
        self,
        policy: Policy,
        t: ArrayLike,
        successes: ArrayLike | None = None,
        failures: ArrayLike | None = None,
        tolerance: float | None = None,
        *,
        seed: int | None = None,
        **state: ArrayLike | None,
    ) -> AnswerT:
        """The index of one arm, or of arrays of them, which broadcast.

        Parameters
        ----------
        policy : Policy
        t : int or array
            Rounds already played, by all arms together. It is below the policy's horizon.
        successes, failures : int or array
            The arm's rewards of 1, and of 0.
        tolerance : float, optional
            The largest acceptable `error_bound`.
        seed : int, optional
            Repeats a random index.
        values, counts : array
            Other rewards from 0 to 1, and how often each came, along the last axis of `counts`.
        pulls, mean, deviation : number or array
            In place of those, for a policy whose `rewards` are not Bernoulli.

        Returns
        -------
        Answer

        Examples
        --------
        >>> from gittins_service import KLUCB, Engine
        >>> Engine().index(KLUCB(), t=100, successes=[0, 5], failures=[10, 5]).index.round(4)
        array([0.369 , 0.8879])
        """
        family, horizon = FAMILIES[check_policy(policy).rewards], policy.horizon
        if successes is not None:
            state["successes"] = successes
        if failures is not None:
            state["failures"] = failures
        for name in state:
            if name not in family.fields and (name not in STATE_FIELDS or state[name] is not None):
                known = f"is not for {family.name} rewards, which take {', '.join(family.fields)}"
                reason = known if name in STATE_FIELDS else "is not a known field"
                raise InvalidInputError(name[:LONGEST_FIELD], reason)
        rounds = checks.counts(t, "t")
        if horizon is not None and checks.some(over := rounds >= horizon):
            wanted = f"below the horizon, {horizon}, as it counts the rounds already played"
            checks.refuse_first(rounds, over, "t", wanted)
        states = family.read(rounds, policy.default_prior(), state, policy.noise)
        if checks.some(early := states.t < states.pulls):
            wanted = "at least the arm's pulls (earlier data belongs in the prior)"
            checks.refuse_first(np.broadcast_to(states.t, states.shape), early, "t", wanted)
        if states.shared is not None:
            policy.check_takes(states, "values")
        if seed is not None:
            states.seed = checks.seed(seed)
        return self.index_checked(
            policy, states, None if tolerance is None else checks.tolerance(tolerance)
        )

    def choose(
        self,
        policy: Policy,
        arms: Arms,
        t: int | None = None,
        seed: int | None = None,
        memory: Mapping[str, int] | None = None,
        *,
        half_life: float | None = None,
    ) -> ChoiceT:
        """The arm to pull next.

        Parameters
        ----------
        policy : Policy
        arms : mapping
            From each arm's name to an `Arm`, or to a mapping with its fields. Each count may be a
            list with one for each period, oldest first. Arms are then compared within periods.
        t : int, optional
            Rounds already played; by default, all the arms' counts.
        seed : int, optional
            One seed, `t` and set of names break a tie one way.
        memory : mapping, optional
            For a policy with memory: the last choice's `memory`.
        half_life : float, optional
            The periods after which a pull counts half as much, for arms whose order changes.

        Returns
        -------
        Choice

        Examples
        --------
        >>> from gittins_service import Engine, Gittins
        >>> Engine().choose(Gittins(horizon=100), {"A": {"failures": 2}, "B": {}}).arm
        'B'
        """
        fields = {"policy": policy, "arms": arms, "t": t, "seed": seed, "memory": memory}
        return self.choose_checked(game_to_choose_in(fields | {"half_life": half_life}))

    def allocate(
        self,
        policy: Policy,
        arms: Arms,
        batch: int,
        floor: float = 0.0,
        seed: int | None = None,
        *,
        control: str | None = None,
        control_share: float = 0.0,
        t: int | None = None,
        rule: Rule = "equal-indices",
        half_life: float | None = None,
    ) -> AllocationT:
        """Each arm's share of the next batch. The same arguments give the same weights.

        Parameters
        ----------
        policy, arms, t, half_life
            As for `choose`. Give counts by period: totals mislead once weights have changed.
        batch : int
            The pulls expected before the next call.
        floor : float
            The least share of every arm.
        seed : int, optional
            Picks the Monte Carlo draws, if there are any.
        control : str, optional
        control_share : float
            One arm's name, and its own least share.
        rule : str
            "equal-indices" hands out the batch until the arms' indices are level.
            "forward-looking" imagines the policy playing it, as some trials specify.

        Returns
        -------
        Allocation

        Examples
        --------
        >>> from gittins_service import Engine, Gittins
        >>> arms = {"A": {"successes": 30, "failures": 970}, "B": {"successes": 9, "failures": 9}}
        >>> Engine().allocate(Gittins(horizon=100_000), arms, batch=5000, floor=0.1).weights
        {'A': 0.1, 'B': 0.9}
        """
        fields: dict[str, Any] = {"policy": policy, "arms": arms, "t": t, "seed": seed}
        fields |= {"floor": floor, "control": control, "control_share": control_share}
        return self.allocate_checked(
            AllocateRequest(batch=batch, rule=rule, half_life=half_life, **fields)
        )

    def compare(
        self,
        arms: Arms,
        control: str,
        level: float = 0.95,
        *,
        rewards: str = DEFAULT_REWARDS,
        noise: float | None = None,
    ) -> ComparisonT:
        """Each arm's lift and difference against a control.

        The intervals stay valid under changing weights and a moving base rate, and however often
        they are looked at, if the counts are by period and weights are fixed within each.

        Parameters
        ----------
        arms : mapping
            As for `choose`.
        control : str
            One arm's name.
        level : float
            The chance that an interval holds the truth at every look.
        rewards, noise
            The reward family, and the known deviation of a Normal reward, as for a policy.

        Returns
        -------
        Comparison

        Examples
        --------
        >>> from gittins_service import Engine
        >>> arms = {
        ...     "A": {"successes": [3600, 1038], "failures": [96400, 33575]},
        ...     "B": {"successes": [3660, 5044], "failures": [96340, 160343]},
        ... }
        >>> round(Engine().compare(arms, control="A").arms["B"].lift, 3)
        0.017
        """
        fields: dict[str, Any] = {"arms": arms, "rewards": rewards, "noise": noise}
        return self.compare_checked(CompareRequest(control=control, level=level, **fields))

    # What each source does with input that has been checked. These are for the package's own use.

    @abstractmethod
    def index_checked(self, policy: Policy, states: States, tolerance: float | None) -> AnswerT: ...

    @abstractmethod
    def choose_checked(self, game: Game) -> ChoiceT: ...

    @abstractmethod
    def allocate_checked(self, request: AllocateRequest) -> AllocationT: ...

    @abstractmethod
    def compare_checked(self, request: CompareRequest) -> ComparisonT: ...


class Source(BaseSource[Answer, Choice, Allocation, Comparison]):
    """Something that answers for policies: an `Engine` in process, or a `Client` over HTTP.

    Both have the same methods, results and exceptions, and work in a `with` block.

    Examples
    --------
    >>> from gittins_service import Engine, Greedy
    >>> with Engine() as source:
    ...     source.index(Greedy(), t=3, successes=2, failures=1).index
    0.6
    """

    @abstractmethod
    def tables(self) -> list[TableInfo]:
        """The exact tables in use, in the order in which they are tried."""

    @abstractmethod
    def close(self) -> None:
        """Let go of connections or open files."""

    def chooser(self, policy: Policy, names: Collection[str]) -> Any:
        """For a `Bandit`: a `decisions.Chooser`, if this source decides in process."""
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
