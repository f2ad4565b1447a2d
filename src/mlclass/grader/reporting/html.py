"""Render a report as HTML, for a notebook. Styles are inline, and suit light and dark themes."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

from mlclass._core.comparison.verdict import Verdict
from mlclass.grader.reporting.explanation import (
    Block,
    LabelledArray,
    Listing,
    explain_findings,
    format_label,
    has_hints,
)
from mlclass.grader.reporting.findings import Finding
from mlclass.grader.reporting.next_step import find_next_step, format_next_step
from mlclass.grader.reporting.report import Report
from mlclass.grader.reporting.text import MAX_WIDTH, STYLES, render_unidentified

RGB_BY_STYLE = {
    "green": "26,127,55",
    "red": "207,34,46",
    "yellow": "154,103,0",
    "dim": "110,119,129",
}
# MathJax would typeset the text between two dollar signs of a learner's code.
CONTAINER = '<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em">{}</div>'
CODE_STYLE = "margin:.4em 0;padding:.4em 0;overflow-x:auto;background:rgba(127,127,127,.08)"

type SourceLines = Mapping[int, str]  # by line number


def render_html(
    report: Report, shows_hints: bool, hint_call: str, sources: Mapping[str, SourceLines]
) -> str:
    """Return a panel for each function of `report`, then the next step.

    `sources` holds, by function name, the definition in which to highlight its faulty lines.
    Unless `shows_hints`, it says that `hint_call` gives the fix.
    """
    blocks_by_name = {
        finding.name: blocks for finding, blocks in explain_findings(report, shows_hints)
    }
    panels = [
        render_panel(finding, blocks_by_name.get(finding.name, []), sources.get(finding.name, {}))
        for finding in report.functions
    ]
    paragraphs = [*render_unidentified(report.unplaced), *report.problems]
    if has_hints(report) and not shows_hints:
        paragraphs.append(f"For the fix: {hint_call}")
    if step := find_next_step(report):
        paragraphs.append(format_next_step(step, None))
    return CONTAINER.format("".join([*panels, *map(render_paragraph, paragraphs)]))


def render_panel(finding: Finding, blocks: Sequence[Block], source: SourceLines) -> str:
    """Return the verdict of `finding` and its `blocks`, whose listings are lines of `source`."""
    rgb = RGB_BY_STYLE[STYLES[finding.verdict]]
    label = "RIGHT" if finding.verdict is Verdict.RIGHT else format_label(finding)
    badge_style = f"background:rgb({rgb});color:white;border-radius:3px;padding:.1em .5em"
    body = "".join(render_block(block, source) for block in blocks)
    return (
        f'<div style="border-left:4px solid rgb({rgb});margin:.5em 0;padding:.2em .8em">'
        f'<b style="{badge_style}">{label}</b> <b>{escape(finding.name)}</b>{body}</div>'
    )


def render_block(block: Block, source: SourceLines) -> str:
    match block:
        case Listing():
            return f'<pre style="{CODE_STYLE}">{"".join(render_lines(block, source))}</pre>'
        case LabelledArray():
            return f'<pre style="margin:0">{escape(block.format(MAX_WIDTH))}</pre>'
    return render_paragraph(block)


def render_paragraph(text: str) -> str:
    return f'<div style="margin:.4em 0">{escape(text)}</div>'


def render_lines(listing: Listing, source: SourceLines) -> Iterator[str]:
    """Yield the highlighted lines of `listing`, within `source` if they are faulty lines of it."""
    marked = {
        number: line
        for location in listing.locations
        for number, line in enumerate(location.source_text.split("\n"), location.line)
    }
    is_in_source = all(source.get(n, "").strip() == line.strip() for n, line in marked.items())
    highlight = f"rgba({RGB_BY_STYLE['green' if listing.is_fix else 'red']},.2)"
    for number, line in (source if is_in_source and not listing.is_fix else marked).items():
        text = f'<span style="opacity:.5">{number:4}  </span>{escape(line.expandtabs(4))}'
        if number in marked:
            yield f'<mark style="display:block;color:inherit;background:{highlight}">{text}</mark>'
        else:
            yield f"{text}\n"
