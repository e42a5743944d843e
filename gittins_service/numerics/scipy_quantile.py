"""SciPy's Beta quantile, steered round the places where it loses digits or time."""

import numpy as np
import scipy  # its submodules load on first use

from ..core.checks import FloatArray
from ..core.deadline import pieces

# For large whole parameters SciPy 1.17 takes routes that are off by 1e-9 (a few successes in 1e9)
# or by 1e-2 (alpha of exactly 1,000). The next float up avoids them, at a cost of 1e-16.
_NUDGE_ABOVE = 1000.0
_NUDGE = 2.0**-52

# With both parameters large, its search can stop 1e-10 short.
_POLISH_PRODUCT_ABOVE = 1e13

# With a tiny parameter, it can give 0.5 for a quantile of 0, or NaN.
_CHECKED_BELOW, _CHECKED_WITHIN = 1e-3, 1e-11

# From here up in both parameters, SciPy takes as long as 2 ms. The expansion is then within 1e-12,
# down to the least tail that a policy can ask for, 1e-41.
_EXPANSION_FROM = 1e6

_FIRST_PIECE = 64  # states; SciPy takes 2 to 50 microseconds for each


def quantile_by_scipy(alpha: FloatArray, beta: FloatArray, upper_tail: FloatArray) -> FloatArray:
    """Of flat arrays, with tails under 1."""
    quantiles = np.empty(len(alpha))
    for piece in pieces(len(alpha), _FIRST_PIECE):
        parts, found = (alpha[piece], beta[piece], upper_tail[piece]), quantiles[piece]
        if (normal := np.minimum(*parts[:2]) >= _EXPANSION_FROM).any():
            found[normal] = _cornish_fisher(*(part[normal] for part in parts))
            found[~normal] = _from_scipy(*(part[~normal] for part in parts))
        else:
            found[:] = _from_scipy(*parts)
    return quantiles


def _cornish_fisher(alpha: FloatArray, beta: FloatArray, upper_tail: FloatArray) -> FloatArray:
    """From five cumulants of the log-odds. They are polygamma functions, here in series."""
    u, v = 1 / alpha, 1 / beta
    variance = u + v + (u**2 + v**2) / 2
    deviation = np.sqrt(variance)
    skew = (v**2 - u**2 + v**3 - u**3) / deviation**3
    kurtosis = 2 * (u**3 + v**3) / deviation**4
    fifth = 6 * (v**4 - u**4) / deviation**5
    z = -scipy.special.ndtri(upper_tail)
    square = z * z
    standardised = (
        z
        + skew * (square - 1) / 6
        + kurtosis * z * (square - 3) / 24
        - skew**2 * z * (2 * square - 5) / 36
        + fifth * (square * (square - 6) + 3) / 120
        - skew * kurtosis * (square * (square - 5) + 2) / 24
        + skew**3 * (square * (12 * square - 53) + 17) / 324
    )
    shift = (v - u) / 2 + (v**2 - u**2) / 12 + deviation * standardised  # from log(alpha / beta)
    tilted: FloatArray = alpha + alpha * scipy.special.expm1(shift)
    return tilted / (tilted + beta)


def _from_scipy(alpha: FloatArray, beta: FloatArray, upper_tail: FloatArray) -> FloatArray:
    nudge = 1 + _NUDGE * (alpha + beta > _NUDGE_ABOVE)
    quantiles: FloatArray = scipy.special.betainccinv(alpha * nudge, beta * nudge, upper_tail)
    if (rough := alpha * beta > _POLISH_PRODUCT_ABOVE).any():
        parts = (part[rough] for part in (alpha, beta, upper_tail, quantiles))
        quantiles[rough] = _polish(*parts)
    if (tiny := np.minimum(alpha, beta) < _CHECKED_BELOW).any():
        quantiles[tiny] = _mend(*(part[tiny] for part in (alpha, beta, upper_tail, quantiles)))
    return quantiles


def _mend(
    alpha: FloatArray, beta: FloatArray, upper_tail: FloatArray, found: FloatArray
) -> FloatArray:
    """Bisect on the tail, wherever that shows a quantile to be wrong."""
    low, high = np.maximum(found - _CHECKED_WITHIN, 0), np.minimum(found + _CHECKED_WITHIN, 1)
    before, after = scipy.special.betaincc(alpha, beta, [low, high])
    if (is_right := (before >= upper_tail) & (after <= upper_tail)).all():
        return found
    point = np.full(len(found), 0.5)
    for halvings in range(2, 54):
        is_low = scipy.special.betaincc(alpha, beta, point) > upper_tail
        point += np.where(is_low, 1, -1) * 0.5**halvings
    return np.where(is_right, found, point)


def _polish(
    alpha: FloatArray, beta: FloatArray, upper_tail: FloatArray, quantile: FloatArray
) -> FloatArray:
    """One step of Newton's method on the tail, which SciPy gets right."""
    log_density = (
        scipy.special.xlogy(alpha - 1, quantile)
        + scipy.special.xlog1py(beta - 1, -quantile)
        - scipy.special.betaln(alpha, beta)
    )
    excess = scipy.special.betaincc(alpha, beta, quantile) - upper_tail
    polished: FloatArray = quantile + excess * np.exp(-log_density)
    return polished
