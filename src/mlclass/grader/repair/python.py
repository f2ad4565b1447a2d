"""Run patched Python in place of the loaded functions, inside the worker process."""

import ast
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from types import CodeType

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.execution.limits import Limits
from mlclass._core.execution.loader import Module
from mlclass._core.mutations.mutation_testing import is_valid_python
from mlclass._core.mutations.patching import find_loaded_functions, patch_functions
from mlclass._core.mutations.syntax import generate_syntax_repairs
from mlclass._core.source.lexer import Language
from mlclass._core.source.python import find_statement_lines, parse_python_text
from mlclass._core.source.python_ast import FunctionNode, find_free_names
from mlclass.grader.classification.python import locate_line
from mlclass.grader.discovery.candidates import Candidate
from mlclass.grader.discovery.definitions import find_definitions
from mlclass.grader.discovery.functions import find_candidates
from mlclass.grader.evaluation.hypotheses import evaluate_observation
from mlclass.grader.invocation.observation import Failure
from mlclass.grader.model.cases import TestCase
from mlclass.grader.model.names import is_utility_name
from mlclass.grader.repair.search import Line, Patch, Screening, Version
from mlclass.grader.repair.verification import (
    find_passed,
    select_baselines,
    verify_patch,
)
from mlclass.grader.results import FailureKind
from mlclass.grader.search.conventions import PythonOutcome
from mlclass.grader.search.convergence import PythonEvaluation
from mlclass.grader.search.identification import identify_function
from mlclass.grader.search.task_hypotheses import rank_tasks
from mlclass.grader.tasks import TASKS

SLOW_CALL_WORK = 5  # at least, since a loop over an array is not counted
STOPPED_CALL_WORK = 200  # for a version that exceeds a limit, so that a search meets at most three
OTHER_TASK_CONVENTION_COUNT = 3
MAX_EXTRA_NAME_COUNT = 8  # bounds the functions that an edit may call beyond those in use
MATHEMATICS_MODULES = ("math", "numpy", "numpy.linalg", "scipy.linalg", "scipy.special")


@dataclass(frozen=True)
class SourceUnit:
    """The lines of `module` that define one function."""

    module: Module
    first_line: int
    last_line: int

    @property
    def text(self) -> str:
        return "\n".join(self.module.source.lines[self.first_line - 1 : self.last_line])

    @lru_cache(8)  # noqa: B019 (only one unit changes at a time)
    def compile_text(self, text: str, uses_loader: bool) -> CodeType:
        """Compile `text` at this unit's line numbers. Raises SyntaxError.

        If `uses_loader`, the loader's rewriting is applied, which is much slower.
        """
        header = "class _:" if text[0].isspace() else ""
        text = header + "\n" * (self.first_line - 1) + text
        if not uses_loader:
            return compile(text, self.module.path, "exec")
        source = parse_python_text(text, self.module.path)
        if source.unparsed or len(source.statements) != 1:
            raise SyntaxError("", ("", source.unparsed[0].line if source.unparsed else 0, 0, ""))
        return self.module.compile_statement(source.statements[0])


