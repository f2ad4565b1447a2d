"""A position in a source file or notebook."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SourceLocation:
    """A line of `file`, counted from 1. `line` is 0 when only the file is known.

    In a notebook, `cell` counts from 1 and `line` is within that cell. `source_text` is the line's
    code, where a report shows it.
    """

    file: Path
    line: int = 0
    cell: int | None = None
    source_text: str = ""

    def __str__(self) -> str:
        if self.cell:
            return f"{self.file}, cell {self.cell}, line {self.line}"
        return f"{self.file}:{self.line}" if self.line else str(self.file)
