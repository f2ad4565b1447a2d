"""Run a project's drivers in a guarded Octave, and record a sample of each function's calls."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.execution.termination import Reason
from mlclass._core.octave import Octave, OctaveError
from mlclass._core.octave.errors import split_error_location
from mlclass._core.octave.guard import redirect_builtin
from mlclass._core.octave.values import KINDS, unpack
from mlclass._core.source.octave_parser import parse_octave_file
from mlclass._core.source.reader import encode_octave_source
from mlclass._core.tracer.octave_stubs import PROMPT_FILES, PROMPT_LIMIT_ERROR
from mlclass._core.tracer.working_copy import MAX_COPIED_BYTES, WorkingCopy
from mlclass.parity.project.functions import OctaveProject, ProjectFunction
from mlclass.parity.project.instrumentation import instrument_source
from mlclass.parity.project.settings import ProjectSettings

RUNNER_FILE = Path(__file__).with_name("m_files") / "mlclass_run_driver.m"
# These bound each function's sample, for each driver. m_files/mlclass_sample.m applies them.
LIMITS = frozendict(
    CALLS_PER_QUOTA=16,  # first calls; kinds of arguments; inspected calls as the count grows by e
    MAX_BRANCH_CALLS=32,
    MAX_FUNCTION_BYTES=64_000_000,
    SMALL_CALL_BYTES=64_000,  # such a call is kept beyond that budget
    MAX_CALL_BYTES=500_000_000,
    MAX_FILE_BYTES=MAX_COPIED_BYTES,
    MAX_PROMPTS=100,  # by one line, without a reply. Such a line displays items one by one.
)
RECORDING_SLOWDOWN = 3  # the factor by which recording or profiling extends a driver's time limit


class DriverError(RuntimeError):
    """A driver did not run to its end. The message names the driver, the line and the cause."""


@dataclass(frozen=True)
class RecordedCall:
    """One call by a driver. `outputs` are those that it set, of which `nargout` were requested."""

    driver: Path
    number: int  # among the function's calls, from 1; a lower bound if it was kept for a branch
    arguments: tuple[Any, ...]
    outputs: tuple[Any, ...]
    nargout: int
    global_variables: Mapping[str, Any]
    directory: Path
    seconds: float
    input_files: Mapping[Path, bytes]


@dataclass
class FunctionCalls:
    """The `count` of a function's calls by all drivers, and a `sample` of them in order."""

    count: int = 0
    sample: list[RecordedCall] = field(default_factory=list)


