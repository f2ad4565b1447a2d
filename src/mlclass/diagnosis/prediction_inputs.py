"""Encode new rows, in any form that `predict` accepts, as the training columns were encoded."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlclass.common.io import parse_column
from mlclass.diagnosis.column_encoders import CategoryEncoder, NumberEncoder
from mlclass.diagnosis.dataset import Dataset
from mlclass.diagnosis.formatting import format_list
from mlclass.diagnosis.sources import Source, load_source


def encode_new_rows(dataset: Dataset, data: Any) -> np.ndarray:
    """Return Z for `data`. Each column has its type in `dataset`, whatever `data` looks like."""
    encoders, training_frame = dataset.encoder.encoders, dataset.source.frame
    data = _reshape_to_rows(dataset, data)
    options = replace(dataset.source.options, header=None)
    source = text_source = load_source(data, options, target=False)
    if (training_frame[list(encoders)].dtypes != "float64").any():
        text_source = load_source(data, replace(options, dtype=str), target=False)

    names, columns = _match_columns(dataset, source), {}
    for name, encoder in encoders.items():
        is_text = training_frame[name].dtype != float
        columns[name] = values = (text_source if is_text else source).frame[names[name]]
        if isinstance(encoder, NumberEncoder):
            columns[name] = values = _convert_to_numbers(source, names[name])
        if isinstance(encoder, CategoryEncoder):
            known = {"", *encoder(training_frame[name].drop_duplicates())[0]}
            if unknown := sorted(set(encoder(values)[0]) - known):
                message = f"{name!r} has categories unknown to the model: {format_list(unknown)}"
                warnings.warn(message, stacklevel=3)
        elif (is_missing := pd.isna(encoder(values)[0])).any():
            rows = source.describe_rows(is_missing)
            warnings.warn(f"{name!r} is missing on {rows}: using the training mean", stacklevel=3)
    return dataset.encoder(pd.DataFrame({name: a.to_numpy() for name, a in columns.items()}))


def _convert_to_numbers(source: Source, name: str) -> pd.Series:
    """Return the column `name` as floats. Raises ValueError, naming any field that is not one."""
    source.validate_column(name)
    values = source.frame[name]
    if values.dtype == float:
        return values
    fields = values.fillna("NaN").to_numpy()
    column = parse_column(name, fields, values.index, dtype=float, row_noun=source.row_noun)
    return pd.Series(column.values)


def _reshape_to_rows(dataset: Dataset, data: Any) -> Any:
    """Return `data` in a form that `load_source` accepts, if it is a scalar or is 1-D."""
    if isinstance(data, pd.Series) and set(dataset.encoder.encoders) <= set(data.index):
        return data.to_dict()  # a DataFrame's row
    if isinstance(data, Mapping | os.PathLike | str) or hasattr(data, "columns"):
        return data
    array = np.atleast_1d(data if isinstance(data, np.ndarray) else np.array(data, object))
    if array.ndim != 1 or not len(array):
        return array
    if isinstance(array[0], Mapping):
        return list(array)
    has_one_input = len(dataset.source.frame.columns) == 2
    return array[:, None] if has_one_input else array[None, :]


def _match_columns(dataset: Dataset, source: Source) -> dict[str, str]:
    """Map each input to its column in `source`: by name if both have headers, else by position."""
    inputs, names = list(dataset.encoder.encoders), list(source.frame)
    absent = [name for name in inputs if name.lower() not in map(str.lower, names)]
    if source.has_header and not absent:
        return {name: source.find_column(name) for name in inputs}
    if source.has_header and dataset.source.has_header:
        raise ValueError(f"the new rows have no column named {format_list(absent)}")
    training_columns = dataset.source.frame.columns
    without_target = list(training_columns.drop(dataset.target.name))
    for layout in (without_target, list(training_columns), inputs):
        if len(layout) == len(names):
            return dict(zip(layout, names, strict=True))
    raise ValueError(
        f"the new rows have {len(names)} columns but need {len(without_target)}: "
        f"{format_list(without_target)}"
    )
