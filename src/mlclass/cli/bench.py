"""`mlclass bench`"""

import json
import math
import sys
from itertools import groupby
from pathlib import Path
from typing import Any

import click
lazy from rich.table import Table
lazy from rich.text import Text

from mlclass.cli import options
from mlclass.cli.project_options import add_project_options, resolve_settings
lazy from mlclass._benchmark.chart import NOISE_RATIO, draw_chart, format_ratio
lazy from mlclass._benchmark.implementations import (
    BEST_OCTAVE,
    BLAS_CALLS,
    MLCLASS,
    MLCLASS_LBFGS,
    NUMPY_IMPORT,
    OCTAVE,
    SCIKIT_LEARN,
)
lazy from mlclass._benchmark.project import PORT, FunctionMeasurement, measure_project
lazy from mlclass._benchmark.runner import (
    COMMAND_GROUP,
    Measurement,
    compute_headline_mean,
    describe_machine,
    run_benchmark,
)
lazy from mlclass._benchmark.timing import OctavePool
lazy from mlclass._course.m_file_discovery import find_m_files
lazy from mlclass.cli.terminal import err, new_table, out
lazy from mlclass.common.figures import use_windows
lazy from mlclass.grader.references import select_solved
lazy from mlclass.parity.project.context import ProjectContext
lazy from mlclass.parity.project.results import compute_exit_status
lazy from mlclass.parity.project.settings import ProjectSettings

REFERENCE_NOTICE = (
    "The Python that was timed is mlclass's own, and the Octave is yours. No Python under "
    "{directory} was run. To time your port, use: mlclass bench --driver DRIVER.m --port PORT"
)


@click.command()
@options.exercises
@click.option(
    "--reference",
    type=options.DIRECTORY,
    metavar="DIR",
    help="Time your own .m files of the course, beside mlclass's Python.",
)
@click.option(
    "--all", "all_sizes", is_flag=True, help="Add every function at 10 and 100 times its size."
)
@add_project_options
@options.output_directory
@options.as_json
def bench(
    exercises: list[str],
    reference: Path | None,
    all_sizes: bool,
    output_directory: Path,
    as_json: bool,
    **project: Any,
) -> None:
    """Time the port beside Octave and scikit-learn.

    Takes about four minutes; with --all, many times that, and 16 GB of memory.

    With --driver and --port, or [tool.mlclass] in pyproject.toml, it times the port of your own
    project instead, on the calls that its drivers make.
    """
    if settings := resolve_settings(project, "exercises", "reference", "all_sizes"):
        sys.exit(bench_project(settings, output_directory, as_json))

    with OctavePool(guarded=bool(reference)) as pool:
        machine, user_files = describe_machine(pool.by_threads[1]), None
        output_directory.mkdir(parents=True, exist_ok=True)
        # The status is redrawn only between workloads: a spinner would take CPU time from them.
        with err.status("Starting", refresh_per_second=1e-3) as status:

            def report_status(text: str) -> None:
                status.update(Text(text), spinner="point")

            if reference:
                files = [
                    file for file in find_m_files(reference) if file.spec.exercise in exercises
                ]
                user_files = select_solved(pool.by_threads[1], files)
            measurements = list(
                run_benchmark(pool, exercises, user_files, all_sizes, report_status)
            )
    if not measurements:
        raise ValueError(
            f"there are no solved .m files of {', '.join(exercises)} under {reference}"
        )

    chart_file = None
    if any(measurement.timings for measurement in measurements):
        chart_file = output_directory / "benchmark.png"
        use_windows(False)
        draw_chart(measurements, chart_file)

    if as_json:
        report = {
            "machine": machine,
            "python": MLCLASS,  # whose Python was timed
            "best_octave_geometric_mean": compute_headline_mean(measurements, BEST_OCTAVE),
            "headline_geometric_mean": compute_headline_mean(measurements, OCTAVE),
            "chart": chart_file and str(chart_file),
            "workloads": [serialize_measurement(item, MLCLASS) for item in measurements],
        }
        click.echo(json.dumps(report, indent=2))
    else:
        print_report(measurements, machine, is_user_code=bool(reference))
        if reference:
            out.print(REFERENCE_NOTICE.format(directory=reference))
        if chart_file:
            out.print(f"Chart: {chart_file}", soft_wrap=True)
    sys.exit(any(measurement.problem for measurement in measurements))


