"""Parse a lesson's page in docs/, the one source of its README and its notebook.

A page is Markdown as GitHub renders it. These elements, each starting a line, have a meaning:

    ## `computeCost`               the section of a homework function
    <!-- write: computeCost -->    the position of its stub
    <!-- run: The cost -->         the drivers' steps, up to the one with this title
    ```python                      a worked example, or the slider if it calls create_slider
    ![...](img/lessons/NAME.png)   a diagram; NAME ends in _slider for the slider's static figure
    <img ...>                      a driver's figure, which only the manual shows
"""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mlclass._paths import EXERCISES_ROOT

DOCS_DIRECTORY = EXERCISES_ROOT / "docs"
IMAGE_PATH = re.compile(r"(?<=\]\()img/lessons/(?P<name>\w+\.png)(?=\))")
ELEMENT = re.compile(
    r"^(?:<!-- write: (?P<stub>\w+) -->"
    r"|<!-- run: (?P<steps>.+) -->"
    r"|```python\n(?P<code>(?s:.*?))\n```"
    r"|(?P<static_figure>!\[.*_slider\.png\)))$",
    re.MULTILINE,
)
MANUAL_ONLY = re.compile(r"^```sh\nmlclass start[^`]*```\n|^<img .*\n\n?", re.MULTILINE)
MANUAL_LINK = re.compile(r"\[([^]\n]+)\]\([\w./-]+\.md[#\w-]*\)")


class BlockKind(StrEnum):
    PROSE = "prose"
    STUB = "stub"
    STEPS = "steps"
    EXAMPLE = "example"
    SLIDER = "slider"
    STATIC_FIGURE = "static_figure"


class Block(NamedTuple):
    kind: BlockKind
    content: str  # Markdown, Python source, a function's name or a step's title


@dataclass(frozen=True)
class Page:
    """A lesson, without the commands, figures and links that only the manual has."""

    heading: str
    text: str

    def split_blocks(self) -> list[Block]:
        """Return the blocks of the text, in order."""
        blocks, start = [], 0
        for match in ELEMENT.finditer(self.text):
            kind = str(match.lastgroup)
            content = match[kind]
            if kind == "code":
                kind = BlockKind.SLIDER if "create_slider(" in content else BlockKind.EXAMPLE
            blocks.append(Block(BlockKind.PROSE, self.text[start : match.start()].strip()))
            blocks.append(Block(BlockKind(kind), content))
            start = match.end()
        blocks.append(Block(BlockKind.PROSE, self.text[start:].strip()))
        return [block for block in blocks if block.content]

    def find_section(self, function_name: str) -> str | None:
        """Return the text between the heading of `function_name` and its stub, or None."""
        pattern = rf"^## `{function_name}`$(.*)^<!-- write: {function_name} -->$"
        match = re.search(pattern, self.text, re.MULTILINE | re.DOTALL)
        return match[1] if match else None


def read_page(exercise: str) -> Page:
    """Return the lesson of `exercise`, which is only a heading if docs/ has no page for it."""
    file = DOCS_DIRECTORY / f"{exercise}.md"
    text = file.read_text("utf-8") if file.exists() else f"# Exercise {exercise[2:]}\n"
    text = MANUAL_LINK.sub(r"\1", MANUAL_ONLY.sub("", text))
    heading, _, text = text.partition("\n")
    return Page(heading, text.strip())


def read_images(markdown: str) -> dict[str, bytes]:
    """Return the content of each lesson image in `markdown`, by its relative path."""
    paths = (match[0] for match in IMAGE_PATH.finditer(markdown))
    return {path: (DOCS_DIRECTORY / path).read_bytes() for path in paths}
