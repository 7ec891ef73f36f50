"""The trials of one or several results folders."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from alsr_analysis.folder import MISSING, Folder
from alsr_analysis.naming import distinct_names, method_identity, problem_identity

from alsr.errors import UserError, nearest
from alsr.manifest import Cell
from alsr.protocols import Array
from alsr.store.layout import PARTS, Table
from alsr.store.record import Record, Status

RANDOM_SAMPLERS = ("uniform", "normal")  # the paper's baselines
_BOOKKEEPING = ["folder", "place", "cell"]


class Paired(NamedTuple):
    """One problem's needs on the seeds that have ended under each of its methods."""

    methods: list[str]
    caps: Array
    best: Array  # (methods, seeds)
    worst: Array


def load(*folders: str | os.PathLike[str], pool: bool = False) -> "Results":
    """Read the campaign that last ran in each folder.

    Where one name stands for different settings, each gets its folder's name appended. With
    `pool`, they count as one, and a seed that several folders hold counts once.
    """
    if not folders:
        raise UserError("give at least one results folder.")
    return Results([Folder(Path(folder)) for folder in folders], pool)


class Results:
    """`trials`, `methods` and `problems` are data frames; so are `rounds()` and `queries()`."""

    def __init__(self, folders: Sequence[Folder], pool: bool) -> None:
        self.folders = folders
        self.cells: dict[tuple[str, str], Cell] = {}
        problems, methods = (
            distinct_names(folders, kind, (lambda cells: None) if pool else identity)
            for kind, identity in (("problem", problem_identity), ("method", method_identity))
        )
        frames = []
        for number, folder in enumerate(folders):
            cells = folder.manifest.cells
            keys = [(problems[number][c.problem], methods[number][c.method]) for c in cells]
            for key, cell in zip(keys, cells, strict=True):
                if key not in self.cells or cell.max_points < self.cells[key].max_points:
                    self.cells[key] = cell
            problem, method = np.array(keys, object)[folder.trials["cell"]].T
            names = pd.DataFrame({"problem": problem, "method": method}, dtype=object)
            frames.append(names.join(folder.trials).assign(folder=number, place=names.index))
        rows = pd.concat(frames, ignore_index=True)
        for kind in ("problem", "method"):
            rows[kind] = pd.Categorical(rows[kind], rows[kind].unique())
        rows = _furthest_copies(rows) if len(folders) > 1 else rows
        rows = rows.sort_values(["problem", "method", "seed"], ignore_index=True)
        has_ended = ~rows["status"].isin([Status.PAUSED, MISSING])
        by_seed = has_ended.groupby([rows["problem"], rows["seed"]]).transform("sum")
        rows["paired"] = by_seed == rows.groupby("problem")["method"].transform("nunique")
        self._origins = rows[_BOOKKEEPING]
        self.trials = rows.drop(columns=_BOOKKEEPING)

    @cached_property
    def methods(self) -> pd.DataFrame:
        """Each method's settings."""
        rows = {}
        for (_, name), cell in self.cells.items():
            setup = cell.setup
            rows[name] = {
                "method": name,
                **{part: setup[part]["name"] for part in ("learner", "sampler", "judge")},
                "noise": setup["noise"],
                "max_points": cell.max_points,
                "max_cpu_seconds": cell.max_cpu_seconds,
                "settings": setup["learner"]["settings"] | setup["sampler"].get("settings", {}),
            }
        return pd.DataFrame([rows[name] for name in self.trials["method"].cat.categories])

    @cached_property
    def problems(self) -> pd.DataFrame:
        definitions = {name: cell.setup["problem"] for (name, _), cell in self.cells.items()}
        return pd.DataFrame(
            {"problem": name, "formula": own["formula"] or "", "variables": len(own["variables"])}
            for name, own in definitions.items()
        )

    @cached_property
    def paired(self) -> dict[str, Paired]:
        """By problem. Short trials end first, so only whole seeds compare fairly."""
        paired = {}
        for problem, rows in self.trials.groupby("problem"):
            methods = list(rows["method"].unique())
            caps = np.array([self.cells[problem, method].max_points for method in methods])
            best, worst = (
                rows[column].to_numpy()[rows["paired"]].reshape(len(methods), -1)
                for column in ("best_case_points", "worst_case_points")
            )
            best, worst = (np.where(each > caps[:, None], np.inf, each) for each in (best, worst))
            paired[problem] = Paired(methods, caps, best, worst)
        return paired

    def baselines(self, chosen: Sequence[str] = ()) -> list[str]:
        """The chosen ones, or else the methods that sample at random, or else the first."""
        names = self.methods["method"].tolist()
        for name in chosen:
            if name not in names:
                raise UserError(f"the baseline {name!r} is no method here. {nearest(name, names)}")
        at_random = self.methods["method"][self.methods["sampler"].isin(RANDOM_SAMPLERS)]
        return list(dict.fromkeys(chosen)) or at_random.tolist() or names[:1]

    def runs(
        self, name: str, kinds: Mapping[str, Any], trials: pd.DataFrame
    ) -> Iterator[tuple[pd.DataFrame, Table, Array]]:
        """For each folder: those of `trials` that it holds, their rows of a table, and how many."""
        begun = trials[trials["status"] != MISSING]
        for number, origins in self._origins.loc[begun.index].groupby("folder"):
            table, lengths = self.folders[number].runs(name, kinds, origins["place"].to_numpy())
            yield begun.loc[origins.index], table, lengths

    def rounds(self, trials: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row for each round of these rows of `trials`, by default of all."""
        frames = []
        chosen = self.trials if trials is None else trials
        for own, table, lengths in self.runs("rounds", PARTS["rounds"].columns, chosen):
            columns = {
                name: [text.decode() for text in values] if values.dtype.hasobject else values
                for name, values in table.items()
            }
            keys = own[["problem", "method", "seed"]].loc[own.index.repeat(lengths)]
            frames.append(keys.reset_index(drop=True).assign(**columns))
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def record(self, problem: str, method: str, seed: int) -> tuple[Cell, Record]:
        trials = self.trials
        for kind, name in (("problem", problem), ("method", method)):
            if name not in (known := trials[kind].cat.categories):
                raise UserError(f"there is no {kind} {name!r} here. {nearest(name, known)}")
        is_it = (trials["problem"] == problem) & (trials["method"] == method)
        for number, _, place in self._origins[is_it & (trials["seed"] == seed)].to_numpy():
            folder = self.folders[number]
            cell = folder.manifest.cells[place]
            if record := folder.reader.record(cell.setup_id, seed):
                return cell, record
        raise UserError(f"{problem}, {method} has no stored trial of seed {seed}. Choose another.")

    def queries(self, problem: str, method: str, seed: int) -> pd.DataFrame:
        """One trial's points in the order asked, and in the last column the answers."""
        cell, record = self.record(problem, method, seed)
        names = [variable["name"] for variable in cell.setup["problem"]["variables"]]
        rows = [(*query.point, query.response) for query in record.queries]
        return pd.DataFrame(rows, columns=[*names, "response"])


def _furthest_copies(rows: pd.DataFrame) -> pd.DataFrame:
    progress = rows.assign(has_ended=~rows["status"].isin([Status.PAUSED, MISSING]))
    order = progress.sort_values(["has_ended", "points"], ascending=False, kind="stable").index
    return rows.loc[order].drop_duplicates(["problem", "method", "seed"])
