"""An entry of the function registry: a function's inputs, tolerance, points and benchmarks."""

import importlib
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from mlclass._course import EXERCISES
from mlclass._course.samples import (
    Arguments,
    ProblemSize,
    Sampler,
    generate_sizes,
    select_functions,
)
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.common.datasets import read_numbered_lines

# Tolerances: the largest difference over the largest entry. docs/parity.md gives the evidence.
ROUNDOFF_RTOL = 1e-12
FINITE_DIFFERENCE_RTOL = 1e-10  # rounding in a cost, divided by a step of 2e-4
ITERATE_RTOL = 1e-9  # up to ten iterations of fmincg
CONVERGED_RTOL = 1e-6  # a converged run of fmincg
FMINUNC_RTOL = {"theta": 1e-2, "J": 1e-5}  # Octave's fminunc stops early


def compute_conditioning_rtol(X: Any, *_: Any) -> float:
    """Octave inverts X'X, which multiplies rounding error by its condition number."""
    s = np.linalg.svd(X, compute_uv=False)
    return max(ROUNDOFF_RTOL, 1e-14 * (s[0] / s[s > 1e-12 * s[0]][-1]) ** 2)


class ParityCase(NamedTuple):
    args: Arguments
    edge: str  # the name of its edge case, or empty


@dataclass(frozen=True)
class BenchmarkSpec:
    """The sizes at which `bench` times a function."""

    shape: ProblemSize = field(default_factory=lambda: ProblemSize(m=100))  # its size in the course
    scaled_dimension: str = "m"  # the dimension that --all takes to 10 and 100 times, if any
    max_scale: int = 100  # lower for a function that would need too much memory
    quadratic: bool = False  # its .m holds an m x m matrix, so only the best Octave grows
    sample: Sampler | None = None  # replaces the spec's sampler
    # The large workloads, by label
    headline: Mapping[str, ProblemSize] = field(default_factory=dict)
    # For training, this final cost(outputs, *args) is compared in place of the outputs.
    cost: Callable[..., float] | None = None


@dataclass(frozen=True, eq=False)
class FunctionSpec:
    exercise: str
    name: str
    returns: str  # the outputs' names; ~ for one that is not compared
    sample: Sampler
    rtol: float | Mapping[str, float] | Callable[..., float] = ROUNDOFF_RTOL
    case_count: int = 200
    # Maps a problem size to one that suits it
    restrict_size: Callable[[ProblemSize], ProblemSize] = lambda size: size

    origin: Literal["homework", "supplied", "extra"] = "homework"
    points: Mapping[str, int] = field(default_factory=dict)  # the course's graded parts
    dependencies: tuple[str, ...] = ()  # what a solution usually calls
    # Supplied .m files whose reference copies a solution is graded with
    trusted_helpers: tuple[str, ...] = ()
    # Returns the fields to replace for a user's .m file, given the words of its vocab.txt
    vocabulary_overrides: Callable[[list[str]], dict[str, Any]] | None = None
    one_feature: bool = False  # the course asks for no more
    # None if another spec times the same code
    bench: BenchmarkSpec | None = field(default_factory=BenchmarkSpec)

    # Where the two languages cannot be called or compared in just the same way
    m_file_stem: str = ""  # the .m file, if it has another name
    keywords: str = ""  # the last arguments, which Python takes by keyword
    fixed_keywords: Mapping[str, Any] = field(default_factory=dict)  # keywords that only Python has
    port: Callable[..., Any] | None = None  # called in place of the function
    summarise: Callable[[Any], Any] = lambda output: output  # what is compared of each output
    variant: str = ""  # distinguishes further specs of one function

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self.returns.split())

    @property
    def function(self) -> Callable[..., Any]:
        return getattr(importlib.import_module(f"mlclass.{self.exercise}"), self.name)

    @property
    def label(self) -> str:
        """The function's name, with the `variant` if there is one."""
        return f"{self.name}({self.variant})" if self.variant else self.name

    @property
    def key(self) -> str:
        return f"{self.exercise}/{self.label}"

    @property
    def m_file(self) -> Path:
        files = [
            directory / f"{self.m_file_stem or self.name}.m"
            for directory in get_reference_path(self.exercise)
        ]
        return next((file for file in files if file.exists()), files[0])

    def use_vocabulary_beside(self, m_file: Path) -> FunctionSpec:
        """Return this spec, using the vocab.txt beside the user's `m_file` if there is one."""
        vocabulary = m_file.with_name("vocab.txt")
        if self.vocabulary_overrides and vocabulary.is_file():
            return replace(self, **self.vocabulary_overrides(read_numbered_lines(vocabulary)))
        return self

    def generate_cases(self) -> list[ParityCase]:
        rng = np.random.default_rng(zlib.crc32(self.key.encode()))
        sizes = map(self.restrict_size, generate_sizes(rng, self.case_count))
        return [ParityCase(self.sample(rng, shape), shape.edge) for shape in sizes]

    def bind(self, *args: Any) -> Callable[[], Any]:
        """Return the Python call that corresponds to calling the .m function with `args`."""
        args = select_functions(args, lambda function: function.python)
        names = self.keywords.split()
        split = len(args) - len(names)
        keywords = dict(zip(names, args[split:], strict=True))
        return partial(self.port or self.function, *args[:split], **keywords, **self.fixed_keywords)

    def call(self, *args: Any) -> tuple[Any, ...]:
        """Return the Python function's outputs for `args`, always as a tuple."""
        result = self.bind(*args)()
        return result if isinstance(result, tuple) else (result,)

    def get_rtol(self, output: str, args: Arguments) -> float:
        if isinstance(self.rtol, Mapping):
            return self.rtol[output]
        return self.rtol(*args) if callable(self.rtol) else self.rtol


def get_reference_path(exercise: str) -> list[Path]:
    """Return the Octave search path of `exercise`: its directory, earlier ones, then common."""
    return [
        REFERENCE_DIRECTORY / name
        for name in (*EXERCISES[EXERCISES.index(exercise) :: -1], "common")
    ]
