"""The decision core's rules for one game, an arm at a time in plain numbers.

An array call costs more than a few arms' indices do. Whatever needs the arms together, such as a
policy's memory, is left to `choice.py`.
"""

import math
from collections.abc import Collection
from heapq import heapify, heappop, heappush
from itertools import count
from operator import attrgetter
from typing import Any, TypeAlias

from ..policies import Policy
from ..rewards.family import Providers, Row, States
from . import core
from .draws import break_tie, seed_of_round

_FEW_ARMS = 8  # up to here, even a policy with no scalar formula is quicker than an array
MANY_ARMS = 32  # past here, an array is quicker for ranking them all
_NO_HORIZON = 2**63
_FIELDS = attrgetter("index", "error_bound", "source", "alpha", "beta")

Arms: TypeAlias = dict[str, States]
Pending: TypeAlias = dict[str, int]


class Chooser:
    """For one policy and one set of arms, whose counts are totals. Each method gives None where
    the arms must be ranked together.

    If the policy's indices never rise while an arm is idle, an arm's last index is a ceiling on its
    next. `choose` then looks up only the arms whose ceilings reach the highest index so far, and
    none while the leader's posterior mean is above them all.
    """

    def __init__(self, policy: Policy, names: Collection[str], providers: Providers) -> None:
        self.names = sorted(names)  # so that their order changes nothing, draws included
        self._policy, self._providers = policy.for_arms(len(names)), providers
        self._scalar_until = self.ceilings_until = 0  # rounds
        self._always_ties = self._all_are_played = False
        scalar = policy.scalar_index(providers) if policy.is_built_in else None
        if scalar and (scalar.never_rises or len(names) <= MANY_ARMS):
            self._formula, self._always_ties = scalar.formula, scalar.always_ties
            self._mean = policy.family.scalar_formulas["posterior_mean"]
            self._schedule: Any = scalar.schedule
            self._scalar_until = policy.horizon or _NO_HORIZON
            self.ceilings_until = self._scalar_until if scalar.never_rises else 0
        self.leader = self.names[0]  # of the last choice; it has no ceiling
        self._ceilings: list[tuple[float, str]] = []  # the others', negated, in a heap
        self._forget_ceilings()

    def note_change(self, name: str) -> None:
        """An arm other than the `leader` has had a reward, so its ceiling no longer holds."""
        self._ceilings = [entry for entry in self._ceilings if entry[1] != name]
        self._ceilings.append((-math.inf, name))
        heapify(self._ceilings)

    def choose(self, arms: Arms, pending: Pending, t: int, seed: int | None) -> str | None:
        if t < self.ceilings_until:
            arm, ceiling = arms[self.leader], -self._ceilings[0][0] if self._ceilings else math.inf
            if arm.shared is None and self._mean(arm.prior, arm.statistics, t)[0] > ceiling:
                return self.leader
            return self._best_in_reach(arms, pending, t, seed)
        if self._always_ties and self._all_are_played and not pending and t < self._scalar_until:
            return break_tie(self.names, len(arms), seed, t)
        rows = self.answers(arms, pending, t, seed)
        return None if rows is None else self.best(rows, arms, pending, t, seed)

    def _best_in_reach(self, arms: Arms, pending: Pending, t: int, seed: int | None) -> str | None:
        """Look up the leader, and then the highest ceilings' arms, until one beats the rest."""
        name, ceilings, argument = self.leader, self._ceilings, self._schedule(t)
        rows, highest = {}, -math.inf
        try:
            while True:
                arm = arms[name]
                if name in pending and self._policy.has_bonus:
                    arm = arm.with_pending(pending[name])
                if arm.shared is not None:  # a histogram, from now on
                    self.ceilings_until = 0
                    return None
                rows[name] = row = self._formula(arm.prior, arm.statistics, argument)
                if row[0] > highest:
                    highest = row[0]
                if not ceilings or highest > -ceilings[0][0]:
                    break
                name = heappop(ceilings)[1]
        except BaseException:
            self._forget_ceilings()
            raise
        if len(rows) == 1:
            return name
        chosen = self.best(rows, arms, pending, t, seed)
        self.leader = chosen or self.leader
        for name, row in rows.items():
            if name != self.leader:  # a table may err by its bound, both then and now
                heappush(ceilings, (-row[0] - 2 * row[1], name))
        return chosen

    def answers(
        self, arms: Arms, pending: Pending, t: int, seed: int | None
    ) -> dict[str, Row] | None:
        """Every arm's, with pending pulls counted."""
        if t >= self._scalar_until:
            return None if pending else self._ranked_singly(arms, t)
        formula, rows = self._formula, {}
        argument = self._schedule(t) if self._schedule else (seed_of_round(seed, t), count())
        for name in self.names:
            arm = arms[name]
            if name in pending and self._policy.has_bonus:
                if not (arm.prior or arm.pulls):  # it has no mean yet, and borrows the game's
                    return None
                arm = arm.with_pending(pending[name])
            if arm.shared is not None:  # a histogram
                return None
            rows[name] = formula(arm.prior, arm.statistics, argument)
        return rows

    def best(
        self, rows: dict[str, Row], arms: Arms, pending: Pending, t: int, seed: int | None
    ) -> str | None:
        """Among these arms, by the core's rules 3, 4 and 6. Rule 5 needs the arms together."""
        highest, tied = -math.inf, []
        for name, row in rows.items():
            if row[0] > highest:
                highest, tied = row[0], [name]
            elif row[0] == highest:
                tied.append(name)
        chosen = tied[0]
        if len(tied) > 1:
            if not self._all_are_played:
                self._all_are_played = all(arm.pulls for arm in arms.values())
                tied = [name for name in tied if not (arms[name].pulls or name in pending)] or tied
            chosen = break_tie(sorted(tied), len(arms), seed, t)
        if chosen in pending:
            outcomes = arms[chosen].statistics
            if [arms[name].statistics for name in rows].count(outcomes) > 1:
                return None
        return chosen

    def _forget_ceilings(self) -> None:
        self._ceilings = [(-math.inf, name) for name in self.names if name != self.leader]

    def _ranked_singly(self, arms: Arms, t: int) -> dict[str, Row] | None:
        if len(arms) > _FEW_ARMS or not self._policy.ranks_arms_alone():
            return None
        evaluate = core.evaluator(self._providers)
        answers = [core.rank(self._policy, arms[name].at(t), evaluate)[1] for name in self.names]
        return dict(zip(self.names, map(_FIELDS, answers), strict=True))
