"""The Beta quantile: SciPy's, steered round the places where it loses digits."""

from typing import Any

import numpy as np
import scipy  # its submodules load on first use

from ..checks import FloatArray, Floats, flat
from ..distinct import distinct

# For large whole parameters SciPy 1.17 takes routes that are off by 1e-9 (a few successes in 1e9)
# or by 1e-2 (alpha of exactly 1,000). The next float up avoids them, at a cost of 1e-16.
_NUDGE_ABOVE = 1000.0
_NUDGE = 2.0**-52

# With both parameters large, its search can stop 1e-10 short.
_POLISH_PRODUCT_ABOVE = 1e13

_WORTH_SEARCHING = range(100, 140_000)  # states, for repeats; more would overflow the cache


def beta_quantile(alpha: Floats, beta: Floats, upper_tail: Floats) -> Floats:
    """The point with `upper_tail` above it. One minus a tiny tail would have lost its digits."""
    if isinstance(alpha, float) or alpha.size not in _WORTH_SEARCHING:
        return _quantile(alpha, beta, upper_tail)
    firsts, numbers = distinct(alpha, beta, upper_tail)  # a simulation's runs share few states
    parts = (flat(part, alpha.shape).take(firsts) for part in (alpha, beta, upper_tail))
    return np.take(_quantile(*parts), numbers).reshape(alpha.shape)


def _quantile(alpha: Floats, beta: Floats, upper_tail: Floats) -> Floats:
    nudge = 1 + _NUDGE * (alpha + beta > _NUDGE_ABOVE)
    quantile: Any = scipy.special.betainccinv(alpha * nudge, beta * nudge, upper_tail)
    rough = (alpha * beta > _POLISH_PRODUCT_ABOVE) & (upper_tail < 1)
    if isinstance(alpha, float):
        return float(_polish(alpha, beta, upper_tail, quantile) if rough else quantile)
    quantiles: FloatArray = np.asarray(quantile)
    if np.any(rough):
        parts = (
            np.broadcast_to(part, np.shape(rough))[rough]
            for part in (alpha, beta, upper_tail, quantiles)
        )
        quantiles[rough] = _polish(*parts)
    return quantiles


def _polish(alpha: Floats, beta: Floats, upper_tail: Floats, quantile: Floats) -> Floats:
    """One step of Newton's method on the tail, which SciPy gets right."""
    log_density = (
        scipy.special.xlogy(alpha - 1, quantile)
        + scipy.special.xlog1py(beta - 1, -quantile)
        - scipy.special.betaln(alpha, beta)
    )
    excess = scipy.special.betaincc(alpha, beta, quantile) - upper_tail
    polished: Floats = quantile + excess * np.exp(-log_density)
    return polished
