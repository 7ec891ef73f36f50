"""What the learners of the FlexGP family share: a search on some rows, and a choice on the rest."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from alsr.accuracy import EXACT, is_constant
from alsr.gp.trees import ranking
from alsr.gp.trees.linear import Sum, regress
from alsr.gp.trees.primitives import Tree, from_program
from alsr.gp.trees.sample import Sample
from alsr.learners.tree_settings import MOST_ROWS
from alsr.programs.models import ProgramModels
from alsr.programs.program import Program
from alsr.protocols import Array, Memory, Rows, Streams, Threads

KEPT_FOR_ERROR, KEPT_FROM_FRONT = 10, 10
BITS_PER_TERM, BITS_PER_NODE = 1.0, 0.02
UNTESTED_FACTOR = 4  # a model pays this many times more for its size if no row was held out

Terms = Sequence[Tree]


class Found(NamedTuple):
    """One island's round."""

    state: Any  # as plain JSON values, for its next round
    candidates: Sequence[Terms]
    evaluations: int


def as_trees(lists: Sequence[Sequence[Any]]) -> list[Tree]:
    """JSON turns tuples into lists."""
    return [tuple(tree) for tree in lists]


class TreeLearner:
    """Its memory is each island's state, and the chosen models, best first."""

    def __init__(self, settings: Any, starts: Sequence[Program]) -> None:
        self.settings = settings
        self.starts = [from_program(program, settings.operators) for program in starts]

    def evolve(self, rng: random.Random, state: Any, sample: Sample, stop: Array) -> Found:
        """`state` is None at first."""
        raise NotImplementedError

    def fit(self, terms: Terms, sample: Sample) -> Sum:
        return regress(terms, sample)

    def error(self, predictions: Array, rows: Rows, spread: float) -> float:
        weights = None if rows.weights is None else np.square(rows.weights / rows.weights.max())
        return float(np.average(np.square((predictions - rows.y) / spread), weights=weights))

    def search(
        self, memory: Memory, rows: Rows, streams: Streams, threads: Threads
    ) -> tuple[Memory, int]:
        islands = self.settings.islands
        memory = memory or {"islands": [None] * islands, "models": []}
        if is_constant(rows.y):
            return {**memory, "models": []}, 0
        if len(rows.y) > MOST_ROWS:
            rows = rows.take(streams(islands).choice(len(rows.y), MOST_ROWS, replace=False))

        def run(number: int) -> Found:
            rng = random.Random(int(streams(number).integers(2**63)))
            return self.evolve(rng, memory["islands"][number], Sample(rows, True), threads.stop)

        found = threads.map(run, range(islands))
        candidates: list[Terms] = [as_trees(model["candidate"]) for model in memory["models"]]
        candidates += [terms for each in found for terms in each.candidates]
        return {
            "islands": [each.state for each in found],
            "models": self._choose(list(dict.fromkeys(map(tuple, candidates))), rows),
        }, sum(each.evaluations for each in found)

    def _choose(self, candidates: Sequence[Terms], rows: Rows) -> list[dict[str, Any]]:
        """Rank the candidates on held-out rows, and fit those that are kept to all rows."""
        sample, fitted, scores = Sample(rows, hold_out=True), {}, []
        for terms in candidates:
            model = self.fit(terms, sample)
            with np.errstate(all="ignore"):
                predictions = model.predict(sample)
                training = self.error(predictions[: sample.rows], sample.training, sample.spread)
                held = self.error(sample.on_held_out(predictions), sample.held_out, sample.spread)
            if np.isfinite(training + held) and tuple(model.terms) not in fitted:
                fitted[tuple(model.terms)] = terms
                bits = len(sample.held_out.y) / 2 * np.log2(max(held, EXACT))
                size_bits = BITS_PER_TERM * len(model.terms) + BITS_PER_NODE * model.size
                bits += size_bits * (1 if sample.is_split else UNTESTED_FACTOR)
                scores.append((np.sqrt(max(training, EXACT)), model.size, bits))
        if not fitted:
            return []
        kept, bits = _keep(np.array(scores), self.settings.choose)
        whole, survivors = Sample(rows, hold_out=False), list(fitted.values())
        return [
            {"candidate": survivors[i], "sum": self.fit(survivors[i], whole), "bits": own_bits}
            for i, own_bits in zip(kept, bits, strict=True)
        ]

    def models(self, memory: Memory, rows: Rows) -> ProgramModels:
        if not memory["models"]:
            return ProgramModels([Program.constant(rows.y.mean())], np.zeros(1))
        programs = [Sum(*model["sum"]).to_program() for model in memory["models"]]
        return ProgramModels(programs, np.array([model["bits"] for model in memory["models"]]))


def _keep(scores: Array, rule: str) -> tuple[list[int], list[float]]:
    """The chosen model, its closest rivals, and the front of training error against size."""
    objectives, bits = scores[:, :2], scores[:, 2]
    (front,) = np.nonzero(ranking.domination_counts(objectives) == 0)
    front = front[np.argsort(objectives[front, 1], kind="stable")]
    by_bits = np.argsort(bits, kind="stable")
    named = {
        "held-out": by_bits[0],
        "knee": front[ranking.knee(objectives[front])],
        "accurate": front[-1],
        "simplest": front[0],
    }
    spaced = front[np.linspace(0, len(front) - 1, KEPT_FROM_FRONT).round().astype(int)]
    kept = list(dict.fromkeys([named[rule], *by_bits[:KEPT_FOR_ERROR], *named.values(), *spaced]))
    return kept, [float(bits.min()), *bits[kept[1:]].tolist()]
