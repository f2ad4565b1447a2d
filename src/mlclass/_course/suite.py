"""The parity suite: every registered function and driver against its reference .m file."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from mlclass._core.comparison.verdict import Verdict
from mlclass._core.octave import Octave
from mlclass._course.driver_parity import compare_with_octave, run_in_python
from mlclass._course.function_parity import ParityResult, check_reference
from mlclass._course.registry import SPECS, list_drivers
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.common.lesson import Lesson
from mlclass.common.threads import CPU_COUNT

OCTAVE_COUNT = min(CPU_COUNT, 3)  # the Python calls keep no more Octave processes than this busy


def run_suite(octave: Octave, exercises: list[str]) -> Iterator[ParityResult]:
    """Yield a result for each function of `exercises`, and then for each driver.

    The checks run in parallel, on `octave` and on further Octave processes.
    """
    idle_octaves: SimpleQueue[Octave] = SimpleQueue()

    def run_check(check: Callable[[Octave, Any], ParityResult], subject: Any) -> ParityResult:
        idle_octave = idle_octaves.get()
        try:
            return check(idle_octave, subject)
        finally:
            idle_octaves.put(idle_octave)

    octave.version  # noqa: B018 - start it here, so that no two threads import at once
    with ExitStack() as stack:
        idle_octaves.put(octave)
        for _ in range(OCTAVE_COUNT - 1):
            idle_octaves.put(stack.enter_context(Octave(threads=1)))
        pool = ThreadPoolExecutor(OCTAVE_COUNT)
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        # A driver records every random sample in the process, so the functions run after them.
        lessons = (run_in_python(Lesson(name)) for name in list_drivers(exercises))
        driver_jobs = [pool.submit(run_check, check_lesson, lesson) for lesson in lessons]
        specs = [spec for spec in SPECS if spec.exercise in exercises]
        function_jobs = [pool.submit(run_check, check_reference, spec) for spec in specs]
        yield from (job.result() for job in [*function_jobs, *driver_jobs])


def check_driver(octave: Octave, name: str, data_directory: Path | None = None) -> ParityResult:
    """Run the driver `name` in both languages, on the bundled data or on `data_directory`."""
    return check_lesson(octave, run_in_python(Lesson(name, data_directory)))


def check_lesson(octave: Octave, lesson: Lesson) -> ParityResult:
    """Compare the results of `lesson`, which has run in Python, with those of its .m driver."""
    name, comparisons = lesson.name, compare_with_octave(lesson, octave)
    failures = [comparison.failure for comparison in comparisons if comparison.failure]
    return ParityResult(
        exercise=name[:3],
        function=f"{name} (driver)",
        verdict=Verdict.WRONG if failures else Verdict.RIGHT,
        file=str(REFERENCE_DIRECTORY / name[:3] / f"{name}.m"),
        name=name,
        cause="\n".join(failures),
        cases=len(comparisons),
        worst_error=max(comparison.relative_error for comparison in comparisons),
    )
