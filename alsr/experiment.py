"""Build a trial's loop, oracle and judge from its cell."""

import functools
from dataclasses import dataclass

import numpy as np

from alsr.active.domain import Domain
from alsr.active.judge import FormulaJudge, Judge, by_held_out_rows, no_verdict
from alsr.active.loop import Loop
from alsr.active.methods import SAMPLERS, make_sampler
from alsr.active.proposals import Situation
from alsr.learners import make_learner, toy_rows, warm_up
from alsr.manifest import Cell
from alsr.problems.command import CommandOracle, function_command
from alsr.problems.oracle import Formula, FormulaOracle, Oracle
from alsr.protocols import Array
from alsr.space import Space
from alsr.streams import Purpose, Seed


@dataclass(frozen=True)
class Experiment:
    """The loop is given the box alone: no name, no formula and no validation point."""

    loop: Loop
    oracle: Oracle
    judge: Judge
    is_paid: bool  # whether an answer is too dear to ask for twice

    @property
    def has_judge(self) -> bool:
        return self.judge is not no_verdict


def make_experiment(cell: Cell, seed_number: int, stop: Array) -> Experiment:
    setup, sources = cell.setup, cell.sources
    problem, kind = setup["problem"], setup["problem"]["oracle"] or {}
    _warm_up(setup["learner"]["name"], setup["sampler"]["name"], bool(setup["noise"]))
    space, seed = Space.of(problem), Seed.of_trial(problem, seed_number)
    rng = seed.stream(Purpose.VALIDATE)
    oracle: Oracle
    judge: Judge = no_verdict
    domain = Domain(space)
    if problem["formula"]:
        formula = Formula(problem)
        deviation = setup["noise"] and setup["noise"] * formula.root_mean_square()
        oracle = FormulaOracle(formula, seed, deviation)
        # A simulator's answers may be rounded or noisy.
        is_noisy = bool(deviation or kind)
        judge = FormulaJudge(rng, setup["judge"]["name"], space, formula, is_noisy)
    if "data" in kind:
        from alsr.problems.pool import PoolOracle, read_pool  # noqa: PLC0415 - it loads pandas

        rows = read_pool(sources["data"], kind["target"], kind["data"]).rows
        oracle = pool = PoolOracle(rng, rows, kind["held_out"])
        domain, judge = (
            Domain(space, pool=pool.pool),
            by_held_out_rows(pool.held_out, kind["tolerance"]),
        )
    elif kind:
        command = kind.get("command") or function_command(sources["function"])
        oracle = CommandOracle(command, sources["folder"], space.names, sources["timeout"], stop)
    learner, sampler = (
        make_learner(setup["learner"], space.names),
        make_sampler(setup["sampler"], sources),
    )
    return Experiment(
        Loop(domain, learner, sampler, seed), oracle, judge, isinstance(oracle, CommandOracle)
    )


@functools.cache
def _warm_up(learner: str, sampler: str, is_noisy: bool) -> None:
    """Compile and import on a toy problem, so that no trial's clock counts it."""
    models, (X, y, *_) = warm_up(learner), toy_rows(12, 3)
    space, rng = Space.around("abc", X), np.random.default_rng(0)
    if sampler in SAMPLERS:
        SAMPLERS[sampler][0](rng, Situation(Domain(space), X, X, y, models, 0))
    if is_noisy:
        FormulaJudge(rng, "best", space, lambda X: X[:, 0], is_noisy)(models)
