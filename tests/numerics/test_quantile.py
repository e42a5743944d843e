import mpmath
import numpy as np
import pytest
from scipy import special

from gittins_service import KLUCB, BayesUCB, BiasedKLUCB, Engine
from gittins_service.numerics.quantile import beta_quantile, new_scratch, search_each, search_one
from tests.support import plain


def assert_is_quantile(index, alpha, beta, tail):
    assert plain.beta_upper_tail(alpha, beta, index * (1 + 1e-10)) <= tail, (alpha, beta)
    assert plain.beta_upper_tail(alpha, beta, index * (1 - 1e-10)) >= tail, (alpha, beta)


def test_the_reference_tail_is_mpmaths():
    for x in (0.01, 0.2, 0.7):
        expected = mpmath.betainc(3.5, 11, x, 1, regularized=True)
        assert float(plain.beta_upper_tail(3.5, 11, x)) == pytest.approx(float(expected), rel=1e-13)


@pytest.mark.parametrize("pulls", [2, 10, 1000, 10**6, 10**8, 10**9])
@pytest.mark.parametrize("prior", [(1, 1), (0.5, 0.5), (1.7, 104)])
def test_against_mpmath(pulls, prior):
    shares = (0, 1, 5, 30, 999, pulls // 10**6, pulls // 50, pulls // 2, pulls - 999, pulls - 1)
    for successes in {share for share in (*shares, pulls) if 0 <= share <= pulls}:
        for t in (pulls, 1000 * pulls):
            answer = Engine().index(BayesUCB(prior=prior), t, successes, pulls - successes)
            assert_is_quantile(answer.index, answer.alpha, answer.beta, mpmath.mpf(1) / t)


@pytest.mark.parametrize("policy", [BayesUCB(), BayesUCB(c=20, horizon=10**12)])
@pytest.mark.parametrize("alpha", [9.9e5, 1e6, 3e7, 1e12])
@pytest.mark.parametrize("beta", [1e6, 3e7, 1e12])
def test_large_parameters_against_mpmath(policy, alpha, beta):
    policy = type(policy)(**dict(policy) | {"prior": (alpha, beta)})
    rounds = [20, 10**12 - 1] + [2] * (min(alpha, beta) < 1e7)  # the reference is slow at a median
    for t, in_array in zip(rounds, Engine().index(policy, rounds, 0, 0).index, strict=True):
        index = Engine().index(policy, t, 0, 0).index
        assert_is_quantile(index, alpha, beta, 1 / mpmath.mpf(policy.confidence(t)))
        assert in_array == pytest.approx(index, rel=1e-15)


def test_the_search_against_mpmath_at_any_level():
    generator = np.random.default_rng(5)
    alpha, beta = 0.25 * 4e4 ** generator.random((2, 150))
    tails = np.concatenate([generator.random(75), 10 ** -generator.uniform(1, 41, 75)])
    found = np.empty(150)
    assert search_each(alpha, beta, tails, found, new_scratch()) < 10
    for state, quantile in zip(zip(alpha, beta, tails, strict=True), found, strict=True):
        assert search_one(*state) == pytest.approx(quantile, rel=0, abs=0, nan_ok=True)
        if quantile >= 0:
            assert plain.beta_upper_tail(*state[:2], quantile * (1 + 1e-12)) <= state[2], state
            assert plain.beta_upper_tail(*state[:2], quantile * (1 - 1e-12)) >= state[2], state


@pytest.mark.parametrize("tail", [0.975, 0.5, 0.025, 1e-4, 1e-41])
def test_every_kind_of_state_is_answered_whatever_its_neighbours(tail):
    generator = np.random.default_rng(6)
    alpha, beta = 10 ** generator.uniform(-1.2, 7, (2, 5000))
    found = beta_quantile(alpha, beta, tail)
    assert np.all(special.betaincc(alpha, beta, np.minimum(found * (1 + 1e-10), 1)) <= tail)
    assert np.all(special.betaincc(alpha, beta, found * (1 - 1e-10)) >= tail)
    order = generator.permutation(5000)[:777]
    assert (beta_quantile(alpha[order], beta[order], tail) == found[order]).all()


def test_tiny_parameters():
    generator = np.random.default_rng(7)
    alpha, beta = 10 ** generator.uniform(-100, 3, (2, 3000))
    tail = 10 ** -generator.uniform(0, 41, 3000)
    found = beta_quantile(alpha, beta, tail)
    assert np.all(special.betaincc(alpha, beta, np.minimum(found + 1e-10, 1)) <= tail)
    assert np.all(special.betaincc(alpha, beta, np.maximum(found - 1e-10, 0)) >= tail)
    # Nearly all of this law is at 0, but for alpha / beta of it at 1.
    assert (
        beta_quantile(1e-52, 1e-11, 1e-39) < 1e-10 < 1 - 1e-10 < beta_quantile(1e-52, 1e-11, 1e-42)
    )
    assert beta_quantile(1e-8, 1e-8, 0.5) == pytest.approx(0.5, abs=1e-10)


def test_medians_at_the_largest_parameters():
    """(alpha - 1/3) / (alpha + beta - 2/3) is within 1 / alpha^2. SciPy would take half an hour."""
    failures = np.arange(1_000_000) % 3
    answer = Engine().index(BayesUCB(prior=(1e12, 9e11)), 2, 0, failures)
    expected = (answer.alpha - 1 / 3) / (answer.alpha + answer.beta - 2 / 3)
    assert np.abs(answer.index - expected).max() <= 1e-15


def test_c_sets_the_level():
    answer = Engine().index(BayesUCB(c=5, horizon=500), t=100, successes=3, failures=20)
    assert_is_quantile(answer.index, 4, 21, 1 / (100 * mpmath.log(500) ** 5))


@pytest.mark.parametrize("policy", [BayesUCB(), BayesUCB(c=20, horizon=10**12, prior=(0.01, 3))])
def test_there_is_no_other_weak_spot(policy):
    """SciPy's tail function is sound where its inverse is not, and fast enough to search widely."""
    successes, failures = (10 ** np.random.default_rng(3).uniform(0, 11.5, (2, 40_000))).astype(int)
    successes[:5000], failures[5000:10_000] = np.arange(5000), np.arange(5000)
    t = successes + failures
    answer = Engine().index(policy, t, successes, failures)
    tail = 1 / policy.confidence(t)
    above = np.minimum(answer.index * (1 + 1e-10), 1)
    assert np.all(special.betaincc(answer.alpha, answer.beta, above) <= tail)
    assert np.all(special.betaincc(answer.alpha, answer.beta, answer.index * (1 - 1e-10)) >= tail)


@pytest.mark.parametrize("c", [0, 5])
def test_the_papers_kl_bounds(c):
    generator, horizon = np.random.default_rng(4), 10**6
    t = np.concatenate([[2] * 20, 10 ** generator.uniform(0.31, 5.9, 180)]).astype(int)
    pulls = generator.integers(1, np.minimum(t, 10 ** generator.integers(0, 6, len(t))) + 1)
    successes = generator.integers(0, pulls + 1)
    bayes, upper = (
        Engine().index(policy(c=c, horizon=horizon), t, successes, pulls - successes).index
        for policy in (BayesUCB, KLUCB)
    )
    assert np.all(bayes <= upper + 1e-12)
    exploration = np.log(t / (pulls + 2)) + c * np.log(np.log(horizon))
    defined = exploration >= 0  # otherwise no x meets the lower bound's condition
    states = zip(
        *(part[defined].tolist() for part in (successes, pulls + 1, exploration)), strict=True
    )
    assert defined.sum() > 100
    biased = (
        Engine().index(BiasedKLUCB(c=c, horizon=horizon), t, successes, pulls - successes).index
    )
    assert np.all(bayes[defined] >= biased[defined])
    assert np.all(bayes[defined] >= [plain.kl_upper(*state) for state in states])
