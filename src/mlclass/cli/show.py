"""`mlclass show`"""

import os
from itertools import zip_longest

import click
lazy from rich.syntax import Syntax
lazy from rich.text import Text

lazy from mlclass.cli.terminal import out
lazy from mlclass.teaching.alignment import align_lines
lazy from mlclass.teaching.sources import (
    Function,
    Listing,
    build_listings,
    find_functions,
    get_description,
)
lazy from mlclass.teaching.stubs import find_import, find_used_globals, format_imports

MIN_SIDE_BY_SIDE_WIDTH = 80  # columns that two listings need, with their long lines wrapped
SEPARATOR = " │ "


@click.command()
@click.argument("name")
def show(name: str) -> None:
    """Print a function's .m and its Python side by side.

    NAME is a function such as nnCostFunction or ex3/predict, or a driver such as ex2_reg.
    """
    # A file or a pager fits both at full width.
    width = out.width if out.is_terminal or "COLUMNS" in os.environ else 220
    for function in find_functions(name):
        out.print(get_description(function), end="\n\n", soft_wrap=True)
        sources = build_listings(function)
        if len(sources) == 2 and width >= MIN_SIDE_BY_SIDE_WIDTH:
            rows = format_side_by_side(sources[0], sources[1], width)
        else:
            rows = [row for listing in sources for row in [*highlight_listing(listing), Text()]]
        for row in rows:
            out.print(row, soft_wrap=True)
        if len(sources) == 1:
            out.print("It has no .m here: Octave has its own, or needs none.", style="dim")
        if imports := format_body_imports(function, sources[-1]):
            out.print(f"\nThe Python needs:\n{imports}", style="dim", soft_wrap=True)
        out.print()


def format_body_imports(function: Function, listing: Listing) -> str:
    """Return the imports that the body of `function` needs, but for what `listing` defines."""
    return format_imports(
        find_import(name, value, function.__module__)
        for name, value in find_used_globals(function).items()
        if not any(line.startswith(f"def {name}(") for line in listing.lines)
    )


def highlight_listing(listing: Listing) -> list[Text]:
    """Return the title of `listing`, and then each line with syntax colours."""
    code = Syntax("", listing.language, theme="ansi_dark").highlight("\n".join(listing.lines))
    return [Text(listing.title, "bold"), *code.split(allow_blank=True)[: len(listing.lines)]]


def format_side_by_side(octave: Listing, python: Listing, width: int) -> list[Text]:
    (left_title, *left), (right_title, *right) = (
        highlight_listing(octave),
        highlight_listing(python),
    )
    pairs = [(left_title, right_title)] + [
        (Text() if i is None else left[i], Text() if j is None else right[j])
        for i, j in align_lines(octave.lines, python.lines)
    ]
    available_width = width - len(SEPARATOR)
    left_length, right_length = (max(map(len, side)) for side in zip(*pairs, strict=True))
    left_width = min(left_length, max(available_width // 2, available_width - right_length))
    rows = []
    for left_line, right_line in pairs:
        for left_part, right_part in zip_longest(
            wrap_line(left_line, left_width),
            wrap_line(right_line, available_width - left_width),
            fillvalue=Text(),
        ):
            rows.append(
                Text.assemble(
                    left_part,
                    " " * (left_width - left_part.cell_len),
                    (SEPARATOR, "dim"),
                    right_part,
                )
            )
            rows[-1].rstrip()
    return rows


def wrap_line(line: Text, width: int) -> list[Text]:
    """Break `line` at spaces into parts of at most `width`, with a hanging indent."""
    indent = min(len(line.plain) - len(line.plain.lstrip()) + 4, width // 2)
    pieces = []
    while len(line) > width:
        space = line.plain.rfind(" ", indent + 1, width + 1)
        break_index = space if space > 0 else width
        pieces.append(line[:break_index])
        line = Text(" " * indent) + line[break_index + (space > 0) :]
    return [*pieces, line]
