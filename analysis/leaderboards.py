"""The learners and fusions of a fusion campaign, compared on its test rows."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from alsr_analysis.folder import MISSING

from alsr.errors import UserError
from alsr.fusion.dataset import SPLITS, Dataset
from alsr.fusion.fuse import ALL, MEAN_MEMBER, Fusion, fuse_all
from alsr.fusion.shares import cost_weight
from alsr.manifest import Manifest
from alsr.store.reader import Reader
from alsr.store.record import Status

_KEYS = ["problem", "method", "seed"]


def leaderboard(folder: str | os.PathLike[str]) -> "Standings":
    reader = Reader(Path(folder))
    if not (manifest := reader.manifest()).is_fusion:
        raise UserError(f"the campaign in {folder} has no [fusion] table. Use `load`.")
    return Standings.of(reader, manifest)


@dataclass(frozen=True)
class Standings:
    scores: pd.DataFrame  # a row for each problem, method, seed and rule
    members: pd.DataFrame  # for each member, what it drew and how it ended
    kept: pd.DataFrame  # the models that passed each filter
    problems: pd.DataFrame

    @staticmethod
    def of(reader: Reader, manifest: Manifest) -> "Standings":
        scores: list[dict[str, Any]] = []
        members: list[dict[str, Any]] = []
        kept: list[tuple[Any, ...]] = []
        for fusion in fuse_all(reader, manifest):
            scores += _scores(fusion)
            members += _members(fusion) if fusion.group.method != ALL else []
            kept += _kept(fusion)
        kept_columns = [*_KEYS, "member", "fusion_error", "test_error", "weight", "formula"]
        frames = pd.DataFrame(scores), pd.DataFrame(members), pd.DataFrame(kept, None, kept_columns)
        return Standings(*frames, pd.DataFrame(_problems(reader, manifest)))

    @property
    def table(self) -> pd.DataFrame:
        """Means over the seeds, lowest test error first within each problem."""
        table = self.scores.groupby(["problem", "method", "rule"], sort=False).agg(
            test_error=("test_error", "mean"),
            lowest=("test_error", "min"),
            highest=("test_error", "max"),
            seeds=("test_error", "count"),
            **{name: (name, "mean") for name in ("members", "trained", "kept", "cpu_seconds")},
        )
        table = table.reset_index().sort_values("test_error", kind="stable")
        return pd.concat(
            table[table["problem"] == p] for p in self.problems["problem"]
        ).reset_index(drop=True)

    def by_problem(self) -> dict[str, pd.DataFrame]:
        """For reading: a row for each method, and a column for each rule."""
        tables = {}
        for problem, rows in self.table.groupby("problem", sort=False):
            scored = self.scores[self.scores["problem"] == problem]
            rules = list(
                dict.fromkeys([*scored["rule"][scored["rule"] != MEAN_MEMBER], MEAN_MEMBER])
            )
            firsts = rows.drop_duplicates("method").set_index("method")
            errors = rows.pivot(index="method", columns="rule", values="test_error")[rules]
            errors = errors.map(lambda error: "" if np.isnan(error) else f"{error:#.4g}")
            counts = firsts[["members", "trained", "kept", "cpu_seconds"]]
            counts = counts.rename(columns={"cpu_seconds": "CPU s"})
            tables[problem] = errors.loc[firsts.index].join(counts).reset_index()
        return tables

    def caption(self, problem: str) -> str:
        row = self.problems.set_index("problem").loc[problem]
        seeds = self.scores["seed"].nunique()
        return f"{row.measure} on {row.test_rows:,} test rows" + f", mean of {seeds} seeds" * (
            seeds > 1
        )


def _scores(fusion: Fusion) -> Iterator[dict[str, Any]]:
    records = [record for _, record in fusion.members if record]
    for rule, error in (fusion.test_errors or {MEAN_MEMBER: np.nan}).items():
        yield {
            **fusion.group._asdict(),
            "rule": rule,
            "test_error": error,
            "members": len(fusion.members),
            "trained": sum(record.status == Status.SOLVED for record in records),
            "kept": len(fusion.kept),
            "cpu_seconds": sum(record.cpu_seconds for record in records),
        }


def _members(fusion: Fusion) -> Iterator[dict[str, Any]]:
    for cell, record in fusion.members:
        share, inputs = (
            ((record and record.state) or {}).get("share"),
            cell.setup["problem"]["inputs"],
        )
        yield {
            **fusion.group._asdict(),
            "member": cell.setup["member"],
            "status": record.status.replace(Status.SOLVED, "trained") if record else MISSING,
            "stop_reason": record.stop_reason if record else "",
            "cpu_seconds": record.cpu_seconds if record else 0.0,
            "rounds": len(record.rounds) if record else 0,
            "rows": sum(share["rows"]) if share else 0,
            "features": " ".join(inputs[i][0] for i in share["columns"]) if share else "",
            "settings": json.dumps(share["settings"]) if share else "",
            "error": record.error if record else "",
        }


def _kept(fusion: Fusion) -> Iterator[tuple[Any, ...]]:
    """The weight is ARM's, or that of the logistic regression."""
    fitted = (each.weights for each in fusion.combinations if each.rule in ("ARM", "logistic"))
    for candidate, errors, weight in zip(
        fusion.kept, fusion.kept_errors, next(fitted, ()), strict=True
    ):
        yield *fusion.group, candidate.cell.method, *errors, weight, str(candidate.model or "")


def _problems(reader: Reader, manifest: Manifest) -> Iterator[dict[str, Any]]:
    for name, setup in {cell.problem: cell.setup for cell in manifest.cells}.items():
        with Dataset(reader.folder, setup["problem"]) as dataset:
            error = "mean squared error"
            if weight := cost_weight(setup, dataset):
                rates = f"{weight:.3g} FNR + {1 - weight:.3g} FPR"
                error = f"cost ({rates}, {dataset.classes[1]!r} positive)"
            rows = {f"{split}_rows": int(dataset.counts(split).sum()) for split in SPLITS}
        yield {"problem": name, "measure": error, "inputs": len(setup["problem"]["inputs"]), **rows}
