"""The compiled work that policies ask for, and the order in which Gittins sources are tried."""

import math
from typing import Any

import numpy as np

from ..checks import FloatArray, Floats, IntArray, Ints
from ..errors import StoreError
from ..formulas.k_inf import k_inf_upper
from ..formulas.kl import kl_upper
from ..formulas.quantile import beta_quantile
from ..results import Answer
from ..solver.states import solve_states
from ..store.catalogue import Catalogue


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
        answer = self._each(np.ravel(alpha), np.ravel(beta), np.ravel(remaining), tolerance)
        index, error_bound, source = (
            part.reshape(np.shape(alpha)) if isinstance(part, np.ndarray) else part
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

    def _each(
        self, alpha: FloatArray, beta: FloatArray, remaining: IntArray, tolerance: float
    ) -> Answer:
        parts: list[tuple[IntArray, Answer]] = []
        waiting = np.arange(len(alpha))
        for table in self._catalogue.tables:
            try:
                index, bound = table.read_each(alpha, beta, remaining, self._checks_slices)
            except StoreError as error:
                self._catalogue.discard(table, error)
                continue
            lacking = np.isnan(index) | (bound > tolerance)
            count = np.count_nonzero(lacking)
            if count == 0:
                return _merge([*parts, (waiting, Answer(index, bound, table.name))])
            if count < len(index):
                held = ~lacking
                bound = bound[held] if isinstance(bound, np.ndarray) else bound
                parts.append((waiting[held], Answer(index[held], bound, table.name)))
                alpha, beta, remaining = alpha[lacking], beta[lacking], remaining[lacking]
                waiting = waiting[lacking]
        return _merge([*parts, (waiting, self._solve(alpha, beta, remaining, tolerance))])

    def _solve(
        self, alpha: FloatArray, beta: FloatArray, remaining: IntArray, tolerance: float
    ) -> Answer:
        index, bound = solve_states(
            alpha, beta, remaining, tolerance, self._solver_budget, "horizon"
        )
        return Answer(index, bound, "solver")


def _merge(parts: list[tuple[IntArray, Answer]]) -> Answer:
    """One answer from several, each of which has one source and gives its states' positions."""
    if len(parts) == 1:
        return parts[0][1]
    total = sum(len(positions) for positions, _ in parts)

    def by_state(field: str) -> Any:
        values = [getattr(answer, field) for _, answer in parts]
        if all(np.isscalar(value) and value == values[0] for value in values):
            return values[0]
        merged = np.empty(total, dtype=np.result_type(*map(np.asarray, values)))
        for (positions, _), value in zip(parts, values, strict=True):
            merged[positions] = value
        return merged

    return Answer(by_state("index"), by_state("error_bound"), by_state("source"))
