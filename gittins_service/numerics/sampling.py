"""Draws from Beta laws, each a hash of a key and its place, so that no generator is made for them.

The method is Cheng's (1978): propose the log-odds from a logistic law, and accept or try again.
"""

import math
import secrets
from collections.abc import Callable
from functools import cache

import numpy as np

from ..core.checks import FloatArray, Floats, flat
from .elementary import exp_in_lanes, log, log_in_lanes
from .jit import bound_kernel, brief_kernel, kernel, unfused
from .uniforms import uniform


@unfused
def _attempt(alpha: float, beta: float, key: np.uint64, place: int, number: int) -> float:
    """A draw, or -1 if it is rejected."""
    u, v = uniform(key, place, 2 * number), uniform(key, place, 2 * number + 1)
    total, least = alpha + beta, min(alpha, beta)
    precision = least if least <= 1 else math.sqrt((2 * alpha * beta - total) / (total - 2))
    # Mirrored so that the proposal lies below the mean, and nothing overflows.
    a, b, odds = (alpha, beta, u / (1 - u)) if u < 0.5 else (beta, alpha, (1 - u) / u)
    offset = log(odds) / precision
    ones, scale = a * exp_in_lanes(offset), 1 / total
    log_density = a * offset - total * log_in_lanes((ones + b) * scale, (ones - a) * scale)
    is_accepted = log_density >= log(4 * u * (1 - u) * v)
    return (ones if u < 0.5 else b) / (ones + b) if is_accepted else -1.0


@unfused
def _from_attempt(alpha: float, beta: float, key: np.uint64, place: int, number: int) -> float:
    draw = -1.0
    while draw < 0:
        draw, number = _attempt(alpha, beta, key, place, number), number + 1
    return draw


@brief_kernel
def _draw_one(alpha: float, beta: float, key: np.uint64, place: int) -> float:
    return _from_attempt(alpha, beta, key, place, 0)


@kernel
def draw_each(alpha: FloatArray, beta: FloatArray, key: np.uint64, draws: FloatArray) -> None:
    """Two attempts in vectors leave about one state in twenty."""
    for number in range(2):
        for place in range(len(draws)):
            draw = _attempt(alpha[place], beta[place], key, place, number)
            draws[place] = draws[place] if number and draws[place] >= 0 else draw
    for place in range(len(draws)):
        if draws[place] < 0:
            draws[place] = _from_attempt(alpha[place], beta[place], key, place, 2)


@cache
def scalar_sampler() -> Callable[[float, float, int, int], float]:
    """Takes alpha, beta, a key and a place. Unbound, it would type a key by its size."""
    return bound_kernel(_draw_one, (), (1.0, 1.0, np.uint64(0), 0))


def beta_draws(alpha: Floats, beta: Floats, seed: int | None) -> Floats:
    key = secrets.randbits(64) if seed is None else seed
    if not isinstance(alpha, np.ndarray):
        return scalar_sampler()(alpha, float(beta), key, 0)
    draws = np.empty(alpha.shape)
    draw_each(alpha.ravel(), flat(beta, alpha.shape), np.uint64(key), draws.reshape(-1))
    return draws