def bench_project(settings: ProjectSettings, output_directory: Path, as_json: bool) -> int:
    """Time the project of `settings`, print the report, and return the exit status."""
    with (
        err.status("Recording the drivers' calls", refresh_per_second=1e-3) as status,
        ProjectContext(settings) as context,
    ):
        machine = describe_machine(context.session.octave)
        rows = measure_project(context, lambda text: status.update(Text(text), spinner="point"))
    del machine["scikit-learn"]
    if settings.python:
        machine["Python"] = settings.python
        del machine["NumPy's BLAS"]
    ported = [row for row in rows if row.result.has_port]
    if not ported:
        raise ValueError(f"nothing was timed: {settings.port} has no function that is called")

    chart_file = None
    if timed := [row.measurement for row in rows if row.measurement.timings]:
        output_directory.mkdir(parents=True, exist_ok=True)
        chart_file = output_directory / "benchmark.png"
        use_windows(False)
        draw_chart(timed, chart_file, PORT, labels={})
    if as_json:
        report = {
            "machine": machine,
            "python": PORT,
            "chart": chart_file and str(chart_file),
            "workloads": [
                serialize_measurement(row.measurement, PORT) | serialize_share(row)
                for row in ported
            ],
            "not_ported": [serialize_share(row) for row in rows if not row.result.has_port],
        }
        click.echo(json.dumps(report, indent=2))
    else:
        print_project_report(rows, machine)
        if chart_file:
            out.print(f"Chart: {chart_file}", soft_wrap=True)
    return compute_exit_status([row.result for row in rows], is_strict=False) or 2 * (not timed)


def serialize_share(row: FunctionMeasurement) -> dict[str, Any]:
    result = row.result
    return {
        "function": result.function.name,
        "verdict": result.verdict,
        "calls": result.call_count,
        "share": row.share,
    }


def print_project_report(rows: list[FunctionMeasurement], machine: dict[str, str]) -> None:
    table = new_table("Function", right=("Calls", PORT, OCTAVE, "ratio", "Share of driver"))
    for row in rows:
        cells: list[str | Text] = [row.result.verdict if not row.result.has_port else "not timed"]
        cells += ["", ""]
        if ratio := row.measurement.compute_ratio(OCTAVE, PORT):
            seconds = map(row.measurement.get_seconds, (PORT, OCTAVE))
            cells = [*map(format_duration, seconds), build_ratio_text(ratio)]
        share = f"{row.share:.1%}"
        table.add_row(row.result.function.name, f"{row.result.call_count:,}", *cells, share)
    out.print(table)
    out.print(
        "Times are per call, on one thread. A ratio is Octave's time over the port's: below 1x "
        "the port is slower, and level is within the noise. A share includes the callees.\n"
    )
    ported = [row.measurement for row in rows if row.result.has_port]
    print_problems_and_machine(ported, machine)


def print_problems_and_machine(measurements: list[Measurement], machine: dict[str, str]) -> None:
    for measurement in measurements:
        if measurement.problem:
            out.print(f"{measurement.name} was not timed. {measurement.problem}\n", style="red")
    for name, value in machine.items():
        out.print(f"{name}: {value}", style="red" if name == "Warning" else "dim")


def build_ratio_text(ratio: float) -> Text:
    colour = "green" if ratio >= NOISE_RATIO else "red" if ratio <= 1 / NOISE_RATIO else ""
    return Text(format_ratio(ratio), colour)


def serialize_measurement(measurement: Measurement, baseline: str) -> dict[str, Any]:
    sides = {
        name: {
            "seconds": measurement.get_seconds(name),
            "ratio": measurement.compute_ratio(name, baseline),
            "threads": timing.threads,
            "extra_bytes": None if math.isnan(timing.extra_bytes) else timing.extra_bytes,
        }
        for name, timing in measurement.timings.items()
    }
    fields = {name: value for name, value in vars(measurement).items() if name != "timings"}
    return fields | {"sides": sides}


