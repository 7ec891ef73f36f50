"""Turn a sheet of an xlsx workbook into tab-separated text, which is then read like any other."""

import csv
import io
import warnings
import zipfile
from collections.abc import Collection
from itertools import islice

from alsr.errors import UserError
from alsr.tables.layout import SAMPLE_LINES

ZIP_MAGIC, OLD_EXCEL_MAGIC = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MAX_UNPACKED_BYTES = 1_000_000_000


def sheet_as_text(content: bytes, wanted: Collection[str]) -> tuple[str, list[str]]:
    """The first sheet that has a wanted name, or else any numbers; and a note on others."""
    import openpyxl  # noqa: PLC0415 - slow to import

    try:
        if (
            sum(i.file_size for i in zipfile.ZipFile(io.BytesIO(content)).infolist())
            > MAX_UNPACKED_BYTES
        ):
            raise UserError("the workbook unpacks to over 1 GB. Save the sheet as CSV.")
        with warnings.catch_warnings(action="ignore"):
            sheets = openpyxl.load_workbook(
                io.BytesIO(content), read_only=True, data_only=True
            ).worksheets

            def merit(number: int) -> tuple[bool, bool]:
                sheets[number].reset_dimensions()  # some programs write wrong ones
                cells = [c for row in islice(sheets[number].values, SAMPLE_LINES) for c in row]
                has_numbers = any(isinstance(cell, int | float) for cell in cells)
                return has_numbers, any(str(cell).strip().casefold() in wanted for cell in cells)

            sheet = sheets[max(range(len(sheets)), key=merit)]
            text = io.StringIO()
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
                [" ".join(cell.split()) if isinstance(cell, str) else cell for cell in row]
                for row in sheet.values
            )
    except UserError:
        raise
    except Exception as error:  # openpyxl has no common error for a broken file
        raise UserError(
            f"cannot read it as a workbook ({error}). Save it as xlsx or CSV."
        ) from error
    return text.getvalue(), [f"Read the sheet {sheet.title!r}, of {len(sheets)}."] * (
        len(sheets) > 1
    )
