"""`assert_parity`: compare a Python function with a .m file on a set of cases."""

import copy
import inspect
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mlclass._core.comparison.conversion import to_array
from mlclass._core.comparison.tolerance import Tolerance
from mlclass._core.octave import Octave, shared_octave
from mlclass._core.octave.runner import validate_cases
from mlclass._core.octave.sources import (
    StrPath,
    read_signature,
    resolve_function_file,
    resolve_path_entries,
)
from mlclass._core.source.reader import read_octave_source
from mlclass.parity.calls import call_python, record_function_samples
from mlclass.parity.evaluation import (
    CaseResult,
    Criteria,
    ParityCase,
    shift_indices,
    split_outputs,
)
from mlclass.parity.failures import (
    ParityFailure,
    analyse_failure,
    has_only_nan,
    select_smallest_failure,
)
from mlclass.parity.files import find_path_arguments
from mlclass.parity.reference import Reference, account_for_drift, evaluate_calls
from mlclass.parity.rendering import render_failure, render_no_output, render_only_nan
lazy from mlclass._core.tracer.differences import Difference
lazy from mlclass._core.tracer.events import Watchpoint
lazy from mlclass._core.tracer.function_pair import CallLog, locate_difference, record_call
lazy from mlclass._core.tracer.octave_recorder import record_octave
lazy from mlclass._core.tracer.working_copy import WorkingCopy

type Names = Iterable[str] | str


def assert_parity(
    python_function: Callable[..., Any],
    m_file: StrPath,
    cases: Iterable[Sequence[Any]],
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    allow_ill_conditioned: bool = False,
    up_to_sign: Names = (),
    indices: Names = (),
    rows: Names = (),
    compare_files: bool = False,
    agree: Callable[[Any, Any], Any] | None = None,
    rejects: Iterable[Sequence[Any]] = (),
    nout: int | None = None,
    function: str | None = None,
    path: Iterable[StrPath] | StrPath = (),
    timeout: float | None = 60.0,
    octave: Octave | None = None,
) -> None:
    """Raise AssertionError unless `python_function` and `m_file` agree on each tuple in `cases`.

    An entry may differ by atol + rtol * |Octave's entry|, or by the rounding error that
    cancellation leaves in it. `rtol` defaults to 1e-12; to 1e-5 where Octave's result is single,
    and to 0 for integers. `allow_ill_conditioned` also accepts up to ten times the change in
    Octave's result when the inputs move by one ulp. `up_to_sign` names outputs whose columns may
    have either sign. `agree(actual, expected)` replaces the whole comparison.

    `indices` names the parameters and outputs that count from 0 in Python, and from 1 in Octave.
    `rows` names the parameters for which a 1-D array is a row, not a column. Octave replays the
    random samples that Python draws. Python must not modify its arguments. Both functions must
    raise an error for each case in `rejects`.

    Several outputs are a tuple or a list. All that the .m declares are compared, or the first
    `nout`. The files that both write are compared if that is none, or with `compare_files`.
    `function`, `path` and `timeout` are those of Octave.run; `octave` replaces the shared process.
    """
    __tracebackhide__ = True
    if not callable(python_function):
        raise TypeError(f"the first argument is the Python function, not {python_function!r}")
    if nout is not None and nout < 0:
        raise ValueError(f"nout must be at least 0, not {nout}")
    file = resolve_function_file(m_file)
    parameters, declared = read_signature(file, function)
    indices = _validate_names("indices", indices, [*parameters, *declared])
    rows = _validate_names("rows", rows, parameters)
    convert = partial(_convert_arguments, parameters=parameters, indices=indices, rows=rows)
    all_cases = _build_cases(cases, rejects, convert)
    writes_files = compare_files or (len(declared) if nout is None else nout) == 0
    entries = resolve_path_entries(path)
    reference = Reference(octave or shared_octave(), file, entries, timeout, function, writes_files)

    with ExitStack() as stack:
        directory = _create_output_directory(stack, all_cases) if writes_files else None
        with record_function_samples(python_function) as samples:
            run = partial(call_python, python_function, samples=samples, output_directory=directory)
            calls = [run(case.arguments) for case in all_cases]
        accepted = (call for call, c in zip(calls, all_cases, strict=True) if not c.expects_error)
        output_count = max(len(split_outputs(call.result, declared)) for call in accepted)
        names = _name_outputs(declared, nout, output_count)
        criteria = Criteria(
            Tolerance(rtol, atol),
            allow_ill_conditioned,
            list(map(names.index, _validate_names("up_to_sign", up_to_sign, names, "outputs"))),
            agree,
            declared,
            zero_based_indices=[index for index, name in enumerate(names) if name in indices],
            truncates_outputs=nout is not None,
        )
        all_cases = [replace(case, nout=len(names), directory=directory) for case in all_cases]
        results = evaluate_calls(list(zip(all_cases, calls, strict=True)), reference, criteria)
        results = account_for_drift(results, reference, criteria)

    _assert_results(python_function, reference, results, names)


