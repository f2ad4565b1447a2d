"""Infer each input column's type. An encoder maps its values to arrays of numbers or labels."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

IDENTIFIER_NAME_PATTERN = re.compile(
    r"(?i:^(id|index|idx|row|no\.?|nr\.?|#|unnamed: \d+)$|[ _.-]id$|^id[ _.-])|[a-z](I[dD]|Zip)$"
    r"|(?i:(?<![a-z])(zip|postal|plz|fips)(?![a-z])|(?<!of[ _.-])(?<!of)code$)"
)
DATE_PATTERN = r"\d{1,4}([-/.])\d\d?\1\d|\d{4}-\d\d$|\d\d?:\d\d|(\d\d?[ -])?[A-Za-z]{3,9}[ -]\d"
# pandas does not infer these.
EXTRA_DATE_FORMATS = ["%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%H:%M", "%H:%M:%S"]
MIN_ROWS_PER_CYCLE_STEP = 15  # bounds the number of weekday and hour features on a small table
ONE_DAY = np.timedelta64(1, "D")
DATE_FEATURES = {
    "time": lambda dates: dates.to_numpy("datetime64[us]").view("timedelta64[us]") / ONE_DAY,
    "season sine": lambda dates: np.sin(2 * np.pi * dates.dt.day_of_year / 365.25),
    "season cosine": lambda dates: np.cos(2 * np.pi * dates.dt.day_of_year / 365.25),
    "weekday": lambda dates: CategoryEncoder()(dates.dt.day_of_week)[0],
    "hour": lambda dates: CategoryEncoder()(dates.dt.hour)[0],
}


@dataclass(frozen=True)
class NumberEncoder:
    def __call__(self, values: pd.Series) -> list[np.ndarray]:
        return [values.to_numpy(float)]


@dataclass(frozen=True)
class CategoryEncoder:
    ignores_case: bool = False
    ignores_leading_zeros: bool = False  # so that the integer 2134 matches the code 02134

    def __call__(self, values: pd.Series) -> list[np.ndarray]:
        codes, uniques = pd.factorize(values)
        return [np.array([*map(self.normalise_label, uniques), ""], object)[codes]]

    def normalise_label(self, value: Any) -> str:
        """Return the text that identifies the category of `value`."""
        text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
        text = text.removesuffix("." if isinstance(value, str) else ".0")
        if self.ignores_leading_zeros and text.isdigit():
            return text.lstrip("0") or "0"
        return text.casefold() if self.ignores_case else text


@dataclass(frozen=True)
class DateEncoder:
    format: str
    features: list[str]  # keys of DATE_FEATURES

    def __call__(self, values: pd.Series) -> list[np.ndarray]:
        dates = _parse_dates(values, self.format)
        # A date in another format counts if it has a year, and only one reading.
        others = values.where(dates.isna().to_numpy() & values.astype(str).str.contains(r"\d{4}"))
        month_first, day_first = (_parse_dates(others, "mixed", order) for order in (False, True))
        dates = dates.fillna(_parse_dates(others, "ISO8601"))
        dates = dates.fillna(day_first.where(day_first == month_first))
        return [np.asarray(DATE_FEATURES[feature](dates)) for feature in self.features]


type ColumnEncoder = NumberEncoder | CategoryEncoder | DateEncoder


def infer_encoder(values: pd.Series, detects_row_numbers: bool) -> ColumnEncoder | str:
    """Return the encoder for `values`, or the reason to exclude the column, as in `set_aside`."""
    present, is_text = values.dropna(), values.dtype != float
    if len(present) < len(values) / 2:
        return "more than half empty" if len(present) else "empty"
    if (present == present.iloc[0]).all() and not (is_text and values.hasnans):
        return "constant"
    if is_text and (date_encoder := _infer_date_encoder(present)):
        return date_encoder
    if is_text or (IDENTIFIER_NAME_PATTERN.search(values.name) and not (present % 1).any()):
        if present.nunique() > max(len(present) / 2, 2):
            return "ids or free text" if is_text else "an id"
        return infer_category_encoder(present)
    if detects_row_numbers and values.name == "column 1" and (np.diff(present) == 1).all():
        return "row numbers"
    return NumberEncoder()


def infer_category_encoder(values: pd.Series) -> CategoryEncoder:
    """Return an encoder that merges words such as Yes and YES, but not codes such as AA and Aa."""
    labels = set(map(CategoryEncoder().normalise_label, values.dropna().unique()))
    collisions = [key for key, count in Counter(map(str.casefold, labels)).items() if count > 1]
    has_words = any(key == "no" or len(set(key)) > max(2, len(key) / 2) for key in collisions)
    return CategoryEncoder(
        ignores_case=has_words or not collisions,
        ignores_leading_zeros=len({label.lstrip("0") for label in labels}) == len(labels),
    )


def _infer_date_encoder(values: pd.Series) -> DateEncoder | str | None:
    """Return an encoder if most `values` are dates, or a reason to exclude ambiguous ones."""
    sample = values.sample(min(len(values), 2000), random_state=0)
    candidates = [value for value in map(str, sample) if re.match(DATE_PATTERN, value)]
    if len(candidates) <= len(sample) / 2:
        return None
    parsed = {format: _parse_dates(sample, format) for format in _guess_formats(candidates[:10])}
    best_format = max(parsed, key=lambda format: parsed[format].count())
    dates = parsed[best_format]
    if dates.count() < len(candidates) / 2:
        return None
    if any(other.count() == dates.count() and not other.equals(dates) for other in parsed.values()):
        return "day and month cannot be told apart: write dates as 2024-01-31"
    return DateEncoder(best_format, _select_date_features(dates.dropna()))


def _guess_formats(examples: list[str]) -> list[str]:
    guesses = {guess_datetime_format(text, order) for text in examples for order in (True, False)}
    formats = sorted(
        guess for guess in guesses if guess and not re.search("^%Y.%d|^%m[.]|%z", guess)
    )
    return ["ISO8601", *formats, *EXTRA_DATE_FORMATS]


def _select_date_features(dates: pd.Series) -> list[str]:
    """Return "time", and each cycle that recurs in `dates` with enough rows for every step."""
    day_count, features = (dates.max() - dates.min()).days, ["time"]
    max_step_count = len(dates) / MIN_ROWS_PER_CYCLE_STEP
    if day_count > 400 and dates.dt.month.nunique() > 2:
        features += ["season sine", "season cosine"]
    if day_count > 14 and 1 < dates.dt.day_of_week.nunique() < max_step_count:
        features.append("weekday")
    if 1 < dates.dt.hour.nunique() < max_step_count:
        features.append("hour")
    return features


def _parse_dates(values: pd.Series, format: str, dayfirst: bool = False) -> pd.Series:
    """Return `values` as local times, or NaT. Microsecond resolution covers the years 1 to 9999."""
    codes, uniques = pd.factorize(values)
    # Remove UTC offsets, and words such as "today", which pandas would read from the clock.
    text = pd.Series([*map(str, uniques), ""])
    text = text.str.replace(r"(?<=:\d\d)[-+][\d:]+$|^\D+$|(?<=\.\d{6})\d+", "", regex=True)
    dates = pd.to_datetime(text, format=format, dayfirst=dayfirst, errors="coerce", utc=True)
    return dates.dt.tz_localize(None).dt.as_unit("us").iloc[codes].reset_index(drop=True)
