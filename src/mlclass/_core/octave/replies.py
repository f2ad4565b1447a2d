"""Decode the response of m_files/mlclass_batch.m into one Reply for each case."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.execution.termination import Reason
from mlclass._core.octave.session import Session
from mlclass._core.octave.values import unpack

_REASONS_BY_IDENTIFIER = frozendict((f"mlclass:{reason}", reason) for reason in Reason)
_UNSET_OUTPUT_BY_NUMBER = re.compile(r"element number (\d+) undefined in return list")
_UNDEFINED_NAME = re.compile(r"(?:\w+: )?'(\w+)' undefined(?: near [\w ,]+\d)?( \(.*\))?")


@dataclass(frozen=True)
class Reply:
    """The result of one case. If there is an `error`, there are no `outputs`."""

    outputs: tuple[Any, ...]
    error: str | None = None
    printed: str = ""
    stopped: Reason | None = None  # set if the guard or a stub raised the error


def decode_replies(
    response: Mapping[str, Any], session: Session, file: Path, output_names: list[str]
) -> list[Reply]:
    """Return the replies in `response`, from a call in `session` of the function in `file`."""
    counts, failed_cases, unsupported_indices = (
        np.ravel(response[name]).astype(int) for name in ("counts", "failed", "unsupported_indices")
    )
    ends = np.cumsum(counts)
    values = unpack(response["outputs"])
    outputs = [tuple(values[end - count : end]) for count, end in zip(counts, ends, strict=True)]
    restore_paths = session.copies.restore_paths

    # Octave's indices are 1-based.
    errors = {
        case: _reword_unset_output(restore_paths(message), output_names, file)
        for case, message in zip(failed_cases - 1, unpack(response["errors"]), strict=True)
    }
    identifiers = dict(zip(failed_cases - 1, unpack(response["identifiers"]), strict=True))
    for index, kind in zip(unsupported_indices, unpack(response["unsupported"]), strict=True):
        message = f"an output contains a {kind}, which cannot be converted to Python"
        errors[np.searchsorted(ends, index)] = message
    if int(session.version.split(".")[0]) < 10:
        errors |= _find_unset_imaginary_units(outputs, output_names, file)

    return [
        Reply(
            outputs=() if case in errors else outputs[case],
            error=errors.get(case),
            printed=restore_paths(printed),
            stopped=_REASONS_BY_IDENTIFIER.get(identifiers.get(case, "")),
        )
        for case, printed in zip(
            range(len(outputs)), session.process.output_sections[1:], strict=True
        )
    ]


def _find_unset_imaginary_units(
    outputs: list[tuple[Any, ...]], output_names: list[str], file: Path
) -> dict[int, str]:
    """Return an error for each case with an unset output such as J, by case index.

    Before version 10, Octave returns the imaginary unit for an output that shares its name.
    """
    return {
        case: f"output {name!r} was never set ({file})"
        for case, case_outputs in enumerate(outputs)
        for name, value in zip(output_names, case_outputs, strict=False)
        if name in ("J", "I", "j", "i") and _is_imaginary_unit(value)
    }


def _is_imaginary_unit(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == complex and value.tolist() == [[1j]]


def _reword_unset_output(message: str, output_names: list[str], file: Path) -> str:
    """Return `message`, or if it is one of Octave's for an unset output, one that names it."""
    if match := _UNSET_OUTPUT_BY_NUMBER.fullmatch(message):
        number = int(match[1])
        is_named = number <= len(output_names) and output_names[number - 1] != "varargout"
        label = repr(output_names[number - 1]) if is_named else number
        return f"output {label} was never set ({file})"
    match = _UNDEFINED_NAME.fullmatch(message)
    if match and match[1] in output_names:
        return f"output {match[1]!r} was never set{match[2] or f' ({file})'}"
    return message
