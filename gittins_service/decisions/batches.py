"""A policy's shares of a batch, by either rule, and the floors under them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.checks import FloatArray, IntArray
from ..interface.requests import Rule
from ..policies import BayesUCB, Policy
from ..rewards.family import States
from . import core
from .core import Evaluate
from .filling import FEWEST_OUTCOMES, fill_batch, is_settled, leading_arms
from .forward_looking import ImaginedRuns

_BAYES_UCB = BayesUCB()
_LEAST_CONFIDENCE = 1000  # as its t, or a handful of pulls would settle a game


class Batch(NamedTuple):
    """`size` and the states' `t` are by game; the rest by arm and game."""

    states: States
    pending: IntArray
    size: IntArray
    floors: FloatArray  # each arm's least share, which need only broadcast

    def repeated(self, times: int) -> "Batch":
        states = self.states.map(lambda part: part.repeat(times, axis=1))
        return self._replace(
            states=states, pending=self.pending.repeat(times, axis=1), size=self.size.repeat(times)
        )


def sampled_shares(
    policy: Policy,
    batch: Batch,
    rule: Rule,
    evaluate: Evaluate,
    runs: int,
    generator: np.random.Generator,
) -> FloatArray:
    """Shares by arm, game and sample; an exact rule has one sample. Their mean, once it has been
    through `raise_to_floors`, is the weights.
    """
    own_rounds = core.rounds_before_horizon(policy, batch.states.t, batch.size)
    fixed = _fixed_shares(policy, batch, evaluate, runs, generator) if own_rounds.any() else None
    if fixed is not None and (own_rounds == batch.size).all():
        return fixed
    if rule == "equal-indices":
        filled = _equal_indices(policy, batch, evaluate)[..., None]
        own_share = (own_rounds / batch.size)[:, None]
        return filled if fixed is None else own_share * fixed + (1 - own_share) * filled
    many, own_rounds = batch.repeated(runs), own_rounds.repeat(runs)
    imagined = ImaginedRuns(many.states, many.pending, many.size, generator)
    if fixed is None:
        imagined.play(own_rounds, policy, evaluate)
    else:
        imagined.split(own_rounds, fixed.mean(axis=2).repeat(runs, axis=1))
    imagined.play(many.size - own_rounds, policy, evaluate)
    return (imagined.pulls / many.size).reshape(*batch.pending.shape, runs)


def _equal_indices(policy: Policy, batch: Batch, evaluate: Evaluate) -> FloatArray:
    """Indices are those of the batch's last round, as nothing that it shows is of use before."""
    batch = batch._replace(states=batch.states.at(batch.states.t + batch.size - 1))
    states, pending, size, floors = batch
    if (size == 1).all():
        return _evenly_among_highest(core.rank(policy, states, evaluate, pending)[0])
    mean, deviation = states.posterior_mean(), np.sqrt(states.posterior_variance())
    leaders = leading_arms(mean, states.pulls, size, deviation)

    def priorities(extra: FloatArray) -> FloatArray:
        at_knots = states.map(lambda part: part[:, None].repeat(len(extra), axis=1))
        ranked = core.rank(policy, at_knots, evaluate, pending[:, None] + extra[:, 0])
        return np.asarray(ranked[0]).swapaxes(0, 1)

    def priorities_of(arms: IntArray, games: IntArray, extra: FloatArray) -> FloatArray:
        alone = states.map(lambda part: part[arms, games][None])
        return np.asarray(
            core.rank(policy, alone, evaluate, pending[arms, games][None] + extra)[0][0]
        )

    # An arm that has no mean of its own borrows its game's.
    may_stand_alone = states.pulls.all() or (states.prior is not None and np.isfinite(mean).all())
    return fill_batch(priorities, size, leaders, floors, priorities_of if may_stand_alone else None)


def _fixed_shares(
    policy: Policy, batch: Batch, evaluate: Evaluate, runs: int, generator: np.random.Generator
) -> FloatArray | None:
    """A policy that chooses at random spreads a batch by itself: by how often each arm wins."""
    if (shares := policy.shares(batch.states)) is not None:
        return shares[..., None]
    if not core.is_random(policy, batch.states, evaluate):
        return None
    many = batch.repeated(runs)
    seeded = many.states.at(many.states.t, int(generator.integers(2**63)))
    wins = _evenly_among_highest(core.rank(policy, seeded, evaluate, many.pending)[0])
    return wins.reshape(*batch.pending.shape, runs)


def _evenly_among_highest(priority: FloatArray) -> FloatArray:
    wins = priority == priority.max(axis=0)
    return np.asarray(wins / wins.sum(axis=0))


def raise_to_floors(weights: FloatArray, floors: FloatArray) -> FloatArray:
    """Arms under their floor rise to it, and the others give way in proportion."""
    held = np.zeros(weights.shape, dtype=np.bool_)
    while True:
        free, left = (weights * ~held).sum(axis=0), np.maximum(1 - (floors * held).sum(axis=0), 0)
        scaled = np.where(held, floors, weights * (left / (free + (free == 0))))
        if not (low := scaled < floors).any():
            return scaled
        held |= low


def settled(policy: Policy, states: States, evaluate: Evaluate) -> NDArray[np.bool_]:
    """By game: whether no rival is worth exploring, by a Gittins policy's index or by Bayes-UCB."""
    is_gittins = policy.needs == "gittins_index"
    policy = policy if is_gittins else _BAYES_UCB
    states = states.at(states.t if is_gittins else np.maximum(states.t, _LEAST_CONFIDENCE))
    states.prior = states.prior or states.default_prior
    if not (is_known := (states.evidence() > 0).all(axis=0)).all():
        states = states.with_pending(1.0 * ~is_known)
    evidence = np.maximum(states.evidence(), 1e-100)

    def index(less: FloatArray) -> FloatArray:
        return np.asarray(
            core.rank(policy, states.with_pending(less - evidence), evaluate)[1].index
        )

    mean, variance = states.posterior_mean(), np.clip(states.posterior_variance(), 1e-300, 1e300)
    is_known &= ((mean < mean.max(axis=0)) | (states.pulls >= FEWEST_OUTCOMES)).all(axis=0)
    return np.asarray(is_known & is_settled(index, mean, evidence, variance))