class PythonPatchRunner:
    """Runs versions of the function that `outcome` evaluates, whose source is `unit`.

    A version may change any callee that is not among `right_nodes`. `is_slow` is whether a call
    takes long.
    """

    language, batch_size = Language.PYTHON, 1

    def __init__(
        self,
        outcome: PythonOutcome,
        unit: SourceUnit,
        right_nodes: Collection[ast.AST],
        is_slow: bool,
    ) -> None:
        evaluated = outcome.best.hypothesis.binding.candidate
        self.units = units = [unit] + [
            find_source_unit(module, node)
            for node, module in evaluated.reachable.items()
            if isinstance(node, FunctionNode) and node not in (evaluated.node, *right_nodes)
        ]
        self.baselines = select_baselines(outcome)
        # Interleave the likeliest conventions of the other tasks.
        for offset, other in enumerate(outcome.other_tasks, 1):
            for rank, baseline in enumerate(select_baselines(other)[:OTHER_TASK_CONVENTION_COUNT]):
                self.baselines.insert(offset + OTHER_TASK_CONVENTION_COUNT * rank, baseline)
        self.original = tuple(unit.text for unit in units)
        self.functions = find_loaded_functions({str(unit.module.path) for unit in units})
        self.visible_names = list_visible_names(evaluated)
        # Only the loader's rewriting counts loops, so the original's work stands for a version's.
        hypothesis = self.baselines[0].hypothesis
        work = hypothesis.observe(hypothesis.get_cases()[-1:]).work
        self.call_work = max(work, SLOW_CALL_WORK if is_slow else 1)
        self.uses_loader = self.needs_loader(outcome.best)

    def needs_loader(self, baseline: PythonEvaluation) -> bool:
        """Return whether the loader's rewriting affects the screenings for `baseline`."""
        if baseline.hypothesis.features.has_operation(r"sklearn(\..*)?"):  # its calls are memoised
            return True
        if baseline.hypothesis.iteration_multiplier > 1 or baseline.observation.outdated_uses:
            return True
        if not self.units[0].module.source.is_python2:
            return False
        plain = self.screen_version(self.original, baseline, uses_loader=False)
        return plain != self.screen_version(self.original, baseline, uses_loader=True)

    def install_version(self, version: Version, uses_loader: bool) -> AbstractContextManager[None]:
        """Return a context in which the loaded functions have the code of `version`."""
        pairs = zip(self.units, version, strict=True)
        codes = (unit.compile_text(text, uses_loader) for unit, text in pairs)
        return patch_functions(self.functions, *codes)

    def screen_versions(
        self, versions: Sequence[tuple[Version, int]], case: TestCase | None = None
    ) -> list[Screening]:
        return [
            self.screen_version(version, self.baselines[convention], self.uses_loader, case)
            for version, convention in versions
        ]

    def screen_version(
        self,
        version: Version,
        baseline: PythonEvaluation,
        uses_loader: bool,
        case: TestCase | None = None,
    ) -> Screening:
        """Return the screening of `version` on `case`, under the hypothesis of `baseline`."""
        hypothesis = baseline.hypothesis
        cases = [case or hypothesis.get_cases()[-1]]
        try:
            with self.install_version(version, uses_loader):
                observation = hypothesis.observe(cases)
        except SyntaxError as error:
            line = (error.lineno or 0) - self.units[0].first_line + 1
            return Screening(syntax_error_line=max(line, 1))
        work = max(observation.work, 1 if observation.failure else self.call_work)
        if not (failure := observation.failure):
            patched = evaluate_observation(hypothesis, cases, observation)
            return Screening(find_passed(patched, baseline), work=work)
        return Screening(
            exception_line=self.find_failure_line(failure),
            is_unconditional=failure.is_final or failure.kind is FailureKind.UNDEFINED_NAME,
            work=max(work, STOPPED_CALL_WORK) if failure.is_final else work,
        )

    def find_failure_line(self, failure: Failure) -> Line:
        """Return the line of `failure` in the first unit that has it, or else of the call."""
        outermost_line = failure.progress[0] if failure.progress else 0
        line = failure.file and self.find_line(failure.file, failure.line)
        return line or (0, outermost_line - self.units[0].first_line + 1)

    def verify_version(self, version: Version, convention: int) -> bool:
        baseline = self.baselines[convention]
        try:
            with self.install_version(version, uses_loader=True):
                return verify_patch(baseline.hypothesis, baseline)
        except SyntaxError:
            return False

    def shorten_patch(self, patch: Patch, limits: Limits) -> Patch:
        """Return just the first edit of `patch` if the function then passes under any convention.

        A function that raises hides its convention, so the other edits may only suit the grader's.
        """
        version, baseline = patch.first_step.apply_edit(), self.baselines[patch.convention]
        if version == patch.version or not baseline.failure:
            return patch
        priors = rank_tasks(baseline.hypothesis.binding.candidate, [baseline.task])
        with suppress(SyntaxError), self.install_version(version, uses_loader=True):
            outcome = identify_function(priors, limits.enforce)
            if outcome and verify_patch(outcome.best.hypothesis, baseline):
                return patch._replace(version=version)
        return patch

    def find_line(self, file: Path, absolute_line: int) -> Line | None:
        for index, unit in enumerate(self.units):
            if unit.module.path == file and unit.first_line <= absolute_line <= unit.last_line:
                return index, absolute_line - unit.first_line + 1
        return None

    def locate_line(self, line: Line) -> SourceLocation:
        unit = self.units[line[0]]
        return locate_line(unit.module.project, unit.module.path, unit.first_line + line[1] - 1)


def find_source_unit(module: Module, node: FunctionNode) -> SourceUnit:
    """Return the lines of `module` that define `node`, with its decorators."""
    if node in module.unparsed:
        span = find_statement_lines(module.source.lines, node.lineno - 1)
        return SourceUnit(module, span.start + 1, span.stop)
    first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return SourceUnit(module, first_line, node.end_lineno or first_line)


def identify_unparsed(
    candidate: Candidate, unit: SourceUnit, limits: Limits
) -> PythonOutcome | None:
    """Identify `candidate`, which has a syntax error in `unit`, by the first edit that parses."""
    module, line = candidate.module, candidate.node.lineno - unit.first_line + 1
    if candidate.node not in module.unparsed:
        return None
    edits = sorted(generate_syntax_repairs(unit.text, Language.PYTHON, line))
    if not (
        text := next(filter(is_valid_python, (edit.apply(unit.text) for _, edit in edits)), None)
    ):
        return None
    lines = [
        *module.source.lines[: unit.first_line - 1],
        text,
        *module.source.lines[unit.last_line :],
    ]
    patched = module.project.with_texts({module.path: "\n".join(lines)}).load_module(module.path)
    for parsed in find_candidates(patched) if patched else ():
        if parsed.qualified_name == candidate.qualified_name:
            priors = rank_tasks(replace(parsed, exercises=candidate.exercises), TASKS)
            outcome = identify_function(priors, limits.enforce)
            return outcome if outcome and outcome.is_suspected else None
    return None


def list_visible_names(candidate: Candidate) -> list[str]:
    """Return the learner's names that `candidate` uses, and unary functions that it could."""
    module = candidate.module
    used = sorted(find_free_names(candidate.node) & {*module.definitions, *module.variables})
    available = []
    for name, (*_, last) in module.definitions.items():
        match last:
            case ast.FunctionDef(args=ast.arguments(args=[_])):
                available.append(name)
            case ast.ImportFrom(source):
                if source in MATHEMATICS_MODULES or find_definitions(module, name):
                    available.append(name)
    # A loader would take a number for a file descriptor, and close it.
    extra = [name for name in available if not is_utility_name(name)][:MAX_EXTRA_NAME_COUNT]
    names = dict.fromkeys([*used, *extra])
    return [name for name in names if name not in (candidate.name, "np", "numpy")]
