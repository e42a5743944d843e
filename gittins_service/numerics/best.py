"""Each arm's probability of having the highest mean, and its expected loss.

All arms share one grid of Gauss-Legendre panels. It starts at the highest of their lower limits,
since the best mean is never below that, and each panel suits the narrowest arm that it meets.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from ..core.checks import FloatArray
from .jit import inlined, kernel

# A family's limits leave out a mass of at most e^-12 below and e^-25 above. The upper tail of a
# vague arm can be all of a well-known arm's loss.
LOWER_TAIL = 12.0
UPPER_TAIL = 25.0

_USUAL_EDGES = 16
_NODES, _WEIGHTS = legendre.leggauss(8)
# From a function's values at the nodes to its integrals from each node up to 1.
_INTEGRALS = -legendre.legval(
    _NODES, legendre.legint(np.linalg.inv(legendre.legvander(_NODES, len(_NODES) - 1)), lbnd=1)
)


class Posteriors(NamedTuple):
    """Independent laws by arm and game, on a working scale that rises with the mean.

    A density may bend on the scale of `width` near `centre`, and only more slowly further away.
    `log_density` is normalised, and takes points by (game, point) to (arm, game, point).
    """

    mean: FloatArray
    centre: FloatArray
    width: FloatArray
    low: FloatArray
    high: FloatArray
    log_density: Callable[[FloatArray], FloatArray]
    to_mean: Callable[[FloatArray], FloatArray]


def best_and_loss(posteriors: Posteriors) -> tuple[FloatArray, FloatArray]:
    """P(the arm's mean is the highest) and E[the highest mean - the arm's], by arm and game."""
    arms, games = posteriors.mean.shape
    edges = _edges(posteriors)
    halves = (edges[:, 1:, None] - edges[:, :-1, None]) / 2
    points = (edges[:, :-1, None] + halves * (1 + _NODES)).reshape(games, -1)
    logs = np.maximum(posteriors.log_density(points), -700)  # exp is slow where it underflows
    density = np.exp(logs).reshape(arms, games, -1, len(_NODES)) * halves

    # Each distribution function is 1 less the mass above, as the grid leaves out lower tails.
    masses = density @ _WEIGHTS
    below = (1 + masses - masses[..., ::-1].cumsum(axis=-1)[..., ::-1])[..., None]
    below = np.maximum(below - density @ _INTEGRALS, 1e-30)
    wins = (density / below * (below.prod(axis=0) * _WEIGHTS)).reshape(arms, games, -1)

    best = wins.sum(axis=-1)
    total = best.sum(axis=0)
    highest = (wins.sum(axis=0) * posteriors.to_mean(points)).sum(axis=-1) / total
    highest = np.maximum(highest, posteriors.mean.max(axis=0))
    # An infinite mean makes every loss infinite.
    return best / total, highest - np.where(highest < np.inf, posteriors.mean, 0)


def _edges(posteriors: Posteriors) -> FloatArray:
    """By game and edge. A game that needs fewer panels ends in empty ones."""
    centre, width, low, high = (np.array(part.T, order="C") for part in posteriors[1:5])
    edges = np.empty((len(low), _USUAL_EDGES))
    while (count := _place_edges(centre, width, low, high, edges)) > edges.shape[1]:
        edges = np.empty((len(edges), count))
    return edges[:, :count]


@kernel
def _place_edges(
    centre: FloatArray, width: FloatArray, low: FloatArray, high: FloatArray, edges: FloatArray
) -> int:
    """By game and arm. Returns the most that a game has, even if there was no room for them."""
    most = 1
    for game in range(len(edges)):
        edge = end = -np.inf
        for arm in range(low.shape[1]):
            edge, end = max(edge, low[game, arm]), max(end, high[game, arm])
        edges[game], count = edge, 1
        while edge < end:
            edge = min(edge + _panel(centre[game], width[game], high[game], edge), end)
            edges[game, count:], count = edge, count + 1
        most = max(most, count)
    return most


@inlined
def _panel(centre: FloatArray, width: FloatArray, high: FloatArray, edge: float) -> float:
    """The highest of many like arms is narrower than any one of them: hence the `crowding`."""
    shortest, crowding = np.inf, 0.0
    for arm in range(len(centre)):
        if high[arm] >= edge:
            span = max(0.75 * abs(centre[arm] - edge), 4.5 * width[arm])
            if span < shortest:
                shortest, crowding = span, crowding * (span / shortest) ** 8
            crowding += (shortest / span) ** 8
    return float(shortest / crowding ** (1 / 8))
