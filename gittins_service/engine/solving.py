"""Solving chosen states, with each search started from the universal table's index."""

import math
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core import checks
from ..core.checks import FloatArray, Floats
from ..core.deadline import NEVER_SET
from ..rewards.family import Criterion, IndexKind
from ..solver.bernoulli.band import room_for
from ..solver.bernoulli.discounting import levels_for
from ..solver.bernoulli.newton import solve_one
from ..solver.bernoulli.states import LONG_FROM, TOLERANCE, no_guess, solve_states
from ..solver.normal.states import solve_states as solve_normal
from ..store.catalogue import Catalogue, Table
from ..store.provider import Limits, Lookups, read_each
from .terms import check_term

_NO_LIMITS = Limits()
_MAX_WORK = 2e12  # about an hour of one core


def solve_index(
    alpha: ArrayLike,
    beta: ArrayLike,
    remaining: ArrayLike | None = None,
    tolerance: float = TOLERANCE,
    *,
    discount: ArrayLike | None = None,
) -> Floats:
    """The Gittins index of a Beta(alpha, beta) arm, to `tolerance`.

    Parameters
    ----------
    alpha, beta : float or array
        The posterior, with the prior counted in. Arrays broadcast, and are solved on all cores.
    remaining : int or array
        Rounds left, this one included, for the finite-horizon index.
    tolerance : float
        A long horizon, or a discount near 1, takes milliseconds if it is at least 4e-4 of the
        larger of the posterior's deviation and index - mean.
    discount : float or array
        In place of `remaining`, for the discounted index: from 0 to 1 - 1e-9.

    Returns
    -------
    float or array

    Examples
    --------
    >>> round(solve_index(alpha=1, beta=1, remaining=80), 10)
    0.8558219256
    >>> round(solve_index(alpha=300, beta=9700, remaining=10**9, tolerance=1e-5), 4)
    0.0375
    >>> round(solve_index(alpha=1, beta=1, discount=0.99), 8)
    0.86985999
    """
    a = checks.beta_parameters(alpha, "alpha")
    b = checks.beta_parameters(beta, "beta")
    criterion, field, term = check_term(remaining, discount)
    tolerance = checks.tolerance(tolerance)
    if isinstance(a, float) and isinstance(b, float) and not isinstance(term, np.ndarray):
        levels, factor = term, 1.0
        if discount is not None:
            levels, factor = _cut_off(term, tolerance), term
        if levels <= LONG_FROM:
            table, scratch = _table(criterion), np.empty(room_for(levels))
            start = table.read_one((a, b, term), _NO_LIMITS)[0] if table else math.nan
            return solve_one(a, b, levels, factor, tolerance, start, scratch, NEVER_SET)
    arrays = checks.broadcast(alpha=a, beta=b, **{field: term})
    a, b, term = (array.ravel() for array in arrays)
    index, _ = solve_states(
        a, b, term, tolerance, _MAX_WORK, field, partial(guess, criterion), loosest=tolerance
    )
    return index.reshape(arrays[0].shape) if arrays[0].ndim else index.item()


@lru_cache
def _cut_off(discount: float, tolerance: float) -> int:
    return int(levels_for(discount, tolerance / 4))


def guess(criterion: Criterion, *states: NDArray[Any]) -> FloatArray:
    return read_each(table, *states)[0] if (table := _table(criterion)) else no_guess(*states)


@cache
def _table(criterion: Criterion) -> Table | None:
    return next(iter(Catalogue(None).tables(("bernoulli", criterion))), None)


class Solver(NamedTuple):
    """The last provider in a chain. It answers every state that is left, or refuses."""

    solve: Callable[..., tuple[FloatArray, Floats]]  # (*states, tolerance, budget)
    examples: tuple[tuple[Any, ...], ...]  # states that between them run all its kernels
    name: str = "solver"

    def fill(self, lookups: Lookups, mark: int, limits: Limits) -> tuple[int, Floats]:
        waiting = np.flatnonzero(lookups.answered_by == 0)
        states = (part[waiting] for part in lookups.states)
        index, bound = self.solve(*states, lookups.tolerance, limits.solver_budget)
        lookups.found[waiting], lookups.answered_by[waiting] = index, mark
        if not isinstance(bound, np.ndarray):
            return len(waiting), bound
        bounds = np.empty(len(lookups.found))
        bounds[waiting] = bound
        return len(waiting), bounds

    def warm_up(self) -> None:
        for state in self.examples:
            read_each(self, *map(np.atleast_1d, state))


SOLVERS: dict[IndexKind, Solver] = {
    ("bernoulli", "horizon"): Solver(
        partial(solve_states, field="horizon", guess=partial(guess, "horizon")),
        ((1.0, 1.0, 2), (1.0, 1.0, 10**5)),
    ),
    ("bernoulli", "discount"): Solver(
        partial(solve_states, field="discount", guess=partial(guess, "discount")),
        ((1.0, 1.0, 0.5),),
    ),
    ("normal", "horizon"): Solver(partial(solve_normal, "horizon"), ((1.0, 2),)),
    ("normal", "discount"): Solver(partial(solve_normal, "discount"), ((1.0, 0.5),)),
}
