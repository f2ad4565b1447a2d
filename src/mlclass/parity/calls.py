"""Call a Python function under test, and record what it does. It runs in workers too."""

import contextlib
import copy
import inspect
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.octave.values import pack
from mlclass._core.tracer.random_replay import RandomSamples, record_samples
from mlclass.parity.files import capture_files


@dataclass(frozen=True)
class PythonCall:
    """What the Python function did. `modified_indices` are the arguments that it wrote to."""

    result: Any = None
    error: Diagnostic | None = None
    modified_indices: tuple[int, ...] = ()
    samples: dict[str, Any] | None = None  # the random samples that it drew, for Octave to replay
    files: Mapping[str, bytes] = frozendict()  # those that it wrote, if they were captured
    exception: BaseException | None = None  # that of `error`, if the call was in this process


def call_python(
    function: Callable[..., Any],
    arguments: Sequence[Any],
    samples: RandomSamples,
    output_directory: Path | None = None,
) -> PythonCall:
    """Call `function` on a copy of `arguments`, while `samples` are being recorded.

    With `output_directory`, it runs there, and the files that it writes are captured.
    """
    copies = copy.deepcopy(arguments)
    take_samples(samples)
    with contextlib.ExitStack() as stack:
        files = {}
        if output_directory:
            stack.enter_context(contextlib.chdir(output_directory))
            files = stack.enter_context(capture_files(output_directory, arguments))
        try:
            result = copy.deepcopy(function(*copies))  # it may be a buffer that it will reuse
        except Exception as exception:
            return PythonCall(error=describe_exception(exception), exception=exception)
    modified = [k for k, before in enumerate(arguments) if _is_modified(before, copies[k])]
    return PythonCall(result, None, tuple(modified), take_samples(samples), files)


def describe_exception(exception: BaseException) -> Diagnostic:
    """Return the diagnostic for an `exception` that the function under test raised."""
    values = frozendict(type=type(exception).__name__, error=str(exception))
    return Diagnostic("python-error", values=values)


def take_samples(samples: RandomSamples) -> dict[str, Any] | None:
    """Empty `samples`, and return what it held in Octave's format, or None if it was empty."""
    table = samples.to_octave() if samples.rows else None
    vars(samples).update(vars(RandomSamples()))
    return table


@contextlib.contextmanager
def record_function_samples(function: Callable[..., Any]) -> Iterator[RandomSamples]:
    """Record random samples in this block, including those of generators that `function`'s module
    created or imported earlier."""
    namespace = getattr(inspect.unwrap(function), "__globals__", {})
    legacy_type = np.random.RandomState
    with record_samples() as samples:
        replacements: dict[str, Any] = {}
        for name, value in namespace.items():
            owner = value.__self__ if inspect.isroutine(value) and hasattr(value, "__self__") else 0
            if isinstance(value, np.random.Generator):
                replacements[name] = np.random.default_rng()
            elif isinstance(value, legacy_type):
                replacements[name] = np.random.RandomState(0)
            elif isinstance(owner, legacy_type | random.Random):
                module = np.random if isinstance(owner, legacy_type) else random
                replacements[name] = getattr(module, value.__name__, value)
        originals = {name: namespace[name] for name in replacements}
        namespace.update(replacements)
        try:
            yield samples
        finally:
            namespace.update(originals)


def _is_modified(before: Any, after: Any) -> bool:
    """Return whether the two values would differ once passed to Octave."""
    if type(before) is np.ndarray and before.dtype.kind in "biufc":  # fast path
        return before.shape != after.shape or before.tobytes() != after.tobytes()
    if isinstance(before, int | float | str):
        return False
    packed = []
    for value in before, after:
        try:
            packed.append([part.tobytes() for part in pack([value]).values()])
        except TypeError:  # it holds a type that Octave lacks, such as a function
            packed.append([])
    return packed[0] != packed[1]
