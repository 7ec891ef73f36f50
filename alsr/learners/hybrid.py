"""The default learner: island search over nested sums of power products. See docs/hybrid.md."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alsr.accuracy import is_constant
from alsr.gp.hybrid.bench import make_bench
from alsr.gp.hybrid.convert import from_columns, from_program, to_columns, to_programs
from alsr.gp.hybrid.description import Grammar
from alsr.gp.hybrid.evolution import Tactics, evolve, make_island, make_tactics
from alsr.gp.hybrid.matching import Stage, match, stages_for
from alsr.gp.hybrid.moves import Move
from alsr.gp.hybrid.pool import make_pool
from alsr.gp.hybrid.scales import Scale, knees, make_scale
from alsr.gp.rng import make_rng
from alsr.learners.settings import HybridSettings
from alsr.programs.models import ProgramModels
from alsr.programs.operators import OPCODES
from alsr.programs.program import Program
from alsr.protocols import Array, Memory, Rows, Streams, Threads

CHILDREN_PER_GENERATION = 50
GENERATIONS_PER_EPOCH = 12  # after each, the islands pool their finds
FULL_ROUNDS = 20  # after so many additions of rows, the n-th gets this over n of the work
LEAST_SHARE = 0.06
PARSIMONY = (0.4, 1.0)  # each island draws its own from this range
SEARCH_ROWS, RANKING_ROWS = 1200, 8192  # of more rows, a random sample is used
HALL_LEADERS = 12
FUNCTION_WEIGHTS = {"exp": 8, "sin": 6, "cos": 6, "log": 4, "tanh": 2, "absolute": 2}


class _Job(NamedTuple):
    rng: np.random.Generator
    X: Array
    scale: Scale
    founders: Array
    children: int
    tactics: Tactics


class Hybrid:
    """Its memory is a hall of the best trees of each shape, best first."""

    def __init__(self, settings: HybridSettings, starts: Sequence[Program]) -> None:
        self.settings = settings
        self.starts = [from_program(program) for program in starts]

    def search(
        self, memory: Memory, rows: Rows, streams: Streams, threads: Threads
    ) -> tuple[Memory, int]:
        memory = memory or {"rows": 0, "additions": 0, "matched": [], "trees": self.starts}
        if len(rows.y) < 2 or is_constant(rows.y):
            return {**memory, "scores": []}, 0
        round_ = _Round(self.settings, rows, streams, threads)
        round_.rank(from_columns(memory["trees"]))
        matched = list(memory["matched"])
        for stage in [] if "matching" in self.settings.without else stages_for(rows):
            if not round_.is_exact and list(stage) not in matched:
                round_.match(stage)
                matched.append(list(stage))
        additions = memory["additions"] + (len(rows.y) != memory["rows"])
        share = max(min(FULL_ROUNDS / additions, 1), LEAST_SHARE)
        round_.evolve(share * self.settings.generations)
        return {
            "rows": len(rows.y),
            "additions": additions,
            "matched": matched,
            "trees": to_columns(round_.hall),
            "scores": round_.hall["score"].tolist(),
            "knee": round_.knees[round_.lead],
        }, round_.evaluations

    def models(self, memory: Memory, rows: Rows) -> ProgramModels:
        if not memory["scores"]:
            return ProgramModels([Program.constant(rows.y.mean())], np.zeros(1))
        programs = to_programs(from_columns(memory["trees"]))
        return ProgramModels(programs, np.array(memory["scores"]), knee=memory["knee"] or math.inf)


def _grammar(settings: HybridSettings, variables: int) -> Grammar:
    operators = set(settings.operators)
    functions = operators - {"add", "subtract", "multiply", "divide", "negate", "inverse"}
    functions -= {"power", "square", "sqrt"}
    return Grammar(
        np.array(
            [OPCODES[f] for f in sorted(functions) for _ in range(FUNCTION_WEIGHTS.get(f, 1))], int
        ),
        may_divide=bool({"divide", "inverse"} & operators),
        exponent_step=0.0 if "power" in operators else 0.5 if "sqrt" in operators else 1.0,
        max_size=settings.max_size,
        variable_bits=1 + math.log2(variables),
    )


class _Round:
    def __init__(
        self, settings: HybridSettings, rows: Rows, streams: Streams, threads: Threads
    ) -> None:
        self.settings, self.threads = settings, threads
        self.rngs = [streams(island) for island in range(settings.islands)]
        self.rng = streams(settings.islands)
        # Shuffled, because blocks are screened on the first rows.
        self.rows = rows.take(self.rng.choice(len(rows.y), min(len(rows.y), RANKING_ROWS), False))
        self.grammar = _grammar(settings, rows.X.shape[1])
        self.knees = knees(self.rows)[: 1 if "scales" in settings.without else None]
        self.scales = [make_scale(self.rows, knee) for knee in self.knees]
        self.hall = from_columns([])
        self.lead = 0  # the scale on which the best tree scores best
        self.evaluations = 0

    @property
    def is_exact(self) -> bool:
        return bool(self.hall["is_exact"][:1].any())

    def _run(self, jobs: list[_Job]) -> list[Array]:
        """Each job's archive."""
        seeds = [make_rng(job.rng) for job in jobs]

        def run(number: int) -> tuple[Array, int]:
            _, X, scale, founders, children, tactics = jobs[number]
            bench = make_bench(seeds[number], X, *scale, self.grammar)
            island = make_island(bench, make_pool(*X.shape))
            count = evolve(island, founders, children, tactics, self.threads.stop)
            return island.archive[island.members[:count]], int(bench.fits[0])

        results = self.threads.map(run, range(len(jobs)))
        self.evaluations += sum(fits for _, fits in results)
        return [archive for archive, _ in results]

    def rank(self, *newcomers: Array) -> None:
        """Fit the hall and the newcomers on every scale, and keep the best of each shape."""
        trees = np.concatenate([self.hall, *newcomers])
        idle = make_tactics(1.0, ())
        archives = self._run([_Job(self.rng, self.rows.X, s, trees, 0, idle) for s in self.scales])
        self.lead = int(np.argmin([archive["score"].min(initial=np.inf) for archive in archives]))
        trees = np.concatenate(archives)
        order = np.argsort(trees["score"], kind="stable")
        distinct = np.sort(np.unique(trees["bits"][order], return_index=True)[1])
        best_in_cell = np.unique(trees["cell"][order], return_index=True)[1]
        self.hall = trees[order[np.union1d(distinct[:HALL_LEADERS], best_in_cell)]]

    def match(self, stage: Stage) -> None:
        self.rank(match(self.rng, self.rows, self.grammar.functions, stage))

    def evolve(self, generations: float) -> None:
        searched = min(len(self.rows.y), SEARCH_ROWS)
        generations *= min(100 / (searched + 80), 1)  # so that more rows take no more time
        epochs = math.ceil(generations / GENERATIONS_PER_EPOCH)
        children = math.ceil(CHILDREN_PER_GENERATION * generations / max(epochs, 1))
        for _ in range(epochs):
            if not self.is_exact:
                self.rank(*self._run([self._epoch(rng, children) for rng in self.rngs]))
        if epochs:
            self.rank(*self._run([self._distillation(3 * children)]))

    def _job(
        self, rng: np.random.Generator, scale: int, founders: Array, children: int, tactics: Tactics
    ) -> _Job:
        """On a random run of the rows, if there are too many."""
        count = len(self.rows.y)
        rows = self.rows.take(np.roll(np.arange(count), rng.integers(count))[:SEARCH_ROWS])
        return _Job(rng, rows.X, make_scale(rows, self.knees[scale]), founders, children, tactics)

    def _epoch(self, rng: np.random.Generator, children: int) -> _Job:
        """Half of the islands start afresh, and half try a random scale."""
        without = self.settings.without
        restarts = rng.random() < 0.5 and "restarts" not in without
        scale = self.lead if rng.random() < 0.5 else int(rng.integers(len(self.knees)))
        tactics = make_tactics(rng.uniform(*PARSIMONY), without)
        return self._job(rng, scale, self.hall[:0] if restarts else self.hall, children, tactics)

    def _distillation(self, children: int) -> _Job:
        """Look for the closed form of what the hall approximates, or a shorter way to write it."""
        others = [move.name.lower() for move in Move if move not in (Move.DISTIL, Move.DELETE)]
        tactics = make_tactics(1.0, [*others, *self.settings.without])
        return self._job(self.rng, self.lead, self.hall, children, tactics)
