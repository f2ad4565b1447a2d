"""Convert files, DataFrames, dicts and arrays to one table type."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.common.io import ReadOptions, make_column_names, parse_column, read_file
from mlclass.diagnosis.formatting import format_list
from mlclass.diagnosis.messages import NOTES, make_diagnostic, render_messages

SUBSETS = ("train", "val", "test")
MAX_MAGNITUDE = 1e50  # bounds a value so that its square cannot overflow
MIN_IMAGE_PIXELS = 64


@dataclass(frozen=True)
class Source:
    frame: pd.DataFrame  # floats or labels, NaN if missing; indexed by the user's line or row label
    has_header: bool
    row_noun: str = "row"  # or "line"
    notes: tuple[Diagnostic, ...] = ()
    parse_errors: dict[str, Any] = field(default_factory=dict)  # by column name
    original_frame: Any = None  # the user's DataFrame, whose labels may be of any type
    options: ReadOptions = field(default_factory=ReadOptions)
    subsets: Any = ()  # each row's entry of SUBSETS, if a .mat file defines the split
    has_images: bool = False

    def describe_rows(self, rows: Any) -> str:
        """Return "lines 5, 7" for the mask or indices `rows`."""
        labels = self.frame.index[rows]
        return f"{self.row_noun}{'' if len(labels) == 1 else 's'} {format_list(labels)}"

    def find_column(self, key: str | int) -> str:
        """Return the name of the column `key`: a name in any letter case, or a number from 1."""
        names, text = list(self.frame), str(key).strip()
        matches = [name for name in names if name.strip(" '").lower() == text.lower()]
        if text in names or len(matches) == 1:
            return text if text in names else matches[0]
        if text.isdecimal() and 1 <= int(text) <= len(names):
            return names[int(text) - 1]
        hint = f", or one of {format_list(names, 20)}." if self.has_header else " (no header)."
        message = f"there is no column {key!r}: give a number from 1 to {len(names)}{hint}"
        raise ValueError(" ".join([message, *render_messages(self.notes, NOTES)]))

    def validate_column(self, name: str) -> None:
        """Raise ValueError if the column `name` has an unparsable or too large number."""
        values = self.frame[name]
        if self.parse_errors.get(name):
            raise ValueError(self.parse_errors[name])
        if values.dtype == float and len(rows := np.flatnonzero(values.abs() > MAX_MAGNITUDE)):
            raise ValueError(
                f"{self.describe_rows(rows[:1])}, column {name!r}: {values.iloc[rows[0]]:g} "
                f"exceeds the limit of {MAX_MAGNITUDE:g}"
            )


def load_source(data: Any, options: ReadOptions | None = None, target: Any = None) -> Source:
    """Return `data` as a Source: a path, DataFrame, dict of columns or of one row, dicts or array.

    In a file of saved variables, `target` names the vector to predict; False means there is none.
    """
    options = options or ReadOptions()
    if not isinstance(data, str | os.PathLike):
        return _convert_frame(_make_frame(data), options.dtype)
    table = read_file(data, options)
    if isinstance(table, dict):
        return _convert_variables(table, target)
    values = {
        column.name: np.where(column.is_missing, np.nan, column.values) for column in table.columns
    }
    return Source(
        pd.DataFrame(values, table.line_numbers, copy=False),
        table.has_header,
        row_noun="line",
        notes=tuple(make_diagnostic("reader-note", text=note) for note in table.notes),
        parse_errors={column.name: column.parse_error for column in table.columns},
        options=options,
    )


def append_target(X: Any, y: Any) -> pd.DataFrame:
    """Return one table from scikit-learn's pair, with `y` as the last column."""
    frame = _make_frame(X).copy()
    if np.size(y) != len(frame):
        raise ValueError(f"X has {len(frame):,} rows but y has {np.size(y):,} entries")
    if all(isinstance(a, pd.Series | pd.DataFrame) for a in (X, y)) and any(X.index != y.index):
        raise ValueError("X and y have different indexes: pass y.loc[X.index], or y.to_numpy()")
    has_header = not isinstance(frame.columns, pd.RangeIndex)
    frame.insert(frame.shape[1], "target", np.ravel(y), allow_duplicates=True)
    return frame if has_header else frame.set_axis(pd.RangeIndex(frame.shape[1]), axis=1)


def _make_frame(data: Any) -> pd.DataFrame:
    if hasattr(data, "columns") and not isinstance(data, pd.DataFrame):  # such as polars
        data = {name: np.asarray(data[name]) for name in data.columns}
    is_single_row = isinstance(data, Mapping) and not any(map(np.ndim, data.values()))
    return pd.DataFrame([data] if is_single_row else data)


