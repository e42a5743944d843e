"""One game's random numbers. With a seed they depend on it and the round alone."""

import os
import random
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import numpy as np

from ..numerics.jit import bound_kernel
from . import core

Arm = TypeVar("Arm")

_UNSEEDED = random.Random()  # leaves the caller's seeded generator alone
os.register_at_fork(after_in_child=_UNSEEDED.seed)  # or forked processes would all explore alike

_STRIDE = 0xD1342543DE82EF95  # odd and irregular, so that nearby seeds share no round's draws


def seed_of_round(seed: int | None, t: int) -> int:
    return _UNSEEDED.getrandbits(64) if seed is None else (seed + t * _STRIDE) % 2**64


@cache
def _place_in_tie() -> Callable[[int, int, int, int], int]:
    return bound_kernel(core.place_in_tie, (), (np.uint64(0), 0, 0, 0))


def break_tie(tied: Sequence[Arm], arms: int, seed: int | None, t: int) -> Arm:
    """One of the tied arms, evenly, in a game of this many arms."""
    if seed is None:
        return tied[int(_UNSEEDED.random() * len(tied))]
    return tied[_place_in_tie()(seed, arms, t, len(tied))]
