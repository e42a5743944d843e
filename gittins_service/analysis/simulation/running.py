"""Splitting a simulation's runs into blocks, and playing them on all cores.

A block has up to 32,768 arms in all, whose runs share each call to the source.
"""

import itertools
import threading
from collections.abc import Mapping, Sequence

import numpy as np

from ...core import checks
from ...core.checks import IntArray
from ...core.errors import InvalidInputError
from ...core.progress import progress_bar
from ...engine import Engine
from ...interface.requests import MAX_ALLOCATED_ARMS
from ...interface.source import MAX_BATCH, Source
from ...numerics.threads import run_tasks, thread_count
from ...policies import Policy
from .batches import Batches
from .block import Block, Runs, Work, check_work
from .compiled import CompiledRounds
from .environment import Environment
from .plan import Plan
from .results import BlockResult, PolicyResult, combine
from .rounds import Rounds, work_of_rounds
from .streaks import FEW_STATES, Streaks
from .traffic import Traffic

MAX_POINTS = 10_000
MAX_KEPT_ARMS = 10**7  # over all runs; later runs' final counts are not kept

# Runs are split by the problem alone, so that cores and source change no result. Arrays of this
# many states stay in cache.
_BLOCK_STATES = 32_768


class OneByOne:
    """Makes the blocks, and knows their size and their cost."""

    def __init__(self, environment: Environment, traffic: Traffic, source: Source) -> None:
        self.environment, self.traffic, self._source = environment, traffic, source
        states = min(_BLOCK_STATES, MAX_BATCH // len(environment.arms.values))
        self.size = max(states // len(environment), 1)

    def work(self, runs: int) -> Work:
        rewards = self.environment.arms.family.name
        return work_of_rounds(self.traffic.horizon, len(self.environment), runs, rewards)

    def block(self, runs: Runs, places: IntArray) -> Block:
        source, means = self._source, runs.arms.means
        rounds = np.full(means.shape[1], self.traffic.horizon)
        may_compile = means.size > FEW_STATES and runs.arms.is_bernoulli
        if (
            may_compile
            and isinstance(source, Engine)
            and (index := source.compiled_index(runs.policy, means.size))
        ):
            return CompiledRounds(runs, rounds, source, index)
        return (Streaks if Streaks.suits(runs) else Rounds)(runs, rounds, source)


class InBatches(OneByOne):
    def __init__(
        self,
        environment: Environment,
        traffic: Traffic,
        source: Source,
        plan: Plan,
        policies: Sequence[Policy],
    ) -> None:
        super().__init__(environment, traffic, source)
        if len(environment.arms.values) > 2 or (arms := len(environment)) > MAX_ALLOCATED_ARMS:
            reason = f"needs at most {MAX_ALLOCATED_ARMS} arms, and no rewards between 0 and 1"
            raise InvalidInputError("batch", reason)
        if not isinstance(source, Engine):
            raise InvalidInputError("batch", "is simulated in process, not against a server")
        self._plan, self._floors = plan, plan.floors(policies, [*map(str, range(arms))])
        self._by_period = plan.keeps_periods(traffic.batches, arms, traffic.moves)
        self.size = plan.most_runs(traffic.batches, arms, self._by_period)

    def work(self, runs: int) -> Work:
        size, arms = min(self.traffic[:2]), self.environment.arms
        work = self._plan.work(self.traffic.batches, size, len(arms.means), runs, self._by_period)
        if arms.orders:  # each is drawn
            mean = (self.environment.drawn_from or arms.means.max(axis=0))[0]
            return work._replace(first=work.first + int(runs * size * abs(mean) / arms.orders[0]))
        return work

    def block(self, runs: Runs, places: IntArray) -> Block:
        periods = self.traffic.periods(runs.arms.means.shape[1], runs.generator.spawn(1)[0])
        return Batches(runs, periods, self._plan, self._floors[places], self._by_period)


def play_all(
    policies: Mapping[str, Policy],
    way: OneByOne,
    runs: int,
    discount: float | None,
    seed: int,
    points: int,
    jobs: int | None,
    progress: bool,
) -> dict[str, PolicyResult]:
    (horizon, step, *_), steps, size = way.traffic, way.traffic.batches, way.size
    whole, rest = divmod(runs, size)
    total = len(policies) * (whole * way.work(size).total() + bool(rest) * way.work(rest).total())
    check_work(total, "horizon")
    count = min(checks.count(points, "points", 1, MAX_POINTS), steps)
    curve_at = np.array(
        [min(point * steps // count * step, horizon) for point in range(1, count + 1)]
    )
    starts = range(0, runs, size)
    played: dict[tuple[str, int], BlockResult] = {}
    stop = threading.Event()

    def play(task: tuple[str, int]) -> None:
        label, start = task
        generator = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[start]))
        arms, places = way.environment.draw(block_runs := min(size, runs - start), generator)
        block = way.block(Runs(policies[label], arms, generator, None, discount), places)
        work, done = way.work(block_runs), 0
        for t in block.play_with_curve(curve_at):
            if stop.is_set():
                return
            if progress:
                bar.update(-done + (done := work._replace(steps=-(-t // step)).total()))
        means, variances = np.array(block.curve).T
        played[task] = BlockResult(
            means,
            variances,
            block.regrets(),
            block.pulls.sum(axis=1),
            None if discount is None else block.discounted,
            block.ending() if start * len(way.environment) < MAX_KEPT_ARMS else None,
        )

    with progress_bar("simulating", total, progress) as bar:
        tasks, threads = [*itertools.product(policies, starts)], thread_count(jobs)
        if len(tasks) == 1:  # a thread would be a quarter of a small simulation's time
            play(tasks[0])
        else:
            run_tasks(play, tasks, threads, stop=stop)
    return {
        label: combine(policy, curve_at, [played[label, start] for start in starts])
        for label, policy in policies.items()
    }
