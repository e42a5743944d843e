import math

import mpmath
import numba
from hypothesis import given
from hypothesis import strategies as st

from gittins_service.numerics import elementary

log1p = numba.njit(lambda x: elementary.log1p(x))
expm1 = numba.njit(lambda x: elementary.expm1(x))
log_in_lanes = numba.njit(lambda x, less_one: elementary.log_in_lanes(x, less_one))
exp_in_lanes = numba.njit(lambda x: elementary.exp_in_lanes(x))
stirling_error = numba.njit(lambda x: elementary.stirling_error(x))


def is_close(found, exact):
    return abs(found - exact) <= 1e-14 * abs(exact)


@given(st.floats(-20, 2), st.sampled_from([-1, 1]))
def test_near_zero(exponent, sign):
    x = sign * 10**exponent
    assert is_close(expm1(x), mpmath.expm1(x))
    if x > -1:
        assert is_close(log1p(x), mpmath.log1p(x))
        assert is_close(log_in_lanes(1 + x, x), mpmath.log1p(x))


@given(st.floats(1e-300, 1e300) | st.floats(0.5, 2))
def test_log_of_any_size(x):
    assert is_close(log_in_lanes(x, x - 1), math.log(x))


@given(st.floats(-700, 700) | st.floats(-1, 1))
def test_exp_of_any_size(x):
    assert is_close(exp_in_lanes(x), mpmath.exp(x))


def test_exp_neither_overflows_nor_underflows():
    assert [exp_in_lanes(x) for x in (-math.inf, 1e300)] == [
        exp_in_lanes(-700.0),
        exp_in_lanes(700.0),
    ]


@given(st.floats(-100, 13).map(lambda power: 10**power) | st.floats(0.1, 20))
def test_stirlings_error(x):
    with mpmath.workdps(50):
        formula = (mpmath.mpf(x) - 0.5) * mpmath.log(x) - x + mpmath.log(2 * mpmath.pi) / 2
        exact = mpmath.loggamma(x) - formula
    assert abs(stirling_error(x) - exact) <= 2e-14 * max(exact, 1)
