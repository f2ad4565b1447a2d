"""Call a learner's .m function in a live Octave."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.execution.termination import Reason
from mlclass._core.octave import Octave, OctaveError, Reply
from mlclass._core.octave.errors import split_error_location
from mlclass._course.function_parity import convert_arguments
from mlclass._course.m_file_discovery import MFile, find_transitive_callees, list_m_files
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.grader.invocation.observation import Failure, Hypothesis, Observation, extract_arrays
from mlclass.grader.model.cases import TestCase, build_case
from mlclass.grader.model.task import Task
from mlclass.grader.results import FailureKind, make_diagnostic

TIMEOUT = 10.0  # CPU seconds, for all of one function's cases
MAX_MESSAGE_LENGTH = 400
SEEDED_CASE_COUNT = 54  # taken from the registry, where every other one is an edge case


@dataclass(frozen=True, eq=False, kw_only=True)
class OctaveHypothesis(Hypothesis):
    octave: Octave
    m_file: MFile

    @cached_property
    def replies(self) -> dict[bytes, Reply]:
        """The replies so far, by pickled arguments. A round trip costs more than most cases."""
        return {}

    @property
    def may_be_slow(self) -> bool:
        """Whether the function trains, or has a loop that an unusual input may never end."""
        return self.task.behaviour.trains or self.features.has_operation("while|until")

    def observe(self, cases: Sequence[TestCase]) -> Observation:
        replies = self.run_cases(cases)
        if isinstance(replies, Failure):
            return Observation(failure=replies)
        return read_replies(replies, self.task)

    def run_cases(self, cases: Sequence[TestCase]) -> list[Reply] | Failure:
        """Return Octave's reply for each of `cases`, or the failure if the code ended Octave."""
        keyed = [(pickle.dumps(arguments), arguments) for arguments in map(build_arguments, cases)]
        if pending := {key: arguments for key, arguments in keyed if key not in self.replies}:
            try:
                replies = self.octave.run(
                    self.m_file.file,
                    pending.values(),
                    nout=len(self.m_file.spec.outputs),
                    path=self.m_file.path,
                    timeout=TIMEOUT,
                    first=list_trusted_files(self.m_file),
                )
            except OctaveError as error:
                if error.reason is Reason.INTERNAL:
                    raise
                cause = make_diagnostic("stopped", reason=error.reason, message=f"{error}.")
                return Failure(FailureKind.RESOURCE_LIMIT, cause)
            self.replies.update(zip(pending, replies, strict=True))
        return [self.replies[key] for key, _ in keyed]


@cache
def list_unusual_cases(task: Task) -> list[tuple[str, TestCase]]:
    """Return the registry's edge cases for `task`, by name; none if the course supplies it."""
    if task.spec.origin != "homework":
        return []
    seeded = replace(task.spec, case_count=min(task.spec.case_count, SEEDED_CASE_COUNT))
    return [
        (case.edge, build_case(task.spec, task.sampling, case.args))
        for case in seeded.generate_cases()
        if case.edge
    ]


def build_arguments(case: TestCase) -> list[Any]:
    """Return the arguments of `case` for Octave. Numbers are doubles, as in the course."""
    return [
        np.asarray(value, float) if is_numeric(value) else value
        for value in convert_arguments(list(case.arguments.values()))
    ]


def is_numeric(value: Any) -> bool:
    """Return whether `value` is an integer, or an array that is not logical."""
    return isinstance(value, int) or (isinstance(value, np.ndarray) and value.dtype != bool)


def read_replies(replies: Sequence[Reply], task: Task) -> Observation:
    """Return the compared outputs of `task` in `replies`, or the first error among them."""
    values = []
    for reply in replies:
        if reply.error:
            return Observation(failure=parse_error(reply.error))
        outputs = zip(task.spec.outputs, reply.outputs, strict=False)
        values.append(extract_arrays(tuple(value for name, value in outputs if name != "~")))
    return Observation(values)


def parse_error(message: str) -> Failure:
    """Return the failure for Octave's error `message`, with the location that it names."""
    message, location = split_error_location(message)
    file, line = (location.file, location.line) if location else (None, 0)
    message = " ".join(word for word in message.split() if word != "^")
    cause = make_diagnostic("octave-error", message=message[:MAX_MESSAGE_LENGTH])
    return Failure(FailureKind.UNCONDITIONAL, cause, file=file, line=line)


def list_trusted_files(m_file: MFile) -> list[Path]:
    """Return the reference files that replace the learner's copies when `m_file` is graded."""
    helpers = [m_file.spec.m_file.with_stem(name) for name in m_file.spec.trusted_helpers]
    return [*helpers, *m_file.replacements]


def find_callee_files(m_file: MFile) -> list[Path]:
    """Return the learner's files that `m_file` reaches, as Octave's path would resolve them."""
    directories = [m_file.file.parent]
    directories += [entry for entry in m_file.path if entry != REFERENCE_DIRECTORY / "common"]
    replaced = {file.stem for file in list_trusted_files(m_file)}
    visible = [file for file in list_m_files(directories) if file.stem not in replaced]
    return find_transitive_callees(m_file.file, visible)
