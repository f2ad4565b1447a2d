"""Run and record .m scripts, each in a working copy with its training truncated."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from mlclass._core.octave import Octave, OctaveError
from mlclass._core.tracer.octave_recorder import record_octave
from mlclass._core.tracer.working_copy import WorkingCopy
from mlclass._course.script_comparison import COURSE_OPTIMISERS
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.grader.scripts.data_files import supply_data_files
from mlclass.grader.scripts.discovery import Script
from mlclass.grader.scripts.records import (
    SCRIPT_TIMEOUT,
    RunContext,
    ScriptRun,
    build_diagnostic,
    isolate_errors,
    shorten_message,
)

# Each pattern matches the text before a count, and the count. Its value is the highest count.
ITERATION_LIMITS = frozendict({
    rb"""(['"]MaxIter['"]\s*,\s*)(\w+)""": 3,
    rb"(\b(?:iterations|num_iters)\s*=\s*)(\d+)(?=\s*;)": 50,
    rb"(\bmax_iters\s*=\s*)(\d+)(?=\s*;)": 2,
})  # fmt: skip
# The points along each side of a plotted grid, which only a quick run lowers
GRID_LIMITS = frozendict({rb"(\blinspace\s*\([^;\n]*,\s*)(\d+)(?=\s*\)'?\s*;)": 4})
MAX_EMAIL_BYTES = 40  # in a quick run; a loop over the vocabulary takes 10 ms for each word
INTEGER = re.compile(rb"(?<![\w.])[1-9]\d{1,5}(?![\w.])")
# The course provides these, and they only draw. A quick run replaces them with stubs.
DRAWING_FUNCTIONS = (
    "displayData", "drawLine", "plotDataPoints", "plotProgresskMeans", "visualizeBoundary",
    "visualizeBoundaryLinear", "visualizeFit",
)  # fmt: skip
STUB_TEMPLATE = "function varargout = {}(varargin)\n  varargout(1:nargout) = {{0}};\nend\n"
# The course's svmTrain takes minutes, so these files replace the learner's.
SVM_FILES = (
    REFERENCE_DIRECTORY / "ex6" / "svmTrain.m",
    REFERENCE_DIRECTORY / "ex6" / "svmPredict.m",
    Path(__file__).with_name("kernel_matrix.m"),
)
# The rules read a function's arguments and results, and recording its loops is most of the cost.
CALLEE_ITERATION_COUNT = 1


def run_octave_scripts(
    scripts: Sequence[Script], context: RunContext, is_quick: bool
) -> Iterator[ScriptRun]:
    """Yield a run of each of `scripts`, all in one Octave, which is slower to start than they run.

    If `is_quick`, their data and their plots are reduced.
    """
    with ExitStack() as stack:
        copies = [stack.enter_context(WorkingCopy(script.file.parent)) for script in scripts]
        writable = [working_copy.directory for working_copy in copies]
        octave = Octave(
            threads=1, silent=True, guarded=True, writable=writable, cancel=context.cancel
        )
        stack.enter_context(octave)
        for script, working_copy in zip(scripts, copies, strict=True):
            yield isolate_errors(_run_script, script, context, is_quick, working_copy, octave)


def _run_script(
    script: Script, context: RunContext, is_quick: bool, working_copy: WorkingCopy, octave: Octave
) -> ScriptRun:
    data = supply_data_files(script, context.files, working_copy, may_reduce=is_quick)
    limits = ITERATION_LIMITS | GRID_LIMITS if is_quick else ITERATION_LIMITS
    changed_files = _lower_counts(working_copy.script_directory, limits, data.sizes)
    run = ScriptRun(
        script.file,
        has_shortened_loop=bool(changed_files),
        substitutes=data.substitutes,
    )
    if is_quick:
        _stub_drawing_functions(working_copy.script_directory)
        _shorten_emails(working_copy.script_directory)
    svm_directory = _substitute_svm(working_copy)
    try:
        trace = record_octave(
            octave,
            script.file,
            working_copy,
            timeout=SCRIPT_TIMEOUT,
            path=[svm_directory, REFERENCE_DIRECTORY / "common"],  # fmincg is often left out
            optimisers=COURSE_OPTIMISERS,
            callee_iteration_count=CALLEE_ITERATION_COUNT,
        ).trace
    except OctaveError as error:
        message = shorten_message(str(error).partition(" while running")[0])
        return replace(
            run, problem=build_diagnostic("octave-stopped", reason=error.reason, error=message)
        )
    if failure := trace.failure:  # a report points only at the learner's own lines
        stack = [statement for statement in failure.stack if statement.file.parent != svm_directory]
        trace = replace(trace, failure=replace(failure, stack=stack))
    return replace(run, trace=trace)


def _lower_counts(
    directory: Path, limits: Mapping[bytes, int], sizes: Mapping[int, int]
) -> list[Path]:
    """Apply `limits` and `sizes` to the .m files of `directory`. Return those that change."""
    changed_files = []
    for file in directory.glob("*.m"):
        if not file.is_symlink():
            text = original = file.read_bytes()
            text = INTEGER.sub(lambda match: b"%d" % sizes.get(n := int(match[0]), n), text)
            for pattern, limit in limits.items():
                text = re.sub(pattern, rb"\1min(\2, %d)" % limit, text)
            if text != original:
                file.write_bytes(text)
                changed_files.append(file)
    return changed_files


def _stub_drawing_functions(directory: Path) -> None:
    for name in DRAWING_FUNCTIONS:
        if (file := directory / f"{name}.m").is_file():
            file.write_text(STUB_TEMPLATE.format(name))


def _shorten_emails(directory: Path) -> None:
    """Cut each of the course's sample emails in `directory` to MAX_EMAIL_BYTES."""
    for file in directory.glob("*Sample[12].txt"):
        with suppress(OSError):
            if (start := file.read_bytes()[:MAX_EMAIL_BYTES]).isascii():
                file.unlink()  # it may be a symlink to the learner's file
                file.write_bytes(start)


def _substitute_svm(working_copy: WorkingCopy) -> Path:
    """Replace the SVM of `working_copy`, if it has one, and return the directory for the path.

    The substitutes lie outside the copied tree, where the tracer would take them for the learner's
    files and look for their originals.
    """
    directory = working_copy.directory / "svm"
    directory.mkdir()
    if (working_copy.script_directory / "svmTrain.m").exists():
        for file in SVM_FILES:
            (working_copy.script_directory / file.name).unlink(missing_ok=True)
            shutil.copyfile(file, directory / file.name)
    return directory
