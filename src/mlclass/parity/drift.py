"""Measure drift: how far Octave's result moves when its inputs move by one ulp.

No port can be expected to agree with Octave more closely than that.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from mlclass._core.comparison.arrays import is_real_valued
from mlclass._core.comparison.conversion import to_array, to_struct
from mlclass._core.comparison.tolerance import EXACT
from mlclass._core.comparison.values import compare_values
from mlclass._core.octave import Octave, Reply
from mlclass._core.octave.runner import validate_cases
from mlclass._core.octave.sources import StrPath
from mlclass._core.octave.values import has_sized_integer_dtype

TRIAL_COUNT = 8  # perturbed copies of each case


def drift(
    octave: Octave,
    m_file: StrPath,
    cases: Iterable[Sequence[Any]],
    *,
    nout: int | None,
    path: Iterable[StrPath] = (),
    trials: int = TRIAL_COUNT,
    timeout: float | None = 60.0,
) -> list[tuple[float, ...]]:
    """Return, for each of `cases` and each output, the largest relative change in `trials` runs.

    The change is measured as `Comparison.error`. A case that raises an error in Octave gets an
    empty tuple. `nout`, `path` and `timeout` are those of `Octave.run`.
    """
    runs = run_perturbed(
        octave, m_file, cases, trials=trials, nout=nout, path=path, timeout=timeout
    )
    return [
        tuple(
            max((compare_values(r.outputs[k], output, EXACT).error for r in replies), default=0.0)
            for k, output in enumerate(baseline.outputs)
        )
        for baseline, replies in runs
    ]


def perturb_value(value: Any, seed: int, include_integers: bool = False) -> Any:
    """Return a copy of `value` with each nonzero real number moved by one ulp.

    Arguments that hold only integers are kept, unless they are arrays and `include_integers` is
    set. The direction depends only on the number and `seed`, so equal numbers stay equal: ties
    remain ties, and a symmetric matrix remains symmetric.
    """
    if isinstance(value, tuple):
        return tuple(perturb_value(item, seed, include_integers) for item in value)
    if (struct := to_struct(value)) is not None:
        return {key: perturb_value(item, seed, include_integers) for key, item in struct.items()}
    if hasattr(value, "tocoo"):
        sparse = value.tocoo(copy=True)
        sparse.data = perturb_value(sparse.data, seed, include_integers)
        return sparse
    if isinstance(value, str):
        return value
    try:
        array = to_array(value)
    except TypeError:
        return value
    if array.dtype.kind == "O":
        items = to_array(perturb_value(tuple(array.flat), seed, include_integers))
        return items.reshape(array.shape).view(type(array))  # a struct array keeps its type
    if (
        include_integers
        and array.size > 1
        and array.dtype.kind != "b"
        and not has_sized_integer_dtype(array)
    ):
        array = array if array.dtype.kind in "fc" else array.astype(float)
    elif not is_real_valued(array):
        return value
    perturbed = array.copy()
    perturbed.real = _move_by_one_ulp(array.real, seed)
    if array.dtype.kind == "c":
        perturbed.imag = _move_by_one_ulp(array.imag, seed)
    return perturbed


def run_perturbed(
    octave: Octave,
    m_file: StrPath,
    cases: Iterable[Sequence[Any]],
    *,
    trials: int = TRIAL_COUNT,
    perturb: Callable[[Any, int], Any] = perturb_value,
    **options: Any,
) -> list[tuple[Reply, list[Reply]]]:
    """Return each case's reply, and the error-free replies to `trials` perturbed copies of it.

    All run in one batch. `perturb(case, seed)` makes a copy, and `options` go to `Octave.run`.
    """
    if trials < 1:
        raise ValueError(f"trials must be at least 1, not {trials}")
    batch = [
        perturb(case, seed) if seed else case
        for case in validate_cases(cases)
        for seed in range(trials + 1)
    ]
    replies = octave.run(m_file, batch, **options)
    groups = (replies[k : k + trials + 1] for k in range(0, len(replies), trials + 1))
    return [(first, [reply for reply in rest if not reply.error]) for first, *rest in groups]


def _move_by_one_ulp(array: np.ndarray, seed: int) -> np.ndarray:
    bits = np.atleast_1d(array).astype(float).view(np.uint64)
    multiplier = np.random.default_rng(seed).integers(2**63, dtype=np.uint64) * 2 + 1
    is_upward = ((bits ^ bits >> 32) * multiplier >> 63).reshape(array.shape)  # a hash of the bits
    moved = np.nextafter(array, np.where(is_upward, np.inf, -np.inf).astype(array.dtype))
    return np.where(np.isfinite(array) & (array != 0), moved, array)
