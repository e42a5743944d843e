"""The states of arms whose indices are wanted."""

from typing import Any, NamedTuple

import numpy as np

from . import checks
from .checks import FloatArray, Floats, IntArray, Ints
from .errors import InvalidInputError

MAX_VALUES = 1000  # distinct rewards


class Histogram(NamedTuple):
    """Rewards strictly between 0 and 1. `counts` has the states' shape, then an axis for them."""

    values: FloatArray
    counts: IntArray


class States(NamedTuple):
    """Checked states: the counts are all Python integers, or all arrays of one shape.

    `t` may be one integer for them all, so that what depends on it alone is worked out once.
    """

    t: Ints
    successes: Ints
    failures: Ints
    prior: tuple[Floats, Floats]
    others: Histogram | None = None
    seed: int | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return getattr(self.successes, "shape", ())

    def pulls(self) -> Any:
        pulls = self.successes + self.failures
        return pulls if self.others is None else pulls + self.others.counts.sum(axis=-1)

    def outcomes(self) -> tuple[Any, Any]:
        """The sums of reward and of 1 - reward: the successes and failures, if Bernoulli."""
        if self.others is None:
            return self.successes, self.failures
        values, counts = self.others  # not by matrix product, which may round equal rows unequally
        return (
            self.successes + (counts * values).sum(axis=-1),
            self.failures + (counts * (1 - values)).sum(axis=-1),
        )

    def mean(self) -> Any:
        """The observed mean reward; 0 for an unplayed arm."""
        return self.outcomes()[0] / np.maximum(self.pulls(), 1)

    def posterior(self) -> tuple[Floats, Floats]:
        (a, b), (ones, zeros) = self.prior, self.outcomes()
        return a + ones, b + zeros


def check_states(
    t: object,
    successes: object,
    failures: object,
    prior: tuple[float, float],
    horizon: int | None,
    histogram: Histogram | None,
    seed: int | None,
) -> States:
    rounds = checks.counts(t, "t")
    ones = checks.counts(successes, "successes")
    zeros = checks.counts(failures, "failures")
    if horizon is not None and _any(over := rounds >= horizon):
        wanted = f"below the horizon, {horizon}, as it counts the rounds already played"
        checks.refuse_first(rounds, over, "t", wanted)
    if histogram is not None:
        states = with_histogram(States(rounds, ones, zeros, prior, None, seed), histogram)
    elif type(rounds) is type(ones) is type(zeros) is int:
        states = States(rounds, ones, zeros, prior, None, seed)
    elif type(rounds) is int:
        ones, zeros = checks.broadcast(successes=ones, failures=zeros)
        states = States(rounds, ones, zeros, prior, None, seed)
    else:
        rounds, ones, zeros = checks.broadcast(t=rounds, successes=ones, failures=zeros)
        states = States(rounds, ones, zeros, prior, None, seed)
    if _any(early := states.t < states.pulls()):
        wanted = "at least successes + failures" + (" + counts" if histogram else "")
        checks.refuse_first(
            np.broadcast_to(states.t, states.shape),
            early,
            "t",
            f"{wanted} (earlier data belongs in the prior)",
        )
    return states


def check_histogram(values: object, counts: object) -> Histogram:
    """Any rewards from 0 to 1, with their counts along the last axis."""
    rewards = np.atleast_1d(checks.reals(values, "values", 0, 1))
    if rewards.ndim > 1 or len(rewards) > MAX_VALUES:
        checks.refuse(values, "values", f"a flat list of at most {MAX_VALUES:,} rewards")
    times = np.atleast_1d(checks.counts(counts, "counts"))
    if times.shape[-1] != len(rewards):
        reason = f"must have one count for each of the {len(rewards)} values, not {times.shape[-1]}"
        raise InvalidInputError("counts", reason)
    return Histogram(rewards, times)


def with_histogram(states: States, histogram: Histogram) -> States:
    """Add a checked histogram to states. Its ones and zeros join the successes and failures."""
    values, counts = histogram
    by_state = {"t": states.t, "successes": states.successes, "failures": states.failures}
    # Only the shape of the histogram's states matters here, and it may have no values.
    t, ones, zeros, _ = checks.broadcast(**by_state, counts=np.empty(counts.shape[:-1]))
    between = (values > 0) & (values < 1)
    if np.count_nonzero(between) < len(values):
        ones = ones + counts[..., values == 1].sum(axis=-1)
        zeros = zeros + counts[..., values == 0].sum(axis=-1)
        values, counts = values[between], counts[..., between]
    counts = np.ascontiguousarray(counts)
    if counts.shape[:-1] != t.shape:
        counts = np.broadcast_to(counts, (*t.shape, len(values)))
    others = Histogram(values, counts) if len(values) else None
    parts = t, ones, zeros
    rounds, successes, failures = parts if t.ndim else map(int, parts)
    return states._replace(t=rounds, successes=successes, failures=failures, others=others)


def _any(flags: Any) -> bool:
    return flags if type(flags) is bool else bool(np.count_nonzero(flags))
