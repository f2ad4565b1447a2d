"""Run a starter's driver, and print each result beside the reference functions' result."""

import functools
import inspect
import linecache
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from mlclass._console import quote_argument
from mlclass._core.comparison.tolerance import Scale, Tolerance, find_mismatches
from mlclass._core.tracer.random_replay import record_samples
from mlclass._course.registry import DRIVERS
from mlclass._course.spec import CONVERGED_RTOL, FunctionSpec
from mlclass.common import lesson as base_lesson
from mlclass.common.datasets import list_datasets, load_dataset
from mlclass.common.lesson import Result, format_rows
from mlclass.ex6 import getVocabList, svmTrain
from mlclass.teaching.kernels import build_svm_trainer
from mlclass.teaching.stubs import format_return_statement, get_homework_specs

MISMATCH_MARKER = "<-- differs"
MAX_LINE_LENGTH = 96


class MissingOutputError(Exception):
    """A learner's function ended without returning its outputs."""


class SeededLesson(base_lesson.Lesson):
    """Each step draws the same random numbers, whichever steps ran before it."""

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        with record_samples(), super().step(title):
            yield


@dataclass
class Lesson(SeededLesson):
    namespace: dict[str, Any] = field(default_factory=dict)  # where the learner's functions are
    has_error: bool = False  # an error has ended a step
    has_mismatch: bool = False  # a result has been marked

    @classmethod
    def in_notebook(cls, name: str, namespace: dict[str, Any]) -> Self:
        """Use the data beside the notebook, or the bundled data if the notebook has moved alone."""
        has_data = any(Path(file).exists() for file in list_datasets([DRIVERS[name].exercise]))
        return cls(name, "." if has_data else None, show=True, say=print, namespace=namespace)

    @functools.cached_property
    def reference_lesson(self) -> base_lesson.Lesson:
        """The same driver on the same data, run with the reference functions."""
        return DRIVERS[self.name].run(SeededLesson(self.name, self.data))

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        """An exception in the learner's code ends the step, and is printed with its line."""
        specs = get_homework_specs(DRIVERS[self.name].exercise)
        namespaces = list_learner_namespaces(self.namespace, specs)
        with ExitStack() as stack:
            for namespace in namespaces:
                replacements = self.build_replacements(namespace, specs)
                stack.callback(namespace.update, {name: namespace[name] for name in replacements})
                namespace.update(replacements)
            try:
                with super().step(title):
                    yield
            except Exception as error:
                if base_lesson.is_io_error(error):
                    raise
                self.blocked_by, self.has_error = title, True
                self.say(f"  Stopped: {format_error(error, namespaces)}")

    @functools.cached_property
    def vocabulary(self) -> list[str]:
        """The words of the vocab.txt in the lesson's data."""
        return load_dataset("vocab.txt", self.data)

    def build_replacements(
        self, namespace: dict[str, Any], specs: list[FunctionSpec]
    ) -> dict[str, Callable[..., Any]]:
        """Return the functions that replace those of `namespace` during a step, by name.

        The homework functions, `specs`, must return their outputs. getVocabList reads the lesson's
        vocab.txt, as the course's does, and svmTrain vectorises a Gaussian kernel.
        """
        replacements = {
            spec.name: require_outputs(function, spec)
            for spec in specs
            if inspect.isfunction(function := namespace.get(spec.name))
        }
        if namespace.get("getVocabList") is getVocabList:
            replacements["getVocabList"] = lambda: list(self.vocabulary)
        if namespace.get("svmTrain") is svmTrain:
            replacements["svmTrain"] = build_svm_trainer(self.note)
        return replacements

    def finish(self) -> int:
        if self.has_error or self.has_mismatch:
            directory = quote_argument(Path(self.namespace["__file__"]).parent)
            self.say(
                f"\nTo see whether a function is at fault, and why:\n  mlclass check {directory}"
            )
        return int(self.has_error)

    def format_result(self, result: Result) -> list[str]:
        """Return the lines that show `result` beside its expected value."""
        first, *rows = super().format_result(result)
        expected = next(
            (other for other in self.reference_lesson.results if other.key == result.key), None
        )
        if expected is None:  # one that the learner has added
            return [first, *rows]

        driver = DRIVERS[self.name]
        published = driver.published.get(result.key)
        if published and published.is_upper_bound:
            line = f"{first}   (expected below {published.atol:g})"
            return [self.mark_line(line, not published.matches(result))]

        rtol = driver.learner_tolerances.get(result.key, driver.tolerances.get(result.key, 0))
        heading = "expected about" if np.max(rtol) > 1e-3 else "expected"
        heading = "yours may differ from" if np.min(rtol) == np.inf else heading
        mismatches = find_mismatched_rows(
            result.value, expected.value, np.maximum(rtol, CONVERGED_RTOL)
        )
        texts = format_rows(expected.value)
        if rows and len(rows) == len(texts):
            width = max(len(first), len(rows[0]))
            table = zip(rows, texts, mismatches, strict=True)
            return [
                f"{first:{width}}   {heading}:",
                *(
                    self.mark_line(f"{row:{width}}   {text}", is_mismatch)
                    for row, text, is_mismatch in table
                ),
            ]
        suffix = self.mark_line(f"({heading} {', '.join(map(str.strip, texts))})", any(mismatches))
        if len(first + suffix) > MAX_LINE_LENGTH:
            return [first, *rows, f"    {suffix}"]
        return [f"{first}   {suffix}", *rows]

    def mark_line(self, line: str, is_mismatch: bool) -> str:
        self.has_mismatch |= is_mismatch
        return f"{line} {MISMATCH_MARKER}" if is_mismatch else line


