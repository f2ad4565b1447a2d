"""The findings, together with the fitted model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.diagnosis.dataset import Dataset
from mlclass.diagnosis.figures import save_figures
from mlclass.diagnosis.findings import Findings
from mlclass.diagnosis.prediction_inputs import encode_new_rows
from mlclass.diagnosis.report import render_report
from mlclass.diagnosis.search import FittedModel


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Diagnosis(Findings):
    diagnostics: tuple[Diagnostic, ...]  # one for each of `codes`
    dataset: Dataset
    fitted_model: FittedModel

    @property
    def theta(self) -> Any:
        """The weights for `features`: a vector, a row per class, or a network's two matrices."""
        return self.fitted_model.theta

    def predict(self, data: Any) -> np.ndarray:
        """Return a value or label for each row of `data`: a file, DataFrame, dicts or array."""
        h = self.fitted_model(encode_new_rows(self.dataset, data))
        return self.dataset.target.classes[h.argmax(axis=1)] if self.classes else h

    def features(self, data: Any) -> np.ndarray:
        """Return the design matrix X for the rows `data`, with the intercept column first."""
        return self.fitted_model.map_features(encode_new_rows(self.dataset, data))

    def save_figures(self, folder: str | Path = "figures", prefix: str = "") -> list[Path]:
        """Save the figures in the directory `folder`, named from `prefix`. Returns their paths."""
        return save_figures(self, self.dataset.source, Path(folder), prefix)

    def __str__(self) -> str:
        return render_report(self)

    def __repr__(self) -> str:
        return f"<Diagnosis {self.verdict}: {self.model} model of {self.target!r}>"
