"""StackGP (Haut, Punch and Banzhaf 2023): the paper's learner."""

from dataclasses import dataclass

import numpy as np

from alsr.accuracy import EXACT, is_constant, relative_errors
from alsr.gp.fitness import make_training_set
from alsr.gp.generation import Island, Recipe, Tally, evolve, make_island
from alsr.gp.genome import from_lists, to_lists, to_programs
from alsr.gp.rng import make_rng
from alsr.gp.selection import pareto_layers
from alsr.gp.variation import make_alphabet
from alsr.learners.settings import StackGPSettings
from alsr.programs.evaluate import Batch
from alsr.programs.models import ProgramModels
from alsr.programs.program import Program
from alsr.protocols import Array, Memory, Streams, Threads


@dataclass(frozen=True)
class StackGP:
    """Its memory is the carried genomes."""

    settings: StackGPSettings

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
            max_complexity=settings.max_complexity,
            generations=settings.generations,
        )

    def search(
        self, memory: Memory, X: Array, y: Array, streams: Streams, threads: Threads
    ) -> tuple[Memory, int]:
        if is_constant(y):  # no correlation is defined
            return [], 0
        islands = self.run_islands(from_lists(memory or []), X, y, streams, threads)
        evaluations = sum(int(island.tally[Tally.SCORED]) for island, _ in islands)
        return to_lists(self._carry(islands)), evaluations

    def run_islands(
        self, carried: Array, X: Array, y: Array, streams: Streams, threads: Threads
    ) -> list[tuple[Island, int]]:
        """Each island after one round, with the size of its population."""
        recipe, alphabet, data = self.recipe, make_alphabet(X.shape[1]), make_training_set(X, y)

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

    def models(self, memory: Memory, X: Array, y: Array) -> ProgramModels:
        """The carried models, each with its least-squares slope and intercept."""
        if not memory:
            return ProgramModels([Program.constant(y.mean())])
        programs = to_programs(from_lists(memory))
        outputs = Batch(programs)(X)
        means = outputs.mean(axis=1)
        centred = outputs - means[:, None]
        with np.errstate(all="ignore"):
            slopes = (centred * (y - y.mean())).sum(axis=1) / np.square(centred).sum(axis=1)
            intercepts = y.mean() - slopes * means
            errors = relative_errors(slopes[:, None] * outputs + intercepts[:, None], y)
        complexities = np.array([len(program.code) for program in programs])
        best = np.lexsort((complexities, np.maximum(errors, EXACT)))[0]
        return ProgramModels(list(map(Program.aligned, programs, slopes, intercepts)), int(best))
