"""The consoles and tables that commands print with."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from mlclass._console import escape_control_characters, transliterate
from mlclass.cli.streams import SanitizedStream


class Terminal(Console):
    """A console whose own colours are the only escape codes that it lets through."""

    def __init__(self, *, stderr: bool = False) -> None:
        # With markup and emoji off, a user's file name such as [red].py or :smile: stays text.
        super().__init__(markup=False, emoji=False, highlight=False, stderr=stderr)

    @property  # type: ignore[misc]
    def file(self) -> Any:
        file = super().file
        return (
            SanitizedStream(file.target, allows_escapes=True)
            if isinstance(file, SanitizedStream)
            else file
        )

    def render(self, *args: Any, **options: Any) -> Iterator[Segment]:
        for segment in super().render(*args, **options):
            yield (
                segment
                if segment.control
                else segment._replace(text=escape_control_characters(segment.text))
            )


out = Terminal()
err = Terminal(stderr=True)


class EncodedTable(Table):
    """Measures each cell in the terminal's encoding, where θ may become theta."""

    def add_row(self, *cells: Any, **options: Any) -> None:
        super().add_row(*map(_encode_cell, cells), **options)


def _encode_cell(cell: Any) -> Any:
    if not isinstance(cell, str | Text):
        return cell
    encoded = transliterate(escape_control_characters(str(cell)), out.encoding)
    return cell if encoded == str(cell) else Text(encoded, getattr(cell, "style", ""))


def new_table(*left: str, right: Sequence[str] = ()) -> Table:
    """Return a table with the headings `left` and `right`, aligned so. Long cells wrap."""
    table = EncodedTable(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for heading in left:
        table.add_column(heading, overflow="fold")
    for heading in right:
        table.add_column(heading, justify="right", overflow="fold")
    return table
