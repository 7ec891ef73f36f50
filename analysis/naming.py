"""Name the problems and methods of several folders, so that different settings never pool."""

from collections.abc import Callable, Sequence
from typing import Any

from alsr_analysis.folder import Folder

from alsr.manifest import Cell, canonical


def problem_identity(cells: Sequence[Cell]) -> Any:
    return cells[0].setup["problem"]


def method_identity(cells: Sequence[Cell]) -> Any:
    """A problem without an answer key always stops when confident, whatever its method says."""
    cell = max(cells, key=lambda cell: cell.setup["stop"] == "solved")
    return [cell.setup | {"problem": None}, cell.max_points, cell.max_cpu_seconds]


def distinct_names(
    folders: Sequence[Folder], kind: str, identity: Callable[[Sequence[Cell]], Any]
) -> list[dict[str, str]]:
    """For each folder, a new name for each of its names of this kind, "problem" or "method".

    A name that stands for several things gets the first folder of each appended.
    """
    found: dict[str, dict[str, list[int]]] = {}  # name: identity: folders
    for number, folder in enumerate(folders):
        cells: dict[str, list[Cell]] = {}
        for cell in folder.manifest.cells:
            cells.setdefault(getattr(cell, kind), []).append(cell)
        for name, own in cells.items():
            found.setdefault(name, {}).setdefault(canonical(identity(own)), []).append(number)
    labels = [folder.path.resolve().name for folder in folders]
    if len(set(labels)) < len(labels):
        labels = [str(folder.path) for folder in folders]
    names: list[dict[str, str]] = [{} for _ in folders]
    for name, meanings in found.items():
        for numbers in meanings.values():
            for number in numbers:
                names[number][name] = (
                    f"{name} ({labels[numbers[0]]})" if len(meanings) > 1 else name
                )
    return names
