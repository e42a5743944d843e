import os
import shutil
import subprocess
import sys
from pathlib import Path

import gittins_service

PROGRAM = """
import sys
from gittins_service.formulas.kl import kl_upper
print(kl_upper(0, 10, 4.0), "numba.np.arraymath" in sys.modules)
"""


def test_a_cached_kernel_loads_alone_and_follows_an_edit_to_its_steps(tmp_path):
    package = tmp_path / "gittins_service"
    ignored = shutil.ignore_patterns("__pycache__", "*.h5")
    shutil.copytree(Path(gittins_service.__file__).parent, package, ignore=ignored)

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    index, has_compiler = run()
    assert has_compiler == "True"
    assert run() == [index, "False"]
    steps = package / "elementary.py"
    steps.write_text(steps.read_text().replace("math.exp(x) - 1", "math.exp(x) - 2"))
    assert float(run()[0]) == float(index) + 1
