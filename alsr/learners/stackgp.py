"""StackGP (Haut, Punch and Banzhaf 2023): the paper's learner."""

from collections.abc import Sequence

import numpy as np

from alsr.accuracy import EXACT, is_constant, relative_errors
from alsr.errors import UserError
from alsr.gp.fitness import make_training_set
from alsr.gp.generation import Island, Recipe, Tally, evolve, make_island
from alsr.gp.genome import from_lists, from_program, to_lists, to_programs
from alsr.gp.rng import make_rng
from alsr.gp.selection import pareto_layers
from alsr.gp.variation import make_alphabet
from alsr.learners.settings import StackGPSettings
from alsr.programs.evaluate import Batch
from alsr.programs.models import ProgramModels
from alsr.programs.program import Program
from alsr.protocols import Array, Memory, Rows, Streams, Threads

BITS_PER_NODE = 4  # a choice among some sixteen
NEGLIGIBLE_INTERCEPT = 1e-13  # of the largest response


class StackGP:
    """Its memory is the carried genomes."""

    def __init__(self, settings: StackGPSettings, starts: Sequence[Program] = ()) -> None:
        self.settings = settings
        self.starts = [from_program(program, settings.max_size) for program in starts]

    @property
    def recipe(self) -> Recipe:
        settings = self.settings
        percent = settings.population / 100
        return Recipe(
            population=settings.population,
            elites=round(settings.elitism_rate * percent),
            crossovers=round(settings.crossover_rate * percent),
            mutants=round(settings.mutation_rate * percent),
            newcomers=round(settings.spawn_rate * percent),
            tournament=settings.tournament_size,
            max_complexity=settings.max_size,
            generations=settings.generations,
        )

    def search(
        self, memory: Memory, rows: Rows, streams: Streams, threads: Threads
    ) -> tuple[Memory, int]:
        X, y, *_ = rows
        if rows.weights is not None:
            raise UserError(
                "stackgp cannot weigh rows. Use the learner hybrid, or drop the errors."
            )
        if is_constant(y):  # no correlation is defined
            return [], 0
        islands = self.run_islands(from_lists(memory or self.starts), X, y, streams, threads)
        evaluations = sum(int(island.tally[Tally.SCORED]) for island, _ in islands)
        return to_lists(self._carry(islands)), evaluations

    def run_islands(
        self, carried: Array, X: Array, y: Array, streams: Streams, threads: Threads
    ) -> list[tuple[Island, int]]:
        """Each island after one round, with the size of its population."""
        recipe, data = self.recipe, make_training_set(X, y)
        alphabet = make_alphabet(self.settings.operators, X.shape[1])

        def run(number: int) -> tuple[Island, int]:
            island = make_island(recipe, len(carried))
            rng = make_rng(streams(number))
            return island, evolve(rng, island, carried, recipe, alphabet, data, threads.stop)

        return threads.map(run, range(self.settings.islands))

    def _carry(self, islands: list[tuple[Island, int]]) -> Array:
        """The first Pareto layers of the merged islands."""
        genomes, errors, complexities, fingerprints = (
            np.concatenate([island.population[field][:size] for island, size in islands])
            for field in range(4)
        )
        distinct = np.sort(np.unique(fingerprints, return_index=True)[1])
        layers = pareto_layers(errors[distinct], complexities[distinct], self.settings.carried)
        return genomes[distinct[layers]]

    def models(self, memory: Memory, rows: Rows) -> ProgramModels:
        """The carried models, each with its least-squares slope and intercept."""
        X, y, *_ = rows
        if not memory:
            return ProgramModels([Program.constant(y.mean())], np.zeros(1))
        programs = to_programs(from_lists(memory))
        outputs = Batch(programs)(X)
        means = outputs.mean(axis=1)
        centred = outputs - means[:, None]
        with np.errstate(all="ignore"):
            slopes = (centred * (y - y.mean())).sum(axis=1) / np.square(centred).sum(axis=1)
            intercepts = y.mean() - slopes * means
            # What rounding leaves of a zero would swamp the smallest responses.
            intercepts[np.abs(intercepts) < NEGLIGIBLE_INTERCEPT * np.abs(y).max()] = 0
            errors = relative_errors(slopes[:, None] * outputs + intercepts[:, None], y)
        complexities = np.array([len(program.code) for program in programs])
        errors = np.maximum(errors, EXACT)
        return ProgramModels(
            list(map(Program.aligned, programs, slopes, intercepts)),
            bits=BITS_PER_NODE * complexities + max(len(y) - 2, 1) / 2 * np.log2(errors),
            best=int(np.lexsort((complexities, errors))[0]),
            always_has_intercept=True,
        )