def format_error(error: Exception, namespaces: list[dict[str, Any]]) -> str:
    """Return `error`, with the innermost line whose globals are one of `namespaces`."""
    if isinstance(error, MissingOutputError):
        return str(error)
    location = ""
    for frame, line_number in traceback.walk_tb(error.__traceback__):
        if any(frame.f_globals is namespace for namespace in namespaces):
            file = frame.f_code.co_filename
            name = Path(file).name if "__file__" in frame.f_globals else frame.f_code.co_name
            code = linecache.getline(file, line_number).strip()
            location = f"\n    In {name}, line {line_number}: {code}"
    return f"{type(error).__name__}: {error}{location}"


def find_mismatched_rows(value: np.ndarray, expected: np.ndarray, rtol: Any) -> list[bool]:
    """Flag each differing row. `rtol` is relative to a vector's, or a row's, largest entry."""
    if value.shape != expected.shape:
        return [True] * max(len(expected), 1)
    return [
        find_mismatches(value, expected, Tolerance(row_rtol, scale=Scale.ROW))[row].any().item()
        for row, row_rtol in enumerate(np.broadcast_to(rtol, len(expected)))
    ]


def list_learner_namespaces(
    root_namespace: dict[str, Any], specs: list[FunctionSpec]
) -> list[dict[str, Any]]:
    """Return `root_namespace`, and the globals of each solution of `specs` that it can reach."""
    namespaces = [root_namespace]
    for namespace in namespaces:  # which grows, as their files import each other
        for spec in specs:
            function = namespace.get(spec.name)
            if (
                inspect.isfunction(function)
                and not function.__module__.startswith("mlclass.")
                and not any(function.__globals__ is other for other in namespaces)
            ):
                namespaces.append(function.__globals__)
    return namespaces


def require_outputs(function: Callable[..., Any], spec: FunctionSpec) -> Callable[..., Any]:
    """Wrap `function` to raise MissingOutputError unless it returns the outputs of `spec`."""

    @functools.wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        outputs, count = function(*args, **keywords), len(spec.outputs)
        if outputs is None:
            expected = ", ".join(name for name in spec.outputs if name != "~")
            raise MissingOutputError(
                f"{spec.name} returned None; expected {expected}. "
                f"End it with: {format_return_statement(spec)}"
            )
        if count > 1 and not (isinstance(outputs, tuple | list) and len(outputs) == count):
            raise MissingOutputError(
                f"{spec.name} must return {count} values: {format_return_statement(spec)}"
            )
        return outputs

    return call


def run_script(name: str, main: Callable[[Any], None]) -> None:
    """Run a starter's driver on the data beside it."""
    lesson_factory = functools.partial(Lesson, namespace=main.__globals__)
    base_lesson.run_script(name, main, beside=inspect.getfile(main), lesson_factory=lesson_factory)
