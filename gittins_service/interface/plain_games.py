"""A shortcut past `ChooseRequest`, whose checks cost twice as much as the decision.

It takes only what is plainly valid: Bernoulli totals, in plain types. It refuses nothing itself.
"""

from typing import Any

from ..core.checks import MAX_COUNT
from ..policies.base import Policy
from ..rewards import DEFAULT_REWARDS
from ..rewards.bernoulli import Bernoulli
from ..rewards.family import States
from .requests import MAX_ARMS, MAX_NAME_LENGTH, ChooseRequest, Game

_FIELDS = frozenset({"policy", "arms", "t", "seed", "memory", "half_life"})
_COUNTS = frozenset({"successes", "failures", "pending"})


def game_to_choose_in(fields: dict[str, Any]) -> Game:
    """From the fields of a `ChooseRequest`."""
    return plain_game(fields) or ChooseRequest(**fields).game


def plain_game(fields: dict[str, Any]) -> Game | None:
    policy, given, t, seed = map(fields.get, ("policy", "arms", "t", "seed"))
    if not (
        _FIELDS.issuperset(fields)
        and fields.get("memory") is fields.get("half_life") is None
        and isinstance(policy, Policy)
        and policy.is_built_in
        and policy.rewards == DEFAULT_REWARDS
        and type(given) is dict
        and 0 < len(given) <= MAX_ARMS
        and (seed is None or (type(seed) is int and 0 <= seed < 2**64))
    ):
        return None
    arms: dict[str, States] = {}
    prior, pending, pulls = policy.default_prior(), {}, 0
    for name, arm in given.items():
        is_named = type(name) is str and 0 < len(name) <= MAX_NAME_LENGTH and name.isascii()
        if not (is_named and type(arm) is dict and _COUNTS.issuperset(arm)):
            return None
        ones, zeros, late = arm.get("successes", 0), arm.get("failures", 0), arm.get("pending", 0)
        if not (type(ones) is type(zeros) is type(late) is int and ones | zeros | late >= 0):
            return None
        arms[name], pulls = Bernoulli(0, prior, (ones, zeros)), pulls + ones + zeros + late
        if late:
            pending[name] = late
    t = pulls if t is None else t
    is_timed = type(t) is int and pulls <= t <= MAX_COUNT
    return Game(policy, arms, pending, t, seed) if is_timed else None
