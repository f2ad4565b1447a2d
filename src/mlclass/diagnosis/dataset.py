"""Prepare a table for learning: select the target, encode the inputs, and split the rows.

Invariant: every row that has a target is in exactly one subset, with its values unchanged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.diagnosis.column_encoders import (
    CategoryEncoder,
    ColumnEncoder,
    DateEncoder,
    infer_encoder,
)
from mlclass.diagnosis.features import MAX_SCALING_ROWS, TableEncoder
from mlclass.diagnosis.messages import NOTES, make_diagnostic, render_messages
from mlclass.diagnosis.sources import SUBSETS, Source
from mlclass.diagnosis.target import Target, encode_target
from mlclass.ex5 import split_data

MIN_ROWS = 10
MAX_FEATURES = 20_000
MAX_RANK = 3_000  # the smaller of the row and feature counts; fitting time is cubic in it
MAX_ENTRIES = 300_000_000  # rows x features: 2.4 GB
EXTREME_DISTANCE = 3  # from a column's central 90%, in widths of that interval; only gives a note


@dataclass(frozen=True)
class Dataset:
    source: Source
    target: Target
    encoder: TableEncoder
    rows: dict[str, np.ndarray]  # row indices, by subset
    excluded_columns: dict[str, str]  # the reason, by column name
    is_imputed: np.ndarray  # whether each row has a missing input
    notes: tuple[Diagnostic, ...]

    @cached_property
    def Z(self) -> np.ndarray:
        """The encoded inputs of every row."""
        return self.encoder(self.source.frame)

    def is_within_limits(self, degree: int) -> bool:
        """Return whether the design matrix at `degree` is small enough to fit."""
        m, n = len(self.source.frame), self.encoder.count_features(degree)
        return n <= MAX_FEATURES and min(m, n) <= MAX_RANK and m * n <= MAX_ENTRIES

    def describe_size(self, degree: int) -> str:
        """Return the feature count at `degree` as text, and whether it is too large."""
        text = f"degree {degree} gives {self.encoder.count_features(degree):,} features"
        if self.is_within_limits(degree):
            return text
        return f"{text}, too many for {len(self.source.frame):,} rows"


def prepare_dataset(
    source: Source, target: str | int | None, model: str | None, ignore: Sequence, seed: int
) -> Dataset:
    """Return `source` encoded and split. The other parameters are those of `diagnose`."""
    frame, ignored_names = source.frame, set(map(source.find_column, ignore))
    names = [name for name in frame if name not in ignored_names]
    if len(frame.columns) < 2 or not names:
        raise ValueError("the table needs at least two columns: an input and a target")
    target_name = names[-1] if target is None else source.find_column(target)
    for name in (*names, target_name):
        source.validate_column(name)
    has_target = frame[target_name].notna().to_numpy()
    if 0 < has_target.sum() < MIN_ROWS:
        raise ValueError(f"{has_target.sum()} rows have a target; at least {MIN_ROWS} are needed")
    encoded_target = encode_target(source, target_name, model)

    encoders, excluded = _infer_encoders(source, encoded_target, ignored_names)
    notes = [*source.notes, *_describe_columns(encoders, excluded)]
    if not encoders:
        details = " ".join(render_messages(notes, NOTES))
        raise ValueError(f"no column is left to predict {target_name!r} from. {details}")
    is_imputed, date_notes = _find_missing_inputs(source, encoders)
    is_imputed &= has_target
    notes += date_notes
    notes += _describe_rows(source, encoded_target, is_imputed)
    notes += _describe_extreme_values(source, [*encoders, target_name])

    rows = _split_rows(source, np.flatnonzero(has_target), seed)
    if len(encoded_target.classes) and len(set(encoded_target.y[rows["train"]])) < 2:
        raise ValueError("the training rows are all of one class: the others need more rows")
    encoder = TableEncoder(encoders, frame.iloc[rows["train"][:MAX_SCALING_ROWS]])
    return Dataset(source, encoded_target, encoder, rows, excluded, is_imputed, tuple(notes))


def _infer_encoders(
    source: Source, target: Target, ignored_names: set[str]
) -> tuple[dict[str, ColumnEncoder], dict[str, str]]:
    """Return the encoder of each input column, and the reason for each excluded one."""
    # 1, 2, 3, ... may be x itself. But in a table sorted by class, it leaks the target.
    frame, is_classification = source.frame, len(target.classes) > 0
    detects_row_numbers = len(frame.columns) > 2 and (source.has_header or is_classification)
    encoders, excluded = {}, {}
    for name, values in frame.drop(columns=target.name).items():
        result = "as asked" if name in ignored_names else infer_encoder(values, detects_row_numbers)
        if isinstance(result, str):
            excluded[name] = result
        else:
            encoders[name] = result
    return encoders, excluded


def _find_missing_inputs(
    source: Source, encoders: dict[str, ColumnEncoder]
) -> tuple[np.ndarray, list[Diagnostic]]:
    """Return a mask of the rows with a missing input, and a note on each unparsable date column."""
    is_missing, notes = source.frame[list(encoders)].isna().any(axis=1).to_numpy(copy=True), []
    for name, encoder in encoders.items():
        values = source.frame[name]
        if not isinstance(encoder, DateEncoder):
            continue
        if (is_unparsed := np.isnan(encoder(values)[0]) & values.notna().to_numpy()).any():
            is_missing |= is_unparsed
            rows, fields = source.describe_rows(is_unparsed), list(values[is_unparsed].unique())
            notes.append(make_diagnostic("unparsed-dates", column=name, rows=rows, fields=fields))
    return is_missing, notes


def _describe_columns(
    encoders: dict[str, ColumnEncoder], excluded: dict[str, str]
) -> Iterator[Diagnostic]:
    for reason in dict.fromkeys(excluded.values()):
        names = [name for name in excluded if excluded[name] == reason]
        yield make_diagnostic("excluded-columns", reason=reason, columns=names)
    if names := [name for name in encoders if isinstance(encoders[name], CategoryEncoder)]:
        yield make_diagnostic("categorical-columns", columns=names)
    for name, encoder in encoders.items():
        if isinstance(encoder, DateEncoder):
            yield make_diagnostic("date-features", column=name, features=encoder.features)


def _describe_rows(source: Source, target: Target, is_imputed: np.ndarray) -> Iterator[Diagnostic]:
    if target.has_merged_labels:
        yield make_diagnostic("merged-labels")
    if (lacks_target := np.isnan(target.y)).any():
        yield make_diagnostic("missing-target", rows=source.describe_rows(lacks_target))
    if is_imputed.any():
        yield make_diagnostic("missing-inputs", rows=source.describe_rows(is_imputed))
    if len(source.subsets):
        yield make_diagnostic("predefined-split")


def _describe_extreme_values(source: Source, names: list[str]) -> Iterator[Diagnostic]:
    for name, values in source.frame[names].select_dtypes(float).items():
        low, quartile_1, quartile_3, high = np.nanquantile(values, [0.05, 0.25, 0.75, 0.95])
        margin = EXTREME_DISTANCE * (high - low)
        is_extreme = ((values < low - margin) | (values > high + margin)).to_numpy()
        if quartile_1 < quartile_3 and is_extreme.any():
            rows, fields = source.describe_rows(is_extreme), [f"{x:g}" for x in values[is_extreme]]
            yield make_diagnostic(
                "extreme-values", column=name, rows=rows, fields=fields, low=low, high=high
            )


def _split_rows(source: Source, rows: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Partition the indices `rows` into the subsets: as the file does, or else 60/20/20."""

    def shuffle_and_split(indices: np.ndarray, *fractions: float) -> list[np.ndarray]:
        parts = split_data(indices, indices, fractions=fractions, seed=seed)[1::2]
        return [part.astype(int) for part in parts]

    if not len(source.subsets):
        return dict(zip(SUBSETS, shuffle_and_split(rows, 0.6, 0.2, 0.2), strict=True))
    train, val, test = (rows[source.subsets[rows] == subset] for subset in SUBSETS)
    # The training rows are shuffled in either case, since a learning curve takes prefixes.
    if len(val):
        (train,) = shuffle_and_split(train, 1)
    else:
        train, val = shuffle_and_split(train, 0.75, 0.25)
    return {"train": train, "val": val, "test": test}
