"""Indices of chosen states: which method each gets, the limits on work, and sharing it out.

A state's `term` is its rounds remaining, as integers, or its discount, as floats.
"""

import math
from collections.abc import Callable
from decimal import ROUND_UP, Context
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...core.checks import FloatArray, Floats, IntArray
from ...core.deadline import checkpoint, stop_flag
from ...core.errors import SolverLimitError
from ...numerics.distinct import distinct
from ...numerics.threads import CORES, run_tasks
from .band import room_for
from .discounting import levels_for
from .long_horizon import JUMPS, error_bound, solve_long
from .newton import solve_each

TOLERANCE = 1e-9
MAX_REMAINING = 10**9
MAX_EXACT_REMAINING = 10**7
LONG_FROM = 40_000  # rounds remaining; below this, the exact recursion is as quick

# The exact recursion's work is remaining ** 1.5. A unit takes a nanosecond or two.
LONG_WORK = LONG_FROM**1.5
_WORK_WORTH_THREADS = 1e6
_WORK_PER_TASK = 1e8  # so that the threads finish together


# Where each search starts, or NaN. It changes the time taken, and not what is guaranteed.
Guess: TypeAlias = Callable[[FloatArray, FloatArray, NDArray[Any]], FloatArray]


def no_guess(alpha: FloatArray, beta: FloatArray, term: NDArray[Any]) -> FloatArray:
    return np.full(len(alpha), np.nan)


class _States(NamedTuple):
    alpha: FloatArray
    beta: FloatArray
    remaining: IntArray
    discount: FloatArray

    @staticmethod
    def of(alpha: FloatArray, beta: FloatArray, term: NDArray[Any], tolerance: float) -> "_States":
        if term.dtype.kind == "f":
            return _States(alpha, beta, levels_for(term, tolerance / 4), term)
        return _States(alpha, beta, term, np.ones(len(term)))

    @property
    def is_discounted(self) -> bool:
        return len(self.discount) > 0 and bool(self.discount[0] < 1)

    def select(self, which: NDArray[np.bool_] | IntArray | slice) -> "_States":
        parts: list[Any] = [np.ascontiguousarray(part[which]) for part in self]
        return _States(*parts)


def solve_states(
    alpha: FloatArray,
    beta: FloatArray,
    term: NDArray[Any],
    tolerance: float,
    budget: float,
    field: str,
    guess: Guess = no_guess,
    loosest: float = TOLERANCE,
) -> tuple[FloatArray, Floats]:
    """The indices and error bounds of checked, flat states. `field` takes the blame for a limit.

    The exact recursion is held to `loosest` even where `tolerance` allows more.
    """
    if (longest := int(term.max(initial=0))) > MAX_REMAINING:
        reason = f"{longest:,} rounds remaining is past the limit of {MAX_REMAINING:,}"
        raise SolverLimitError(field, reason)
    firsts, numbers = distinct(alpha, beta, term)
    exact_bound = min(tolerance, loosest)
    states = _States.of(alpha[firsts], beta[firsts], term[firsts], exact_bound)
    if states.remaining.max(initial=0) <= LONG_FROM:
        _check_work(states, 0, budget, field)
        return _solve_exact(states, exact_bound, guess)[numbers], exact_bound

    index, bound = np.empty(len(states.alpha)), np.empty(len(states.alpha))
    # The bound depends on the index, so a state that may meet the tolerance has to be tried.
    long = (states.remaining > LONG_FROM) & (_least_bound(states) <= tolerance)
    tried = int(long.sum())
    _check_work(states.select(~long), tried, budget, field)
    index[long], bound[long] = _solve_long(states.select(long))
    long[long] = bound[long] <= tolerance
    _check_work(states.select(~long), tried, budget, field)
    index[~long], bound[~long] = _solve_exact(states.select(~long), exact_bound, guess), exact_bound
    return index[numbers], bound[numbers] if long.any() else exact_bound


