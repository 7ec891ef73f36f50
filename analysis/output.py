"""The files of a report: its tables, its figures, and the page that holds them all."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from alsr_analysis import drawing, formats
from matplotlib.figure import Figure

import alsr
from alsr.atomic import write_bytes, write_text, writing_to

DOTS_PER_INCH = 150
_WRITTEN = ".alsr-report"  # lists the files of the last report, so that none goes stale


class Report(NamedTuple):
    page: Path
    findings: list[str]


class Output:
    def __init__(self, folder: Path) -> None:
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._images: dict[str, str] = {}
        self._names: list[str] = []

    def _write(self, name: str, content: bytes) -> None:
        write_bytes(self.folder / name, content, durable=False)
        self._names.append(name)

    def csv(self, name: str, table: pd.DataFrame) -> None:
        self._write(f"{name}.csv", formats.to_csv(table).encode())

    def latex(self, name: str, table: pd.DataFrame) -> None:
        self._write(f"{name}.tex", formats.to_latex(table).encode())

    def figure(self, name: str, figure: Figure) -> None:
        # A name may hold letters that the font lacks.
        with drawing.saving(), warnings.catch_warnings(action="ignore", category=UserWarning):
            for kind in ("png", "pdf"):
                figure.savefig(buffer := io.BytesIO(), format=kind, dpi=DOTS_PER_INCH)
                self._write(f"{name}.{kind}", buffer.getvalue())
                self._images.setdefault(name, base64.b64encode(buffer.getvalue()).decode())
                figure.set_layout_engine("none")  # once is enough

    def page(self, template: str, **content: Any) -> Path:
        """Write index.html, last, and delete what only an earlier report wrote."""
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["cell"] = formats.cell
        environment.globals |= {"images": self._images, "version": alsr.__version__}
        self._write("index.html", environment.get_template(template).render(content).encode())
        listing = self.folder / _WRITTEN
        with writing_to(self.folder):
            earlier = listing.read_text().split() if listing.exists() else []
            for path in self.folder.iterdir():
                if path.name in earlier and path.name not in self._names:
                    path.unlink()
        write_text(listing, "\n".join(self._names), durable=False)
        return self.folder / "index.html"
