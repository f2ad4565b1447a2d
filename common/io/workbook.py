"""Convert an Excel workbook to CSV text, so that one parser finds titles and headers in both."""

import csv
import io
import warnings
import zipfile
from typing import Any

lazy import pandas as pd

from mlclass.common.io import limits


def convert_workbook_to_csv(data: bytes, decimal: str | None) -> tuple[str, list[str]]:
    """Return the first visible, non-empty sheet in `data` as CSV, and a note if there are others.

    Each row of the sheet is one line, and numbers are written with the mark `decimal`.
    """

    def format_cell(cell: Any) -> str:
        text = " ".join(str(cell).split())
        return text.replace(".", decimal or ".") if isinstance(cell, float) else text

    try:
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if size > limits.MAX_BYTES:
            raise ValueError(f"it decompresses to over {limits.MAX_BYTES / 1e9:g} GB, the limit")
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # unsupported styles
            workbook = pd.ExcelFile(io.BytesIO(data), engine="openpyxl")
            name, cells = _read_first_visible_sheet(workbook)
    except MemoryError, ImportError:
        raise
    except Exception as error:  # openpyxl raises many types for a zip file that is no workbook
        raise ValueError(
            f"it cannot be read as an .xlsx workbook ({error}): save the table as CSV"
        ) from None

    text = io.StringIO()
    rows = (map(format_cell, row) for row in cells.fillna("#N/A").to_numpy())
    csv.writer(text, lineterminator="\n").writerows(rows)
    notes = [f"Only the sheet {name!r} was read."] if len(workbook.sheet_names) > 1 else []
    return text.getvalue(), notes


def _read_first_visible_sheet(workbook: Any) -> tuple[str, Any]:
    """Return the name and the cells of the first sheet that is neither hidden nor empty."""
    for sheet in workbook.book.worksheets:
        if sheet.sheet_state == "visible":
            limits.check_element_count((sheet.max_row or 0) * (sheet.max_column or 0))
            cells = pd.read_excel(workbook, sheet.title, header=None, dtype=object, na_filter=False)
            if cells.size:
                return sheet.title, cells
    raise ValueError("no visible sheet contains data")
