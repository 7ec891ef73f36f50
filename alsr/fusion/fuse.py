"""Filter whatever members have left, fuse the rest, and score the results on the test rows."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alsr.errors import UserError, nearest
from alsr.fusion import rules
from alsr.fusion.candidates import Candidate, candidates_of, error_of, predictions_of
from alsr.fusion.dataset import FUSION, TEST, Dataset
from alsr.fusion.model import FusedModel
from alsr.fusion.shares import cost_weight
from alsr.manifest import Cell, Manifest
from alsr.store.reader import Reader
from alsr.store.record import Record

ALL = "all"  # as a method: the members of every method together
MEAN_MEMBER = "AMP"
MOST_FILTER_ROWS = 100_000  # of more fusion rows, evenly spaced ones filter and fit `logistic`
BATCH = 64  # candidates scored at once


class Group(NamedTuple):
    problem: str
    method: str
    seed: int


@dataclass(frozen=True)
class Fusion:
    group: Group
    members: list[tuple[Cell, Record | None]]
    kept: list[Candidate]  # best first
    combinations: list[rules.Combination]  # the default first
    test_errors: dict[str, float]  # by rule, and of the mean member
    kept_errors: list[tuple[float, float]]  # on the fusion and on the test rows
    classes: tuple[str, ...]

    def model(self, rule: str | None = None) -> FusedModel:
        by_rule = {each.rule.casefold(): each for each in self.combinations}
        if not by_rule:
            raise UserError("no member has left a usable model yet. `alsr status` says why.")
        if (combination := by_rule.get((rule or next(iter(by_rule))).casefold())) is None:
            known = [each.rule for each in self.combinations]
            raise UserError(
                f"there is no rule {rule!r} for this task. {nearest(rule or '', known)}"
            )
        members = tuple(each.model for each in self.kept if each.model)
        if len(members) < len(self.kept):
            raise UserError(
                "only formulas can be saved, and other learners leave just their predictions. "
                "Choose one of alsr's own learners with --method."
            )
        target = self.kept[0].cell.setup["problem"]["target"]
        return FusedModel(members, combination, target, self.classes)


def groups_of(manifest: Manifest) -> dict[str, dict[str, list[Cell]]]:
    """The members, by problem and method."""
    groups: dict[str, dict[str, list[Cell]]] = {}
    for cell in manifest.cells:
        groups.setdefault(cell.problem, {}).setdefault(cell.sources["method"], []).append(cell)
    for methods in groups.values():
        if len(methods) > 1:
            everyone = {cell.setup_id: cell for cells in methods.values() for cell in cells}
            methods[ALL] = list(everyone.values())
    return groups


def fuse_all(reader: Reader, manifest: Manifest) -> Iterator[Fusion]:
    reader.scan()
    for problem, methods in groups_of(manifest).items():
        for seed in manifest.seeds:
            yield from fuse(reader, problem, methods, seed)


def fuse(reader: Reader, problem: str, methods: dict[str, list[Cell]], seed: int) -> list[Fusion]:
    """`reader` has been scanned."""
    cells = {cell.setup_id: cell for own in methods.values() for cell in own}
    setup = next(iter(cells.values())).setup
    records = {key: reader.record(key, seed) for key in cells}
    with Dataset(reader.folder, setup["problem"]) as dataset:
        judge = _Judge(dataset, cost_weight(setup, dataset))
        errors = judge.fusion_errors(
            [
                candidate
                for key, record in records.items()
                if record
                for candidate in candidates_of(cells[key], record, bool(dataset.classes))
            ]
        )
        fusions = []
        for method, own in methods.items():
            keys = {cell.setup_id for cell in own}
            ranked = [each for each in errors if each.cell.setup_id in keys]
            kept = judge.filter(ranked, errors, own[0].sources["keep"])
            combinations, test_errors, member_errors = judge.combine(kept, seed)
            members = [(cell, records[cell.setup_id]) for cell in own]
            kept_errors = list(zip(map(errors.__getitem__, kept), member_errors, strict=True))
            group = Group(problem, method, seed)
            fusions.append(
                Fusion(
                    group, members, kept, combinations, test_errors, kept_errors, dataset.classes
                )
            )
    return fusions


class _Judge:
    """Only `combine` reads the test rows, and only once the weights are fixed."""

    def __init__(self, dataset: Dataset, weight: float | None) -> None:
        self.dataset, self.weight = dataset, weight
        self.stride = math.ceil(dataset.counts(FUSION).sum() / MOST_FILTER_ROWS)
        self.y = dataset.responses(FUSION, self.stride)
        self._responses = functools.cache(dataset.responses)

    def fusion_errors(self, candidates: Sequence[Candidate]) -> dict[Candidate, float]:
        """The finite ones, lowest first."""
        errors = {}
        for start in range(0, len(candidates), BATCH):
            batch = candidates[start : start + BATCH]
            predictions = predictions_of(batch, self.dataset, FUSION, self.stride)
            for candidate, own in zip(batch, predictions, strict=True):
                if math.isfinite(error := error_of(own, self.y, self.weight)):
                    errors[candidate] = error
        return dict(sorted(errors.items(), key=lambda item: item[1]))

    def filter(
        self, ranked: Sequence[Candidate], errors: dict[Candidate, float], keep: int | None
    ) -> list[Candidate]:
        """Distinct models; for classes, each member's best, if it beats both constant answers."""
        distinct: dict[object, Candidate] = {}
        for each in ranked:
            is_by_member = self.weight is not None or not each.model
            distinct.setdefault(each.cell.setup_id if is_by_member else each.model, each)
        kept = list(distinct.values())
        if self.weight is not None:
            trivial = min(self.weight, 1 - self.weight)
            kept = [each for each in kept if errors[each] < trivial - 1e-12]
        return kept[:keep]

    def combine(
        self, kept: Sequence[Candidate], seed: int
    ) -> tuple[list[rules.Combination], dict[str, float], list[float]]:
        """The combinations, their test errors, and those of the members."""
        if not kept:
            return [], {}, []
        dataset, weight = self.dataset, self.weight
        if weight is None:
            predictions, y = predictions_of(kept, dataset, FUSION), self._responses(FUSION)
            combinations = rules.for_regression(np.random.default_rng(seed), predictions, y)
        else:
            predictions = predictions_of(kept, dataset, FUSION, self.stride)
            combinations = rules.for_classes(predictions, self.y == 1, weight)
        predictions, y = predictions_of(kept, dataset, TEST), self._responses(TEST)
        apply = rules.Combination.values if weight is None else rules.Combination.labels
        errors = {c.rule: error_of(apply(c, predictions), y, weight) for c in combinations}
        own = [error_of(each, y, weight) for each in predictions]
        return combinations, errors | {MEAN_MEMBER: float(np.mean(own))}, own
