"""`Bernoulli`'s methods for one arm in plain numbers, as `ScalarFormula`s.

For one state, building `States` and going through its methods takes longer than the index itself.
These call the same kernels and tables, and a test holds them to the same results.
"""

import math
from collections.abc import Iterator
from typing import Any

from .. import numerics
from .family import FORMULA_ERROR, Row


def quantile(prior: Any, counts: Any, upper_tail: float) -> Row:
    alpha, beta = prior[0] + counts[0], prior[1] + counts[1]
    index = numerics.one_beta_quantile(alpha, beta, upper_tail)
    return index, FORMULA_ERROR, "formula", alpha, beta


def draw(prior: Any, counts: Any, chance: tuple[int, Iterator[int]]) -> Row:
    """`chance` is the round's seed, and the arms' places as they come."""
    alpha, beta = prior[0] + counts[0], prior[1] + counts[1]
    index = numerics.scalar_sampler()(alpha, beta, chance[0], next(chance[1]))
    return index, FORMULA_ERROR, "formula", alpha, beta


def posterior_mean(prior: Any, counts: Any, _: object) -> Row:
    alpha, beta = prior[0] + counts[0], prior[1] + counts[1]
    return alpha / (alpha + beta), FORMULA_ERROR, "formula", alpha, beta


def kl_upper(prior: None, counts: Any, exploration: float) -> Row:
    index = numerics.one_kl_upper(float(counts[0]), float(counts[1]), exploration)
    return index, FORMULA_ERROR, "formula", None, None


def hoeffding_upper(prior: None, counts: Any, exploration: float) -> Row:
    pulls = counts[0] + counts[1]
    index = counts[0] / pulls + math.sqrt(exploration / pulls) if pulls else math.inf
    return index, FORMULA_ERROR, "formula", None, None


FORMULAS: dict[str, Any] = {
    each.__name__: each for each in (quantile, draw, posterior_mean, kl_upper, hoeffding_upper)
} | {"k_inf_upper": kl_upper}
