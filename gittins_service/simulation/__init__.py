"""Playing policies many times on known arms."""

import itertools
import secrets
import threading
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..engine import Engine
from ..errors import InvalidInputError
from ..game import MAX_ALLOCATED_ARMS
from ..policies import Policy, check_policy
from ..progress import progress_bar
from ..source import MAX_BATCH, Source
from ..threads import run_tasks, thread_count
from ..yardsticks.bounds import lower_bounds
from .batches import IMAGINED_RUNS, play_batches
from .problem import Problem, check_problem
from .results import BlockResult, Simulation, combine
from .rounds import Block

__all__ = ["Simulation", "simulate"]

MAX_RUNS = 10**7
MAX_POINTS = 10_000
MAX_INDICES = 10**13  # about a day of one core
_INDICES_A_STEP = 2_000  # what a step costs however few its runs

# Runs are split by the problem alone, so that cores and source change no result. Arrays of this
# many states stay in cache.
_BLOCK_STATES = 32_768


def simulate(
    policies: Sequence[Policy] | Mapping[str, Policy],
    *,
    horizon: int,
    runs: int = 1000,
    means: ArrayLike | None = None,
    laws: Sequence[Mapping[float, float]] | None = None,
    arms: int | None = None,
    drawn_from: tuple[float, float] | None = None,
    batch: int | None = None,
    delay: int = 0,
    seed: int | None = None,
    source: Source | None = None,
    points: int = 100,
    jobs: int | None = None,
    progress: bool = False,
) -> Simulation:
    """Play each policy `runs` times, all on the same rewards.

    The arms are Bernoulli with these `means`; or have these `laws`, each from a reward to its
    weight; or are a number of `arms` whose means each run draws from the Beta prior `drawn_from`.

    With `batch` or `delay`, play goes by `allocate`'s weights, with outcomes `delay`
    batches late.

    >>> from gittins_service import Uniform
    >>> result = simulate([Uniform()], means=[0.1, 0.2], horizon=100, seed=1)
    >>> round(result.policies["uniform"].regret)
    5
    """
    horizon, runs = checks.count(horizon, "horizon", 1), checks.count(runs, "runs", 1, MAX_RUNS)
    problem = check_problem(means, laws, arms, drawn_from)
    labelled = _labelled(policies, problem, horizon)
    seed = secrets.randbits(32) if seed is None else checks.seed(seed)
    source = Engine() if source is None else source
    delay, step = (
        checks.count(delay, "delay"),
        1 if batch is None else checks.count(batch, "batch", 1),
    )
    if batched := batch is not None or delay > 0:
        _check_batched(labelled.values(), problem, source)
    steps = -(-horizon // step)
    work = len(labelled) * steps * max(runs * problem.arms, _INDICES_A_STEP)
    if (work := work * (IMAGINED_RUNS if batched else 1)) > MAX_INDICES:
        reason = (
            f"and runs come to the work of {work:.3g} indices, past the limit of {MAX_INDICES:.0e}"
        )
        raise InvalidInputError("horizon", reason)
    count = min(checks.count(points, "points", 1, MAX_POINTS), steps)
    curve_at = np.array(
        [min(point * steps // count * step, horizon) for point in range(1, count + 1)]
    )
    states = 4 * _BLOCK_STATES // IMAGINED_RUNS if batched else _BLOCK_STATES
    size = max(min(states, MAX_BATCH // len(problem.values)) // problem.arms, 1)
    starts, marks = range(0, runs, size), set(curve_at.tolist())
    played: dict[tuple[str, int], BlockResult] = {}
    stop = threading.Event()

    def play(task: tuple[str, int]) -> None:
        label, start = task
        block_runs = min(size, runs - start)
        generator = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[start]))
        chances, policy = problem.draw(block_runs, generator), labelled[label]
        block = Block(problem.values, chances, np.full(block_runs, horizon), generator)
        curve, sizes = [], np.full(block_runs, step)
        for t in (
            play_batches(block, policy, sizes, delay) if batched else block.play(policy, source)
        ):
            if stop.is_set():
                return
            bar.update(block_runs)
            if t in marks:
                regrets = block.regrets()
                curve.append((regrets.mean(), regrets.var()))
        block_means, variances = np.array(curve).T
        played[task] = BlockResult(block_means, variances, regrets, block.pulls.sum(axis=1))

    with progress_bar("simulating", len(labelled) * runs * steps, progress) as bar:
        run_tasks(play, itertools.product(labelled, starts), thread_count(jobs), stop=stop)
    results = {
        label: combine(policy, curve_at, [played[label, start] for start in starts])
        for label, policy in labelled.items()
    }
    if problem.chances is None:
        return Simulation(horizon, runs, seed, None, None, results)
    bounds = lower_bounds(problem.values, problem.chances)
    return Simulation(horizon, runs, seed, problem.chances @ problem.values, bounds, results)


def _check_batched(policies: Iterable[Policy], problem: Problem, source: Source) -> None:
    if len(problem.values) > 2 or problem.arms > MAX_ALLOCATED_ARMS:
        raise InvalidInputError("batch", f"needs at most {MAX_ALLOCATED_ARMS} arms, all Bernoulli")
    if not isinstance(source, Engine):
        raise InvalidInputError("batch", "is simulated in process, not against a server")
    for policy in policies:
        policy.check_allocates("policies")


def _labelled(policies: object, problem: Problem, horizon: int) -> dict[str, Policy]:
    if isinstance(policies, Sequence):
        named = {check_policy(policy).name: policy for policy in policies}
        if len(named) < len(policies):
            raise InvalidInputError("policies", "has a name twice; give a mapping from labels")
        policies = named
    if not isinstance(policies, Mapping) or not policies:
        checks.refuse(policies, "policies", "a list of policies, or a mapping from labels to them")
    labelled = {str(label): check_policy(policy, horizon) for label, policy in policies.items()}
    for policy in labelled.values():
        if policy.bernoulli_only and len(problem.values) > 2:
            policy.refuse_reward(problem.values[1], "laws")
    return {label: policy.for_arms(problem.arms) for label, policy in labelled.items()}
