"""Building tables, and solving single states."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gittins_service import build_table, solve_index
from gittins_service.numerics.threads import CORES
from gittins_service.solver.bernoulli.discounting import levels_for
from gittins_service.solver.bernoulli.slices import solve_slice
from gittins_service.solver.bernoulli.workspace import states_in
from gittins_service.store.exact.layout import states_up_to

from .baselines import bisect_discounted, bisect_gittins
from .timing import compare, duration, each_of, generator, report, seconds, table_states


def _bisection_per_state(horizon: int, prior: tuple[float, float]) -> float:
    t, successes, failures = table_states(horizon, 5000)
    states = [*zip(prior[0] + successes, prior[1] + failures, horizon - t, strict=True)]
    return seconds(lambda: [bisect_gittins(*state) for state in states], rounds=1) / len(states)


def _build_seconds(
    horizon: int, prior: tuple[float, float], jobs: int, client: object = None
) -> float:
    """From the call until the file is on disk, held to `jobs` cores so that writing counts too."""
    cores = os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory() as folder:
        build_table(3, prior, folder, progress=False)
        os.sched_setaffinity(0, sorted(cores)[:jobs])
        start = time.perf_counter()
        build_table(horizon, prior, folder, jobs=jobs, client=client, progress=False)
        os.sched_setaffinity(0, cores)
        return time.perf_counter() - start


def _writing_seconds(horizon: int) -> float:
    """The disk's limit: as many bytes as the table, written and synced."""
    data = generator.bytes(4 * states_up_to(horizon))

    def write() -> None:
        with tempfile.TemporaryFile(buffering=0) as file:
            file.write(data)
            os.fsync(file.fileno())

    return seconds(write, 3)


def _report_build(
    horizon: int, prior: tuple[float, float], core_seconds: float, note: str, baseline: float
) -> None:
    work = f"Table, horizon {horizon:,}, prior {prior[0]:g},{prior[1]:g}, a state a core ({note})"
    report(work, core_seconds / states_up_to(horizon), "bisection", baseline)


def _build_in_turn(prior: tuple[float, float], *jobs: int) -> list[float]:
    """Median seconds: on each number of cores, and then for the baseline. They take turns."""
    times = [
        [*(_build_seconds(1000, prior, each) for each in jobs), _bisection_per_state(1000, prior)]
        for _ in range(3)
    ]
    return [*map(statistics.median, zip(*times, strict=True))]


def build() -> None:
    one_core, two_cores, baseline = _build_in_turn((1.0, 1.0), 1, 2)
    _report_build(1000, (1.0, 1.0), one_core, f"{duration(one_core)} on 1 core", baseline)
    report("The same table on 2 cores", two_cores, "1 core", one_core)
    report("The same table on 2 cores", two_cores, "writing its bytes", _writing_seconds(1000))
    for prior in (0.5, 0.5), (2.0, 98.0):
        taken, baseline = _build_in_turn(prior, 1)
        _report_build(1000, prior, taken, f"{duration(taken)} on 1 core", baseline)
    _build_discounted()


def cluster() -> None:
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as workers, Client(workers) as client:
        client.run(solve_slice, (1.0, 1.0), 2, 1e-6)  # compile
        times = [
            [_build_seconds(1000, (1.0, 1.0), 2, each) for each in (None, client)] for _ in range(3)
        ]
    local, taken = map(statistics.median, zip(*times, strict=True))
    report("Table, horizon 1,000, on 2 one-core Dask workers", taken, "2 local threads", local)


def large_slices() -> None:
    """What a projection to horizons too large to build here rests on."""
    usual = seconds(partial(solve_slice, (1.0, 1.0), 1000, 1e-6), 3) / states_in(1000)
    for size in (5000, 10_000):
        taken = seconds(partial(solve_slice, (1.0, 1.0), size, 1e-6), 1) / states_in(size)
        report(f"Slice {size:,}, a state, on one core", taken, "slice 1,000", usual)


def build_command() -> None:
    for horizon in (200, 500, 1000, 2000):
        _build_command(horizon)


def _build_command(horizon: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "gittins_service", "build", "--horizon", str(horizon)]
        start = time.perf_counter()
        process = subprocess.Popen([*command, "--tables", folder], stdout=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:  # not by getrusage, which would count this process's peak
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s+(\d+)", status))])
            time.sleep(0.02)
        taken = time.perf_counter() - start
    if process.returncode:
        sys.exit("the build failed")
    note = f"{duration(taken)} on {CORES} cores, {peak * 1024 / 1e6:.0f} MB resident"
    baseline = _bisection_per_state(horizon, (1.0, 1.0))
    _report_build(horizon, (1.0, 1.0), taken * CORES, f"`gittins build`: {note}", baseline)


def solve() -> None:
    posteriors = (10 ** generator.uniform(0, 2.5, (20, 2))).tolist()
    for remaining in (100, 1000, 5000):

        def each(solver: Callable[[float, float, int], object], remaining: int = remaining) -> None:
            for alpha, beta in posteriors:
                solver(alpha, beta, remaining)

        for tolerance in ("1e-6", "1e-9"):
            ours = partial(each, partial(solve_index, tolerance=float(tolerance)))
            label = f"`solve_index` to {tolerance}, {remaining:,} remaining"
            compare(label, ours, "bisection", partial(each, bisect_gittins), len(posteriors))
    _long_horizons()
    _discounted()


def _discounted() -> None:
    posteriors = (10 ** generator.uniform(0, 2.5, (10, 2))).tolist()
    for discount in (0.99, 0.999):
        ours = [
            partial(solve_index, a, b, discount=discount, tolerance=1e-6) for a, b in posteriors
        ]
        theirs = [partial(_bisection_at(discount), *ab) for ab in posteriors]
        assert abs(float(ours[0]()) - theirs[0]()) < 3e-6
        label = f"`solve_index` to 1e-6, discount {discount}"
        compare(label, each_of(ours), "bisection", each_of(theirs), len(posteriors))


def _bisection_at(discount: float) -> Callable[[float, float], float]:
    """With the solver's own cut-off."""
    return partial(bisect_discounted, discount=discount, depth=int(levels_for(discount, 1e-6 / 4)))


def _build_discounted() -> None:
    def build() -> None:
        with tempfile.TemporaryDirectory() as folder:
            build_table(discount=0.99, pulls=2000, directory=folder, jobs=1, progress=False)

    taken = seconds(build, 3)
    work = f"Table, discount 0.99, 2,000 pulls, a state a core ({duration(taken)} on 1 core)"
    each = seconds(partial(_bisection_at(0.99), 1.0, 1.0))
    report(work, taken / states_in(2001), "bisection", each)


def _long_horizons() -> None:
    posteriors = (10 ** generator.uniform(0, 9, (30, 2))).tolist()
    exact = statistics.mean(seconds(partial(solve_index, a, b, 200_000), 1) for a, b in posteriors)
    for remaining in (200_000, 10**9):
        times = [seconds(partial(solve_index, a, b, remaining, 1e-3), 1) for a, b in posteriors]
        work = f"`solve_index` by jumps, {remaining:,} remaining (slowest {duration(max(times))})"
        report(work, statistics.mean(times), "exact, 200,000 remaining", exact)
