import csv

import numpy as np
import pytest

from alsr.errors import UserError
from alsr.problems.catalogue import SETS, catalogue, problem_set
from alsr.problems.feynman_csv import read_feynman_csv
from alsr.problems.oracle import Formula, FormulaOracle
from alsr.streams import Seed
from tests.support import SHARED_DATA, by_sympy

CLEAN = "Filename,Formula,v1_name,v1_low,v1_high,v2_name,v2_low,v2_high\nohm,I*R,I,0.5,2,R,1,9\n"


def test_every_problem_agrees_with_sympy_and_can_be_learnt():
    assert [len(problem_set(name)) for name in SETS] == [100, 20, 16, 16]
    assert [problem.number for problem in problem_set("feynman")] == list(range(1, 101))
    assert len(catalogue()) == 152
    for problem in catalogue().values():
        formula, X = (
            Formula(problem.definition),
            problem.space.uniform(np.random.default_rng(0), 20),
        )
        formula.check()
        np.testing.assert_allclose(
            formula(X), by_sympy(problem.formula, problem.space.names, X), 1e-9
        )


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="the published tables are not at hand")
@pytest.mark.parametrize("name", ["FeynmanEquations.csv", "BonusEquations.csv"])
def test_the_catalogue_is_the_published_database(name):
    with (SHARED_DATA / name).open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["Filename"]]
    for row, read in zip(rows, read_feynman_csv(SHARED_DATA / name), strict=True):
        problem = catalogue()[row["Filename"]]
        ranges = [
            (row[f"v{i}_name"], float(row[f"v{i}_low"]), float(row[f"v{i}_high"]))
            for i in range(1, 11)
            if row[f"v{i}_name"]
        ]
        assert [(v.name, v.low, v.high) for v in problem.space.variables] == ranges
        assert (problem.number, problem.definition) == (int(row["Number"]), read.definition)
        X = problem.space.uniform(np.random.default_rng(0), 20)
        published = by_sympy(row["Formula"].replace("arc", "a"), problem.space.names, X)
        np.testing.assert_allclose(Formula(problem.definition)(X), published, 1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "My problems\n\n" + CLEAN.replace("\n", "\r\n") + ",,,,,,,\n",
        CLEAN.replace(",", ";").replace("0.5", "0,5"),
        CLEAN.replace(",", "\t").replace("Filename", "FILENAME"),
    ],
)
def test_a_table_of_problems_reads_however_it_was_saved(space, text):
    assert read_feynman_csv(space.write("a.csv", text)) == read_feynman_csv(
        space.write("b.csv", CLEAN)
    )


def test_a_bad_row_is_named(space):
    with pytest.raises(UserError, match=r"a\.csv: line 2: v2_high: 'x' is not a number"):
        read_feynman_csv(space.write("a.csv", CLEAN.replace("9", "x")))


def test_noise_has_the_stated_size_and_is_keyed_by_the_query():
    formula = Formula(catalogue()["I.12.1"].definition)
    assert formula.root_mean_square() == pytest.approx(31 / 3, rel=0.02)
    oracle = FormulaOracle(formula, Seed(1, 2), 0.1)
    noise = [oracle(np.array([2.0, 3]), index).value - 6 for index in range(2000)]
    assert np.std(noise) == pytest.approx(0.1, rel=0.05)
    assert oracle(np.array([1.0, 1]), 7).value - 1 == pytest.approx(noise[7])
