"""Replay one function's recorded calls on its port, and compare the results with Octave's."""

import copy
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.tolerance import Tolerance
from mlclass._core.octave import Handle, Reply
from mlclass.parity.calls import PythonCall
from mlclass.parity.evaluation import CaseResult, Criteria, ParityCase, evaluate_case, split_outputs
from mlclass.parity.files import capture_files
from mlclass.parity.project.context import ProjectContext
from mlclass.parity.project.conventions import Conventions, get_rank
from mlclass.parity.project.functions import ProjectFunction, collect_words
from mlclass.parity.project.jobs import Binding, JobBuilder
from mlclass.parity.project.port_process import CallbackRegistry
from mlclass.parity.project.recording import RecordedCall
from mlclass.parity.project.worker import JobOutcome
from mlclass.parity.reference import Reference, evaluate_calls
lazy from mlclass._core.tracer.differences import Difference
lazy from mlclass._core.tracer.events import Watchpoint
lazy from mlclass._core.tracer.function_pair import CallLog, locate_difference
lazy from mlclass._core.tracer.octave_recorder import record_octave

# Looser than assert_parity's, because a driver's calls are whole computations on real data.
DEFAULT_TOLERANCE = Tolerance(rtol=1e-9, allow_noise=True)
MAX_CALLBACKS = 5000  # for one attempt. Each takes about 3 ms.
WRITERS = frozenset({"csvwrite", "dlmwrite", "fopen", "imwrite", "save", "writematrix"})
FACTORISATIONS = frozenset({"eig", "eigs", "null", "orth", "qr", "svd", "svds"})


@dataclass(frozen=True)
class Attempt:
    """The `results` of `calls` under `conventions`. It ends early if a call cannot finish."""

    conventions: Conventions
    criteria: Criteria
    calls: list[RecordedCall]
    outcomes: list[JobOutcome]
    results: list[CaseResult]
    substitutes: Sequence[Binding]
    called_substitutes: frozenset[ProjectFunction]
    has_callbacks: bool

    @property
    def failed(self) -> list[CaseResult]:
        return [result for result in self.results if result.has_failed]

    def get_call(self, result: CaseResult) -> RecordedCall:
        """Return the call of which `result` is the result."""
        return self.calls[result.case.number - 1]


