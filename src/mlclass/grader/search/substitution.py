"""Run a function with the reference implementation in place of its faulty or missing callees.

A substitute takes the arguments that the learner's function takes, and returns its outputs in the
same order, shapes and containers. It undoes no other convention, so a caller that still fails with
substitutes is not wrong for that alone.
"""

import copy
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from mlclass._core.execution.loader import Module, load_function
from mlclass.grader.evaluation.hypotheses import Evaluation
from mlclass.grader.evaluation.stubs import is_stub
from mlclass.grader.invocation.python import CallGuard, PythonHypothesis
from mlclass.grader.model.cases import RoleValues, TestCase
from mlclass.grader.model.task import Task


@dataclass(frozen=True, eq=False)
class Substitute:
    """Calls the reference for `task` wherever `module` would have called its function `name`."""

    module: Module
    name: str
    task: Task
    evaluation: Evaluation[PythonHypothesis] | None = None  # of the learner's function

    def call_reference(self, original: Any, *args: Any, **keywords: Any) -> Any:
        """Return what `original`, the learner's function or None, should return for the call."""
        case = self.build_case(original, args, keywords)
        outputs = case.call_reference()
        values = tuple(outputs.values())
        if not (self.evaluation and shows_output_form(self.evaluation)):
            return values if len(values) > 1 else values[0]
        # The faulty result shows the form that the callers expect.
        faulty = original(*copy.deepcopy(args), **copy.deepcopy(keywords))
        is_sequence = isinstance(faulty, tuple) or len(self.evaluation.last_values) > 1
        results = list(faulty) if is_sequence else [faulty]
        for match in self.evaluation.matches:
            results[match.index] = conform_value(outputs[match.name], results[match.index])
        return tuple(results) if is_sequence else results[0]

    def build_case(self, original: Any, args: Sequence[Any], keywords: RoleValues) -> TestCase:
        """Return the test case, in the course's convention, for a call of `original`."""
        template, roles = self.task.main_case, dict[str, Any]()
        if self.evaluation:
            hypothesis = self.evaluation.hypothesis
            bound = signature(original).bind(*args, **keywords)
            bound.apply_defaults()
            passed = hypothesis.binding.parameter_roles
            roles = dict(hypothesis.assumed)
            roles |= {role: bound.arguments[name] for name, role in passed.items()}
        else:
            roles = dict(zip(template.parameter_roles, args, strict=False)) | keywords
        inputs = {
            role: restore_value(roles[role], template.inputs[role])
            for role in template.parameter_roles
        }
        return template.replace(**inputs)


def shows_output_form(evaluation: Evaluation[PythonHypothesis]) -> bool:
    """Return whether callers expect the form of the outputs in `evaluation`, not the course's."""
    hypothesis = evaluation.hypothesis
    is_course_form = hypothesis.features.requires_course_signature or is_stub(evaluation)
    return bool(evaluation.matches) and not (is_course_form or hypothesis.has_defect)


def restore_value(value: Any, sample: Any) -> Any:
    """Return the argument `value` as a plain array. A row becomes 1-D where `sample` is."""
    if not isinstance(sample, np.ndarray):
        return value
    array = np.asarray(value)
    return array.ravel() if sample.ndim == 1 and array.shape[:1] == (1,) else array


def conform_value(value: Any, model: Any) -> Any:
    """Return `value` with the shape and the matrix type of `model`, if it has the same size."""
    if np.size(value) != np.size(model) or not np.ndim(model):
        return value
    array = np.reshape(value, np.shape(model))
    return np.asmatrix(array) if isinstance(model, np.matrix) else array


def add_substitutes(guard: CallGuard, substitutes: Sequence[Substitute]) -> CallGuard:
    """Return a guard that also installs `substitutes` for the duration of each call."""

    @contextmanager
    def guard_call() -> Iterator[None]:
        with guard(), ExitStack() as stack:
            for substitute in substitutes:
                stack.enter_context(install_substitute(substitute))
            yield

    return guard_call


@contextmanager
def install_substitute(substitute: Substitute) -> Iterator[None]:
    """Bind `substitute` to every global that refers to the function that it replaces."""
    module, name, original = substitute.module, substitute.name, None
    with suppress(Exception):  # a missing function has no definition, or one that cannot be run
        original = load_function(module, name)

    def call_substitute(*args: Any, **keywords: Any) -> Any:
        return substitute.call_reference(original, *args, **keywords)

    if original:
        rebind_globals(module, original, call_substitute)
    module.globals[name] = call_substitute
    try:
        yield
    finally:
        rebind_globals(module, call_substitute, original)


def rebind_globals(module: Module, old: Any, new: Any) -> None:
    """Make each global in the project of `module` that is `old` refer to `new`, or to nothing."""
    for other in {module, *module.project.modules.values()}:
        for name in [name for name, value in other.globals.items() if value is old]:
            if new is None:
                del other.globals[name]
            else:
                other.globals[name] = new
