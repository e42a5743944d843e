"""Sums, logarithms and exponentials for kernels, with a relative error under 1e-14.

log1p and expm1 go by way of log and exp, which are three times as quick, where that loses little.
Those `in_lanes` have no call or branch, so that a loop over them is vectorised.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import double
from numba.extending import intrinsic

from ..core.checks import FloatArray
from .jit import inlined, unfused

_SMALL = 1 / 64
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_LOG_TWO = 0.693145751953125, 1.4286068203094173e-06  # the first part's multiples are exact
_WHOLE = 1.5 * 2**52  # a sum with this is rounded to a whole number, which its last bits hold
# In each, the next term would be under 1e-16 of the first.
_ATANH_SERIES = tuple(2 / power for power in range(19, 0, -2))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_STIRLING_SERIES = -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12
_STIRLING_FROM = 8  # the next term is then 1e-14


@inlined
def log1p(x: float) -> float:
    return math.log(1 + x) if abs(x) > _SMALL else math.log1p(x)


@inlined
def expm1(x: float) -> float:
    return math.exp(x) - 1 if abs(x) > _SMALL else math.expm1(x)


def _from_llvm(name: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = arguments[0].type
        kind = ir.FunctionType(number, [number] * 3)
        return builder.call(builder.module.declare_intrinsic(name, [number], kind), arguments)

    return intrinsic(lambda typing, x, y, z: (double(double, double, double), generate))


# x y + z, in one instruction where the CPU has it. Being asked for, it is so in every lane alike.
multiply_add = _from_llvm("llvm.fmuladd")
fused_multiply_add = _from_llvm("llvm.fma")  # rounded once on any CPU, however slowly


@unfused
def polynomial(x: float, coefficients: tuple[float, ...]) -> float:
    """An even number of coefficients, the highest first. Two at a step, to halve the wait."""
    square, total = x * x, multiply_add(coefficients[0], x, coefficients[1])
    for at in range(2, len(coefficients), 2):
        total = multiply_add(total, square, multiply_add(coefficients[at], x, coefficients[at + 1]))
    return float(total)


@unfused
def log_in_lanes(x: float, less_one: float) -> float:
    """log x for a normal x > 0, given x - 1 too."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)  # from 0.707 to 1.414
    excess = mantissa - 1 if exponent else less_one
    ratio = excess / (2 + excess)
    series = polynomial(ratio * ratio, _ATANH_SERIES)
    return float(multiply_add(ratio, series, np.int32(exponent) * math.log(2)))


@unfused
def exp_in_lanes(x: float) -> float:
    """e^x, with x held between -700 and 700."""
    x = min(max(x, -700.0), 700.0)
    rounded = multiply_add(x, 1 / math.log(2), _WHOLE)
    doublings = rounded - _WHOLE
    rest = multiply_add(doublings, -_LOG_TWO[1], multiply_add(doublings, -_LOG_TWO[0], x))
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return float(polynomial(rest, _EXP_SERIES) * power)


@unfused
def log(x: float) -> float:
    """`log_in_lanes`, where x is not near 1, or the digits of a small result do not matter."""
    return log_in_lanes(x, x - 1)


@unfused
def stirling_error(a: float) -> float:
    """log Gamma(a), less Stirling's formula. A small a is first moved up."""
    moved = a if a >= _STIRLING_FROM else a + _STIRLING_FROM
    inverse, product = 1 / moved, 1.0
    error = inverse * polynomial(inverse * inverse, _STIRLING_SERIES)
    if a < _STIRLING_FROM:
        for step in range(_STIRLING_FROM):
            product *= (a + step) * inverse
        error -= (a - 0.5) * log(a * inverse) + log(product) + _STIRLING_FROM
    return error


@inlined
def add_up(values: FloatArray) -> float:
    """A cached kernel that calls `values.sum()` loads a fifth of a second of numba and SciPy."""
    total = 0.0
    for place in range(len(values)):
        total += values[place]
    return total
