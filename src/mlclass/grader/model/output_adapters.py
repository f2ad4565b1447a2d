"""Adapters from a valid output in another convention to the course's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.grader.model.cases import TestCase
from mlclass.grader.model.comparison import compute_output_error
from mlclass.grader.model.input_adapters import Array
from mlclass.grader.results import make_diagnostic

VARIANT_RTOL = 1e-6  # bounds the difference from a valid variant's own result


@dataclass(frozen=True, eq=False)
class OutputAdapter:
    """`convert(actual, case, expected)` returns `actual` in the course's convention.

    Where it does not apply, it returns None, or raises as NumPy does for a bad shape.
    """

    convert: Callable[[Any, TestCase, Array], Array | None]
    note: Diagnostic | None = None  # how the output differs from Octave's
    name: str = ""  # public, in JSON's `convention`
    is_compatible: bool = False  # despite the note, the course's scripts would work with it
    takes_all_values: bool = False  # `actual` is the list of all returned values


IDENTITY = OutputAdapter(lambda actual, case, expected: actual)
TRANSPOSED = OutputAdapter(lambda actual, *_: actual.T, make_diagnostic("output-transposed"))


def accept_if(
    predicate: Callable[[Array, TestCase], Any], note: Diagnostic | None = None, **fields: Any
) -> OutputAdapter:
    """Return an adapter for an output that is right if `predicate(actual, case)` holds."""
    return OutputAdapter(
        lambda actual, case, expected: expected if predicate(actual, case) else None, note, **fields
    )


def accept_variant(
    compute: Callable[[TestCase], Any], note: Diagnostic | None = None, **fields: Any
) -> OutputAdapter:
    """Return an adapter for a valid variant, whose output is `compute(case)`."""

    def matches_variant(actual: Array, case: TestCase) -> bool:
        return compute_output_error(actual, np.squeeze(compute(case))) < VARIANT_RTOL

    return accept_if(matches_variant, note, **fields)


def chain_adapters(first: OutputAdapter, second: OutputAdapter) -> OutputAdapter:
    """Return an adapter that applies `first` and then `second`, and has the notes of both."""

    def convert(actual: Any, case: TestCase, expected: Array) -> Array | None:
        converted = first.convert(actual, case, expected)
        return None if converted is None else second.convert(converted, case, expected)

    note = first.note or second.note
    if first.note and second.note:
        note = make_diagnostic("combined-notes", notes=(first.note, second.note))
    is_compatible = all(adapter.is_compatible or not adapter.note for adapter in (first, second))
    return OutputAdapter(convert, note, first.name or second.name, is_compatible)
