"""The one table of differences between Octave and NumPy, read from `idioms.toml`.

The phrasebook is generated from it, and the reports of `compare`, `assert_parity` and `check` take
their causes from it. The tests run every row in both languages.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any
lazy import tomllib
lazy from importlib.resources import files


@dataclass(frozen=True)
class Variable:
    """An example value in both languages.

    In a search, it is a parameter that takes any value whose number of axes is in `ndims`, and
    whose `dtype.kind` is in `kinds`.
    """

    octave: str
    numpy: str
    ndims: tuple[int, ...]
    kinds: str = "biufc"


@dataclass(frozen=True)
class Idiom:
    """Code over the table's variables: `numpy` equals `octave`, and each of `mistakes` does not.

    The last line of each is its result. A row with a `cause` can explain a mismatch, between an
    Octave statement with one of `octave_terms` and a Python statement with one of `python_terms`.
    Its `numpy` and `mistakes` are then single expressions.
    """

    code: str
    title: str
    octave: str
    numpy: str
    mistakes: tuple[str, ...] = ()
    cause: str = ""
    octave_terms: tuple[str, ...] = ()
    python_terms: tuple[str, ...] = ()
    excluded_terms: tuple[str, ...] = ()  # in either statement, they give a different cause
    cost: str = "0"  # an expression for the entries processed, where that exceeds the arguments'
    accepts_column: bool = False  # the difference also arises for a matrix of shape (n, 1)
    up_to_sign: bool = False  # each column of the result may have either sign


@dataclass(frozen=True)
class Section:
    """The rows under one heading of the phrasebook."""

    title: str
    introduction: str
    idioms: tuple[Idiom, ...]


@dataclass(frozen=True)
class IdiomTable:
    """`idioms` holds the rows of all `sections` by code, in order."""

    variables: frozendict[str, Variable]
    sections: tuple[Section, ...]
    idioms: frozendict[str, Idiom]


@cache
def load_idiom_table() -> IdiomTable:
    """Return the table, which is read on the first call."""
    data = tomllib.loads(files(__package__).joinpath("idioms.toml").read_text(encoding="utf-8"))
    variables = {name: Variable(**_freeze(fields)) for name, fields in data["variables"].items()}
    sections = tuple(
        Section(
            section["title"],
            section.get("introduction", ""),
            tuple(Idiom(code, **_freeze(fields)) for code, fields in section["idioms"].items()),
        )
        for section in data["sections"]
    )
    idioms = {idiom.code: idiom for section in sections for idiom in section.idioms}
    return IdiomTable(frozendict(variables), sections, frozendict(idioms))


def get_idiom(code: str) -> Idiom:
    """Return the row with `code`. Raises KeyError if there is none."""
    return load_idiom_table().idioms[code]


def _freeze(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(item) if isinstance(item, list) else item for key, item in fields.items()}
