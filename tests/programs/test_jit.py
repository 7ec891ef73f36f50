import contextlib
import platform
import shutil
import sys

import pytest

from tests.support import ROOT

SCRIPT = """
import logging, numpy as np
from alsr.programs.evaluate import evaluate
from alsr.programs.parse import parse
logging.basicConfig(format="%(message)s"); logging.getLogger("alsr").setLevel("INFO")
X = np.linspace(0.1, 0.9, 50)[:, None]
print(evaluate(parse("-x + sin(x)*exp(x)/log(x) + asin(x)**x", ["x"]), X).sum().hex())
"""


@pytest.fixture
def copy(space):
    shutil.copytree(ROOT / "alsr", space / "alsr", ignore=shutil.ignore_patterns("__pycache__"))
    space.environment["ALSR_CACHE_DIR"] = str(space / "cache")
    return space


def test_processes_that_start_together_compile_once_and_an_edit_compiles_again(copy):
    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(copy.started(sys.executable, "-c", SCRIPT)) for _ in range(3)
        ]
        outputs, messages = zip(*(process.communicate() for process in processes), strict=True)
    assert len(set(outputs)) == 1
    assert sum("Compiling" in text for text in messages) == 1

    callee = copy / "alsr" / "programs" / "elementary.py"
    callee.write_text(callee.read_text().replace("    return -x\n", "    return x\n"))
    assert copy.call(sys.executable, "-c", SCRIPT).stdout != outputs[0]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 processor")
def test_another_cpu_has_its_own_cache_and_the_same_floats(copy):
    native = copy.call(sys.executable, "-c", SCRIPT).stdout
    copy.environment |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    assert copy.call(sys.executable, "-c", SCRIPT).stdout == native
    assert len(list((copy / "cache").iterdir())) == 2


def test_a_cache_that_was_cut_short_is_compiled_again(copy):
    expected = copy.call(sys.executable, "-c", SCRIPT).stdout
    for path in (copy / "cache").rglob("*.nb[ci]"):
        path.write_bytes(path.read_bytes()[:30])
    for compiles in (True, False):
        done = copy.call(sys.executable, "-c", SCRIPT)
        assert (done.stdout, "Compiling" in done.stderr) == (expected, compiles)


def test_numba_without_its_compiler_is_explained(space):
    space.table("data.csv", "x,y", [1, 2, 3], [2, 4, 6])
    space.environment["NUMBA_DISABLE_JIT"] = "1"
    assert "Unset" in space.alsr("fit", "data.csv", "--target", "y", status=2).stderr
