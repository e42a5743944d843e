"""Playing a block of runs one pull at a time, with one call to the source for each round."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.checks import FloatArray, IntArray
from ...decisions import core
from ...interface.source import Source
from ...numerics.jit import kernel, unfused
from ...numerics.uniforms import uniform
from ...rewards import DEFAULT_REWARDS
from ...rewards.family import States
from ...rewards.finite_support import from_histogram
from .block import Block, Runs, Work
from .endings import Ending

_INDICES_A_ROUND = 2_000  # what a round costs however few its runs
_SLOWNESS_OF_DRAWS = 5


def work_of_rounds(rounds: int, arms: int, runs: int, rewards: str) -> Work:
    slowness = 1 if rewards == DEFAULT_REWARDS else _SLOWNESS_OF_DRAWS
    return Work(rounds, slowness * max(arms * runs, _INDICES_A_ROUND))


class Tally(NamedTuple):
    """Chance is a hash of the run's key, the arm and its pulls so far.

    A value comes up when the draw lies between its `edges`. They and `counts` are by value, arm
    and run.
    """

    keys: NDArray[np.uint64]
    edges: FloatArray
    pulls: IntArray
    counts: IntArray
    draws: FloatArray


@kernel
def pull(tally: Tally, chosen: IntArray) -> None:
    """Every loop goes over all the runs, with no branch, so that it is vectorised."""
    keys, edges, pulls, counts, draws = tally
    for arm in range(len(pulls)):
        made = pulls[arm]
        for run in range(len(keys)):
            draws[run] = made[run] if chosen[run] == arm else draws[run]  # first, the pull's number
            made[run] += chosen[run] == arm
    for run in range(len(keys)):
        draws[run] = uniform(keys[run], chosen[run], int(draws[run]))
    for value in range(len(counts)):
        for arm in range(len(pulls)):
            low, high, seen = edges[value, arm], edges[value + 1, arm], counts[value, arm]
            for run in range(len(keys)):
                seen[run] += (
                    (chosen[run] == arm) & (low[run] <= draws[run]) & (draws[run] < high[run])
                )


@unfused
def regret_of(pulls: IntArray, gaps: FloatArray, run: int) -> float:
    regret = 0.0
    for arm in range(len(pulls)):
        regret += pulls[arm, run] * gaps[arm, run]
    return regret


@unfused
def present_worth(discount: float, t: int, mean: float) -> float:
    return float(discount ** float(t) * mean)


@kernel
def find_regrets(pulls: IntArray, gaps: FloatArray, regrets: FloatArray) -> None:
    for run in range(len(regrets)):
        regrets[run] = regret_of(pulls, gaps, run)


class Rounds(Block):
    """Each run plays its own number of `rounds`. Every policy meets the same rewards."""

    def __init__(self, runs: Runs, rounds: IntArray, source: Source) -> None:
        super().__init__(runs)
        self._rounds, self._source = rounds, source
        self._keys = self.generator.integers(2**64, size=len(rounds), dtype=np.uint64)
        self._policy_seed = int(self.generator.integers(2**63))
        self._outcomes = self._unplayed
        self._means = np.array(self.arms.means, order="C")
        self._gaps = self._means.max(axis=0) - self._means

    def play(self) -> Iterator[int]:
        policy = self.policy
        pull_each = partial(pull, self._start_tally()) if self.arms.has_values else self._by_draws
        memory = np.zeros_like(self.pulls) if policy.has_memory else None
        runs, shortest = np.arange(len(self._keys)), self._rounds.min()
        chosen, lead = np.empty_like(runs), np.zeros(len(runs))
        for t in range(self._rounds.max()):
            core.pick(self._priority(t, memory), runs, self._keys, t, chosen, lead)
            if memory is not None:
                core.remember(policy, chosen, self._states(t), None, memory)
            if self._discount is not None:
                self.discounted += self._discount**t * self.arms.means[chosen, runs]
            if t >= shortest:
                chosen[self._rounds <= t] = -1
            pull_each(chosen)
            yield t + 1

    def regrets(self) -> FloatArray:
        find_regrets(self.pulls, self._gaps, regrets := np.empty(len(self._keys)))
        return regrets

    def ending(self) -> Ending:
        return Ending(self.arms.means, self._outcomes, self._outcomes)

    def _states(self, t: int) -> States:
        return self._outcomes.at(self._clock(t), self._policy_seed + t)

    def _priority(self, t: int, memory: IntArray | None = None) -> Any:
        return core.rank(self.policy, self._states(t), self._source.index_checked, None, memory)[0]

    def _start_tally(self) -> Tally:
        """The outcomes follow its counts, which grow in place."""
        values, draws = self.arms.values, np.zeros(len(self._keys))
        counts = np.zeros((len(values), *self.pulls.shape), dtype=np.int64)
        edges = np.zeros((len(values) + 1, *self.pulls.shape))
        edges[1:-1], edges[-1] = np.moveaxis(self.arms.chances().cumsum(-1), -1, 0)[:-1], np.inf
        self._outcomes = from_histogram(self.policy.default_prior(), values, counts)
        return Tally(self._keys, edges, self.pulls, counts, draws)

    def _by_draws(self, chosen: IntArray) -> None:
        """Every arm draws a reward in every round, so that no choice changes the later draws."""
        pulled = np.equal.outer(np.arange(len(self.pulls)), chosen).astype(np.int64)
        drawn = self.arms.rewards(np.ones_like(pulled), self.arms.means, self.generator)
        seen = self._unplayed.with_moments(pulled, drawn.mean)
        self._outcomes = self._outcomes.merged(seen).pooled()
        self.pulls += pulled
