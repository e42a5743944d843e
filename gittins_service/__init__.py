"""Finite-horizon Gittins indices and other bandit policies, in process or over HTTP.

The names here are the public interface. Each loads on first use, so a program that only talks to
a server never imports numba, SciPy, h5py or FastAPI.
"""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bandit import Bandit as Bandit
    from .client.asynchronous import AsyncClient as AsyncClient
    from .client.synchronous import Client as Client
    from .engine import Engine as Engine
    from .engine.solving import solve_index as solve_index
    from .errors import GittinsError as GittinsError
    from .errors import InvalidInputError as InvalidInputError
    from .errors import ServerError as ServerError
    from .errors import SolverLimitError as SolverLimitError
    from .errors import StoreError as StoreError
    from .game import Arm as Arm
    from .policies import DMED as DMED
    from .policies import KLUCB as KLUCB
    from .policies import MOSS as MOSS
    from .policies import UCB as UCB
    from .policies import UCB2 as UCB2
    from .policies import BayesUCB as BayesUCB
    from .policies import BiasedKLUCB as BiasedKLUCB
    from .policies import Gittins as Gittins
    from .policies import Greedy as Greedy
    from .policies import KInf as KInf
    from .policies import KLUCBPlus as KLUCBPlus
    from .policies import Policy as Policy
    from .policies import Thompson as Thompson
    from .policies import Uniform as Uniform
    from .priors import fit_prior as fit_prior
    from .results import Allocation as Allocation
    from .results import Answer as Answer
    from .results import Choice as Choice
    from .results import TableInfo as TableInfo
    from .simulation import Simulation as Simulation
    from .simulation import simulate as simulate
    from .source import Source as Source
    from .store.exact.build import build_table as build_table
    from .yardsticks.bounds import k_inf as k_inf
    from .yardsticks.two_arms import two_arm_value as two_arm_value

_EXPORTS = {
    "bandit": ["Bandit"],
    "client.asynchronous": ["AsyncClient"],
    "client.synchronous": ["Client"],
    "priors": ["fit_prior"],
    "engine": ["Engine"],
    "errors": [
        "GittinsError",
        "InvalidInputError",
        "ServerError",
        "SolverLimitError",
        "StoreError",
    ],
    "game": ["Arm"],
    "policies": [
        "BayesUCB",
        "BiasedKLUCB",
        "DMED",
        "Gittins",
        "Greedy",
        "KInf",
        "KLUCB",
        "KLUCBPlus",
        "MOSS",
        "Policy",
        "Thompson",
        "UCB",
        "UCB2",
        "Uniform",
    ],
    "results": ["Allocation", "Answer", "Choice", "TableInfo"],
    "engine.solving": ["solve_index"],
    "source": ["Source"],
    "simulation": ["Simulation", "simulate"],
    "store.exact.build": ["build_table"],
    "yardsticks.bounds": ["k_inf"],
    "yardsticks.two_arms": ["two_arm_value"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:  # type checkers would otherwise accept any misspelt name
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        was_collecting = gc.isenabled()
        gc.disable()  # importing makes little garbage, and looking for it adds a tenth
        try:
            globals()[name] = getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
        finally:
            if was_collecting:
                gc.enable()
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
