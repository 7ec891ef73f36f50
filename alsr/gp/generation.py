"""The compiled generation loop of one StackGP island."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from alsr.gp.fitness import INVALID, TrainingSet, correlation_error
from alsr.gp.genome import CODE_SIZE, GENOME, MAX_COMPLEXITY, copy_genome, decode, fingerprint
from alsr.gp.hash_sets import find_place
from alsr.gp.rng import below
from alsr.gp.selection import fill_by_tournaments, take_layers
from alsr.gp.variation import MUTATIONS, Alphabet, choose_cuts, cross, mutate, randomise
from alsr.programs.interpreter import Workspace, make_workspace
from alsr.programs.jit import entry_point, inline, kernel
from alsr.protocols import Array

# Data on which nearly every model is invalid must not keep a generation drawing for ever.
FILL_ATTEMPTS_PER_PLACE = 20


class Recipe(NamedTuple):
    """How many models of each origin a generation has."""

    population: int
    elites: int
    crossovers: int
    mutants: int
    newcomers: int
    tournament: int
    max_complexity: int
    generations: int


class Tally(IntEnum):
    """What an island counts; the indices of `Island.tally`."""

    PROPOSED = 0  # genomes made
    SCORED = 1  # of those, the ones that were evaluated: no duplicates, none too large
    VALID = 2  # of those, the ones that joined the population
    NODES = 3  # the summed complexity of the scored ones


class Population(NamedTuple):
    genomes: Array
    errors: Array
    complexities: Array
    fingerprints: Array


class Island(NamedTuple):
    """All the memory of one island, so that a generation allocates nothing."""

    population: Population
    offspring: Population
    seen: Array  # a hash set of this generation's fingerprints
    chosen: Array  # the elites, then the parents
    leaders: Array
    entrants: Array
    spare: Array
    code: Array
    workspace: Workspace
    tally: Array


def make_island(recipe: Recipe, carried: int) -> Island:
    # The last layer of elites can overshoot by a model of each complexity.
    bred = (
        recipe.elites
        + recipe.max_complexity
        + recipe.crossovers
        + recipe.mutants
        + recipe.newcomers
    )
    places = max(bred, recipe.population + carried) + 1

    def make_population() -> Population:
        return Population(
            np.empty(places, GENOME),
            np.empty(places),
            np.empty(places, np.int64),
            np.empty(places, np.uint64),
        )

    return Island(
        population=make_population(),
        offspring=make_population(),
        seen=np.empty(1 << (8 * places).bit_length(), np.uint64),
        chosen=np.empty(places + recipe.tournament, np.int64),
        leaders=np.empty(recipe.max_complexity + 1, np.int64),
        entrants=np.empty(recipe.tournament, np.int64),
        spare=np.empty(1, GENOME),
        code=np.empty(CODE_SIZE, np.int32),
        workspace=make_workspace(MAX_COMPLEXITY // 2 + 1),
        tally=np.zeros(len(Tally), np.int64),
    )


@inline
def _admit(
    island: Island, young: Population, model: int, recipe: Recipe, data: TrainingSet
) -> bool:
    """Score the genome in place `model`. False if it is too large, a duplicate or invalid."""
    genome = young.genomes[model]
    island.tally[Tally.PROPOSED.value] += 1
    code = island.code[: decode(genome, island.code, recipe.max_complexity)]
    key = fingerprint(code, genome.operands)
    place = find_place(island.seen, key)
    if key == 0 or island.seen[place] == key:
        return False
    island.tally[Tally.SCORED.value] += 1
    island.tally[Tally.NODES.value] += len(code)
    error = correlation_error(code, genome.operands, data, island.workspace)
    if error == INVALID:
        return False
    island.tally[Tally.VALID.value] += 1
    island.seen[place] = key
    young.errors[model], young.complexities[model], young.fingerprints[model] = (
        error,
        len(code),
        key,
    )
    return True


@inline
def _keep_elites(
    island: Island, old: Population, size: int, young: Population, recipe: Recipe
) -> int:
    unclaimed = young.errors[:size]  # free until the elites are written
    for model in range(size):
        unclaimed[model] = old.errors[model]
    count = take_layers(unclaimed, old.complexities, recipe.elites, island.chosen, island.leaders)
    for place in range(count):
        elite = island.chosen[place]
        key = old.fingerprints[elite]
        copy_genome(young.genomes[place], old.genomes[elite])
        young.errors[place], young.complexities[place] = old.errors[elite], old.complexities[elite]
        young.fingerprints[place] = island.seen[find_place(island.seen, key)] = key
    return count


@kernel
def _next_generation(
    rng: Array,
    island: Island,
    old: Population,
    size: int,
    young: Population,
    immigrants: Array,
    recipe: Recipe,
    alphabet: Alphabet,
    data: TrainingSet,
) -> int:
    """Fill `young` from the first `size` models of `old`, and give its size.

    With no old models, it holds the immigrants and a whole population of random ones.
    """
    island.seen[:] = 0
    count = _keep_elites(island, old, size, young, recipe)
    crossovers, mutants = (recipe.crossovers, recipe.mutants) if size else (0, 0)
    pairs = (crossovers + 1) // 2
    parents = island.chosen
    fill_by_tournaments(
        rng, old.errors[:size], old.complexities, island.entrants, parents, 2 * pairs + mutants
    )
    # Mutations come in seven equal runs. Parents are random, so this is as fair as a draw for
    # each, and the processor can predict it.
    phase = below(rng, mutants)
    bred = crossovers + mutants + len(immigrants)
    wanted = recipe.population + len(immigrants)
    first_cuts = second_cuts = (0, 0)
    for made in range(bred + recipe.newcomers + FILL_ATTEMPTS_PER_PLACE * recipe.population):
        if count >= wanted and (size == 0 or made >= bred + recipe.newcomers):
            break
        child = young.genomes[count]
        if made < crossovers:
            host = old.genomes[parents[made // 2 + pairs * (made % 2)]]
            donor = old.genomes[parents[made // 2 + pairs * (1 - made % 2)]]
            if made % 2 == 0:
                first_cuts, second_cuts = choose_cuts(rng, host), choose_cuts(rng, donor)
            cross(child, host, first_cuts, donor, second_cuts)
            first_cuts, second_cuts = second_cuts, first_cuts  # for the pair's other child
        elif made < crossovers + mutants:
            mutant = made - crossovers
            kind = (mutant * MUTATIONS + phase) // mutants % MUTATIONS
            parent = old.genomes[parents[2 * pairs + mutant]]
            mutate(rng, alphabet, kind, child, parent, island.spare[0])
        elif made < bred:
            copy_genome(child, immigrants[made - crossovers - mutants])
        else:
            randomise(rng, alphabet, child)
        count += _admit(island, young, count, recipe, data)
    return count


@entry_point
def evolve(
    rng: Array,
    island: Island,
    carried: Array,
    recipe: Recipe,
    alphabet: Alphabet,
    data: TrainingSet,
    stop: Array,
) -> int:
    """Run a round from the carried genomes and random ones; give the size of `island.population`.

    Gives 0 within a generation of another thread setting `stop[0]`.
    """
    old, young = island.population, island.offspring
    if recipe.generations % 2 == 0:  # so that the last generation lands in `island.population`
        old, young = young, old
    size = 0
    for generation in range(recipe.generations + 1):
        if stop[0]:
            return 0
        immigrants = carried[:0] if generation else carried[:]
        size = _next_generation(rng, island, old, size, young, immigrants, recipe, alphabet, data)
        old, young = young, old
    return size
