import math
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gittins_service import (
    DMED,
    KLUCB,
    UCB,
    Engine,
    Gittins,
    Greedy,
    InvalidInputError,
    Thompson,
    Uniform,
)
from gittins_service.policies.registry import POLICIES
from tests.support.policies import make

ARMS = {
    "A": {"successes": 30, "failures": 970},
    "B": {"successes": 41, "failures": 959, "pending": 50},
    "C": {"successes": 2, "failures": 78},
}
FORWARD = {"rule": "forward-looking"}
GITTINS = Gittins(horizon=100_000)


def named(*counts):
    fields = ("successes", "failures", "pending")
    return {str(n): dict(zip(fields, arm, strict=False)) for n, arm in enumerate(counts)}


def pull_by_pull(policy, arms, batch, runs=10_000):
    """The rule as published, on posterior-predictive outcomes, with no chunks."""
    engine, world, (a, b) = Engine(), np.random.default_rng(1), policy.default_prior() or (1, 1)
    ones, zeros, pending = (
        np.tile([arm.get(field, 0) for arm in arms.values()], (runs, 1))
        for field in ("successes", "failures", "pending")
    )
    start = int((ones + zeros + pending)[0].sum())

    def pull(pulled):
        won = world.random(ones.shape) < (a + ones) / (a + b + ones + zeros)
        ones[pulled & won] += 1
        zeros[pulled & ~won] += 1

    for late in range(pending.max()):
        pull(pending > late)
    before = ones + zeros
    for t in range(start, start + batch):
        index = engine.index(policy, t, ones, zeros).index
        draw = (index == index.max(axis=1, keepdims=True)) * (1 + world.random(index.shape))
        pull(draw == draw.max(axis=1, keepdims=True))
    return (ones + zeros - before).mean(axis=0) / batch


@pytest.mark.parametrize(
    ("policy", "arms", "batch"),
    [
        (Gittins(horizon=20), named((0, 0), (2, 1)), 5),
        (Gittins(horizon=5000), named((3, 40, 200), (5, 45)), 300),
        (Gittins(horizon=600), named((0, 0), (5, 5), (60, 40)), 490),
        (KLUCB(), named((0, 0), (0, 0, 3), (9, 30)), 300),
        (UCB(), named((3, 97), (10, 290)), 400),
        (Greedy(), named((0, 0), (5, 4), (60, 40)), 300),
    ],
)
def test_weights_follow_the_published_rule(engine, policy, arms, batch):
    weights = [
        [*engine.allocate(policy, arms, batch, seed=seed, **FORWARD).weights.values()]
        for seed in range(12)
    ]
    assert np.mean(weights, axis=0) == pytest.approx(pull_by_pull(policy, arms, batch), abs=0.015)
    assert np.std(weights, axis=0).max() < 0.014  # 0.009, estimated from twelve draws


def test_a_large_batch_gives_a_new_arm_no_free_exploration(engine):
    arms = named((450, 550), (0, 0))
    weights = [
        engine.allocate(Greedy(), arms, 20_000, seed=seed, **FORWARD).weights["1"]
        for seed in range(12)
    ]
    assert np.mean(weights) == pytest.approx(
        pull_by_pull(Greedy(), arms, 20_000, 4000)[1], abs=0.025
    )


def test_chunks_hide_no_bias(engine):
    arms = named((3000, 97_000), (30, 969))
    weights = [
        engine.allocate(GITTINS, arms, 5000, seed=seed, **FORWARD).weights["0"]
        for seed in range(12)
    ]
    assert np.mean(weights) == pytest.approx(0.798, abs=0.01)  # from pull-by-pull play


@pytest.mark.parametrize("small", [1e-100, 1e-3, 0.01])
def test_priors_with_mass_beyond_a_float(engine, small):
    """With one parameter at 1, a Beta variable is a power of a uniform one."""
    for first, second in [((1, small), (1, 9 * small)), ((9 * small, 1), (small, 1))]:
        weights = engine.allocate(
            Thompson(), {"A": {"prior": first}, "B": {"prior": second}}, 1
        ).weights
        assert weights["A"] == pytest.approx(0.9, abs=3e-4)


def test_monte_carlo_error_on_ten_arms(engine):
    arms = named(*[(20 + arm, 980 - arm) for arm in range(10)])
    results = [
        engine.allocate(Gittins(horizon=10**7), arms, 10_000, seed=seed, **FORWARD)
        for seed in range(30)
    ]
    spread = np.std([[*result.weights.values()] for result in results], axis=0)
    assert max(result.standard_error for result in results) <= 0.009
    assert spread.max() == pytest.approx(results[0].standard_error, rel=0.3)


@pytest.mark.parametrize(
    "posteriors",
    [
        [(31, 971), (42, 960), (3, 79)],
        [(0.5, 0.5), (2, 1)],
        [(15, 2), *[(1, 1)] * 39],
        [(1, 1), (2e6, 1e8), (2.001e6, 1e8)],
        [(n, 50) for n in range(1, 31)],
    ],
)
def test_thompson_and_the_summaries(source, posteriors):
    laws = [stats.beta(*posterior) for posterior in posteriors]
    result = source.allocate(
        Thompson(), {str(n): {"prior": each} for n, each in enumerate(posteriors)}, 10
    )
    levels = (np.arange(4000) + 0.5) / 4000
    for law, (name, arm) in zip(laws, result.arms.items(), strict=True):
        points = law.ppf(levels)
        best = np.prod([other.cdf(points) for other in laws if other is not law], axis=0).mean()
        assert result.weights[name] == pytest.approx(best, abs=3e-4)
        assert arm.probability_best == pytest.approx(best, abs=3e-4)
        assert (arm.mean, *arm.interval) == pytest.approx(
            (law.mean(), *law.interval(0.95)), rel=1e-9
        )


