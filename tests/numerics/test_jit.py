"""The kernel cache, on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gittins_service

PROGRAM = """
import sys
from gittins_service.numerics.kl import kl_upper
print(kl_upper(0, 10, 4.0), "numba.np.arraymath" in sys.modules)
"""
INDEX = 0.3296799539643607  # 1 - exp(-0.4)


@pytest.fixture
def package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "*.h5")
    return shutil.copytree(
        Path(gittins_service.__file__).parent, tmp_path / "gittins_service", ignore=ignored
    )


def run(package, limit="unlimited", **variables):
    """The index, and whether it had to be compiled."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache"), **variables}
    command = ["bash", "-c", f'ulimit -f {limit}; exec "$@"', "-", sys.executable, "-Bc", PROGRAM]
    printed = subprocess.check_output(command, cwd=package.parent, env=environment, text=True)
    index, has_compiler = printed.split()
    return pytest.approx(float(index)), has_compiler == "True"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_cached_kernel_follows_its_steps_and_options_through_a_failed_write(package):
    assert run(package) == (INDEX, True)
    assert run(package) == (INDEX, False)
    edit(package / "numerics/elementary.py", "math.exp(x) - 1", "math.exp(x) - 2")
    assert run(package, limit=4) == (INDEX + 1, True)  # room for an index file, not for the code
    assert run(package) == (INDEX + 1, True)
    edit(package / "numerics/jit.py", '{"contract"}', "False")
    assert run(package) == (INDEX + 1, True)
    assert len([*package.parent.glob("cache/*/*")]) == 1


def test_each_cpu_has_its_own_code_and_damage_costs_a_compile(package):
    assert run(package) == run(package, NUMBA_CPU_NAME="generic") == (INDEX, True)
    assert run(package) == run(package, NUMBA_CPU_NAME="generic") == (INDEX, False)
    first, second = package.parent.glob("cache/*/*")
    codes = first.read_bytes(), second.read_bytes()
    for damaged in (codes[::-1], (b"", b""), [code[:-999] + bytes(999) for code in codes]):
        first.write_bytes(damaged[0])
        second.write_bytes(damaged[1])
        assert run(package) == (INDEX, True)
    assert run(package) == (INDEX, False)


def test_cached_kernels_load_without_the_compiler():
    program = """
import sys
from gittins_service import UCB, simulate
from gittins_service.engine.warm_up import warm_up
warm_up()
for runs in (1, 9):
    simulate([UCB()], arms=2, horizon=9, runs=runs)
print("numba.np.arraymath" in sys.modules)
"""
    for _ in range(2):  # the first may compile
        printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "False\n"
