"""pyoperon and rils-rols, each as a function from rows and a budget to a predictor."""

import contextlib
import io
import multiprocessing
import warnings

import numpy as np
from pyoperon.sklearn import SymbolicRegressor as Operon
from rils_rols.rils_rols import RILSROLSRegressor

from alsr.accuracy import EXACT

SYMBOLS = "add,sub,mul,div,constant,variable,square,sqrt,exp,log,sin,cos,tanh,asin"
FLOAT32 = 1e-10  # the least relative error that Operon's precision can be held to
UNLIMITED = 10**9


def fresh_processes(count=None):
    """One for each task: rils-rols may leave SymPy running in a thread, which slows later fits."""
    X = np.random.default_rng(0).uniform(1, 2, (20, 2))
    for rival in TOLERANCES:  # so that no task counts what they load on first use
        rival(X, X.prod(axis=1), seconds=1, evaluations=125)
    return multiprocessing.get_context("fork").Pool(count, maxtasksperchild=1)


def pyoperon(X, y, seconds, evaluations=UNLIMITED):
    model = Operon(
        allowed_symbols=SYMBOLS,
        optimizer_iterations=5,
        max_time=seconds,
        max_evaluations=evaluations,
        generations=10**6,
        random_state=0,
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            model.fit(np.asfortranarray(X), y)
    except ValueError as error:  # it gives no model if one on its front is undefined on a row
        if "NaN" not in str(error) and "infinity" not in str(error):
            raise
        return lambda X: np.full(len(X), np.nan)
    return lambda X: model.predict(np.asfortranarray(X))


def rils_rols(X, y, seconds, evaluations=UNLIMITED):
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        model = RILSROLSRegressor(evaluations, seconds, sample_size=1, random_state=0)
        model.fit(X, y)
    return lambda X: np.asarray(model.predict(X), float)


TOLERANCES = {pyoperon: FLOAT32, rils_rols: EXACT}
