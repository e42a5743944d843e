"""The compiled work that policies ask for, and the order in which Gittins sources are tried."""

import math
from typing import Any

import numpy as np

from ..checks import FloatArray, Floats, IntArray, Ints, flat
from ..errors import StoreError
from ..formulas.k_inf import k_inf_upper
from ..formulas.kl import kl_upper
from ..formulas.quantile import beta_quantile
from ..results import Answer
from ..solver.states import solve_states
from ..store.catalogue import Catalogue
from ..store.lookup import Lookups
from .solving import guess


class CompiledNumerics:
    beta_quantile = staticmethod(beta_quantile)
    kl_upper = staticmethod(kl_upper)
    k_inf_upper = staticmethod(k_inf_upper)

    def __init__(
        self, catalogue: Catalogue, solver_budget: float, checks_slices: bool = True
    ) -> None:
        self._catalogue = catalogue
        self._solver_budget = solver_budget
        self._checks_slices = checks_slices

    def gittins(
        self, alpha: Floats, beta: Floats, remaining: Ints, tolerance: float | None
    ) -> Answer:
        """Each state from the first table that holds it and meets `tolerance`, else the solver."""
        tolerance = tolerance or math.inf
        if isinstance(alpha, float) and isinstance(beta, float) and isinstance(remaining, int):
            return self._one(alpha, beta, remaining, tolerance)
        shape = np.shape(alpha)
        answer = self._each(
            Lookups.of(np.ravel(alpha), np.ravel(beta), flat(remaining, shape), tolerance)
        )
        index, error_bound, source = (
            part.reshape(shape) if isinstance(part, np.ndarray) else part
            for part in (answer.index, answer.error_bound, answer.source)
        )
        return Answer(index, error_bound, source, alpha, beta)

    def _one(self, alpha: float, beta: float, remaining: int, tolerance: float) -> Answer:
        for table in self._catalogue.tables:
            try:
                index, bound = table.read_one(alpha, beta, remaining, self._checks_slices)
            except StoreError as error:
                self._catalogue.discard(table, error)
                continue
            if bound <= tolerance and not math.isnan(index):
                return Answer(index, bound, table.name, alpha, beta)
        solved = self._solve(np.array([alpha]), np.array([beta]), np.array([remaining]), tolerance)
        bound = np.asarray(solved.error_bound).item()
        return Answer(solved.index.item(), bound, solved.source, alpha, beta)

    def _each(self, lookups: Lookups) -> Answer:
        marks, left = lookups.answered_by, len(lookups.found)
        names: list[str] = []
        bounds: list[Floats] = []
        for table in self._catalogue.tables:
            try:
                filled, bound = table.fill(lookups, len(names) + 1, self._checks_slices)
            except StoreError as error:
                self._catalogue.discard(table, error)
                marks[marks > len(names)] = 0
                lookups.found[marks == 0] = 0
                continue
            if filled or not left:
                names.append(table.name)
                bounds.append(bound)
            if not (left := left - filled):
                return _merged(lookups, names, bounds)
        waiting = np.flatnonzero(marks == 0)
        states = lookups.alpha[waiting], lookups.beta[waiting], lookups.remaining[waiting]
        solved = self._solve(*states, lookups.tolerance)
        lookups.found[waiting], marks[waiting] = solved.index, len(names) + 1
        bound = solved.error_bound
        if isinstance(bound, np.ndarray):
            bound = np.empty(len(marks))
            bound[waiting] = solved.error_bound
        return _merged(lookups, [*names, solved.source], [*bounds, bound])

    def _solve(
        self, alpha: FloatArray, beta: FloatArray, remaining: IntArray, tolerance: float
    ) -> Answer:
        index, bound = solve_states(
            alpha, beta, remaining, tolerance, self._solver_budget, "horizon", guess
        )
        return Answer(index, bound, "solver")


def _merged(lookups: Lookups, names: list[str], bounds: list[Floats]) -> Answer:
    """Each source's name and bound, in the order of their marks, as one value or one by state."""
    if len(names) == 1:
        return Answer(lookups.found, bounds[0], names[0])
    marks, bound = lookups.answered_by, bounds[-1]
    source: Any = names[0]
    if len({*names}) > 1:
        source = np.array(["", *names], dtype=object).take(marks)
    if any(map(np.ndim, bounds)) or len({*bounds}) > 1:
        bound = bound if isinstance(bound, np.ndarray) else np.full(len(marks), bound)
        for mark, each in enumerate(bounds[:-1], start=1):
            np.copyto(bound, each, where=marks == mark)
    return Answer(lookups.found, bound, source)
