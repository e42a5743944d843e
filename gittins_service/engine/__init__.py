"""The source that answers in process."""

import math
import os
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike

from ..core import checks
from ..core.results import Allocation, Answer, Choice, Comparison, TableInfo
from ..decisions.choice import choose_arm
from ..decisions.chooser import Chooser
from ..interface.requests import AllocateRequest, CompareRequest, Game
from ..interface.source import SOLVER_BUDGET, Source
from ..policies import Policy
from ..policies.registry import check_policy
from ..rewards import DEFAULT_REWARDS
from ..rewards.family import States
from ..store.catalogue import Catalogue
from ..store.provider import Limits
from ..store.values import TABLE_MEMORY
from .allocation import allocate_batch
from .comparison import compare_arms
from .compiled import CompiledIndex, compiled_index
from .providers import ProviderChain

_MOST_POLICIES = 256


class Engine(Source):
    """Answers in process, from exact tables, the shipped tables, the solver and formulas.

    It may be shared by threads, forked and pickled.

    Parameters
    ----------
    directory : path, optional
        A folder of exact tables. With none, it still answers at any horizon.
    solver_budget : float
        The solver's work in one call, in units of a nanosecond or two.
    table_memory : float
        The bytes of exact tables that may be copied into memory.

    Examples
    --------
    >>> from gittins_service import Gittins
    >>> round(Engine().index(Gittins(horizon=500), t=10, successes=3, failures=2).index, 3)
    0.838
    """

    def __init__(
        self,
        directory: str | os.PathLike[str] | None = None,
        *,
        solver_budget: float = SOLVER_BUDGET,
        table_memory: float = TABLE_MEMORY,
    ) -> None:
        budget = checks.real(solver_budget, "solver_budget", 0, math.inf)
        memory = checks.real(table_memory, "table_memory", 0, 1e18)
        self._settings: dict[str, Any] = {"solver_budget": budget, "table_memory": memory}
        self._catalogue = Catalogue(None if directory is None else Path(directory), memory)
        self._providers = ProviderChain(self._catalogue, Limits(budget))
        self._scalar_indices: dict[int, tuple[Any, ...]] = {}  # by the policy's id

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled engine opens its folder afresh."""
        return partial(type(self), **self._settings), (self._catalogue.directory,)

    def index(
        self,
        policy: Policy,
        t: ArrayLike,
        successes: ArrayLike | None = None,
        failures: ArrayLike | None = None,
        tolerance: float | None = None,
        *,
        seed: int | None = None,
        **state: ArrayLike | None,
    ) -> Answer:
        # One plainly valid state skips the general checks, which cost more than its lookup.
        if type(t) is int and type(successes) is int and type(failures) is int and not state:
            bound = self._scalar_indices.get(id(policy)) or self._bind(policy)
            formula, schedule, prior, end, _ = bound
            if 0 <= successes <= successes + failures <= t < end and tolerance is seed is None:
                return Answer(*formula(prior, (successes, failures), schedule(t)))
        return super().index(policy, t, successes, failures, tolerance, seed=seed, **state)

    def _bind(self, policy: Policy) -> tuple[Any, ...]:
        """Its scalar index, which holds before round `end`. The policy is kept, to keep its id."""
        bound: tuple[Any, ...] = None, None, None, 0, policy
        if check_policy(policy).is_built_in and policy.rewards == DEFAULT_REWARDS:
            scalar = policy.scalar_index(self._providers)
            if scalar and scalar.schedule:
                end = policy.horizon or checks.MAX_COUNT
                bound = scalar.formula, scalar.schedule, policy.default_prior(), end, policy
        if len(self._scalar_indices) >= _MOST_POLICIES:
            self._scalar_indices.clear()
        self._scalar_indices[id(policy)] = bound
        return bound

    def tables(self) -> list[TableInfo]:
        return [table.info for table in self._catalogue.exact_tables()]

    def close(self) -> None:
        self.move_to(None)

    def refresh(self) -> None:
        """Take up the folder's new, replaced and removed tables. Calls under way go on."""
        self._catalogue.refresh()

    # For the server.

    def move_to(self, directory: Path | None) -> None:
        """Follow another folder from now on, even if it cannot be read yet."""
        self._catalogue.move_to(directory)

    def table_path(self, name: str) -> Path | None:
        """The file of the exact table in use that has this name."""
        tables = self._catalogue.exact_tables()
        return next((table.path for table in tables if table.info.name == name), None)

    def limited(self, solver_budget: float, checks_slices: bool) -> Self:
        """An engine on the same open tables, with other limits on what a call may wait for."""
        engine = object.__new__(type(self))
        vars(engine).update(vars(self))
        engine._providers = ProviderChain(self._catalogue, Limits(solver_budget, checks_slices))
        engine._scalar_indices = {}
        return engine

    def index_checked(self, policy: Policy, states: States, tolerance: float | None) -> Answer:
        return policy.evaluate(states, self._providers, tolerance)

    def choose_checked(self, game: Game) -> Choice:
        return choose_arm(game, self._providers)

    def chooser(self, policy: Policy, names: Collection[str]) -> Chooser | None:
        return Chooser(policy, names, self._providers)

    def compiled_index(self, policy: Policy, states: int) -> CompiledIndex | None:
        """For a kernel that ranks this many Bernoulli states at a time."""
        return compiled_index(policy, self._providers, states)

    def allocate_checked(self, request: AllocateRequest) -> Allocation:
        return allocate_batch(request, self.index_checked)

    def compare_checked(self, request: CompareRequest) -> Comparison:
        return compare_arms(request)
