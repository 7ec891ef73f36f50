import numpy as np

from alsr.active.domain import Domain
from alsr.active.proposals import Situation
from alsr.programs.evaluate import evaluate
from alsr.programs.models import ProgramModels
from alsr.programs.parse import parse
from alsr.space import Space, Variable

BOX = Space((Variable("a", 1, 5), Variable("b", 1, 5), Variable("c", 1, 1000, log=True)))


def models_of(*formulas, **options):
    return ProgramModels(
        [parse(f, BOX.names) for f in formulas], np.arange(len(formulas)), **options
    )


def truth_of(formula):
    return lambda X: evaluate(parse(formula, BOX.names), X)


def situation_of(*formulas, X=None, domain=None):
    X = BOX.uniform(np.random.default_rng(0), 6) if X is None else np.array(X, float)
    return Situation(domain or Domain(BOX), X, X, truth_of(formulas[0])(X), models_of(*formulas), 7)
