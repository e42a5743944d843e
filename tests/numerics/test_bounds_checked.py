"""Kernels have no bounds checks. Here each runs once with them on, in a process of its own."""

import importlib
import os
import pkgutil
import subprocess
import sys
import tempfile

import numpy as np
import pytest
from numba.extending import is_jitted

import gittins_service
from gittins_service import (
    KLUCB,
    DiscountedGittins,
    Engine,
    Gittins,
    build_table,
    simulate,
    solve_index,
    two_arm_value,
)
from gittins_service.engine.providers import ProviderChain
from gittins_service.engine.solving import SOLVERS
from gittins_service.policies.registry import POLICIES
from gittins_service.store.catalogue import Catalogue
from gittins_service.store.provider import Limits, read_each
from tests.support import plain
from tests.support.policies import make, takes_fractions


def test_no_kernel_reads_or_writes_outside_its_arrays():
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    command = [sys.executable, "-m", "tests.numerics.test_bounds_checked"]
    subprocess.run(command, env=environment, cwd=plain.DATA.parents[1], check=True)


def solve_and_look_up(generator, folder):
    for prior in [(1e-100, 0.5), (400, 0.7), (3e4, 1e6), (1, 1)]:
        build_table(70, prior, folder, tolerance=5e-8, progress=False)
    remaining, successes, failures = plain.table_states(72)
    for memory in (0, 50_000, 1e9):
        engine = Engine(folder, table_memory=memory)
        engine.index(Gittins(horizon=72), 72 - remaining, successes, failures)
        engine.index(Gittins(horizon=70), 69, 69, 0)
    alpha, beta = 10 ** generator.uniform(-4, 12, (2, 300))
    solve_index(alpha, beta, generator.integers(1, 300, 300))
    solve_index(alpha[:12], beta[:12], 10 ** generator.integers(5, 10, 12), tolerance=1e-3)
    for prior in [(0.1, 0.1), (0.1, 1e9), (1e9, 0.1), (1e9, 1e9)]:
        for t in (0, [0, 10**9 - 2, 10**9 - 1]):
            engine.index(Gittins(horizon=10**9, prior=prior), t, 0, 0)


def solve_and_look_up_normal(generator):
    evidence = np.append(10 ** generator.uniform(-3, 10, 20), [1e-100, 1e100, 1e-100, 1e100])
    future = np.append(10 ** generator.uniform(-1, 7, 20), [0, 0, 10**9 - 1, 10**9 - 1])
    terms = {"horizon": future.astype(np.int64) + 1, "discount": future / (1 + future)}
    chain = ProviderChain(Catalogue(None), Limits())
    for criterion, term in terms.items():
        read_each(SOLVERS["normal", criterion], evidence, term)
        chain.answer(("normal", criterion), (evidence, term), None)
        chain.answer(("normal", criterion), (1.0, term[-1].item()), None)


def solve_and_look_up_discounted(generator, folder):
    for prior, discount in [
        ((1e-100, 0.5), 0),
        ((400, 0.7), 0.9),
        ((3e4, 1e6), 0.5),
        ((1, 1), 0.8),
    ]:
        build_table(None, prior, folder, discount=discount, pulls=500, progress=False)
    _, successes, failures = plain.slice_states(503)
    for memory in (0, 200_000, 1e9):
        engine = Engine(folder, table_memory=memory)
        engine.index(DiscountedGittins(discount=0.8), 600, successes, failures)
        engine.index(DiscountedGittins(discount=0.8), 600, 500, 0)
    alpha, beta = 10 ** generator.uniform(-4, 12, (2, 100))
    solve_index(alpha, beta, discount=generator.uniform(0, 0.98, 100))
    solve_index(alpha[:6], beta[:6], discount=1 - 0.1 ** np.arange(4, 10), tolerance=1e-3)
    for prior in [(0.1, 0.1), (0.1, 1e9), (1e9, 0.1), (1e9, 1e9)]:
        for discount in (0, 1 - 1e-9):
            for t in (0, [0, 1]):
                engine.index(DiscountedGittins(discount=discount, prior=prior), t, 0, 0)


def play():
    for kind in POLICIES.values():
        policy, game = make(kind, horizon=30), {"horizon": 30, "runs": 67, "seed": 1}
        simulate([policy], arms=3, **game)
        Engine().index(policy.for_arms(2), 9, 3, 4)
        simulate([policy], arms=8, discount=0.9, **game)  # too many for streaks
        simulate([policy], arms=2, **game | {"runs": 2})
        if takes_fractions(kind):
            simulate([policy], laws=[{0.25: 1, 1: 1}, {0: 1, 0.5: 3}], **game)
        if not kind.has_memory:
            simulate([policy], arms=3, batch=7, delay=1, **game)
        if not (kind.has_memory or kind.is_random):
            two_arm_value(9, policy)
    two_arm_value(9)
    two_arm_value(9, means=[0.3, 0.5])
    generator = np.random.default_rng(3)
    for arms, periods in [(1, 2), (3, 9), (9, 3)]:
        pulls = generator.integers(0, 900, (arms, periods))
        counts = {
            str(n): {"pulls": each, "mean": 1 + np.arange(periods)} for n, each in enumerate(pulls)
        }
        for rule in ("equal-indices", "forward-looking"):
            Engine().allocate(KLUCB(rewards="poisson"), counts, 70, rule=rule)


def kernels():
    for found in pkgutil.walk_packages(gittins_service.__path__, "gittins_service."):
        if ".cuda." not in found.name and ".server" not in found.name:
            yield from filter(is_jitted, vars(importlib.import_module(found.name)).values())


if __name__ == "__main__":
    from gittins_service.store.exact.layout import read_one

    with pytest.raises(IndexError):  # so the checks are on
        read_one(np.zeros(0, np.float32), np.array([-1, 0]), 1.0, 1.0, None, 0.1, 1.0, 1.0, 1)
    with tempfile.TemporaryDirectory() as folder:
        solve_and_look_up(np.random.default_rng(1), folder)
        solve_and_look_up_discounted(np.random.default_rng(2), folder)
    solve_and_look_up_normal(np.random.default_rng(1))
    play()
    # A new kernel needs a run above. One that only other kernels call may have come in with them.
    functions = [each.py_func for each in kernels()]
    called = {
        id(each.__globals__.get(name)) for each in functions for name in each.__code__.co_names
    }
    idle = {each.__name__ for each in kernels() if not each.signatures and id(each) not in called}
    assert not idle, idle
