"""Time each driver as a process, start-up included and without figures."""

import math
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from mlclass._benchmark.implementations import MLCLASS, OCTAVE, OutputMismatchError
from mlclass._benchmark.timing import OctavePool, Timing
from mlclass._core.comparison.verdict import Verdict
from mlclass._core.octave import OctaveError, find_octave
from mlclass._course.suite import check_driver
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.common.threads import CPU_COUNT


def run_process(command: list[str], working_directory: Path, threads: int | None = None) -> None:
    """Run `command` with `threads` BLAS threads, or the default. Raises OctaveError if it fails."""
    variables = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS") if threads else ()
    limits = dict.fromkeys(variables, str(threads))
    process = subprocess.run(
        command,
        cwd=working_directory,
        # An installed package has its bytecode, so a checkout must not compile on every run.
        env=os.environ | limits | {"PYTHONDONTWRITEBYTECODE": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if process.returncode:
        raise OctaveError(f"{command[0]} failed: {(process.stderr or process.stdout)[-300:]!r}")


@dataclass(frozen=True)
class DriverProcess:
    command: list[str]
    working_directory: Path

    def measure_time(self, threads: int) -> Timing:
        start = time.perf_counter()
        run_process(self.command, self.working_directory, threads)
        return Timing([time.perf_counter() - start], threads, math.nan)

    def measure_best_timing(self) -> Timing:
        return min(map(self.measure_time, {1, CPU_COUNT}), key=lambda timing: timing.times[0])


def prepare_processes(driver: str, pool: OctavePool) -> dict[str, DriverProcess]:
    """Return the process of `driver` in each language. Raises OutputMismatchError."""
    result = check_driver(pool.by_threads[1], driver)
    if result.verdict != Verdict.RIGHT:
        raise OutputMismatchError(f"Octave's results differ: {result.cause}")
    module = f"mlclass.{driver[:3]}.{driver}"
    python = f"from {module} import Lesson, main; main(Lesson({driver!r}, say=print))"
    octave = [*find_octave().command, "--norc", "--quiet", "--eval", f"{driver}([], false)"]
    working_directory = REFERENCE_DIRECTORY / driver[:3]
    return {
        MLCLASS: DriverProcess([sys.executable, "-X", "utf8", "-c", python], working_directory),
        OCTAVE: DriverProcess(octave, working_directory),
    }
