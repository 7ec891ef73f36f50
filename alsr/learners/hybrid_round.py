"""One round of the hybrid learner: refit the hall, match, evolve and distil."""

import functools
import math
from typing import NamedTuple

import numpy as np

from alsr.gp.hybrid.bench import make_bench
from alsr.gp.hybrid.convert import from_columns, joined
from alsr.gp.hybrid.description import Grammar
from alsr.gp.hybrid.evolution import Tactics, evolve, make_island, make_tactics
from alsr.gp.hybrid.matching import Stage, match
from alsr.gp.hybrid.moves import Move
from alsr.gp.hybrid.pool import make_pool
from alsr.gp.hybrid.scales import Scale, knees, make_scale
from alsr.gp.rng import make_rng
from alsr.learners.settings import HybridSettings
from alsr.programs.operators import OPCODES, VARIABLE
from alsr.protocols import Array, Rows, Streams, Threads

CHILDREN_PER_GENERATION = 50
GENERATIONS_PER_EPOCH = 12  # after each, the islands pool their finds
PARSIMONY = (0.4, 1.0)  # each island draws its own from this range
SEARCH_ROWS, RANKING_ROWS = 1200, 8192  # of more rows, a random sample is used
FEW_ROWS = 32  # enough to find or to shorten an exact formula
SCOUT_CHILDREN = 250
SHORT_BITS = 30.0  # about a*b*sin(c*d)
HALL_LEADERS = 12
FUNCTION_WEIGHTS = {"exp": 8, "sin": 6, "cos": 6, "log": 4, "tanh": 2, "absolute": 2}
IDLE = make_tactics(1.0, ())  # for a job that only fits its founders


class _Job(NamedTuple):
    rng: np.random.Generator
    X: Array
    scale: Scale
    founders: Array
    children: int
    tactics: Tactics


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


def _is_led_by_exact(trees: Array) -> bool:
    return len(trees) > 0 and bool(trees["is_exact"][trees["score"].argmin()])


def _firsts(values: Array) -> list[int]:
    """Where each distinct value first stands, in order."""
    places: dict[float, int] = {}
    for place, value in enumerate(values.tolist()):
        places.setdefault(value, place)
    return list(places.values())


class Round:
    def __init__(
        self, settings: HybridSettings, rows: Rows, streams: Streams, threads: Threads
    ) -> None:
        self.settings, self.streams, self.threads = settings, streams, threads
        self.rng = streams(settings.islands)
        # Shuffled, because blocks are screened on the first rows.
        self.rows = rows.take(self.rng.choice(len(rows.y), min(len(rows.y), RANKING_ROWS), False))
        self.grammar = _grammar(settings, rows.X.shape[1])
        self.knees = knees(self.rows)[: 1 if "scales" in settings.without else None]
        self.scale = functools.cache(lambda number: make_scale(self.rows, self.knees[number]))
        self.hall = from_columns([])
        self.lead = 0  # the scale on which the best tree scores best
        self.evaluations = 0

    @functools.cached_property
    def rngs(self) -> list[np.random.Generator]:
        return [self.streams(island) for island in range(self.settings.islands)]

    @property
    def is_exact(self) -> bool:
        return _is_led_by_exact(self.hall)

    @property
    def _is_final(self) -> bool:
        """Whether the best tree is exact, and short already or one product of variables."""
        if not self.is_exact:
            return False
        best = self.hall[0]
        return best["bits"] <= SHORT_BITS or (best["symbol"][2 : best["size"]] >= VARIABLE).all()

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

    def _refit(self, trees: Array, scales: range) -> list[Array]:
        return self._run(
            [_Job(self.rng, self.rows.X, self.scale(n), trees, 0, IDLE) for n in scales]
        )

    def rank(self, *newcomers: Array) -> None:
        """Fit the hall and the newcomers on every scale, and keep the best of each shape."""
        trees, scales = joined([self.hall, *newcomers]), range(len(self.knees))
        # The last scale is the strictest, so a tree that is exact on it needs no other.
        archives = self._refit(trees, scales[-1:]) if trees["is_exact"].any() else []
        if archives and _is_led_by_exact(archives[0]):
            self.lead = scales[-1]
        else:
            archives = self._refit(trees, scales[: len(scales) - len(archives)]) + archives
            self.lead = int(np.argmin([each["score"].min(initial=np.inf) for each in archives]))
        trees = joined(archives)
        order = np.argsort(trees["score"], kind="stable")
        leaders = _firsts(trees["bits"][order])[:HALL_LEADERS]
        self.hall = trees[order[sorted({*leaders, *_firsts(trees["cell"][order])})]]

    def has_use_for(self, stage: Stage) -> bool:
        """A long exact tree may have a shorter form, which is worth the cheap stages."""
        return not self.is_exact or (stage.scouts > 0 and not self._is_final)

    def match(self, stage: Stage) -> None:
        if len(trees := match(self.rng, self.rows, self.grammar.functions, stage)):
            self.rank(trees)
        if stage.scouts and self.settings.generations and not self.is_exact:
            tactics, nothing = make_tactics(1.0, self.settings.without), self.hall[:0]
            scouts = [
                self._job(rng, len(self.knees) - 1, nothing, SCOUT_CHILDREN, tactics, FEW_ROWS)
                for rng in self.rngs[: stage.scouts]
            ]
            # What is not exact on a few rows is not worth a fit to all.
            if len(trees := joined([own[own["is_exact"]] for own in self._run(scouts)])):
                self.rank(trees)

    def evolve(self, generations: float) -> None:
        searched = min(len(self.rows.y), SEARCH_ROWS)
        generations *= min(100 / (searched + 80), 1)  # so that more rows take no more time
        epochs = math.ceil(generations / GENERATIONS_PER_EPOCH)
        children = math.ceil(CHILDREN_PER_GENERATION * generations / max(epochs, 1))
        for _ in range(epochs):
            if not self.is_exact:
                self.rank(*self._run([self._epoch(rng, children) for rng in self.rngs]))
        if epochs and not self._is_final:
            self.rank(*self._run([self._distillation(3 * children)]))
        if not len(self.hall):  # nothing has run, which leaves the constant
            self.rank()

    def _job(
        self,
        rng: np.random.Generator,
        scale: int,
        founders: Array,
        children: int,
        tactics: Tactics,
        most: int,
    ) -> _Job:
        """On a random run of the rows, if there are more than `most`."""
        count = len(self.rows.y)
        rows = self.rows.take(np.roll(np.arange(count), rng.integers(count))[:most])
        return _Job(rng, rows.X, make_scale(rows, self.knees[scale]), founders, children, tactics)

    def _epoch(self, rng: np.random.Generator, children: int) -> _Job:
        """Half of the islands start afresh, and half try a random scale."""
        without = self.settings.without
        restarts = rng.random() < 0.5 and "restarts" not in without
        scale = self.lead if rng.random() < 0.5 else int(rng.integers(len(self.knees)))
        tactics = make_tactics(rng.uniform(*PARSIMONY), without)
        founders = self.hall[:0] if restarts else self.hall
        return self._job(rng, scale, founders, children, tactics, SEARCH_ROWS)

    def _distillation(self, children: int) -> _Job:
        """Look for the closed form of what the hall approximates, or a shorter way to write it."""
        others = [move.name.lower() for move in Move if move not in (Move.DISTIL, Move.DELETE)]
        tactics = make_tactics(1.0, [*others, *self.settings.without])
        most = FEW_ROWS if self.is_exact else SEARCH_ROWS
        return self._job(self.rng, self.lead, self.hall, children, tactics, most)
