import numpy as np
import pytest
from scipy import stats

from gittins_service import Bandit, Engine, Thompson

COUNT = 200_000


def draws(prior, seed=1, count=COUNT):
    return Engine().index(Thompson(prior=prior), 0, np.zeros(count, int), 0, seed=seed).index


@pytest.mark.parametrize(
    "prior",
    [(1, 1), (0.5, 0.5), (0.05, 30), (1.001, 1.001), (2, 0.7), (3, 2), (1.7, 1e9), (3e9, 1e9)],
)
def test_draws_follow_the_posterior(prior):
    levels = stats.beta(*prior).cdf(draws(prior))
    assert stats.kstest(levels, "uniform").pvalue > 1e-3
    for tail in (levels, 1 - levels):
        assert stats.binomtest(int((tail < 1e-3).sum()), COUNT, 1e-3).pvalue > 1e-4


def test_tiny_parameters_put_the_draws_at_the_ends():
    found = draws((1e-100, 3e-100))
    assert np.all((found < 1e-100) | (found == 1))
    assert stats.binomtest(int((found == 1).sum()), COUNT, 0.25).pvalue > 1e-3
    assert draws((1e-100, 1e12)).max() < 1e-100


def test_neighbouring_places_and_seeds_are_independent():
    first, second = draws((2, 3), seed=2**64 - 2), draws((2, 3), seed=2**64 - 1)
    for one, other in [(first, second), (first[1:], first[:-1]), (first[1:], second[:-1])]:
        assert abs(np.corrcoef(one, other)[0, 1]) < 4 / COUNT**0.5


def test_a_draw_depends_on_its_seed_and_place_alone():
    many = draws((0.4, 3), seed=2**63, count=100)
    assert (many[:7] == draws((0.4, 3), seed=2**63, count=7)).all()
    assert many[0] == Engine().index(Thompson(prior=(0.4, 3)), 0, 0, 0, seed=2**63).index
    assert not np.isin(draws((0.4, 3), seed=None, count=100), draws((0.4, 3), None, 100)).any()


def test_a_seeded_bandit_picks_each_arm_as_often_as_it_is_best():
    """Beta(2, 1) beats Beta(1, 2) with probability 5 / 6. Pending pulls leave that alone."""
    bandit = Bandit(Thompson(), {"A": {"successes": 1}, "B": {"failures": 1}}, Engine(), seed=5)
    wins = 0
    for _ in range(20_000):
        wins += bandit.choose() == "A"
    assert stats.binomtest(wins, 20_000, 5 / 6).pvalue > 1e-3
