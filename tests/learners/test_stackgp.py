from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import pearsonr

from alsr.gp.generation import Tally
from alsr.gp.genome import from_lists, to_programs
from alsr.gp.islands import IslandThreads
from alsr.learners import describe_learner, make_learner
from alsr.programs.evaluate import Batch
from alsr.programs.printer import format_program
from alsr.protocols import Interrupted, Rows
from tests.support import by_sympy

NAMES = ["a", "b"]


def learner(**settings):
    return make_learner(describe_learner("stackgp", {"generations": 30, **settings}), NAMES)


def data(rows):
    X = np.random.default_rng(rows).uniform(1, 3, (rows, 2))
    return Rows(X, np.exp(-((X[:, 0] / X[:, 1]) ** 2)) / X[:, 1] + np.sin(7 * X[:, 0]))


def search(stackgp, rows, memory=None, threads=None):
    return stackgp.search(memory, rows, np.random.default_rng, threads or IslandThreads())


def test_the_defaults_are_table_1():
    assert tuple(learner(generations=1000).recipe) == (300, 30, 33, 237, 30, 5, 100, 1000)


@pytest.mark.parametrize("rows", [5, 600])
def test_a_population_is_full_distinct_valid_and_scored_by_correlation(rows):
    X, y, *_ = data(rows)
    stackgp = learner(max_size=12, islands=1)
    ((island, size),) = stackgp.run_islands(
        from_lists([]), X, y, np.random.default_rng, IslandThreads()
    )
    programs = to_programs(island.population.genomes[:size])
    outputs = Batch(programs)(X)
    assert size >= 300
    assert len({format_program(program, NAMES) for program in programs}) == size
    assert max(len(program.code) for program in programs) <= 12
    assert np.isfinite(Batch(programs).node_outputs(X)).all()
    varied = outputs.std(axis=1) > 1e-6 * np.abs(outputs).max(axis=1)
    expected = 1 - pearsonr(outputs[varied], y[None], axis=1).statistic ** 2
    np.testing.assert_allclose(island.population.errors[:size][varied], expected, atol=1e-9)
    assert island.tally[Tally.PROPOSED] > island.tally[Tally.SCORED] > island.tally[Tally.VALID]


def test_carried_models_are_never_lost_to_worse_ones():
    rows, memory, errors = data(20), None, []
    for _ in range(3):
        memory, _ = search(learner(), rows, memory)
        errors.append(
            np.square(learner().models(memory, rows).predict(rows.X) - rows.y).mean(axis=1).min()
        )
    assert len(memory) >= 20
    assert errors == sorted(errors, reverse=True)


def test_threads_do_not_change_the_result():
    with ThreadPoolExecutor(3) as pool:
        assert search(learner(), data(20), threads=IslandThreads(pool)) == search(
            learner(), data(20)
        )


def test_printed_formulas_evaluate_to_the_predictions():
    rows = data(20)
    models = learner().models(search(learner(), rows)[0], rows)
    for index, predictions in enumerate(models.predict(rows.X)):
        np.testing.assert_allclose(
            by_sympy(models.formula(index, NAMES), NAMES, rows.X), predictions, 1e-7, 1e-9
        )


def test_of_exact_models_the_simplest_is_named():
    X = data(6).X
    rows = Rows(X, 3 * X[:, 0] / X[:, 1] + 2)
    models = learner().models(search(learner(), rows)[0], rows)
    assert len(models.structure(models.best)) == 7
    np.testing.assert_allclose(
        models.predict(X + 5)[models.best], 3 * (X[:, 0] + 5) / (X[:, 1] + 5) + 2
    )


def test_options_limit_the_operators_and_seed_the_search():
    rows = data(20)
    seeded = learner(generations=0, operators=["+"], formulas=["exp(-(a/b)**2)/b + sin(7*a)"])
    models = seeded.models(search(seeded, rows)[0], rows)
    np.testing.assert_allclose(models.predict(rows.X)[models.best], rows.y, atol=1e-12)
    plain = learner(operators=["+", "*"])
    models = plain.models(search(plain, rows)[0], rows)
    assert not set("".join(models.formula(i, NAMES) for i in range(len(models)))) & set("/sxc")


@pytest.mark.parametrize(
    "rows", [Rows(np.ones((4, 2)), np.arange(4.0)), Rows(data(4).X, np.full(4, 1.5))]
)
def test_data_without_information_gives_its_mean(rows):
    models = learner().models(search(learner(generations=3), rows)[0], rows)
    assert models.formula(models.best, NAMES) == "1.5"


def test_a_set_stop_flag_interrupts_a_long_round():
    threads = IslandThreads()
    threads.stop[0] = 1
    with pytest.raises(Interrupted):
        search(learner(generations=10**9), data(20), threads=threads)
