"""Convert a campaign's tables to HDF5, a part at a time, so that their size is no limit."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from alsr.atomic import remove_abandoned, writing_to
from alsr.errors import UserError, located, nearest
from alsr.fusion.dataset import FORMAT, SPLITS, TEST, VERSION, dataset_path
from alsr.manifest import Manifest
from alsr.plugins import file_digest
from alsr.protocols import Array
from alsr.store import hdf5
from alsr.streams import lots
from alsr.tables.measurements import complete_rows, require_numbers, stacked
from alsr.tables.table import Column, Table, read_in_parts

CHUNK_VALUES = 4096
FEWEST_ROWS = 2  # in each split, of each class
SHOWN_NOTES = 10
_log = logging.getLogger(__name__)


def convert_tables(manifest: Manifest, folder: Path) -> None:
    """Those that the folder lacks."""
    for cell in {cell.problem: cell for cell in manifest.cells}.values():
        path = dataset_path(folder, cell.setup["problem"])
        if not path.exists():
            _log.info("Converting the table of %s. Later runs skip this.", cell.problem)
            with writing_to(folder):
                path.parent.mkdir(parents=True, exist_ok=True)
            remove_abandoned(path.parent)
            with located(f"problem {cell.problem!r}"), hdf5.create(path) as writer:
                _Conversion(cell.setup["problem"], writer).run(cell.sources)


class _Conversion:
    def __init__(self, problem: Mapping[str, Any], writer: hdf5.Writer) -> None:
        self.problem, self.writer, self.file = problem, writer, writer.file
        self.has_classes = problem["task"] == "classification"
        self.classes: dict[str, str] = {}  # in lower case, and as first written
        self.notes: list[str] = []

    def run(self, sources: Mapping[str, Any]) -> None:
        problem, rng = self.problem, np.random.default_rng(0)
        limits = np.cumsum(
            [1 - problem["fusion_share"] - problem["test_share"], problem["fusion_share"]]
        )
        for key in ("data", "test") if problem["test"] else ("data",):
            path = Path(sources[key])
            if not path.is_file() or file_digest(path) != problem[key]:
                raise UserError(f"{path} has changed since the campaign began. Run it again.")
            for rows in self._parts(path):
                splits = limits[: 1 + bool(problem["test_share"])].searchsorted(
                    lots(rows[:, :-1], 2)
                )
                for number, split in enumerate(SPLITS):
                    is_own = (
                        splits == number if key == "data" else np.full(len(rows), split == TEST)
                    )
                    self._append(split, rows[rng.permutation(np.flatnonzero(is_own))])
        for note in self.notes[:SHOWN_NOTES]:
            _log.info("%s", note)
        if len(self.notes) > SHOWN_NOTES:
            _log.info("There are %d more such notes.", len(self.notes) - SHOWN_NOTES)
        self._finish()

    def _parts(self, path: Path) -> Iterator[Array]:
        """Complete rows. The last column is the response, or the class in order of appearance."""
        problem = self.problem
        names = [problem["target"], *dict(problem["inputs"]).values()]
        for table in read_in_parts(path, names, problem["decimal"]):
            self.notes += table.notes
            if not len(table.lines):
                continue
            with located(path):
                target, *inputs = map(table.find, names)
                if self.has_classes:
                    target = self._numbered(target, table)
                for column in (target, *inputs):
                    require_numbers(column, table)
            yield stacked([*inputs, target], complete_rows(table, [*inputs, target], self.notes))

    def _numbered(self, column: Column, table: Table) -> Column:
        numbers = np.full(len(column.values), np.nan)
        groups: dict[str, Any] = {}
        for value in np.unique(column.values[np.isfinite(column.values)])[:3]:
            groups[f"{value:g}"] = np.flatnonzero(column.values == value)
        for row, word in column.words.items():
            groups.setdefault(word, []).append(row)
        for label, rows in groups.items():
            self.classes.setdefault(label.casefold(), label)
            if len(self.classes) > 2:
                raise UserError(
                    f"line {table.lines[rows[0]]} has a third class, {label!r:.40}, beside "
                    f"{' and '.join(map(repr, list(self.classes.values())[:2]))}. Give two classes."
                )
            numbers[rows] = list(self.classes).index(label.casefold())
        return Column(column.name, column.symbol, column.number, column.is_named, numbers)

    def _stratum(self, split: str, number: int) -> h5py.Dataset:
        name, width = (
            f"{split}/as found {number}",
            len(self.problem["inputs"]) + (not self.has_classes),
        )
        if name not in self.file:
            chunks = (max(CHUNK_VALUES // width, 1), width)
            self.file.create_dataset(
                name, (0, width), float, maxshape=(None, width), chunks=chunks, fletcher32=True
            )
        return self.file[name]

    def _append(self, split: str, rows: Array) -> None:
        for number in range(2 if self.has_classes else 1):
            own = rows[rows[:, -1] == number, :-1] if self.has_classes else rows
            stratum = self._stratum(split, number)
            stratum.resize(len(stratum) + len(own), axis=0)
            stratum[len(stratum) - len(own) :] = own
            self.writer.check()

    def _finish(self) -> None:
        order = self._negative_then_positive() if self.has_classes else [0]
        classes = [list(self.classes.values())[number] for number in order if self.has_classes]
        for split in SPLITS:
            for place, number in enumerate(order):
                stratum = self._stratum(split, number)
                if len(stratum) < FEWEST_ROWS:
                    of_class = f" of the class {classes[place]!r}" if classes else ""
                    raise UserError(
                        f"the {split} split gets {len(stratum)} rows{of_class}. "
                        "Add rows that differ in their inputs, or change the shares."
                    )
                self.file.move(stratum.name, f"{split}/{place}")
        self.file.attrs["format"], self.file.attrs["version"] = np.bytes_(FORMAT), VERSION
        self.file.attrs["classes"] = np.array(classes, h5py.string_dtype())

    def _negative_then_positive(self) -> list[int]:
        """By default the positive class is the larger number, or the later word."""
        labels, positive = list(self.classes), self.problem["positive"]
        if len(labels) < 2:
            raise UserError(
                f"{self.problem['target']!r} holds fewer than two classes. Choose another target, "
                "or rename a class such as 'none' or 'failed', which reads as missing."
            )
        if positive is None:
            try:
                positive = max(labels, key=float)
            except ValueError:
                positive = max(labels)
        if positive.casefold() not in labels:
            raise UserError(f"there is no class {positive!r}. {nearest(positive, labels)}")
        return [1, 0] if labels[0] == positive.casefold() else [0, 1]
