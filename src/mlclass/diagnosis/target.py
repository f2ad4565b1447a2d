"""Encode the target column, as a quantity (regression) or as classes (classification)."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlclass.diagnosis.column_encoders import infer_category_encoder
from mlclass.diagnosis.sources import Source

MAX_CLASSES = 100
CLASS_NAME_PATTERN = re.compile(r"(?i)class|label|categ|species|type|digit|kind|group|cluster")
COUNT_NAME_PATTERN = re.compile(
    r"(?i)count(?!r|y)|^num|^n_|number|rooms|^age|years|price|score|total|amount|quantity"
)


@dataclass(frozen=True)
class Target:
    name: str
    y: np.ndarray  # the quantity, or labels 1..K; NaN if missing
    classes: np.ndarray  # the user's label for each of 1..K; empty for a quantity
    reason: str  # why it is a quantity or classes
    has_merged_labels: bool = False


def encode_target(source: Source, name: str, model: str | None) -> Target:
    """Return the column `name` of `source` as the target. `model`, if given, decides its type."""
    values = source.frame[name]
    counts = values.value_counts(sort=False)
    if len(counts) < 2:
        state = (
            f"{str(counts.index[0]).removesuffix('.0')} in every row" if len(counts) else "empty"
        )
        raise ValueError(f"the target, {name!r}, is {state}: choose another with --target")
    max_class_count = min(MAX_CLASSES, max(2, counts.sum() // 2))
    must_be_quantity = model == "linear" or len(counts) > max_class_count
    if must_be_quantity and values.dtype != float and all(map(str.isdecimal, counts.index)):
        values = values.astype(float)  # zero-padded numbers, not codes

    if values.dtype == float:
        is_categorical, reason = _infer_numeric_type(name, values.value_counts(sort=False))
    elif model == "linear":
        raise ValueError(f"the target, {name!r}, is text, and a linear model needs numbers")
    else:
        is_categorical, reason = True, "the target is categorical"
    if model:
        is_categorical, reason = model != "linear", "as requested"
    if not is_categorical:
        return Target(name, values.to_numpy(), np.empty(0), reason)
    y, classes = _encode_classes(source, values, max_class_count)
    return Target(name, y, classes, reason, has_merged_labels=len(classes) < len(counts))


def _encode_classes(
    source: Source, values: pd.Series, max_class_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return `values` as labels 1..K, and the user's label for each."""
    is_text = values.dtype != float
    keys = infer_category_encoder(values)(values)[0] if is_text else values.to_numpy()
    codes, uniques = pd.factorize(np.where(values.isna(), np.nan, keys), sort=True)
    if len(uniques) > max_class_count:
        raise ValueError(
            f"the target, {values.name!r}, has {len(uniques):,} different values in "
            f"{values.count():,} rows, too many to be classes (at most {MAX_CLASSES}, with two "
            "rows each on average): "
            + ("choose another with --target" if is_text else "use the linear model")
        )
    first_rows = [np.argmax(codes == code) for code in range(len(uniques))]
    if source.original_frame is not None:
        values = source.original_frame[values.name]
    elif not is_text and not any(uniques % 1) and max(abs(uniques)) < 2**53:
        values = values.fillna(0).astype(int)
    return np.where(codes < 0, np.nan, codes + 1), values.iloc[first_rows].to_numpy()


def _infer_numeric_type(name: str, counts: pd.Series) -> tuple[bool, str]:
    """Return whether the numeric column `name`, with value `counts`, is categorical, and why."""
    K = len(counts)
    if K == 2:
        return True, "the target has two values"
    if min(MAX_CLASSES, counts.sum() / 3) < K or any(counts.index % 1):
        return False, "the target is continuous"
    has_class_name = bool(CLASS_NAME_PATTERN.search(name))
    if has_class_name != bool(COUNT_NAME_PATTERN.search(name)):
        return has_class_name, "inferred from the target's name; --model overrides this"

    # The distribution of a count is unimodal with a thin tail. That of class codes is arbitrary.
    counts = counts.sort_index()
    envelope = np.minimum(counts.cummax(), counts[::-1].cummax()[::-1])
    is_unimodal = (counts >= envelope / 2 - 2).all()
    has_thin_tail = counts.iloc[[0, -1]].min() < counts.max() / 4
    is_count = K > 12 or (K > 3 and is_unimodal and has_thin_tail)
    kind = "counts" if is_count else "class codes"
    return not is_count, f"the target's {K} integers look like {kind}; --model overrides this"
