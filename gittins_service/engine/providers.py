"""The chain of index providers: exact tables, then the shipped table, then the solver."""

import math
from typing import Any

import numpy as np

from ..core.checks import Floats, flat
from ..core.errors import StoreError
from ..core.results import Answer
from ..rewards.family import IndexKind, Row, ScalarFormula
from ..store.catalogue import Catalogue
from ..store.provider import CompiledProvider, Limits, Lookups, Provider
from .solving import SOLVERS


class ProviderChain:
    """Each state goes to the first provider that holds it within the tolerance."""

    def __init__(self, catalogue: Catalogue, limits: Limits) -> None:
        self._catalogue, self._limits = catalogue, limits

    def answer(self, kind: IndexKind, state: tuple[Any, ...], tolerance: float | None) -> Answer:
        tolerance = tolerance or math.inf
        if type(state[0]) is float:
            return self._one(kind, state, tolerance)
        shape = np.shape(state[0])
        answer = self._each(
            kind, Lookups.of(*[flat(part, shape) for part in state], tolerance=tolerance)
        )
        answer.index = answer.index.reshape(shape)
        if isinstance(answer.error_bound, np.ndarray):
            answer.error_bound = answer.error_bound.reshape(shape)
        if isinstance(answer.source, np.ndarray):
            answer.source = answer.source.reshape(shape)
        return answer

    def reader(self, kind: IndexKind) -> ScalarFormula:
        catalogue, key = self._catalogue, " ".join(kind)  # text is quicker to look up

        def keep_readers() -> list[tuple[Any, ...]]:
            readers = catalogue.readers  # first, so that a refresh meanwhile drops these too
            tables = catalogue.tables(kind)
            readers[key] = [(each.most_term, each.read_from_memory, each.name) for each in tables]
            return readers[key]

        def read(prior: Any, counts: tuple[Any, ...], term: float) -> Row:
            alpha, beta = prior[0] + counts[0], prior[1] + counts[1]
            for most_term, read_table, name in catalogue.readers.get(key) or keep_readers():
                if term <= most_term:
                    index, bound = read_table(alpha, beta, term)
                    if index >= 0.0:
                        return index, bound, name, alpha, beta
                    if index < 0.0:  # NaN is neither
                        break
            answer = self._one(kind, (alpha, beta, term), math.inf)
            return answer.index, answer.error_bound, answer.source, alpha, beta

        return read

    def compiled(self, kind: IndexKind, states: int) -> CompiledProvider | None:
        """The tables of the chain, for a kernel with this many states."""
        chain = None
        for table in reversed(self._catalogue.tables(kind)):
            chain = table.compiled(states, chain)
        return chain

    def _one(self, kind: IndexKind, state: tuple[Any, ...], tolerance: float) -> Answer:
        for provider in self._catalogue.tables(kind):
            try:
                index, bound = provider.read_one(state, self._limits)
            except StoreError as error:
                self._catalogue.discard(provider, error)
                continue
            if bound <= tolerance and index == index:  # NaN if it lacks the state
                return Answer(index, bound, provider.name, None, None)
        answer = self._each(kind, Lookups.of(*map(np.atleast_1d, state), tolerance=tolerance))
        return Answer(
            answer.index.item(), np.ravel(answer.error_bound).item(), answer.source, None, None
        )

    def _each(self, kind: IndexKind, lookups: Lookups) -> Answer:
        marks, left = lookups.answered_by, len(lookups.found)
        names: list[str] = []
        bounds: list[Floats] = []
        chain: tuple[Provider, ...] = *self._catalogue.tables(kind), SOLVERS[kind]
        for provider in chain:
            try:
                filled, bound = provider.fill(lookups, len(names) + 1, self._limits)
            except StoreError as error:
                self._catalogue.discard(provider, error)
                marks[marks > len(names)] = 0
                lookups.found[marks == 0] = 0
                continue
            if filled or not left:
                names.append(provider.name)
                bounds.append(bound)
            if not (left := left - filled):
                break
        return _merged(lookups, names, bounds)


def _merged(lookups: Lookups, names: list[str], bounds: list[Floats]) -> Answer:
    """Each provider's name and bound, in the order of their marks, as one value or one by state."""
    source: Any = names[0]
    marks, bound = lookups.answered_by, bounds[-1]
    if len(names) > 1 and len({*names}) > 1:
        source = np.array(["", *names], dtype=object).take(marks)
    if len(names) > 1 and (any(map(np.ndim, bounds)) or len({*bounds}) > 1):
        bound = bound if isinstance(bound, np.ndarray) else np.full(len(marks), bound)
        for mark, each in enumerate(bounds[:-1], start=1):
            np.copyto(bound, each, where=marks == mark)
    return Answer(lookups.found, bound, source, None, None)
