"""Write docs/phrasebook.md from the idiom table, src/mlclass/_core/comparison/idioms.toml."""

from pathlib import Path

from mlclass._core.comparison.idioms import load_idiom_table

PAGE_PATH = Path(__file__).parents[2] / "docs" / "phrasebook.md"
IMPORTS = "import numpy as np\nimport scipy"
TEMPLATE = """\
# Octave to NumPy

This page translates Octave idioms to NumPy, and shows the translations that look right and are \
not.

To translate `sigma = std(A)`, search the page for `std(`. Its row gives `np.std(A, axis=0, \
ddof=1)`, and under "Common mistake" a call that gives another result. If your port already has \
such a mistake, [`mlclass compare`](compare.md) finds the line and [cites the row's \
cause](#causes-in-reports).

The examples use [these variables](#variables), and Octave's column vectors are 1-D arrays in \
NumPy. Where an example has several lines, the last is its result. The tests run every row: the \
NumPy matches a live Octave, and each mistake gives another result or an error.

{sections}

## Variables

```octave
{octave}
```

```python
{python}
```

## Causes in reports

When two statements differ, `compare` and `assert_parity` try the {cause_count} rows that have a \
cause on the values that the Python statement read. They report a row only if:

- both statements name its functions or operators;
- its mistake reproduces Python's result; and
- its NumPy reproduces Octave's, to 1e-10 of the largest entry (1e-5 in single precision).

The report shows the correct call with your variables. It is verified on the values of that run, \
not on all values. `check` cites a row when the patch that it verified matches the row.

The search never executes your code. It finds a call with up to three operations on either side, \
such as `np.round(x / step) * step`. An operation is arithmetic, a transpose, a slice, a sum, a \
mean or an elementary function. The search stops after 10,000 calls or 60 million array entries, \
so it may find no cause for a longer expression, an array of several million entries, or a \
factorisation of a matrix larger than about 200 by 200.

The page is generated from `src/mlclass/_core/comparison/idioms.toml` by \
`python tests/tools/write_phrasebook.py`.
"""


def build_setup():
    """Return the Octave code and the Python code that define the table's variables."""
    variables = load_idiom_table().variables.items()
    octave = "\n".join(f"{name} = {variable.octave};" for name, variable in variables)
    python = "\n".join(f"{name} = {variable.numpy}" for name, variable in variables)
    return octave, f"{IMPORTS}\n\n{python}"


def render_code(code):
    return "<br>".join(f"`{line}`" for line in code.splitlines())


def render_section(section):
    lines = [f"## {section.title}", ""]
    if section.introduction:
        lines += [section.introduction, ""]
    headings = ["Idiom", "Octave", "NumPy", "Common mistake"]
    if any(idiom.cause for idiom in section.idioms):
        headings.append("Cause")
    lines += [f"| {' | '.join(headings)} |", "|---" * len(headings) + "|"]
    for idiom in section.idioms:
        mistakes = "<br>or ".join(map(render_code, idiom.mistakes))
        cause = idiom.cause.replace("*", r"\*")
        cells = [idiom.title, render_code(idiom.octave), render_code(idiom.numpy), mistakes, cause]
        lines.append(f"| {' | '.join(cells[: len(headings)])} |")
    return "\n".join(lines)


def render_page():
    table = load_idiom_table()
    octave, python = build_setup()
    return TEMPLATE.format(
        sections="\n\n".join(map(render_section, table.sections)),
        octave=octave,
        python=python,
        cause_count=sum(bool(idiom.cause) for idiom in table.idioms.values()),
    )


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")
