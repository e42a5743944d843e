"""Playing a block of runs together, with one call to the source for each round.

Chance is a hash of the run, the arm and that arm's pulls so far. So every policy sees the same
rewards, and nothing is stored for each round.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..checks import FloatArray, IntArray, Ints
from ..jit import inlined, kernel
from ..policies import Policy
from ..source import Source
from ..states import Histogram, States

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _mix(key: Any, count: int) -> Any:
    """Output number `count` of the SplitMix64 generator that starts from `key`."""
    bits = key + np.uint64(count + 1) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def _uniform(key: Any, stream: int, count: int) -> float:
    return float(_mix(_mix(key, stream), count) >> np.uint64(11)) / 2.0**53


@kernel
def _choose(
    candidates: NDArray[np.bool_], keys: NDArray[np.uint64], t: int, chosen: IntArray
) -> None:
    arms = len(candidates)
    for run in range(len(keys)):
        tied = 0
        for arm in range(arms):
            tied += candidates[arm, run]
        wanted = int(_uniform(keys[run], arms, t) * tied) if tied > 1 else 0
        seen = chosen[run] = 0
        for arm in range(arms - 1):
            seen += candidates[arm, run]
            chosen[run] += seen <= wanted


@kernel
def _pull(
    chosen: IntArray,
    keys: NDArray[np.uint64],
    edges: FloatArray,
    pulls: IntArray,
    counts: IntArray,
    luck: FloatArray,
) -> None:
    """A value comes up when the luck lies between its `edges`. They and `counts` are by value, arm
    and run. Every loop goes over all the runs, with no branch, so that it is vectorised.
    """
    for arm in range(len(pulls)):
        made = pulls[arm]
        for run in range(len(keys)):
            luck[run] = made[run] if chosen[run] == arm else luck[run]  # for now, the pull's number
            made[run] += chosen[run] == arm
    for run in range(len(keys)):
        luck[run] = _uniform(keys[run], chosen[run], int(luck[run]))
    for value in range(len(counts)):
        for arm in range(len(pulls)):
            low, high, seen = edges[value, arm], edges[value + 1, arm], counts[value, arm]
            for run in range(len(keys)):
                seen[run] += (
                    (chosen[run] == arm) & (low[run] <= luck[run]) & (luck[run] < high[run])
                )


class Block:
    """Runs with these `chances`, by arm, run and value, and these `horizons`, by run."""

    def __init__(
        self,
        values: FloatArray,
        chances: FloatArray,
        horizons: IntArray,
        generator: np.random.Generator,
    ) -> None:
        self.means = (chances * values).sum(axis=-1)
        self.horizons = horizons
        self.generator = generator
        self.pulls = np.zeros(self.means.shape, dtype=np.int64)
        self._values = values
        self._edges = np.zeros((len(values) + 1, *self.means.shape))
        self._edges[1:-1], self._edges[-1] = (
            np.moveaxis(chances.cumsum(axis=-1), -1, 0)[:-1],
            np.inf,
        )
        self._keys = generator.integers(2**64, size=len(horizons), dtype=np.uint64)
        self._policy_seed = int(generator.integers(2**63))

    def regrets(self) -> FloatArray:
        return np.asarray((self.pulls * (self.means.max(axis=0) - self.means)).sum(axis=0))

    def clock(self, policy: Policy, t: Ints) -> Any:
        """The round to tell the policy."""
        return t

    def play(self, policy: Policy, source: Source) -> Iterator[int]:
        """Gives the rounds played, after each round."""
        counts = np.zeros((len(self._values), *self.pulls.shape), dtype=np.int64)
        others = Histogram(self._values[1:-1], np.moveaxis(counts[1:-1], 0, -1))
        histogram: dict[str, Any] = others._asdict() if len(others.values) else {}
        states = States(
            0, counts[-1], counts[0], policy.default_prior(), others if histogram else None
        )
        memory, chosen = np.zeros_like(self.pulls), np.empty(len(self._keys), dtype=np.int64)
        luck = np.zeros(len(self._keys))
        for t in range(self.horizons.max()):
            seed = self._policy_seed + t if policy.is_random else None
            clock = self.clock(policy, t)
            index = source.index(policy, clock, counts[-1], counts[0], seed=seed, **histogram).index
            _choose(policy.candidates(index, states, memory), self._keys, t, chosen)
            if policy.has_memory:
                policy.remember(np.arange(len(memory))[:, None] == chosen, states, memory)
            chosen[self.horizons <= t] = -1
            _pull(chosen, self._keys, self._edges, self.pulls, counts, luck)
            yield t + 1
