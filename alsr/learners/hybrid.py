"""The default learner: island search over nested sums of power products. See docs/hybrid.md."""

import math
from collections.abc import Sequence

import numpy as np

from alsr.accuracy import is_constant
from alsr.gp.hybrid.convert import from_columns, from_program, to_columns, to_programs
from alsr.gp.hybrid.matching import stages_for
from alsr.learners.hybrid_round import Round
from alsr.learners.settings import HybridSettings
from alsr.programs.models import ProgramModels
from alsr.programs.program import Program
from alsr.protocols import Memory, Rows, Streams, Threads

FULL_ROUNDS = 20  # after so many additions of rows, the n-th gets this over n of the work
LEAST_SHARE = 0.06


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
        round_ = Round(self.settings, rows, streams, threads)
        if memory["trees"]:
            round_.rank(from_columns(memory["trees"]))
        matched = list(memory["matched"])
        for stage in [] if "matching" in self.settings.without else stages_for(rows):
            if list(stage) not in matched and round_.has_use_for(stage):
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