def _assert_results(
    python_function: Callable[..., Any],
    reference: Reference,
    results: list[CaseResult],
    names: list[str],
) -> None:
    """Raise AssertionError if one of `results` failed, or if nothing was compared."""
    __tracebackhide__ = True
    name = getattr(python_function, "__name__", "the Python function")
    file, function = reference.file, reference.function
    subject = f"{name} and {function} in {file.name}" if function else f"{name} and {file.name}"
    if any(result.has_failed for result in results):
        failure = _analyse_results(python_function, reference, results, names)
        error = AssertionError(render_failure(failure, subject))
        vars(error)["failure"] = failure  # the data behind the message
        raise error from failure.smallest.call.exception
    if not any(result.file_count for result in results) and (not names or has_only_nan(results)):
        raise AssertionError(render_only_nan(subject) if names else render_no_output(subject))


def _validate_names(
    option: str, selected: Names, names: Sequence[str], kind: str = "signature"
) -> list[str]:
    """Return `selected`, the value of `option`, as a list. Each must be one of `names`."""
    chosen = [selected] if isinstance(selected, str | bool) else list(selected)
    if not set(chosen) <= set(names):
        raise ValueError(f"{option} takes names from the {kind} {[*names]}, not {selected!r}")
    return chosen


def _convert_arguments(
    arguments: tuple[Any, ...], parameters: Sequence[str], indices: list[str], rows: list[str]
) -> tuple[Any, ...]:
    """Return Octave's arguments for Python's, given the `parameters` of the .m function."""
    converted = list(arguments)
    for index, name in enumerate(parameters[: len(arguments)]):
        if name in indices:
            converted[index] = shift_indices(converted[index], 1)
        if name in rows and (array := to_array(converted[index])).ndim == 1:
            converted[index] = array[None]
    return tuple(converted)


def _build_cases(
    cases: Iterable[Sequence[Any]],
    rejects: Iterable[Sequence[Any]],
    convert: Callable[[tuple[Any, ...]], tuple[Any, ...]],
) -> list[ParityCase]:
    # Each is copied as it is produced, since a generator may yield one array repeatedly.
    accepted, rejected = (validate_cases(map(copy.deepcopy, group)) for group in (cases, rejects))
    if not accepted:
        raise ValueError("there are no cases to compare: is `cases` an exhausted generator?")
    return [
        ParityCase(number, arguments, convert(arguments), expects_error=expects_error)
        for group, expects_error in ((accepted, False), (rejected, True))
        for number, arguments in enumerate(group, 1)
    ]


def _create_output_directory(stack: ExitStack, cases: list[ParityCase]) -> Path:
    """Return a temporary directory, with what the relative paths in `cases` name in this one."""
    directory = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
    for path in {path for case in cases for path in find_path_arguments(case.arguments)}:
        if not (path.is_absolute() or ".." in path.parts) and path.parent.is_dir():
            (directory / (path if path.is_dir() else path.parent)).mkdir(
                parents=True, exist_ok=True
            )
            if path.is_file():
                shutil.copy2(path, directory / path)
    return directory


def _name_outputs(declared: Sequence[str], nout: int | None, python_output_count: int) -> list[str]:
    """Return the names of the outputs to compare. With varargout, Python decides their number."""
    if nout is None:
        is_variadic = "varargout" in declared
        nout = max(len(declared) - 1, python_output_count) if is_variadic else len(declared)
    return [
        declared[k] if k < len(declared) and declared[k] != "varargout" else f"output{k + 1}"
        for k in range(nout)
    ]


def _analyse_results(
    python_function: Callable[..., Any],
    reference: Reference,
    results: list[CaseResult],
    output_names: list[str],
) -> ParityFailure:
    """Select the smallest failed case, and find its causes and its first differing statement."""
    smallest = select_smallest_failure(results)
    names = _name_arguments(python_function, smallest.case.arguments)
    identifiers = ", ".join(name.replace(" ", "_") for name in names)
    code = f"{getattr(python_function, '__name__', '')}({identifiers})\n"
    with suppress(OSError, TypeError):  # it has no source
        code += inspect.getsource(python_function)
    sources = code, read_octave_source(reference.file)
    failure = analyse_failure(results, smallest, (names, output_names), sources)
    is_traceable = not (reference.function or reference.writes_files or smallest.is_ill_conditioned)
    if smallest.mismatches and is_traceable:
        with suppress(Exception):  # an error in this second run must not replace the failure
            return replace(failure, difference=_trace_case(python_function, reference, smallest))
    return failure


def _trace_case(
    python_function: Callable[..., Any], reference: Reference, result: CaseResult
) -> Difference | None:
    def record_python(watchpoint: Watchpoint | None) -> CallLog:
        call = partial(python_function, *copy.deepcopy(result.case.arguments))
        with record_function_samples(python_function) as samples:
            return record_call(python_function, call, samples, watchpoint)

    outputs = {output.index: result.outputs[output.index] for output in result.mismatches}
    with WorkingCopy(reference.file.parent) as working_copy:
        record_reference = partial(
            record_octave,
            reference.octave,
            reference.file,
            working_copy,
            arguments=result.case.octave_arguments,
            nout=result.case.nout,
            path=[entry.parent if entry.is_file() else entry for entry in reference.path],
            timeout=reference.timeout,
        )
        return locate_difference(record_python, record_reference, outputs)


def _name_arguments(function: Callable[..., Any], arguments: tuple[Any, ...]) -> list[str]:
    with suppress(TypeError, ValueError):
        names = list(inspect.signature(function).bind(*arguments).arguments)
        if len(names) == len(arguments):
            return names
    return [f"argument {k + 1}" for k in range(len(arguments))]
