import math
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from gittins_service import BayesUCB, Engine, Gittins, KInf, SolverLimitError, solve_index
from gittins_service.core.deadline import new_flag, pieces, time_limit
from tests.support.processes import wait_until

STATES, ONES = np.arange(2000), np.ones(98, int)
ARMS = {"A": {"successes": 3}, "B": {"failures": 1}}
WORK = {
    "quantiles": lambda: Engine().index(BayesUCB(), 9000, np.arange(8000), 1),
    "k-inf": lambda: Engine().index(
        KInf(), 9000, STATES, 1, values=ONES.cumsum() / 99, counts=ONES
    ),
    "exact": lambda: solve_index([1, 2], 1, 30_000),
    "long": lambda: solve_index(1, 1, 10**9, tolerance=1e-3),
    "discounted": lambda: solve_index([1, 2], 1, discount=0.999),
    "discount near 1": lambda: solve_index(1, 1, discount=1 - 1e-9, tolerance=1e-3),
    "allocate": lambda: Engine().allocate(Gittins(horizon=1000), ARMS, 100, rule="forward-looking"),
}


@pytest.mark.parametrize("kind", WORK)
def test_each_kind_of_work_stops_at_the_limit_and_has_none_afterwards(kind):
    with pytest.raises(SolverLimitError, match=r"^request: .* time limit of 0 s"), time_limit(0):
        WORK[kind]()
    WORK[kind]()


def test_a_stopped_kernel_gives_no_number():
    stop = new_flag()
    stop[0] = True
    with pytest.raises(SolverLimitError), time_limit(math.inf, stop):
        solve_index([1, 2], 1, 50)


@pytest.mark.parametrize("count", [0, 1, 3, 4, 1000])
def test_pieces_cover_each_item_once(count):
    items = range(count)
    assert [item for piece in pieces(count, 3) for item in items[piece]] == [*items]


@pytest.mark.parametrize(
    "call",
    ["solve_index(1000, 1000, size)", "Engine().index(policy, 2, numpy.zeros(size // 2), 0)"],
)
def test_ctrl_c_stops_minutes_of_work(call):
    program = f"""
import numpy, signal
from gittins_service import BayesUCB, Engine, solve_index
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
policy = BayesUCB(prior=(1e12, 9e5))
for size in (50_000, 10**7):
    {call}
    print(flush=True)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        try:
            process.stdout.readline()  # the kernels are loaded
            times = psutil.Process(process.pid).cpu_times
            before = times().user
            wait_until(lambda: times().user > before + 0.5)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()
