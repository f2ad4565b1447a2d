"""The worker process, in which a learner's Python functions are loaded, graded and repaired.

It emits the events of `protocol`, each `Result`, and a `Diagnostic` for each unreadable file.
"""

import gc
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from mlclass._core.comparison.verdict import Verdict
from mlclass._core.execution.limits import Limits
from mlclass._core.execution.loader import Module, Project
from mlclass._core.execution.recorded_calls import RecordedCalls
from mlclass._core.execution.termination import ExecutionStopped
from mlclass.grader.classification.python import (
    build_identified_result,
    build_unidentified_result,
)
from mlclass.grader.discovery.candidates import Candidate, find_module_data_files
from mlclass.grader.discovery.files import find_source_files, infer_exercises
from mlclass.grader.discovery.functions import find_callee_ids, find_candidates
from mlclass.grader.discovery.imports import redirect_import
from mlclass.grader.invocation.environment import reset_state
from mlclass.grader.results import Result, make_diagnostic, summarise_error
from mlclass.grader.runners.function_grading import Grade, grade_function
from mlclass.grader.runners.protocol import (
    FunctionStarted,
    GradingRequest,
    RepairStarted,
)
from mlclass.grader.search.conventions import PythonOutcome
from mlclass.grader.search.task_hypotheses import find_likely_prior, rank_tasks
from mlclass.grader.tasks import TASKS
lazy from mlclass.grader.localisation.python import locate_python_fault
lazy from mlclass.grader.localisation.selection import add_localisation_error, select_faulty_ids

type Emit = Callable[[Any], None]

MAX_SIBLING_COUNT = 100  # bounds the modules beside a single file that may call its functions
GC_THRESHOLD = 50_000  # syntax trees live as long as the process, so collecting often is wasted


def run_request(request: GradingRequest, limits: Limits, emit: Emit) -> None:
    """The worker's entry point."""
    warnings.simplefilter("ignore")
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)
    grade_path(request, limits, emit)


def grade_path(request: GradingRequest, limits: Limits, emit: Emit) -> None:
    """Grade the functions of `request` under `limits`, callees first, then repair the failing."""
    candidates = discover_candidates(request.path, request.recorded_calls, emit)
    grader = FunctionGrader(candidates, request, limits, emit)
    for candidate in sorted(candidates, key=lambda candidate: len(candidate.reachable)):
        if candidate.id not in request.known_results:
            grader.add_grade(candidate)
    if request.repairs:
        grader.repair_functions()


class FunctionGrader:
    """Grades each of `candidates` whose result `request` lacks, and passes that to `emit`.

    An exception in mlclass's own code affects only the result that it was working on.
    """

    def __init__(
        self,
        candidates: list[Candidate],
        request: GradingRequest,
        limits: Limits,
        emit: Emit,
    ) -> None:
        self.candidates, self.limits, self.emit = candidates, limits, emit
        self.known_results, self.timeouts = request.known_results, request.timeouts
        self.grades = {
            candidate: Grade(self.known_results[candidate.id])
            for candidate in candidates
            if candidate.id in self.known_results
        }

    def add_grade(self, candidate: Candidate) -> None:
        fallback = build_unidentified_result(candidate)
        try:
            self.emit(FunctionStarted(fallback))
            callee_ids = find_callee_ids(candidate, self.candidates)
            priors = rank_tasks(candidate, TASKS)
            if likely := find_likely_prior(priors):
                fallback = build_identified_result(candidate, likely.task)
                fallback = fallback.with_verdict(Verdict.ERROR)
            self.emit(FunctionStarted(replace(fallback, callee_ids=callee_ids)))
            callees = {other: self.grades[other] for other in self.grades if other.id in callee_ids}
            result, outcome = grade_function(candidate, priors, callees, self.limits, self.timeouts)
            self.grades[candidate] = Grade(replace(result, callee_ids=callee_ids), outcome)
        except (Exception, ExecutionStopped) as error:
            self.grades[candidate] = Grade(fallback.with_internal_error(error))
        self.emit(self.grades[candidate].result)

    def repair_functions(self) -> None:
        """Emit a new result for each function that this worker found to fail by its own fault."""
        failing = {
            candidate: grade
            for candidate, grade in self.grades.items()
            if may_fail(grade.result) and candidate.id not in self.known_results
        }
        if not failing:
            return
        self.emit(RepairStarted())
        faulty_ids = select_faulty_ids(grade.result for grade in self.grades.values())
        for candidate, (result, outcome) in failing.items():
            if candidate.id in faulty_ids:
                self.emit(self.locate_fault(candidate, result, outcome))

    def locate_fault(
        self, candidate: Candidate, result: Result, outcome: PythonOutcome | None
    ) -> Result:
        """Return the failing `result` of `candidate`, with its faulty line if that is found."""
        right_nodes = {
            node
            for other, grade in self.grades.items()
            if grade.result.is_correct or other.id in result.replaced_callees
            for node in other.reachable
        }
        try:
            reset_state(candidate)
            return locate_python_fault(result, candidate, outcome, right_nodes, self.limits)
        except (Exception, ExecutionStopped) as error:
            return add_localisation_error(result, error)


