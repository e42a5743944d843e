"""Playing a few runs one pull at a time, many rounds to a call.

With few runs, a call for each round is nearly all overhead. But chance is a hash of the run, the
arm and its pulls, so an arm's coming rewards are known. Each run therefore supposes that its last
arm goes on being pulled, all those rounds are ranked in one call, and it keeps the ones up to the
first that picks another arm. The game is the same as `Rounds` plays.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.checks import FloatArray, IntArray
from ...decisions import core
from ...numerics.jit import bound_kernel, inlined, kernel
from ...numerics.uniforms import uniform
from ...rewards.bernoulli import Bernoulli
from .block import Runs, mean_and_variance
from .rounds import Rounds, present_worth, regret_of

# Arms times runs. With more, the rounds supposed in vain cost more than the calls saved.
_MOST_STATES = 512
FEW_STATES = 4  # up to here, streaks are quicker even than compiled rounds
_LEAST_AT_ONCE = 256  # states; fewer save less than a call costs
_MOST_AT_ONCE = 32_768


class _Games(NamedTuple):
    """By run, after any axis for the arms or the marks."""

    keys: NDArray[np.uint64]
    means: FloatArray
    gaps: FloatArray  # from the best mean
    successes: IntArray
    pulls: IntArray
    t: IntArray
    arm: IntArray  # the last one pulled
    streak: IntArray  # how many times in a row
    supposed: IntArray  # rounds, in the present call
    discounted: FloatArray
    marks_passed: IntArray
    regrets: FloatArray  # at each mark


_COUNTERS = "t", "arm", "streak", "supposed", "marks_passed"


@inlined
def _succeeds(games: _Games, run: int, arm: int, pull: int) -> bool:
    return bool(uniform(games.keys[run], arm, pull) >= 1 - games.means[arm, run])


@kernel
def _plan(games: _Games, horizon: int) -> tuple[int, int]:
    """Each run supposes half as long again as its streak. Gives the sum, and the earliest round."""
    playing, earliest = 0, horizon
    for t in games.t:
        playing, earliest = playing + (t < horizon), min(earliest, t)
    share = max(playing, 1) * len(games.pulls)
    supposed = 0
    for run in range(len(games.t)):
        wanted = min(games.streak[run] // 2 + 2 + _LEAST_AT_ONCE // share, _MOST_AT_ONCE // share)
        games.supposed[run] = min(wanted, horizon - games.t[run])
        supposed += games.supposed[run]
    return supposed, earliest


@kernel
def _suppose(
    games: _Games, t: IntArray, keys: NDArray[np.uint64], ones: IntArray, zeros: IntArray
) -> None:
    """The supposed rounds, run after run. The counts are by arm and round."""
    first = 0
    for run in range(len(games.t)):
        last = first + games.supposed[run]
        for at in range(first, last):
            t[at], keys[at] = games.t[run] + at - first, games.keys[run]
        for arm in range(len(games.pulls)):
            successes, pulls = games.successes[arm, run], games.pulls[arm, run]
            for at in range(first, last):
                ones[arm, at], zeros[arm, at] = successes, pulls - successes
                if arm == games.arm[run]:
                    successes, pulls = successes + _succeeds(games, run, arm, pulls), pulls + 1
        first = last


@kernel
def _keep(games: _Games, chosen: IntArray, marks: IntArray, discount: float) -> None:
    """Play the rounds whose states came true. `discount` is negative if there is none."""
    first = 0
    for run in range(len(games.t)):
        for arm in chosen[first : first + games.supposed[run]]:
            games.successes[arm, run] += _succeeds(games, run, arm, games.pulls[arm, run])
            games.pulls[arm, run] += 1
            if discount >= 0:
                games.discounted[run] += present_worth(
                    discount, games.t[run], games.means[arm, run]
                )
            games.t[run] += 1
            if games.t[run] == marks[games.marks_passed[run]]:
                games.regrets[games.marks_passed[run], run] = regret_of(
                    games.pulls, games.gaps, run
                )
                games.marks_passed[run] += 1
            games.streak[run] += 1
            if arm != games.arm[run]:
                games.arm[run], games.streak[run] = arm, 0
                break
        first += games.supposed[run]


class Streaks(Rounds):
    """For runs of one length."""

    @staticmethod
    def suits(runs: Runs) -> bool:
        """Streaks draw other random indices than rounds do, so the source has no say in this."""
        policy, arms, *_ = runs
        is_few = arms.means.size <= (FEW_STATES if policy.is_random else _MOST_STATES)
        return is_few and arms.is_bernoulli and not policy.has_memory

    def play_with_curve(self, marks: IntArray) -> Iterator[int]:
        games, horizon = self._games(len(marks)), int(marks[-1])
        policy, prior, evaluate = (
            self.policy,
            self.policy.default_prior(),
            self._source.index_checked,
        )
        discount = -1.0 if self._discount is None else self._discount
        places, lead = np.arange(_MOST_AT_ONCE), np.empty(_MOST_AT_ONCE)
        chosen, clock, keys = np.empty_like(places), np.empty_like(places), places.astype(np.uint64)
        plan = bound_kernel(_plan, (games, horizon), ())
        suppose = bound_kernel(_suppose, (games, clock, keys), (self.pulls, self.pulls))
        keep = bound_kernel(_keep, (games, chosen, marks, discount), ())
        for seed in itertools.count(self._policy_seed):
            count, earliest = plan()
            yield earliest
            if not count:
                break
            shape = len(self.pulls), count
            suppose(*(counts := (np.empty(shape, np.int64), np.empty(shape, np.int64))))
            priority, _ = core.rank(
                policy, Bernoulli(clock[:count], prior, counts, None, seed), evaluate
            )
            core.pick(priority, places[:count], keys, clock, chosen, lead)
            keep()
        self._outcomes = Bernoulli(0, prior, (games.successes, self.pulls - games.successes))
        self.curve = [*map(mean_and_variance, games.regrets)]

    def _games(self, marks: int) -> _Games:
        runs = len(self._keys)
        counters = {name: np.zeros(runs, np.int64) for name in _COUNTERS}
        return _Games(
            keys=self._keys,
            means=self._means,
            gaps=self._gaps,
            successes=np.zeros_like(self.pulls),
            pulls=self.pulls,
            discounted=self.discounted,
            regrets=np.zeros((marks, runs)),
            **counters,
        )
