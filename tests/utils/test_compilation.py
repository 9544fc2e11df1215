import itertools
import os
import runpy
import subprocess
import sys

import numpy as np
import pytest

from autrl_bench import UserError
from autrl_bench.utils import compilation

KERNELS = """
from numba import i8, njit
from autrl_bench import kernel

@kernel(i8)
def double(number):
    return 2 * number
"""


def test_kernels_compile_where_no_folder_can_be_written(tmp_path):
    """Files stand in the way of the folders, as permissions would not stop the superuser."""
    (tmp_path / "kernels.py").write_text(f"{KERNELS}\nplain = njit(cache=True)(double.py_func)")
    for name in ("__pycache__", "home"):
        (tmp_path / name).write_text("")
    (tmp_path / "scratch").mkdir()
    env = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    env |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "home"))
    env["TMPDIR"] = str(tmp_path / "scratch")
    command = [sys.executable, "-c", "import kernels; print(kernels.double(21))"]
    assert subprocess.check_output(command, cwd=tmp_path, env=env) == b"42\n"
    assert not list((tmp_path / "scratch").iterdir())


def test_our_cached_kernels_run_without_the_compiler_and_others_with_all_of_it(tmp_path):
    hashing = "\n@kernel(i8)\ndef lookup(number):\n    return {str(number): 1}['7']\n"
    (tmp_path / "kernels.py").write_text(KERNELS + hashing)
    script = (
        "import sys, autrl_bench; print(autrl_bench.Sample.from_words(['ab'], [1]).n_nodes);"
        "print('numba.np.linalg' in sys.modules); import kernels; print(kernels.lookup(7))"
    )
    for _ in ("compiling", "from the cache"):
        output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert output.split() == [b"3", b"False", b"1"]


def test_the_clocks_leave_compiling_out(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    (source := tmp_path / "kernels.py").write_text(KERNELS)
    ticks = itertools.count()
    monkeypatch.setattr(compilation, "_now", lambda: np.full(2, float(next(ticks))))
    monkeypatch.setattr(compilation, "_spent", np.zeros(2))
    assert compilation.clocks() == (0, 0)
    runpy.run_path(str(source))
    assert compilation.clocks() == (2, 2)  # Three ticks on, of which compiling took one.


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_made_again_or_named(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    (source := tmp_path / "kernels.py").write_text(KERNELS)
    runpy.run_path(str(source))
    (cache,) = tmp_path.glob(f"*/*.{suffix}")
    cache.write_bytes(b"")
    assert runpy.run_path(str(source))["double"](4) == 8
    cache.write_bytes(b"\xff.")
    with pytest.raises(UserError, match=f"cache in {cache.parent}"):
        runpy.run_path(str(source))


def test_a_run_needs_no_compiler(start):
    process = start("task=hallway", "budget=300", env={"NUMBA_DISABLE_JIT": "1"})
    output, errors = process.communicate()
    assert (process.returncode, "Final score 1.000" in output) == (0, True), errors
