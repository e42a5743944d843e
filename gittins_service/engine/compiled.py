"""Bernoulli indices for a loop that is itself compiled, as `CompiledProvider`s.

A state's coordinates are its successes and its failures, each with any prior added, and the
argument that the policy's schedule gives for the round.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.checks import FloatArray
from ..numerics.kl import kl_upper_each
from ..numerics.quantile import new_scratch, search_each
from ..numerics.sampling import draw_each
from ..policies.base import GittinsPolicy, Policy, Schedule
from ..store.provider import CompiledProvider, Lookups
from .providers import ProviderChain


class CompiledIndex(NamedTuple):
    provider: CompiledProvider
    schedule: Schedule | None  # None if the argument is the round's seed


class _Quantiles(NamedTuple):
    scratch: FloatArray

    def fill(self, lookups: Lookups, waiting: int) -> bool:
        alpha, beta, upper_tail = lookups.states
        return not search_each(alpha, beta, upper_tail, lookups.found, self.scratch)


class _Draws(NamedTuple):
    def fill(self, lookups: Lookups, waiting: int) -> bool:
        alpha, beta, seed = lookups.states
        draw_each(alpha, beta, np.uint64(seed[0]), lookups.found)
        return True


class _KlBounds(NamedTuple):
    def fill(self, lookups: Lookups, waiting: int) -> bool:
        successes, failures, exploration = lookups.states
        kl_upper_each(successes, failures, exploration, lookups.found)
        return True


class _HoeffdingBounds(NamedTuple):
    def fill(self, lookups: Lookups, waiting: int) -> bool:
        successes, failures, exploration = lookups.states
        for state in range(waiting):
            pulls = successes[state] + failures[state]
            bound = successes[state] / pulls + math.sqrt(exploration[state] / pulls)
            lookups.found[state] = bound if pulls else math.inf
        return True


# By the method of `States` that each stands for.
_FORMULAS: dict[str | None, Callable[[], CompiledProvider]] = {
    "quantile": lambda: _Quantiles(new_scratch()),
    "draw": _Draws,
    "kl_upper": _KlBounds,
    "k_inf_upper": _KlBounds,
    "hoeffding_upper": _HoeffdingBounds,
}


def compiled_index(policy: Policy, providers: ProviderChain, states: int) -> CompiledIndex | None:
    """A policy that has a scalar index is one formula, or the tables, and a schedule."""
    if not policy.is_built_in or (scalar := policy.scalar_index(providers)) is None:
        return None
    if isinstance(policy, GittinsPolicy):
        provider = providers.compiled(policy.kind, states)
    else:
        provider = _FORMULAS[policy.needs]() if policy.needs in _FORMULAS else None
    return None if provider is None else CompiledIndex(provider, scalar.schedule)
