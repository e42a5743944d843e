"""One round of one game, for `choose`."""

from typing import Any

import numpy as np

from ..core.results import Choice
from ..interface.requests import Game
from ..rewards.family import Providers
from . import core
from .chooser import MANY_ARMS, Chooser
from .draws import break_tie, seed_of_round
from .standing import present_states


def choose_arm(game: Game, providers: Providers) -> Choice:
    policy, arms, pending, t, seed, *_ = game
    chooser = Chooser(policy, arms, providers)
    names, arm, memory = chooser.names, None, None
    is_few_totals = len(names) <= MANY_ARMS and not arms[names[0]].shape
    if is_few_totals and (rows := chooser.answers(arms, pending, t, seed)):
        arm = chooser.best(rows, arms, pending, t, seed)
        indices, bounds, sources, *_ = zip(*rows.values(), strict=True)
    if arm is None:
        arm, (indices, bounds, sources), memory = _decide_together(game, names, providers)

    def by_arm(values: Any) -> dict[str, Any]:
        return dict.fromkeys(arms) | dict(zip(names, values, strict=True))

    return Choice(
        arm=arm,
        indices=by_arm(indices),
        sources=by_arm(sources),
        error_bound=max(bounds),
        t=t,
        past_horizon=policy.is_past_horizon(t),
        memory=None if memory is None else by_arm(memory.tolist()),
    )


def _decide_together(game: Game, names: list[str], providers: Providers) -> tuple[str, Any, Any]:
    """The chosen arm; the indices, their bounds and their sources; and the new memory."""
    policy, t = game.policy.for_arms(len(names)), game.t
    states = present_states(game, names)
    if policy.is_random:
        states.seed = seed_of_round(game.seed, t)
    pending = np.array([game.pending.get(name, 0) for name in names]) if game.pending else None
    memory = None
    if policy.has_memory:
        memory = np.array([(game.memory or {}).get(name, 0) for name in names])
    priority, answer = core.rank(policy, states, core.evaluator(providers), pending, memory)
    arm = _highest(priority, game.seed, t)
    if pending is not None and pending[arm]:
        in_line = core.first_in_line(arm, states, pending, memory)
        arm = arm if in_line[arm] else _highest(in_line, game.seed, t + 1)
    if memory is not None:
        core.remember(policy, arm, states, pending, memory)
    columns = [
        part.tolist() if isinstance(part, np.ndarray) else [part] * len(names)
        for part in (answer.index, answer.error_bound, answer.source)
    ]
    return names[arm], columns, memory


def _highest(priority: Any, seed: int | None, t: int) -> int:
    tied: list[int] = np.flatnonzero(priority == priority.max()).tolist()
    return break_tie(tied, len(priority), seed, t)
