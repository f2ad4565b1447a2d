"""Exercise 6's argument types and constraints, and the model that svmTrain returns."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

import numpy as np

from mlclass.common.validation import (
    Array,
    Integers,
    constraint,
    format_count,
    reject_non_finite,
    to_real_array,
    to_vector,
)
from mlclass.ex6.getVocabList import getVocabList

FIELDS = ("X", "y", "alphas", "b", "w", "kernelFunction")


class Model(dict[str, Any]):
    """Octave's struct, as a dict whose fields can also be written model.w and model.b."""

    def __getattr__(self, field: str) -> Any:
        if field not in self:
            raise AttributeError(f"the model has no {field}: its fields are {', '.join(self)}")
        return self[field]

    def __setattr__(self, field: str, value: Any) -> None:
        self[field] = value


def to_model(name: str, value: Any) -> Model:
    """Return `value` as a Model. It may be another svmTrain's dict, with column vectors."""
    if not isinstance(value, Mapping) or not value.keys() >= set(FIELDS):
        raise TypeError(f"{name} must be what svmTrain returns, with {', '.join(FIELDS)}")
    model = Model({field: to_real_array(f"{name}.{field}", value[field]) for field in FIELDS[:-1]})
    reject_non_finite({f"{name}.{field}": array for field, array in model.items()})
    model |= {field: model[field].ravel() for field in ("y", "alphas", "w")}
    if model.X.shape != (len(model.y), len(model.w)) or len(model.alphas) != len(model.y):
        raise ValueError(f"{name} needs a y and an alpha per row of its X, and a w per column")
    model.b = model.b.item()
    model.kernelFunction = to_kernel(f"{name}.kernelFunction", value["kernelFunction"])
    return model


def to_kernel(name: str, value: Any) -> Any:
    if not callable(value):
        raise TypeError(
            f"{name} is {value!r:.40}, but must be a function of two examples, such as "
            "linearKernel or lambda x1, x2: gaussianKernel(x1, x2, 0.1)"
        )
    return value


def to_text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} is {type(value).__name__}, but must be text, as readFile gives")
    return str(value)


def to_vocabulary(name: str, value: Any) -> list[str]:
    is_ordered = isinstance(value, Iterable) and not isinstance(value, str | Mapping | set)
    words = list(value) if is_ordered else []
    if not words or not all(isinstance(word, str) for word in words):
        raise TypeError(f"{name} must be a list of words, as getVocabList gives")
    return words


def to_word_indices(name: str, value: Any) -> Integers:
    """Return `value` as 1-based indices. It is empty for an email with no vocabulary word."""
    indices = to_real_array(name, value)
    indices = to_vector(name, indices) if indices.size else indices.ravel()
    if (is_invalid := indices != np.rint(indices).clip(1, 2**53)).any():
        raise ValueError(
            f"{name} holds {indices[is_invalid][0]:g}, but words are numbered 1, 2, 3, ..."
        )
    return indices.astype(int)


@constraint
def require_model_features(model: Model, X: Array) -> None:
    n = model.X.shape[1]
    if X.shape[1] != n and X.shape != (n, 1):
        raise ValueError(
            f"X has shape {X.shape}, but the model was trained on {format_count(n, 'feature')}"
        )


@constraint
def require_indices_in_vocabulary(word_indices: Integers, n: int | None = None) -> None:
    n = n or len(getVocabList())
    if word_indices.max(initial=0) > n:
        raise ValueError(
            f"word_indices holds {word_indices.max()}, "
            f"but the vocabulary has {format_count(n, 'word')}"
        )


type Kernel = Annotated[Callable[[Array, Array], float], to_kernel]
type TrainedModel = Annotated[Model, to_model]
type Text = Annotated[str, to_text]
type Vocabulary = Annotated[list[str], to_vocabulary]
type WordIndices = Annotated[Integers, to_word_indices]
