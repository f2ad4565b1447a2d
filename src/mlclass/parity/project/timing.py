"""Time a function on its recorded calls, in both languages, each on one thread."""

import statistics
from pathlib import Path

from mlclass._core.comparison.verdict import Verdict
from mlclass.parity.calls import PythonCall
from mlclass.parity.project.functions import ProjectFunction
from mlclass.parity.project.recording import RecordedCall
from mlclass.parity.project.rendering import render_cause_text
from mlclass.parity.project.verdicts import ProjectChecker

TIMER_FILE = Path(__file__).with_name("m_files") / "mlclass_time.m"
BUDGET_SECONDS = 0.2  # of timing for each function, in each language
MAX_PASS_SECONDS = 2.0  # of Octave's time for the timed calls, after which no more are added


class FunctionTimer:
    """Times `function`. Raises RuntimeError, with the cause, unless its port agrees with Octave.

    Each time is the mean, over `calls`, of the shortest time of a call, in seconds.
    """

    def __init__(self, checker: ProjectChecker, function: ProjectFunction) -> None:
        result = checker.check_function(function)
        if result.verdict != Verdict.RIGHT:
            raise RuntimeError(f"Its verdict is {result.verdict}. {render_cause_text(result)}")
        self._replay, self._attempt = checker.attempts[function]
        if self._attempt.has_callbacks:
            raise RuntimeError("It calls a function handle that only Octave can evaluate.")
        self.calls: list[RecordedCall] = []
        for call in self._attempt.calls:
            if sum(earlier.seconds for earlier in self.calls) <= MAX_PASS_SECONDS:
                self.calls.append(call)

    def time_port(self, budget_seconds: float = BUDGET_SECONDS) -> float:
        """Return the port's time, measured for about `budget_seconds`."""
        replay, times = self._replay, []
        for call in self.calls:
            with replay.undo_writes(call):
                outcome, _ = replay.run_job(
                    call,
                    self._attempt.conventions,
                    (),
                    replay.build_registry(),
                    timing_seconds=budget_seconds / len(self.calls),
                )
            if error := outcome.call.error:
                raise RuntimeError(f"The port failed on a repeated call: {error.values['error']}")
            times.append(outcome.seconds)
        return statistics.fmean(times)

    def time_octave(self, budget_seconds: float = BUDGET_SECONDS) -> float:
        """Return the time of the .m function, measured for about `budget_seconds`."""
        replay, reference, times = self._replay, self._replay.reference, []
        has_files = reference.writes_files or any(call.input_files for call in self.calls)
        for batch in [[call] for call in self.calls] if has_files else [self.calls]:
            cases = list(map(replay.build_case, batch))
            cases[0].write_input_files()
            options = reference.build_options([(case, PythonCall()) for case in cases])
            options |= {"nout": 1, "timeout": reference.timeout}
            name, budget = replay.function.name, budget_seconds / len(self.calls)
            arguments = [(name, case.nout, budget, *case.octave_arguments) for case in cases]
            with replay.undo_writes(batch[0]):
                replies = reference.octave.run(TIMER_FILE, arguments, **options)
            for reply in replies:
                if reply.error:
                    raise RuntimeError(f"Octave failed on a repeated call: {reply.error}")
                times.append(reply.outputs[0].item())
        return statistics.fmean(times)
