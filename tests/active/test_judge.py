import numpy as np
import pytest

from alsr.active.confidence import Streak
from alsr.active.judge import FormulaJudge
from alsr.protocols import Rows
from alsr.space import Variable
from tests.active.situations import BOX, models_of, truth_of


def judge(truth, rule="best", is_noisy=False):
    return FormulaJudge(np.random.default_rng(0), rule, BOX, truth_of(truth), is_noisy)


def test_only_the_rule_any_looks_past_the_named_model():
    models = models_of("a*b + 1e-4*a", "b*a")
    assert not judge("a*b")(models).solved
    verdict = judge("a*b", "any")(models)
    assert (verdict.solved, verdict.model) == (True, 1)


@pytest.mark.parametrize(
    ("truth", "model"),
    [
        ("a*b", "a*b + 1e-9*(a/5)**70"),  # parts outside the box
        ("exp(-4*a*b)", "exp(-4*a*b) + 1e-12"),  # wrong where the response is small
    ],
)
def test_approximations_pass_the_papers_rule_but_not_ours(truth, model):
    assert judge(truth, "any")(models_of(model)).solved
    assert not judge(truth)(models_of(model)).solved
    assert judge(truth)(models_of(truth)).solved


def test_a_model_must_be_finite_wherever_the_truth_is():
    assert not judge("a*b", "any")(models_of("a*b + 0*sqrt(a - 1.1)")).solved
    assert judge("sqrt(a - 2)")(models_of("(a - 2)**0.5")).solved


@pytest.mark.parametrize(
    ("model", "solved"),
    [
        ("2.03*a/(b + 0.71)", True),
        ("1.9*a**1.02/(b + 0.68)", True),
        ("2.03*a/(b + 0.71) + 0.001*c", False),
        ("2.03*a/(b + 0.71) - 0.01", False),
        ("2.03*a*c**0.002/(b + 0.71)", False),
        ("1.2*a/b**0.76", False),
    ],
)
def test_under_noise_the_structure_counts_and_no_part_may_idle(model, solved):
    assert judge("2*a/(b + 0.7)", is_noisy=True)(models_of(model)).solved == solved


def test_an_intercept_that_the_learner_cannot_drop_is_excused():
    assert judge("2*a", is_noisy=True)(models_of("2.01*a - 0.01", always_has_intercept=True)).solved


@pytest.mark.parametrize(
    ("ends", "widened"),
    [((1, 5), (0.5, 7)), ((0, 1), (0, 1.5)), ((-4, -3), (-4.5, -2.5)), ((-1, 1), (-2, 2))],
)
def test_widening_does_not_cross_zero(ends, widened):
    variable = Variable("x", *ends).widened()
    assert (variable.low, variable.high) == widened


def test_confidence_takes_two_exact_predictions_in_a_row():
    X, models = BOX.uniform(np.random.default_rng(0), 4), models_of("a*b")
    known, streak, convinced = Rows(X, X[:, 0] * X[:, 1]), Streak(), []
    for answer in (6, 6 + 1e-8, 6, 6):
        streak = streak.after_answer(models, known, np.array([2.0, 3, 1]), answer)
        convinced.append(streak.is_convincing(models, known))
    assert convinced == [False, False, False, True]