def _convert_frame(frame: pd.DataFrame, dtype: type | None = None) -> Source:
    """Convert `frame`. Numbers stored as text are parsed, unless `dtype` is `str`."""
    if not len(frame):
        raise ValueError("the table has no rows")
    has_header = not isinstance(frame.columns, pd.RangeIndex)
    header = list(map(str, frame)) if has_header else []
    frame = frame.set_axis(make_column_names(header, frame.shape[1]), axis=1)
    values, errors = {}, {}
    for name, series in frame.items():
        if series.dtype.kind in "iuf":
            values[name] = series.to_numpy(float, na_value=np.nan)
            continue
        converted = text = series.astype(str).where(series.notna(), "").to_numpy(object)
        if series.dtype != "category":
            column = parse_column(name, text, frame.index, dtype=dtype, row_noun="row")
            converted, errors[name] = text if column.is_text else column.values, column.parse_error
        values[name] = np.where(text == "", np.nan, converted)
    converted_frame = pd.DataFrame(values, frame.index, copy=False)
    return Source(converted_frame, has_header, parse_errors=errors, original_frame=frame)


def _convert_variables(variables: dict[str, Any], target: Any) -> Source:
    """Convert X and y, with Xval, yval, Xtest and ytest if present; or else a single matrix."""
    matrices = _select_matrices(variables, transpose_rows=target is not False)
    names_by_key = {_normalise_name(name): name for name in matrices}
    names_by_key |= {name: name for name in matrices}
    x_name = names_by_key.get("X", names_by_key.get("x"))
    if len(matrices) == 1 or (x_name and target is False):
        frame = pd.DataFrame(matrices[x_name or next(iter(matrices))])
        return _convert_frame(frame.set_axis(frame.index + 1))
    if target is False:
        return load_source({name: a.ravel() for name, a in matrices.items() if 1 in a.shape})

    target = str(target or "y")
    y_name = names_by_key.get(target, names_by_key.get(_normalise_name(target)))
    if not y_name or matrices[y_name].shape[1] != 1:
        shapes = [f"{name} ({'x'.join(map(str, variables[name].shape))})" for name in matrices]
        raise ValueError(
            f"there is no vector named {target} to predict: the file contains "
            f"{format_list(shapes) or 'no matrices'}. Save X and y, or name a vector as the target"
        )
    groups = _group_variables(matrices, names_by_key, x_name, y_name)
    return _stack_subsets(matrices, groups, list(variables))


def _normalise_name(name: str) -> str:
    return name.lower().replace("_", "")


def _select_matrices(variables: dict[str, Any], transpose_rows: bool) -> dict[str, np.ndarray]:
    """Return the real matrices in `variables`, with row vectors as columns if `transpose_rows`."""
    return {
        name: (value.T if transpose_rows and len(value) == 1 else value).astype(float)
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.ndim == 2 and value.size > 1
        if value.dtype.kind in "biuf"
    }


def _group_variables(
    matrices: dict[str, np.ndarray], names_by_key: dict[str, str], x_name: str | None, y_name: str
) -> dict[str, list[str]]:
    """Return the variable names of each subset: its inputs, and then its target."""
    row_count = len(matrices[y_name])
    inputs = [name for name in matrices if name != y_name and len(matrices[name]) == row_count]
    if x_name and x_name != y_name:
        inputs = [x_name]
    if not inputs:
        raise ValueError(f"no matrix has a row for each entry of {y_name}")
    groups = {"train": [*inputs, y_name]}
    for subset in SUBSETS[1:]:
        if f"x{subset}" in names_by_key and f"y{subset}" in names_by_key:
            groups[subset] = [names_by_key[f"x{subset}"], names_by_key[f"y{subset}"]]
    return groups


def _stack_subsets(
    matrices: dict[str, np.ndarray], groups: dict[str, list[str]], variable_names: list[str]
) -> Source:
    """Return the `matrices` that `groups` names as one table, which records each row's subset."""
    widths = {name: matrices[name].shape[1] for name in groups["train"]}
    columns = [f"{a}(:,{j + 1})" if n > 1 else a for a, n in widths.items() for j in range(n)]
    has_split, frames = len(groups) > 1, []
    for names in groups.values():
        x_name, y_name = names[0], names[-1]
        if (m := len(matrices[x_name])) != len(matrices[y_name]):
            raise ValueError(
                f"{x_name} has {m} rows but {y_name} has {len(matrices[y_name])} entries"
            )
        block = np.hstack([matrices[name] for name in names])
        if block.shape[1] != len(columns):
            raise ValueError(f"{x_name} does not have the training matrix's columns")
        labels = [f"{i} of {y_name}" if has_split else i for i in range(1, m + 1)]
        frames.append(pd.DataFrame(block, labels, columns))
    used_names = set().union(*groups.values())
    unused_names = [name for name in variable_names if name not in used_names]
    input_count = len(columns) - 1
    return Source(
        pd.concat(frames),
        has_header=False,
        notes=(make_diagnostic("unused-variables", names=unused_names),) if unused_names else (),
        subsets=np.repeat(list(groups), list(map(len, frames))) if has_split else (),
        has_images=input_count >= MIN_IMAGE_PIXELS and np.sqrt(input_count).is_integer(),
    )
