"""The simulator, on all cores, and weights for a batch."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from gittins_service import UCB, BayesUCB, Engine, Gittins, Policy, Thompson, simulate

from .lookups import GITTINS, HORIZON
from .peers import river_game
from .timing import each_of, generator, in_turn, report, seconds


def simulation(tables: Path) -> None:
    exact, drawn = Engine(tables), generator.random((5, 2)).tolist()
    players: dict[str, tuple[Policy, Engine, str]] = {
        "gittins, with the exact table": (GITTINS, exact, "ucb"),
        "gittins, shipped table": (GITTINS, Engine(), "ucb"),
    } | {each.name: (each, exact, each.name) for each in (UCB(), Thompson(), BayesUCB())}
    sizes = [(100, HORIZON, drawn), (100_000, HORIZON, drawn[:1]), (1, 10**7, drawn[:1])]
    for (name, (policy, engine, peer)), (runs, horizon, games) in itertools.product(
        players.items(), sizes
    ):
        played = Gittins(horizon=horizon) if policy is GITTINS else policy
        game: dict[str, Any] = {"horizon": horizon, "runs": runs, "source": engine}
        works = [partial(simulate, [played], means=means, **game) for means in games]
        loops = [partial(river_game, peer, means, HORIZON) for means in games]
        ours, theirs = in_turn([each_of(works), each_of(loops)], 9 if runs == 100 else 3)
        label = f"`simulate`, {name}, 2 arms, {runs:,} of {horizon:,} rounds, a round"
        rounds = len(games) * runs * horizon
        report(label, ours / rounds, f"river's {peer} loop", theirs / len(games) / HORIZON)
    for arms in (2, 5):
        _in_batches(generator.normal(0.02, 0.001, arms).tolist())


def _in_batches(means: list[float]) -> None:
    policy, runs, batches = Gittins(horizon=10**6), 8000, 100
    work = partial(
        simulate, [policy], means=means, horizon=10**6, batch=10**6 // batches, runs=runs
    )
    arms = {str(n): {"successes": 200 + n, "failures": 9800} for n in range(len(means))}
    ours, one = in_turn([work, partial(Engine().allocate, policy, arms, 10_000)], 3)
    label = f"`simulate`, gittins, {len(means)} arms, {runs:,} runs of {batches} batches"
    report(label, ours, "`allocate` for each", one * runs * batches)


def allocation() -> None:
    """Ten arms near 2%, at several ages of the test. The figure is the slowest age's."""
    engine, policy, rates = Engine(), Gittins(horizon=10**7), generator.uniform(0.019, 0.022, 10)
    games = []
    for seen in (0, 1000, 10_000, 100_000):
        wins = generator.binomial(seen, rates).tolist()
        games.append({str(n): {"successes": s, "failures": seen - s} for n, s in enumerate(wins)})
    draws = seconds(lambda: generator.beta(21.0, 981.0, (100_000, 10)).argmax(axis=1))
    for batch in (1000, 100_000, 5_000_000):
        taken = max(seconds(partial(engine.allocate, policy, arms, batch), 3) for arms in games)
        report(
            f"`allocate`, gittins, 10 arms, batch {batch:,}", taken, "100,000 Thompson draws", draws
        )
    taken = max(seconds(partial(engine.allocate, Thompson(), arms, 100_000), 3) for arms in games)
    report("`allocate`, thompson, 10 arms", taken, "100,000 Thompson draws", draws)
    for count, periods in ((10, 60), (10, 1440), (1000, 1)):
        history = generator.binomial(1000, 0.02, (count, periods))
        by_period = {
            str(n): {"successes": s.tolist(), "failures": (1000 - s).tolist()}
            for n, s in enumerate(history)
        }
        calls: dict[str, Callable[[], object]] = {
            "allocate": partial(engine.allocate, policy, by_period, 100_000),
            "compare": partial(engine.compare, by_period, control="0"),
        }
        for name, call in calls.items():
            span = f"{periods:,} periods" if periods > 1 else "totals"
            work = f"`{name}`, {count:,} arms, {span}"
            report(work, seconds(call, 3), "100,000 Thompson draws", draws)
