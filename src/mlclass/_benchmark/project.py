"""Time the port of a user's own project beside Octave, on the calls that its drivers make."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from mlclass._benchmark.implementations import OCTAVE
from mlclass._benchmark.runner import Measurement
from mlclass._benchmark.timing import Timing
from mlclass._core.comparison.formatting import format_count
from mlclass.parity.project.context import ProjectContext
from mlclass.parity.project.results import FunctionResult
from mlclass.parity.project.timing import FunctionTimer
from mlclass.parity.project.verdicts import ProjectChecker

PORT = "port"  # a key of `sides` in the JSON report


@dataclass(frozen=True)
class FunctionMeasurement:
    """A function's `measurement`, its parity `result`, and its `share` of the drivers' time."""

    measurement: Measurement
    result: FunctionResult
    share: float


def measure_project(
    context: ProjectContext, report_status: Callable[[str], None]
) -> list[FunctionMeasurement]:
    """Return a measurement for each function that is called, the largest share first."""
    checker, measurements = ProjectChecker(context), {}
    for function in checker.functions:
        if not context.calls[function].count:
            continue
        report_status(f"Timing {function.name}")
        measurement = Measurement(function.file.parent.name, function.name, "project")
        try:
            timer = FunctionTimer(checker, function)
            timings = {
                PORT: Timing([timer.time_port()], 1),
                OCTAVE: Timing([timer.time_octave()], 1),
            }
        except RuntimeError as error:
            measurements[function] = replace(measurement, problem=str(error))
        else:
            calls = format_count(context.calls[function].count, "call")
            name = f"{function.name}, {len(timer.calls):,} of {calls} timed"
            measurements[function] = replace(measurement, name=name, timings=timings)
    report_status("Profiling the drivers")
    shares = context.session.measure_time_shares()
    return [
        FunctionMeasurement(
            measurements[function], checker.check_function(function), shares[function]
        )
        for function in sorted(measurements, key=lambda function: -shares[function])
    ]