arms = st.fixed_dictionaries(
    {},
    optional={
        "successes": st.sampled_from([0, 1, 30, 10**8]),
        "failures": st.sampled_from([0, 1, 1000, 10**8]),
        "pending": st.sampled_from([0, 7, 10**6]),
    },
)


@settings(max_examples=150)
@given(
    st.sampled_from([policy for policy in POLICIES.values() if not policy.has_memory]),
    st.lists(arms, min_size=1, max_size=5),
    st.sampled_from([1, 10, 1000, 10**8]),
    st.sampled_from([0, 0.01, 1 / 6]),
    st.sampled_from([5, 10**9]),
    st.sampled_from(["equal-indices"] * 4 + ["forward-looking"]),
)
def test_properties(policy, counts, batch, floor, horizon, rule):
    arms = dict(zip("abcdef", [counts[0], *counts], strict=False))
    result = Engine().allocate(make(policy, horizon=horizon), arms, batch, floor, rule=rule)
    assert abs(math.fsum(result.weights.values()) - 1) <= 1e-12
    assert min(result.weights.values()) >= floor
    assert result.weights["a"] == result.weights["b"]
    assert sum(arm.probability_best for arm in result.arms.values()) == pytest.approx(1)


@pytest.mark.parametrize("policy", [Gittins(horizon=500), GITTINS, Thompson(), UCB(), Uniform()])
def test_every_server_and_every_retry_agree(engine, client, policy):
    arms = named((3, 17), (4, 9, 2), (0, 0))
    result = client.allocate(policy, arms, 100)
    assert result == client.allocate(policy, arms, 100) == engine.allocate(policy, arms, 100)
    assert result.weights == Engine().allocate(policy, arms, 100).weights  # with no tables


def test_weights_follow_names(source):
    whole = source.allocate(GITTINS, ARMS, 5000)
    assert all(
        source.allocate(GITTINS, dict(order), 5000) == whole for order in permutations(ARMS.items())
    )
    rest = source.allocate(GITTINS, {"C": ARMS["C"], "B": ARMS["B"]}, 5000, t=whole.t)
    assert [*rest.weights] == ["C", "B"]
    assert rest.weights == pytest.approx({name: whole.weights[name] for name in "BC"}, abs=0.06)
    assert rest.arms["B"].index == whole.arms["B"].index


def test_floors_and_a_control(source):
    free = source.allocate(Thompson(), ARMS, 5000).weights
    held = source.allocate(Thompson(), ARMS, 5000, 0.01, control="A", control_share=0.3).weights
    assert free["A"] < 0.3 == held["A"]
    assert held["B"] / held["C"] == pytest.approx(free["B"] / free["C"])
    assert source.allocate(GITTINS, ARMS, 50, floor=1 / 3).weights == pytest.approx(
        dict.fromkeys(ARMS, 1 / 3)
    )


@pytest.mark.parametrize("policy", [Gittins, Thompson, KLUCB])
def test_past_the_horizon_play_is_greedy(source, policy):
    result = source.allocate(policy(horizon=100), ARMS, 1000)
    assert result.past_horizon
    assert result.weights == source.allocate(Greedy(), ARMS, 1000).weights


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"floor": 0.34}, "floor"),
        ({"floor": -0.1}, "floor"),
        ({"floor": 0.2, "control": "A", "control_share": 0.7}, "floor"),
        ({"control": "Z", "control_share": 0.1}, "control"),
        ({"control_share": 0.1}, "control"),
        ({"control": "A"}, "control_share"),
        ({"batch": 0}, "batch"),
        ({"policy": DMED()}, "policy"),
        ({"arms": {"A": {"prior": (0.01, 1)}, "B": {}}} | FORWARD, "policy"),
        ({"policy": Gittins(horizon=10**10)}, "policy"),
        ({"arms": named(*[()] * 1001)}, "arms"),
        ({"arms": named(*[()] * 101)} | FORWARD, "arms"),
        ({"arms": {"A": {"values": [0.5], "counts": [1]}}, "policy": UCB()}, "arms.A.values"),
    ],
)
def test_refusals(source, change, field):
    with pytest.raises(InvalidInputError, match=f"^{field}: "):
        source.allocate(**{"policy": GITTINS, "arms": ARMS, "batch": 100} | change)


@pytest.mark.parametrize(("control_share", "expected"), [(0.25, 0.5), (0.7, 0.7)])
def test_a_floor_moves_tied_arms_only_when_it_binds(control_share, expected):
    arms = {name: {"successes": 0, "failures": 0} for name in "AB"}
    allocation = Engine().allocate(Greedy(), arms, 1000, control="A", control_share=control_share)
    assert allocation.weights == pytest.approx({"A": expected, "B": 1 - expected})


@pytest.mark.parametrize("rivals", [29, 70])
def test_arms_out_of_reach_take_little_of_the_solvers_budget(rivals):
    """No shipped table holds an alpha of 0.05."""
    arms = {f"b{n}": {"failures": 300 + n} for n in range(rivals)}
    arms["A"] = {"successes": 500, "failures": 500}
    policy = Gittins(horizon=10**5, prior=(0.05, 1))
    assert Engine().allocate(policy, arms, 1000).weights["A"] == 1