def print_report(
    measurements: list[Measurement], machine: dict[str, str], is_user_code: bool
) -> None:
    out.print(build_time_table(measurements))
    out.print(
        "A ratio is the peer's time over mlclass's. Below 1x mlclass is slower; "
        "level is within the noise.\n"
    )
    for table in (
        build_overhead_table(measurements, "Bound by BLAS and LAPACK", BLAS_CALLS),
        build_overhead_table(measurements, "Commands, in CPU time", NUMPY_IMPORT),
        build_memory_table(measurements),
    ):
        if table.rows:
            out.print(table, "")
    print_problems_and_machine(measurements, machine)

    best_mean = compute_headline_mean(measurements, BEST_OCTAVE)
    course_mean = compute_headline_mean(measurements, OCTAVE)
    if best_mean and course_mean:
        means = f"{best_mean:.1f}x the best Octave, and {course_mean:.1f}x the course's way"
        if is_user_code:
            means = f"{course_mean:.1f}x your Octave"
        out.print(f"\nHeadline workloads, as a geometric mean: {means}.")


def build_time_table(measurements: list[Measurement]) -> Table:
    table = new_table(
        "Workload", right=(MLCLASS, BEST_OCTAVE, "", "course's way", "", "sklearn", "")
    )
    for group, members in groupby(measurements, lambda measurement: measurement.group):
        if group == COMMAND_GROUP:
            continue
        table.add_row(Text(group.capitalize(), "bold"))
        for measurement in members:
            table.add_row(f" {measurement.name}", *format_time_cells(measurement, MLCLASS))
            if MLCLASS_LBFGS in measurement.timings:
                table.add_row(
                    "   with solver='lbfgs'", *format_time_cells(measurement, MLCLASS_LBFGS)
                )
    return table


def format_time_cells(measurement: Measurement, baseline: str) -> list[str | Text]:
    """Return the time of `baseline`, and then each peer's time and its ratio to `baseline`."""
    cells: list[str | Text] = [format_duration(measurement.get_seconds(baseline))]
    for peer in BEST_OCTAVE, OCTAVE, SCIKIT_LEARN:
        if ratio := measurement.compute_ratio(peer, baseline):
            cells += [format_duration(measurement.get_seconds(peer)), build_ratio_text(ratio)]
        else:
            cells += ["", ""]
    return cells


def build_overhead_table(measurements: list[Measurement], title: str, lower_bound: str) -> Table:
    """Return a table of mlclass's times as multiples of those of the `lower_bound`."""
    table = new_table(title, right=(MLCLASS, lower_bound, "multiple"))
    for measurement in measurements:
        if ratio := measurement.compute_ratio(MLCLASS, lower_bound):
            seconds = map(measurement.get_seconds, (MLCLASS, lower_bound))
            table.add_row(f" {measurement.name}", *map(format_duration, seconds), f"{ratio:.2f}")
    return table


def build_memory_table(measurements: list[Measurement]) -> Table:
    table = new_table("Peak extra memory (MB)", right=("X itself", MLCLASS, OCTAVE, "sklearn"))
    for measurement in measurements:
        peaks = [
            measurement.timings[name].extra_bytes if name in measurement.timings else math.nan
            for name in (MLCLASS, OCTAVE, SCIKIT_LEARN)
        ]
        if not math.isnan(peaks[0]):
            sizes = (measurement.data_bytes, *peaks)
            cells = ["" if math.isnan(size) else f"{size / 1e6:,.1f}" for size in sizes]
            table.add_row(f" {measurement.name}", *cells)
    return table


def format_duration(seconds: float | None) -> str:
    if seconds is None:
        return "not timed"
    unit, scale = ("µs", 1e6) if seconds < 999e-6 else ("ms", 1e3) if seconds < 0.999 else ("s", 1)
    return f"{seconds * scale:.3g} {unit}"