class Replay:
    """Runs the port of `binding`. `get_binding` says how any other function is ported."""

    def __init__(
        self,
        context: ProjectContext,
        binding: Binding,
        get_binding: Callable[[ProjectFunction], Binding],
    ) -> None:
        self.context, self.binding, self._get_binding = context, binding, get_binding
        self.function = function = binding.function
        self.settings = context.get_function_settings(function)
        self.callees = context.project.find_callees(function)
        self.words = collect_words([function, *self.callees])
        groups = context.index_groups
        self.index_parameters = frozenset(p for p in function.parameters if (function, p) in groups)
        self.reference = Reference(
            context.session.octave,
            context.session.get_callable_file(function),
            context.session.get_load_path(function),
            context.settings.seconds,
            writes_files=not WRITERS.isdisjoint(self.words),
        )

    def run_calls(
        self,
        calls: Sequence[RecordedCall],
        conventions: Conventions,
        substitutes: Sequence[Binding] = (),
    ) -> Attempt:
        """Return the attempt at `calls`, in which Octave stands in for `substitutes`."""
        registry, pairs, outcomes = self.build_registry(), [], []
        for number, call in enumerate(calls, 1):
            outcome, arguments = self.run_job(call, conventions, substitutes, registry)
            if registry.is_exhausted:
                break
            case = self.build_case(call, outcome.call, number, arguments)
            pairs.append((case, self._adapt_call(outcome.call, call)))
            outcomes.append(outcome)
            if outcome.call.error and outcome.call.error.code != "python-error":
                break
        criteria = self._build_criteria()
        results = evaluate_calls(pairs, self.reference, criteria)
        criteria, results = self._infer_output_conventions(criteria, results)
        used = (substitutes[key].function for key in registry.used_keys if key < len(substitutes))
        return Attempt(
            conventions,
            criteria,
            list(calls),
            outcomes,
            list(map(_ignore_handles, results)),
            substitutes,
            frozenset(used),
            bool(registry.used_keys),
        )

    def build_registry(self) -> CallbackRegistry:
        """Return a registry with a full budget of callbacks."""
        return CallbackRegistry(self.reference.octave, MAX_CALLBACKS)

    def run_job(
        self,
        call: RecordedCall,
        conventions: Conventions,
        substitutes: Sequence[Binding],
        registry: CallbackRegistry,
        **options: Any,
    ) -> tuple[JobOutcome, tuple[Any, ...]]:
        """Return the outcome of the port on `call`, and its arguments. `options` are of `Job`."""
        binding = replace(self.binding, conventions=conventions)
        builder = JobBuilder(self.context, binding, call, self._get_binding)
        job = builder.build_job(substitutes)
        job = replace(job, captures_files=self.reference.writes_files, **options)
        case = self.build_case(call)
        case.write_input_files()
        registry.targets = builder.targets
        registry.options = self.reference.build_options([(case, PythonCall())]) | {"nout": 0}
        process = self.context.get_process(is_for_timing=bool(job.timing_seconds))
        return process.run_job(job, registry), job.arguments

    def build_case(
        self,
        call: RecordedCall,
        python: PythonCall | None = None,
        number: int = 0,
        arguments: tuple[Any, ...] = (),
    ) -> ParityCase:
        """Return the case for `call`. It has the outputs that the driver asked for, and any more
        that both the .m function and its `python` call give."""
        required = min(max(call.nargout, 1), len(call.outputs))
        is_conditional = not self.function.words.isdisjoint({"nargout", "isargout"})
        available = required if is_conditional else len(call.outputs)
        returned = len(split_outputs(python.result, self.function.outputs)) if python else 0
        nout = min(max(returned, required), available)
        if self.settings.nout is not None:
            nout = min(self.settings.nout, available)
        return ParityCase(
            number,
            arguments,
            call.arguments,
            nout,
            recorded=Reply(call.outputs[:nout]),
            directory=call.directory,
            global_variables=call.global_variables,
            input_files=call.input_files,
        )

    def undo_writes(self, call: RecordedCall) -> AbstractContextManager[object]:
        """Return a context that restores the files which repeating `call` writes."""
        writes_files = self.reference.writes_files
        return capture_files(call.directory, call.arguments) if writes_files else nullcontext()

    def trace_failure(self, attempt: Attempt, result: CaseResult) -> Difference | None:
        """Return the statements at which the two programs diverge in the call of `result`."""
        call, case, session = attempt.get_call(result), result.case, self.context.session

        def record_python(watchpoint: Watchpoint | None) -> CallLog:
            run = partial(self.run_job, call, attempt.conventions, attempt.substitutes)
            outcome, _ = run(self.build_registry(), traces=True, watchpoint=watchpoint)
            if not outcome.log:
                raise RuntimeError(f"the port could not be traced: {outcome.call.error}")
            return outcome.log

        def record_reference(**options: Any) -> Any:
            with self.undo_writes(call):
                return record_octave(octave, self.reference.file, working_copy, **options, **inputs)

        working_copy = copy.copy(session.working_copy)
        working_copy.script_directory = call.directory
        options = self.reference.build_options([(case, PythonCall())])

        def run(*arguments: Any, first: Iterable[Path], **settings: Any) -> Any:
            files = [*first, *options["first"]]
            return session.octave.run(*arguments, setup=options["setup"], first=files, **settings)

        octave: Any = SimpleNamespace(run=run)  # so that the call has its globals
        inputs: dict[str, Any] = {
            "arguments": call.arguments,
            "nout": case.nout,
            "path": self.reference.path,
            "timeout": self.reference.timeout,
        }
        outputs = {output.index: result.outputs[output.index] for output in result.mismatches}
        difference = locate_difference(record_python, record_reference, outputs)
        if not (difference and difference.octave):
            return difference
        file = session.to_original_path(difference.octave.file)
        return replace(difference, octave=replace(difference.octave, file=file))

    def _build_criteria(self) -> Criteria:
        settings, names = self.settings, self.function.outputs
        tolerance = DEFAULT_TOLERANCE if settings.rtol is None else Tolerance(settings.rtol)
        return Criteria(
            replace(tolerance, atol=settings.atol),
            settings.allow_ill_conditioned,
            [k for k, name in enumerate(names) if name in settings.up_to_sign],
            None,
            names,
            [k for k, name in enumerate(names) if name in settings.indices],
            truncates_outputs=True,
        )

    def _find_factor_indices(self) -> list[int]:
        """Return the outputs that a statement assigns from one of FACTORISATIONS."""
        statements = ({token.text for token in s.tokens} for s in self.function.statements[1:])
        assigned = set[str]().union(*(words for words in statements if words & FACTORISATIONS))
        return [k for k, name in enumerate(self.function.outputs) if name in assigned]

    def _adapt_call(self, python: PythonCall, call: RecordedCall) -> PythonCall:
        """Allow `x = f(x)` to work in place, and a diagonal factor to be a vector, as in NumPy."""
        updated = [k for k, p in enumerate(self.function.parameters) if p in self.function.outputs]
        modified = tuple(k for k in python.modified_indices if k not in updated)
        outputs = list(split_outputs(python.result, self.function.outputs))
        for k in self._find_factor_indices() if len(outputs) > 1 else ():
            for actual, expected in zip(outputs[k : k + 1], call.outputs[k : k + 1], strict=False):
                shape = getattr(expected, "shape", ())
                if len(shape) == 2 and getattr(actual, "shape", ()) == (min(shape),) != (1,):
                    outputs[k] = np.zeros(shape, actual.dtype)
                    np.fill_diagonal(outputs[k], actual)
                    python = replace(python, result=tuple(outputs))
        return replace(python, modified_indices=modified)

    def _infer_output_conventions(
        self, criteria: Criteria, results: list[CaseResult]
    ) -> tuple[Criteria, list[CaseResult]]:
        """Accept indices from 0, and either sign of a factor, where that holds in every call."""
        groups, names = self.context.index_groups, self.function.outputs
        indices = [[k] for k, name in enumerate(names) if (self.function, name) in groups]
        candidates = [("zero_based_indices", outputs) for outputs in indices]
        bases = [
            k
            for k in self._find_factor_indices()
            if any(_is_basis(output) for r in results for output in r.reply.outputs[k : k + 1])
        ]
        for field, outputs in [*candidates, ("sign_free_indices", bases)]:
            if not _has_mismatch(results, outputs):
                continue
            changes: dict[str, Any] = {field: sorted({*getattr(criteria, field), *outputs})}
            relaxed = replace(criteria, **changes)
            revised = [
                r if r.diagnostics else evaluate_case(r.case, r.call, r.reply, relaxed)
                for r in results
            ]
            if not _has_mismatch(revised, outputs):
                criteria, results = relaxed, revised
        return criteria, results


def _is_basis(factor: Any) -> bool:
    """Return whether `factor` holds vectors, and not eigenvalues or singular values."""
    return get_rank(factor) > 1 and bool(np.triu(factor, 1).any() or np.tril(factor, -1).any())


def _has_mismatch(results: list[CaseResult], indices: list[int]) -> bool:
    return any(output.index in indices for result in results for output in result.mismatches)


def _ignore_handles(result: CaseResult) -> CaseResult:
    """Return `result` without the mismatches of two function handles, which cannot be compared."""

    def has_handles(diagnostic: Diagnostic) -> bool:
        return diagnostic.code == "value-mismatch" and type(diagnostic.values["expected"]) is Handle

    kept = tuple(o for o in result.mismatches if not has_handles(o.mismatch.diagnostic))
    is_all_handles = result.mismatches and not kept
    return replace(result, mismatches=kept, error=0.0 if is_all_handles else result.error)
