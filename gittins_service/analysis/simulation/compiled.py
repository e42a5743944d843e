"""Playing a block of Bernoulli runs one pull at a time, with many rounds in each call of a kernel.

It takes the same steps as `Rounds`, and plays the same games. A round whose indices the kernel
cannot have, such as those that only a table's file holds, is ranked by the source.
"""

import math
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.checks import FloatArray, IntArray
from ...decisions import core
from ...engine.compiled import CompiledIndex
from ...interface.source import Source
from ...numerics.jit import inlined, kernel_with_steps_from
from ...rewards.family import Prior
from ...store.provider import CompiledProvider, Lookups, compiled_fill
from .block import Runs, mean_and_variance
from .rounds import Rounds, Tally, find_regrets, present_worth, pull

_STATES_A_CALL = 2**20  # then progress is shown, and Ctrl-C heard
_LARGEST = sys.float_info.max


class _Games(NamedTuple):
    tally: Tally
    prior: Prior
    means: FloatArray  # by arm and run
    gaps: FloatArray  # from the best mean
    runs: IntArray  # their numbers
    chosen: IntArray
    scratch: FloatArray
    discount: float  # negative if there is none
    discounted: FloatArray
    marks: IntArray
    curve: FloatArray  # at each mark, the regret's mean and variance


@inlined
def _rank(games: _Games, provider: CompiledProvider, lookups: Lookups, argument: Any) -> bool:
    """`core.rank`, into `lookups.found`. Returns whether the provider had every index."""
    (alpha, beta, arguments), (a, b) = lookups.states, games.prior
    zeros, ones = games.tally.counts[0].flat, games.tally.counts[1].flat
    pulls, found = games.tally.pulls.flat, lookups.found
    unplayed = 0
    for state in range(len(alpha)):
        alpha[state], beta[state] = a + ones[state], b + zeros[state]
        unplayed += pulls[state] == 0
    arguments[:], lookups.answered_by[:] = argument, 0
    if not compiled_fill(provider, lookups, len(alpha)):
        return False
    for state in range(len(alpha) if unplayed else 0):
        index = found[state]
        found[state] = min(index, _LARGEST) if pulls[state] else np.nextafter(index, math.inf)
    return True


@kernel_with_steps_from("decisions", "engine", "store")
def _play(
    games: _Games,
    provider: CompiledProvider,
    lookups: Lookups,
    priority: FloatArray,
    start: int,
    arguments: NDArray[Any],
    is_ranked: bool,
) -> int:
    """A round for each of the arguments, unless it stops at one that it cannot rank.

    `priority` is `lookups.found`, by arm and run. If `is_ranked`, it has the first round's.
    """
    mark = 0
    for t in range(start, start + len(arguments)):
        is_given = is_ranked and t == start
        if not (is_given or _rank(games, provider, lookups, arguments[t - start])):
            return t
        core.pick(priority, games.runs, games.tally.keys, t, games.chosen, games.scratch)
        if games.discount >= 0:
            for run in games.runs:
                mean = games.means[games.chosen[run], run]
                games.discounted[run] += present_worth(games.discount, t, mean)
        pull(games.tally, games.chosen)
        while games.marks[mark] <= t:
            mark += 1
        if games.marks[mark] == t + 1:
            find_regrets(games.tally.pulls, games.gaps, games.scratch)
            games.curve[mark, 0], games.curve[mark, 1] = mean_and_variance(games.scratch)
    return start + len(arguments)


class CompiledRounds(Rounds):
    """For runs of one length."""

    def __init__(self, runs: Runs, rounds: IntArray, source: Source, index: CompiledIndex) -> None:
        super().__init__(runs, rounds, source)
        self._index = index

    def play_with_curve(self, marks: IntArray) -> Iterator[int]:
        provider, schedule = self._index
        schedule = schedule or (lambda t: np.uint64(self._policy_seed) + t.astype(np.uint64))
        games, states = self._games(marks), self.pulls.size
        kind = np.result_type(schedule(marks[:1]))
        lookups = Lookups.of(*np.empty((2, states)), np.empty(states, kind))
        priority, t, is_ranked = lookups.found.reshape(self.pulls.shape), 0, False
        while t < marks[-1]:
            at_once = 1 if is_ranked else 1 + _STATES_A_CALL // states
            rounds = np.arange(t, min(t + at_once, marks[-1]))
            arguments = np.full(len(rounds), schedule(rounds), kind)
            t = _play(games, provider, lookups, priority, t, arguments, is_ranked)
            if is_ranked := t <= rounds[-1]:
                priority[:] = self._priority(t)
            yield t
        self.curve = games.curve.tolist()

    def _games(self, marks: IntArray) -> _Games:
        runs = len(self._keys)
        return _Games(
            tally=self._start_tally(),
            prior=self.policy.default_prior() or (0.0, 0.0),
            means=self._means,
            gaps=self._gaps,
            runs=np.arange(runs),
            chosen=np.empty(runs, np.int64),
            scratch=np.empty(runs),
            discount=-1.0 if self._discount is None else self._discount,
            discounted=self.discounted,
            marks=marks,
            curve=np.empty((len(marks), 2)),
        )
