from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gittins_service import InvalidInputError, SolverLimitError, solve_index
from tests.support import plain

parameters = st.floats(-3, 6).map(lambda exponent: 10**exponent)
rounds = st.integers(1, 400)


@pytest.mark.parametrize("name", ["short_horizon_indices.csv", "long_horizon_indices.csv"])
def test_reference_indices(name):
    columns = plain.reference_indices(name)
    alpha, beta, remaining, index = columns[:, columns[2] <= 100_000]
    assert np.abs(solve_index(alpha, beta, remaining) - index).max() <= 1e-9


@pytest.mark.parametrize("remaining", [1, 2, 3, 4])
@pytest.mark.parametrize(("alpha", "beta"), [(1, 1), (3, 2), (Fraction(1, 2), 7), (40, 1)])
def test_exact_fractions(alpha, beta, remaining):
    exact = plain.exact_index(alpha, beta, remaining)
    assert solve_index(alpha, beta, remaining) == pytest.approx(float(exact), abs=1e-14)


@pytest.mark.parametrize("remaining", [2, 5, 30, 150])
@pytest.mark.parametrize("tolerance", [1e-3, 1e-9, 1e-12])
def test_tolerance_holds_against_bisection(remaining, tolerance):
    alpha, beta = 10 ** np.random.default_rng(remaining).uniform(-3, 5, (2, 30))
    error = solve_index(alpha, beta, remaining, tolerance) - plain.bisected_index(
        alpha, beta, remaining
    )
    assert -tolerance <= error.min() <= error.max() <= 1e-13


def test_the_band_moves_through_every_place_in_its_groups():
    generator = np.random.default_rng(8)
    for remaining in range(2, 60):
        alpha, beta = 10 ** generator.uniform(-2, 3, (2, 12))
        error = solve_index(alpha, beta, remaining) - plain.bisected_index(alpha, beta, remaining)
        assert -1e-9 <= error.min() <= error.max() <= 1e-13


def test_extreme_parameters():
    values = [1e-100, 1e-9, 1, 1e9, 1e12]
    alpha, beta = (grid.ravel() for grid in np.meshgrid(values, values))
    expected = plain.bisected_index(alpha, beta, 50)
    assert np.abs(solve_index(alpha, beta, 50) - expected).max() <= 1e-9


@pytest.mark.parametrize(("alpha", "beta"), [(2, 1e9), (1e-30, 1)])
def test_rare_events_keep_their_digits(alpha, beta):
    expected = plain.bisected_index(alpha, beta, 200, steps=150)[0]
    assert solve_index(alpha, beta, 200) == pytest.approx(expected, rel=1e-9, abs=0)


@given(parameters, parameters, rounds)
def test_properties(alpha, beta, remaining):
    mean, index = alpha / (alpha + beta), solve_index(alpha, beta, remaining)
    assert solve_index(alpha, beta, 1) == mean
    assert mean <= index <= 1
    assert solve_index(alpha + 1, beta, remaining) > index > solve_index(alpha, beta + 1, remaining)
    assert solve_index(alpha, beta, remaining + 1) >= index - 1e-13


def test_arrays_broadcast_and_equal_scalars():
    alpha, remaining = np.array([[1], [2.5], [1]]), [700, 3, 9000, 700]
    index = solve_index(alpha, 4, remaining)
    assert index.tolist() == [[solve_index(a, 4, r) for r in remaining] for a in alpha[:, 0]]
    assert type(solve_index(np.float32(1), np.int8(1), np.array(3))) is float
    assert solve_index([], 1, 5).shape == (0,)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("alpha", 0),
        ("alpha", [1, np.nan]),
        ("alpha", np.array([0], np.float32)),
        ("beta", np.inf),
        ("beta", "1"),
        ("remaining", 0),
        ("remaining", 2.5),
        ("remaining", True),
        ("tolerance", 0),
        ("tolerance", np.nan),
    ],
)
def test_refusals(field, value):
    with pytest.raises(InvalidInputError, match=f"^{field}: must be"):
        solve_index(**{"alpha": 1, "beta": 1, "remaining": 5, field: value})


@pytest.mark.parametrize("remaining", [10**9 + 1, [5, 10**12]])
def test_limit(remaining):
    with pytest.raises(SolverLimitError, match=r"^remaining: .*limit of 1,000,000,000"):
        solve_index(1, 1, remaining, tolerance=0.01)


@pytest.mark.parametrize(
    ("alpha", "remaining", "tolerance"),
    [(300, 10**9, 1e-9), (300, 10**9, 1e-6), (np.linspace(290, 300, 100), 10**7, 1e-9)],
)
def test_hours_of_work_are_refused_with_a_tolerance_that_can_be_had(alpha, remaining, tolerance):
    with pytest.raises(SolverLimitError, match=r"^tolerance: is too tight") as refusal:
        solve_index(alpha, 9700, remaining, tolerance)
    offer = float(refusal.value.reason.split()[-1])
    assert offer < 4e-6
    assert np.all(solve_index(alpha, 9700, remaining, offer) > 0.03)


def test_the_tolerance_picks_the_method():
    exact = solve_index(30, 970, 50_000)
    scale = exact - 0.03
    assert 1e-9 < abs(solve_index(30, 970, 50_000, 4.1e-4 * scale) - exact) <= 4.1e-4 * scale
    assert abs(solve_index(30, 970, 50_000, 3.9e-4 * scale) - exact) <= 1e-9
    mixed = solve_index([30, 30, 1], [970, 970, 1], [50_000, 100, 50_000], 4.1e-4 * scale)
    assert abs(mixed[0] - exact) > 1e-9
    alone = [solve_index(*state, 4.1e-4 * scale) for state in ((30, 970, 100), (1, 1, 50_000))]
    assert mixed[1:].tolist() == alone
