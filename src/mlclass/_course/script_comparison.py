"""Compare whole scripts, whose Python may call the course's functions."""

from pathlib import Path

from mlclass._core.execution.script_runner import ScriptSettings
from mlclass._core.tracer.optimiser_replay import SCIPY_MINIMISERS
from mlclass._core.tracer.python_runner import PythonRequest
from mlclass._course import EXERCISES
from mlclass._paths import EXERCISES_ROOT

COURSE_OPTIMISERS = ("svmTrain",)  # in addition to the functions whose names begin with fmin
COURSE_MINIMISERS = ("mlclass.common:fmincg", "mlclass.common:fminunc")


def build_request(py_file: Path, timeout: float, records_plots: bool = True) -> PythonRequest:
    """Return a request to record `py_file`, and the unaccelerated course functions it calls.

    Unless `records_plots`, Matplotlib is a stub, which is faster.
    """
    return PythonRequest(
        py_file.resolve(),
        timeout,
        traced_directories=[EXERCISES_ROOT / exercise for exercise in EXERCISES],
        setup_hook="mlclass.common.acceleration.plain:disable_acceleration",
        optimisers=COURSE_OPTIMISERS,
        minimisers=(*SCIPY_MINIMISERS, *COURSE_MINIMISERS),
        settings=ScriptSettings(
            emulates_old_libraries=True, records_crashes=True, uses_matplotlib=records_plots
        ),
    )