class DriverSession(ExitStack):
    """A working copy of `project`, and the guarded `octave` that runs in it. Close it after use."""

    def __init__(self, project: OctaveProject, settings: ProjectSettings) -> None:
        super().__init__()
        self.project, self.settings = project, settings
        root = Path(os.path.commonpath([driver.parent for driver in settings.drivers]))
        self.working_copy = self.enter_context(WorkingCopy(root))
        self.octave = self.enter_context(
            Octave(threads=1, guarded=True, writable=self.working_copy.directory)
        )
        self._copies = {path: self._copy_directory(path) for path in project.directories}
        self._exports: dict[Path, Path] = {}  # the directory of each file's subfunctions
        for function in project.functions:
            if not function.is_main:
                directory = self.working_copy.directory / f"export{len(self._exports)}"
                self._exports.setdefault(function.file, directory).mkdir(exist_ok=True)
                self._write_source(self.get_callable_file(function), function.read_source())

    def get_callable_file(self, function: ProjectFunction) -> Path:
        """Return a file whose main function is `function`, with the same line numbers."""
        if function.is_main:
            return function.file
        return self._exports[function.file] / f"{function.name}.m"

    def get_load_path(self, function: ProjectFunction) -> list[Path]:
        """Return the directories in which `function`, and the handles passed to it, find names."""
        files = (function.file, *self.settings.drivers)
        exports = [self._exports[file] for file in files if file in self._exports]
        return list(dict.fromkeys([*exports, function.file.parent, *self.project.directories]))

    def to_original_path(self, file: Path) -> Path:
        """Return the user's file from which `file` was copied or exported."""
        for original, directory in self._exports.items():
            if file.parent == directory:
                return original
        for original, directory in self._copies.items():
            if file.is_relative_to(directory):
                return original / file.relative_to(directory)
        return self.working_copy.paths.to_original_path(file)

    def record_calls(self) -> dict[ProjectFunction, FunctionCalls]:
        """Run each driver, and return each function's calls. Raises DriverError."""
        calls = {function: FunctionCalls() for function in self.project.functions}
        with self._instrument_functions():
            for driver in self.settings.drivers:
                result = self._run_driver(driver, profiles=False)
                packed_calls = unpack(result["calls"], max_dense_size=0)
                rows = zip(packed_calls, result["is_supported"].flat, strict=False)
                totals = zip(result["counts"].flat, result["sizes"].flat, strict=True)
                for recorded, (count, size) in zip(calls.values(), totals, strict=True):
                    recorded.count += int(count)
                    sample = (row for row, is_supported in islice(rows, int(size)) if is_supported)
                    recorded.sample += (self._decode_call(driver, *row.flat) for row in sample)
                self._warn_of_other_directories(driver, result["path"])
        return calls

    def measure_time_shares(self) -> dict[ProjectFunction, float]:
        """Return each function's share of the drivers' time, with its callees, by the profiler."""
        times: dict[str, float] = defaultdict(float)
        total_seconds = 0.0
        for driver in self.settings.drivers:
            result = self._run_driver(driver, profiles=True)
            total_seconds += result["seconds"].item()
            for name, seconds in zip(result["names"].flat, result["times"].flat, strict=True):
                times[name.rpartition(">")[2].rpartition(".")[2]] += seconds
        return {f: times[f.name] / (total_seconds or 1) for f in self.project.functions}

    def _copy_directory(self, original: Path) -> Path:
        """Return the copy of `original`, as a real directory. Its entries may be symlinks."""
        paths = self.working_copy.paths
        if original.is_relative_to(paths.original_root):
            source, copy = paths.original_root, paths.copy_root
        else:
            source, copy = Path(original.anchor), self.working_copy.directory / "outside"
        for part in original.relative_to(source).parts:
            source, copy = source / part, copy / part
            if copy.is_symlink() or (source == original and not copy.exists()):
                copy.unlink(missing_ok=True)
                copy.mkdir(parents=True)
                for entry in source.iterdir():
                    (copy / entry.name).symlink_to(entry, entry.is_dir())
        return copy

    def _write_source(self, file: Path, text: str) -> None:
        file.unlink(missing_ok=True)  # it may be a symlink to the user's file
        file.write_bytes(redirect_builtin(encode_octave_source(text)))

    @contextmanager
    def _instrument_functions(self) -> Iterator[None]:
        by_file: dict[Path, dict[int, ProjectFunction]] = defaultdict(dict)
        for key, function in enumerate(self.project.functions, 1):
            by_file[function.file][key] = function
        texts = {}
        for file, functions in by_file.items():
            copy = self._copy_directory(file.parent) / file.name
            texts[copy] = parse_octave_file(file).text
            self._write_source(copy, instrument_source(texts[copy], functions))
        yield
        for copy, text in texts.items():
            self._write_source(copy, text)

    def _run_driver(self, driver: Path, profiles: bool) -> dict[str, Any]:
        job = {
            "name": driver.name,
            "is_script": parse_octave_file(driver).is_script,
            "directory": self._copies[driver.parent],
            "temporary_directory": self.working_copy.script_directory,
            "path": tuple(self._copies[directory] for directory in self.settings.path),
            "replies": self.settings.replies,
            "outputs": tuple(function.outputs for function in self.project.functions),
            "profiles": profiles,
            "limits": LIMITS,
            "kinds": " ".join(KINDS),
        }
        timeout = RECORDING_SLOWDOWN * self.settings.seconds
        try:
            [reply] = self.octave.run(RUNNER_FILE, [(job,)], timeout=timeout, first=PROMPT_FILES)
        except OctaveError as error:
            if error.reason is Reason.INTERNAL:
                raise
            raise DriverError(str(error).replace(str(RUNNER_FILE), driver.name)) from None
        if reply.error:
            raise DriverError(f"{driver.name} could not be recorded: {reply.error}")
        [result] = reply.outputs
        if result["identifier"] == PROMPT_LIMIT_ERROR:
            limit = LIMITS["MAX_PROMPTS"]
            warnings.warn(f"{driver.name} was stopped after {limit} prompts", stacklevel=1)
        elif result["message"] and result["identifier"] != f"mlclass:{Reason.EXIT}":
            raise DriverError(f"{driver.name} did not finish. {self._format_failure(result)}")
        return result

    def _format_failure(self, result: Mapping[str, Any]) -> str:
        """Return the error in `result`, after the innermost line of the user's that led to it."""
        message, location = split_error_location(result["message"])
        if location:  # a syntax error, whose message goes on to quote the instrumented line
            message = "syntax error"
        frames = zip(map(Path, result["files"].flat), result["lines"].flat, strict=True)
        stack = (SourceLocation(file, int(line)) for file, line in frames if line > 0)
        own = (frame for frame in stack if frame.file.is_relative_to(self.working_copy.directory))
        location = location or next(own, None)
        message = self.working_copy.paths.to_original_text(message)
        return f"{location.file.name}:{location.line}: {message}" if location else message

    def _decode_call(self, driver: Path, *fields: Any) -> RecordedCall:
        number, arguments, outputs, nargout, global_variables, directory, seconds, files = fields
        paths = {Path(directory, name).resolve(): data.tobytes() for name, data in files}
        return RecordedCall(
            driver,
            int(number.item() + 0.5),
            tuple(arguments.flat),
            tuple(outputs.flat),
            int(nargout.item()),
            global_variables,
            Path(directory),
            seconds.item(),
            {
                path: paths[path]
                for path in paths
                if path.is_relative_to(self.working_copy.directory)
            },
        )

    def _warn_of_other_directories(self, driver: Path, load_path: str) -> None:
        for entry in map(Path, load_path.split(os.pathsep)):
            original = self.to_original_path(entry)
            is_nearby = original.is_relative_to(self.working_copy.paths.original_root)
            is_known = original in self.project.directories
            if original != entry and is_nearby and not is_known and any(original.glob("*.m")):
                message = f"{driver.name} uses {original}. Add it with --path to test its functions"
                warnings.warn(message, stacklevel=1)
