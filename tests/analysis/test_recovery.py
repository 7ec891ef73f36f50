import contextlib
import time
from dataclasses import replace

import alsr_analysis as analysis
import joblib
import pytest
from alsr_analysis.equivalence import compare

from alsr.problems.problem import read_space
from jobs.benchmarks.synthetic import made_up, write_folder

SPACE = read_space({"x": [1, 2], "gamma": [3, 5]})


@pytest.mark.parametrize(
    ("found", "truth", "verdict"),
    [
        (
            "0.3989422804014326*exp(-0.5000000000001*x**2) + 1e-17",
            "exp(-x**2/2)/sqrt(2*pi)",
            "same",
        ),
        ("gamma/sqrt(gamma**2 - x**2)", "1/sqrt(1 - x**2/gamma**2)", "same"),
        ("0.5 - 0.5*cos(2*x)", "sin(x)**2", "same"),
        ("1.5707963267948968 - acos(x/gamma)", "asin(x/gamma)", "same"),
        ("(1.2e-16 + x**2 + gamma)*x", "x**3 + gamma*x", "same"),
        ("6.674e-11*x/gamma", "6.674e-11*x/gamma", "same"),
        ("6.7e-11*x/gamma", "6.674e-11*x/gamma", "different"),
        ("x*gamma + 0.001", "x*gamma", "different"),
        ("sqrt((gamma - x)**2)", "gamma - x", "different"),  # they agree inside the box
        ("x*tanh(9*gamma)", "x", "different"),
        ("1e6*sin(x/1e6)", "x", "undecided"),
    ],
)
def test_same_takes_a_proof_and_different_a_witness(found, truth, verdict):
    assert compare(found, truth, SPACE) == verdict


def results_with(folder, formula, **keys):
    def trial(cell, seed):
        record = made_up(cell, seed, 99 if seed else 4)
        return record if seed else replace(record, formula=formula)

    campaign = {"problems": ["I.12.1"], "methods": ["uniform"], "seeds": 2, "max_points": 5}
    return analysis.load(write_folder(folder, campaign | keys, trial))


def test_a_formula_that_takes_too_long_is_undecided(tmp_path):
    results = results_with(tmp_path, "mu*Nn + 1e-99*(mu + Nn + sin(mu) + cos(Nn))**40*1e-99")
    checked = analysis.check_recovery(results, seconds=0.3)
    assert checked["symbolic"].tolist() == ["undecided", "different"]


def test_a_check_ends_even_if_a_library_swallows_the_call_to_stop(tmp_path, monkeypatch):
    def stubborn(*_):
        for catching in (BaseException, ()):
            deadline = time.process_time() + 5
            with contextlib.suppress(catching):
                while time.process_time() < deadline:
                    pass
        return "same"

    monkeypatch.setattr("alsr_analysis.equivalence.compare", stubborn)
    with joblib.parallel_config("sequential"):
        checked = analysis.check_recovery(results_with(tmp_path, "mu*Nn"), seconds=0.05)
    assert checked["symbolic"].tolist() == ["undecided", "different"]


def test_under_noise_the_constants_are_refitted_first(tmp_path):
    checked = analysis.check_recovery(results_with(tmp_path, "1.003*mu*Nn", noise=0.01))
    assert checked["symbolic"].tolist() == ["same", "different"]
