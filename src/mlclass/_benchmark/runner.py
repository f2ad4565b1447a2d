"""Run the workloads and collect their measurements."""

import platform
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata

from threadpoolctl import threadpool_info

from mlclass._benchmark.commands import COMMANDS, measure_command
from mlclass._benchmark.implementations import (
    BEST_OCTAVE,
    MLCLASS,
    OCTAVE,
    OutputMismatchError,
    prepare_implementations,
)
from mlclass._benchmark.processes import prepare_processes
from mlclass._benchmark.timing import OctavePool, Timing, measure_best_timing
from mlclass._benchmark.workloads import Workload, select_workloads
from mlclass._core.octave import Octave, OctaveError
from mlclass._course import EXERCISES
from mlclass._course.m_file_discovery import MFile
from mlclass._course.registry import list_drivers
from mlclass.common.threads import CPU_COUNT

COMMAND_GROUP = "command"


@dataclass(frozen=True)
class Measurement:
    """The `timings` of one workload, by implementation, or the `problem` that prevented them."""

    exercise: str
    name: str
    group: str
    timings: Mapping[str, Timing] = frozendict()
    data_bytes: int = 0  # of the largest argument
    problem: str = ""

    def get_seconds(self, implementation: str) -> float | None:
        """Return the shortest time. The best Octave's includes that of the course's way."""
        names = (BEST_OCTAVE, OCTAVE) if implementation == BEST_OCTAVE else (implementation,)
        timings = [self.timings[name] for name in names if name in self.timings]
        return min((min(timing.times) for timing in timings), default=None)

    def compute_ratio(self, peer: str, baseline: str = MLCLASS) -> float | None:
        """Return the time of `peer` over that of `baseline`, or None if either is missing."""
        peer_seconds, baseline_seconds = self.get_seconds(peer), self.get_seconds(baseline)
        return peer_seconds / baseline_seconds if peer_seconds and baseline_seconds else None


def run_benchmark(
    pool: OctavePool,
    exercises: list[str],
    user_files: Sequence[MFile] | None,
    all_sizes: bool,
    report_status: Callable[[str], None],
) -> Iterator[Measurement]:
    """Yield a measurement for each workload of `exercises`, and then for each driver.

    If `exercises` are all of them, the measurements of `check` and `compare` follow.
    With `user_files`, only their functions are timed, and they replace the reference .m files.
    """
    files_by_spec = {file.spec: file for file in reversed(user_files or [])}
    jobs: list[tuple[Measurement, Callable[..., Measurement]]] = [
        (
            Measurement(workload.spec.exercise, workload.name, workload.group),
            partial(measure_workload, workload, files_by_spec.get(workload.spec)),
        )
        for workload in select_workloads(exercises, all_sizes)
        if user_files is None or workload.spec in files_by_spec
    ]
    if user_files is None:
        jobs += [
            (Measurement(name[:3], name, "whole exercise"), measure_driver)
            for name in list_drivers(exercises)
        ]
        if set(exercises) == set(EXERCISES):
            jobs += [(Measurement("", name, COMMAND_GROUP), measure_cpu_time) for name in COMMANDS]
    for number, (measurement, measure) in enumerate(jobs, 1):
        report_status(f"{number} of {len(jobs)}: {measurement.name}")
        try:
            yield measure(pool, measurement)
        except (OutputMismatchError, OctaveError) as error:
            yield replace(measurement, problem=str(error))


def measure_workload(
    workload: Workload, user_file: MFile | None, pool: OctavePool, measurement: Measurement
) -> Measurement:
    """Return `measurement` with the timing of each implementation of `workload`."""
    if user_file:
        workload = replace(workload, spec=workload.spec.use_vocabulary_beside(user_file.file))
    args = workload.generate_arguments()
    implementations = dict(prepare_implementations(workload, args, pool, user_file))
    timings = {
        name: measure_best_timing(implementation, args)
        for name, implementation in implementations.items()
    }
    data_bytes = max((getattr(arg, "nbytes", 0) for arg in args), default=0)
    return replace(measurement, timings=timings, data_bytes=data_bytes)


def measure_driver(pool: OctavePool, measurement: Measurement) -> Measurement:
    """Return `measurement` with the timings of the driver that it names, as a process."""
    processes = prepare_processes(measurement.name, pool)
    timings = {name: process.measure_best_timing() for name, process in processes.items()}
    return replace(measurement, timings=timings)


def measure_cpu_time(_: OctavePool, measurement: Measurement) -> Measurement:
    """Return `measurement` with the CPU times of the command that it names."""
    return replace(measurement, timings=measure_command(measurement.name))


def compute_headline_mean(measurements: list[Measurement], peer: str) -> float | None:
    """Return the geometric mean of the ratios to `peer` on the headline workloads."""
    ratios = [
        ratio
        for measurement in measurements
        if measurement.group == "headline" and (ratio := measurement.compute_ratio(peer))
    ]
    return statistics.geometric_mean(ratios) if ratios else None


def describe_machine(octave: Octave) -> dict[str, str]:
    """Return the hardware and the library versions that the times depend on."""
    blas: dict[str, str] = next(
        (library for library in threadpool_info() if library["user_api"] == "blas"), {}
    )
    blas_fields = [blas[key] for key in ("internal_api", "version", "architecture") if key in blas]
    description = {
        "Machine": f"{platform.machine()} {platform.system()}, {CPU_COUNT} cores",
        "Python": f"{platform.python_version()}, NumPy {metadata.version('numpy')}",
        "NumPy's BLAS": " ".join(map(str, blas_fields)) or "the system's",
        "Octave": octave.version,
        "Octave's BLAS": octave.blas,
        "scikit-learn": metadata.version("scikit-learn"),
    }
    if "reference" in octave.blas:
        description["Warning"] = (
            "Octave uses the reference BLAS, which is about ten times slower than OpenBLAS, so "
            "these ratios are too high. On Debian or Ubuntu: apt-get install libopenblas0-pthread"
        )
    return description
