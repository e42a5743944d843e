"""The KL upper confidence bound: the largest q with pulls kl(mean, q) <= exploration.

With q = mean + x and y = -log((1 - q) / (1 - mean)),

    kl(mean, q) = (1 - mean) y - mean log(1 + x / mean)

is convex in y, close to linear as q nears 1, and keeps its digits when x or the mean is tiny.

Halley's method finds y. Means of 0 and 1 have closed forms.
"""

import math

import numpy as np

from ..core.checks import FloatArray, Floats, flat
from .elementary import expm1, log1p
from .jit import brief_kernel, kernel

_LAST_STEP = 3e-5  # relative; Halley's method cubes it


@brief_kernel
def one_kl_upper(successes: float, failures: float, exploration: float) -> float:
    if failures == 0:
        return 1.0
    pulls = successes + failures
    mean, rest, allowed = successes / pulls, failures / pulls, exploration / pulls
    if successes == 0:
        return -expm1(-allowed)
    spread = math.sqrt(2 * mean * rest * allowed)
    if spread <= 1e-7 * min(mean, rest):  # the normal approximation is exact to 1e-14
        return mean + spread
    y = (spread + allowed * (2 - mean) / 3) / rest
    while True:
        x = -rest * expm1(-y)
        q = mean + x
        newton = (rest * y - mean * log1p(x / mean) - allowed) * q / x
        step = newton / max(1 - newton * mean * (rest - x) / (2 * q * x), 0.5)
        if not abs(step) > _LAST_STEP * min(y, 1.0):
            return min(q - (rest - x) * step * (1 + step / 2), 1.0)
        y -= step


@kernel
def kl_upper_each(
    successes: FloatArray, failures: FloatArray, exploration: FloatArray, index: FloatArray
) -> None:
    for state in range(len(index)):
        index[state] = one_kl_upper(successes[state], failures[state], exploration[state])


def kl_upper(successes: Floats, failures: Floats, exploration: Floats) -> Floats:
    if not isinstance(successes, np.ndarray):
        return one_kl_upper(float(successes), float(failures), float(exploration))
    index = np.empty(successes.shape)
    ones, zeros = (np.array(part, np.float64).ravel() for part in (successes, failures))
    kl_upper_each(ones, zeros, flat(exploration, index.shape), index.reshape(-1))
    return index