def may_fail(result: Result) -> bool:
    """Return whether `result` fails, or would if its counterpart had another index base."""
    is_constrained = result.is_correct and bool(result.calling.index_base)
    return is_constrained or result.verdict in (Verdict.WRONG, Verdict.ERROR)


def discover_candidates(path: Path, recorded_calls: RecordedCalls, emit: Emit) -> list[Candidate]:
    """Return the functions at `path`, and those elsewhere that they call.

    `emit` receives a diagnostic for each file that cannot be analysed.
    """
    files = [file.resolve() for file in find_source_files(path)]
    root = path if path.is_dir() else path.parent
    siblings = [] if path.is_dir() else sorted(root.glob("*.py"))[:MAX_SIBLING_COUNT]
    project = Project([*files, *siblings], redirect_import=redirect_import)
    for file in files:
        with isolate_file_errors(file, emit):
            project.load_module(file)
        if file in project.unreadable:
            emit(make_diagnostic("unreadable-file", message=project.unreadable[file]))

    candidates: list[Candidate] = []
    reached: dict[Any, Module] = {}
    # A notebook has a further module for each %%writefile cell.
    for module in [module for module in project.modules.values() if module.path in files]:
        with isolate_file_errors(module.path, emit):
            for candidate in list_module_candidates(module, root, recorded_calls):
                reached |= candidate.reachable
                candidates.append(candidate)
    for module in dict.fromkeys(module for module in reached.values() if module.path not in files):
        with isolate_file_errors(module.path, emit):
            defined = list_module_candidates(module, root, recorded_calls)
            candidates += [candidate for candidate in defined if candidate.node in reached]
    return candidates


@contextmanager
def isolate_file_errors(file: Path, emit: Emit) -> Iterator[None]:
    """Pass an exception from the analysis of `file` to `emit`, as a diagnostic."""
    try:
        yield
    except Exception as error:
        emit(make_diagnostic("file-internal-error", name=file.name, error=summarise_error(error)))


def list_module_candidates(
    module: Module, root: Path, recorded_calls: RecordedCalls
) -> Iterator[Candidate]:
    """Yield the functions of `module`, with their exercises and their `recorded_calls`.

    If no path below `root` indicates the exercise, the functions' own names may.
    """
    candidates = list(find_candidates(module))
    exercises = infer_exercises(module.path, root, find_module_data_files(module)) or frozenset(
        key.partition("/")[0]
        for candidate in candidates
        for task in TASKS
        if not task.recognition.has_generic_name and (key := task.find_named_key(candidate.name))
    )
    for candidate in candidates:
        # The first line of a decorated function is that of its first decorator.
        lines = [
            node.lineno for node in [candidate.node, *getattr(candidate.node, "decorator_list", [])]
        ]
        calls = [
            call for call in recorded_calls.get(candidate.id, ()) if call.definition_line in lines
        ]
        every_call = chain.from_iterable(recorded_calls.values()) if calls else ()
        callee_calls = [call for call in every_call if call.caller_id == candidate.id]
        yield replace(
            candidate, exercises=exercises, recorded_calls=calls, recorded_callee_calls=callee_calls
        )