def solve_quickest(
    alpha: FloatArray,
    beta: FloatArray,
    term: NDArray[Any],
    jumps: int,
    tolerance: float = TOLERANCE,
) -> FloatArray:
    """Each state by the quicker method, on this thread."""
    states, index = _States.of(alpha, beta, term, tolerance), np.empty(len(alpha))
    long = states.remaining > LONG_FROM
    index[long] = [_solve_one_long(states, state, jumps) for state in np.flatnonzero(long).tolist()]
    index[~long] = _solve_exact_here(states.select(~long), tolerance, no_guess)
    return index


def work_of_quickest(remaining: int) -> float:
    """For estimates of time. Budgets count every long solve as LONG_WORK."""
    return (
        float(remaining**1.5)
        if remaining <= LONG_FROM
        else LONG_WORK * math.log(remaining / 1000) / 10
    )


def _least_bound(states: _States) -> FloatArray:
    return error_bound(states.alpha, states.beta, np.zeros(len(states.alpha)))


def _check_work(exact: _States, long_solves: int, budget: float, field: str) -> None:
    work = float((exact.remaining**1.5).sum()) + long_solves * LONG_WORK
    if exact.remaining.max(initial=0) > MAX_EXACT_REMAINING:
        fault = f"the exact recursion takes at most {MAX_EXACT_REMAINING:,} rounds remaining"
        if exact.is_discounted:
            fault = f"the exact recursion would have to look past {MAX_EXACT_REMAINING:,} rounds"
    elif work > budget:
        fault = f"solving takes {work:.3g} units of work, past the limit of {budget:.3g}"
    else:
        return
    strict = exact.select(exact.remaining > LONG_FROM)
    if len(strict.alpha) and budget >= LONG_WORK:
        _refuse_tolerance(strict, fault)
    raise SolverLimitError(field, f"{fault}; ask for fewer states, or build a table for them")


def _refuse_tolerance(states: _States, fault: str) -> NoReturn:
    widest = states.select(np.argmax(_least_bound(states), keepdims=True))
    alpha, beta, remaining, discount = (part.item() for part in widest)
    term = f"a discount of {discount}" if discount < 1 else f"{remaining:,} rounds remaining"
    offer = Context(2, ROUND_UP).create_decimal_from_float(_solve_long(widest)[1].item())
    raise SolverLimitError(
        "tolerance",
        f"is too tight: {fault}. Beta({alpha:g}, {beta:g}) with {term} "
        f"can be had at once with a tolerance of {float(offer):g}",
    )


def _solve_one_long(states: _States, state: int, jumps: int) -> float:
    alpha, beta, remaining, discount = (part[state].item() for part in states)
    return solve_long(alpha, beta, remaining, jumps, discount)


def _solve_long(states: _States) -> tuple[FloatArray, FloatArray]:
    index = np.empty(len(states.alpha))

    def solve(state: int) -> None:
        index[state] = _solve_one_long(states, state, JUMPS)

    run_tasks(solve, range(len(index)))
    return index, error_bound(states.alpha, states.beta, index)


def _solve_exact(states: _States, tolerance: float, guess: Guess) -> FloatArray:
    work = (states.remaining**1.5).sum()
    if work < _WORK_WORTH_THREADS:
        return _solve_exact_here(states, tolerance, guess)
    index = np.empty(len(states.alpha))

    def solve(part: slice) -> None:
        index[part] = _solve_exact_here(states.select(part), tolerance, guess)

    tasks = min(len(index), 4 * CORES + math.ceil(work / _WORK_PER_TASK))
    run_tasks(solve, (slice(first, None, tasks) for first in range(tasks)))
    return index


def _solve_exact_here(states: _States, tolerance: float, guess: Guess) -> FloatArray:
    term = states.discount if states.is_discounted else states.remaining
    index, stop = guess(states.alpha, states.beta, term), stop_flag()
    scratch = np.empty(room_for(states.remaining.max(initial=0)))
    solve_each(*states, tolerance, scratch, stop, index)
    if stop[0]:
        checkpoint()
    return index
