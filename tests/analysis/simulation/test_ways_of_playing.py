"""Streaks and compiled rounds play the same games as ranking one round at a time."""

import numpy as np
import pytest

from gittins_service import (
    KLUCB,
    UCB,
    BayesUCB,
    DiscountedGittins,
    Engine,
    Gittins,
    KInf,
    Thompson,
    build_table,
    simulate,
)
from gittins_service.analysis.simulation.compiled import CompiledRounds
from gittins_service.analysis.simulation.rounds import Rounds
from gittins_service.analysis.simulation.streaks import Streaks
from tests.support.policies import Optimist, every_policy

GAMES = [
    {"means": [0.1, 0.2], "runs": 9},
    {"means": [0.5, 0.5, 0.45], "runs": 1, "discount": 0.99, "points": 7},
    {"arms": 5, "runs": 6, "points": 10_000},
    {"means": [0, 1], "runs": 3, "discount": 0},
]
SUITED = [each for each in every_policy(horizon=300) if not (each.is_random or each.has_memory)]


def played(policy, engine, horizon=300, seed=3, **game):
    result = simulate([policy], horizon=horizon, seed=seed, source=engine, **game)
    return result.policies[policy.name]


def assert_same_as_round_by_round(way, policy, engine, games):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rounds, "play", None)
        if way is Streaks:
            patch.setattr(Engine, "compiled_index", lambda *_: None)
        else:
            patch.setattr(Streaks, "suits", None)
        together = [played(policy, engine, **game) for game in games]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Engine, "compiled_index", lambda *_: None)
        patch.setattr(Streaks, "suits", lambda runs: False)
        one_by_one = [played(policy, engine, **game) for game in games]
    for ours, plain in zip(together, one_by_one, strict=True):
        assert all((ours.counts[name] == plain.counts[name]).all() for name in plain.counts)
        np.testing.assert_allclose(ours.curve.regret, plain.curve.regret, 1e-12, 1e-12)
        np.testing.assert_allclose(
            ours.curve.standard_error, plain.curve.standard_error, 1e-9, 1e-12
        )
        assert np.array_equal(ours.discounted_rewards, plain.discounted_rewards)


@pytest.mark.parametrize(
    "policy", [*SUITED, Gittins(horizon=10**6), Optimist()], ids=lambda policy: policy.name
)
def test_streaks(engine, policy):
    assert_same_as_round_by_round(Streaks, policy, engine, GAMES)


@pytest.mark.parametrize(
    "policy",
    [
        Gittins(horizon=300),
        DiscountedGittins(discount=0.9),
        BayesUCB(c=1, horizon=300),
        BayesUCB(prior=(0.01, 1)),  # some rounds need SciPy
        Thompson(prior=(0.5, 2)),
        UCB(),
        KLUCB(exploration="k-strategy"),
        KInf(),
    ],
    ids=lambda policy: policy.name,
)
def test_compiled_rounds(policy):
    games = [game | {"runs": game["runs"] + 2} for game in GAMES] + [{"arms": 3, "runs": 2000}]
    assert_same_as_round_by_round(CompiledRounds, policy, Engine(), games)


@pytest.mark.parametrize("memory", [0, 20_000, 1e9])
def test_compiled_rounds_read_the_chain_of_tables_in_order(tmp_path, memory):
    """The coarse table changes the games, so a state that went to the wrong table would show."""
    build_table(40, directory=tmp_path, progress=False)
    build_table(50, directory=tmp_path, tolerance=0.02, progress=False)
    policy, game = Gittins(horizon=60), {"arms": 3, "runs": 300, "horizon": 60}
    engine = Engine(tmp_path, table_memory=memory)
    assert_same_as_round_by_round(CompiledRounds, policy, engine, [game, game])
    assert played(policy, engine, **game).regret != played(policy, Engine(), **game).regret


def test_compiled_rounds_leave_to_the_solver_what_no_table_holds():
    game = {"means": [0.2, 0.4], "runs": 5, "horizon": 30}
    policy = Gittins(horizon=30, prior=(0.05, 1))
    assert_same_as_round_by_round(CompiledRounds, policy, Engine(), [game])


def test_draws_that_were_supposed_in_vain_do_not_bias_thompson_sampling(engine):
    game = {"means": [0.3, 0.6], "horizon": 60}
    regrets = [played(Thompson(), engine, runs=2, seed=seed, **game).regret for seed in range(2000)]
    plain = played(Thompson(), engine, runs=4000, **game)
    assert np.mean(regrets) == pytest.approx(plain.regret, abs=4 * 2**0.5 * plain.standard_error)
