"""The rules for choosing an arm.

1. Past the horizon, every policy plays the highest posterior mean.
2. Pending pulls count as evidence at the arm's present mean, which shrinks its bonus.
3. The highest index goes first, unless the policy's memory says otherwise.
4. An unplayed arm goes before a played one with the same index.
5. Of arms with the same outcomes, the one with the fewest pending pulls goes first.
6. Other ties are broken evenly.

`rank` turns rules 1 to 4 into one number for each arm, its priority. `pick` is rule 6, and
`first_in_line` rule 5.
"""

import math
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..core import checks
from ..core.checks import FloatArray, IntArray, Ints
from ..core.results import Answer
from ..numerics.jit import brief_kernel, kernel
from ..numerics.uniforms import uniform
from ..policies import Greedy, Policy
from ..rewards.family import Providers, States

Evaluate: TypeAlias = Callable[[Policy, States, None], Answer]  # a source's `index_checked`

_GREEDY = Greedy()


def evaluator(providers: Providers) -> Evaluate:
    return lambda policy, states, tolerance: policy.evaluate(states, providers, tolerance)


def rounds_before_horizon(policy: Policy, t: Ints, rounds: IntArray) -> IntArray:
    """How many of the next `rounds` the policy itself plays."""
    return rounds if policy.horizon is None else np.clip(policy.horizon - t, 0, rounds)


def rank(
    policy: Policy,
    states: States,
    evaluate: Evaluate,
    pending: Any = None,
    memory: IntArray | None = None,
) -> tuple[Any, Answer]:
    """Each arm's priority, and the indices behind it. `memory` may be updated."""
    is_past = policy.is_past_horizon(states.t)
    if is_past is not False and checks.some(is_past):
        return _rank_past_horizon(policy, states, evaluate, pending, is_past)
    pulls = states.pulls
    if pending is not None:
        pulls = pulls + pending
        if policy.has_bonus:
            states = states.with_pending(pending)
        elif checks.some(
            vague := states.is_vague()
        ):  # or it would take all until its first outcome
            states = states.with_pending(np.minimum(pending, 1) * vague)
    answer = evaluate(policy, states, None)
    priority = answer.index if memory is None else policy.priorities(answer.index, states, memory)
    if not checks.every(pulls):  # one float up, which is far under any index's error
        finite = np.minimum(priority, sys.float_info.max)
        priority = np.where(pulls > 0, finite, np.nextafter(priority, math.inf))
    return priority, answer


def _rank_past_horizon(
    policy: Policy, states: States, evaluate: Evaluate, pending: Any, is_past: Any
) -> tuple[Any, Answer]:
    priority, answer = rank(_GREEDY, states, evaluate, pending)
    if not checks.every(is_past):  # games played together may stand at different rounds
        earlier = states.at(np.where(is_past, (policy.horizon or 1) - 1, states.t), states.seed)
        priority = np.where(is_past, priority, rank(policy, earlier, evaluate, pending)[0])
    return priority, answer


@brief_kernel
def place_in_tie(key: np.uint64, arms: int, t: int, tied: int) -> int:
    """Which of this many tied arms is pulled: a hash of the game's key and `t`."""
    return int(uniform(key, arms, t) * tied)


@kernel
def pick(
    priority: FloatArray,
    games: IntArray,
    keys: NDArray[np.uint64],
    t: Any,
    chosen: IntArray,
    lead: FloatArray,
) -> None:
    """For each of `games`: an arm with the highest priority, and its lead over the next.

    `t` is one round, or each game's.
    """
    arms = len(priority)
    for number in range(len(games)):
        game = np.uint64(games[number])
        first = second = -math.inf
        for arm in range(arms):
            own = priority[arm, game]
            first, second = max(first, own), max(second, min(first, own))
        wanted = 0
        if first == second:
            tied = 0
            for arm in range(arms):
                tied += priority[arm, game] == first
            wanted = place_in_tie(keys[game], arms, t if isinstance(t, int) else t[game], tied)
        seen = leader = 0
        for arm in range(arms - 1):  # with no branch, as the leader is hard to predict
            seen += priority[arm, game] == first
            leader += seen <= wanted
        chosen[number], lead[number] = leader, first - second if first > second else 0.0


def first_in_line(
    arm: int, states: States, pending: IntArray, memory: IntArray | None
) -> NDArray[np.bool_]:
    """Of one game's arms that differ from this one in nothing else, those with fewest pending."""
    alike = states.twins(arm) & (memory is None or memory == memory[arm])
    return np.asarray(alike & (pending == pending[alike].min()))


def remember(policy: Policy, chosen: Ints, states: States, pending: Any, memory: IntArray) -> None:
    """Update the policy's memory for a pull of each game's chosen arm."""
    if not checks.some(policy.is_past_horizon(states.t)):
        seen = states if pending is None else states.with_pending(pending)
        policy.remember(np.equal.outer(np.arange(len(memory)), chosen), seen, memory)


def is_random(policy: Policy, states: States, evaluate: Evaluate) -> bool:
    """A user's policy may draw random numbers without saying so."""
    if policy.is_random or policy.is_built_in:
        return policy.is_random
    return not np.array_equal(*(rank(policy, states.at(states.t), evaluate)[0] for _ in range(2)))
