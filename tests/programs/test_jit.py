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
