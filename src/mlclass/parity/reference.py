"""Run the .m function of a parity check on its cases, and evaluate Python's calls against it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mlclass._core.comparison.results import NumericMismatch
from mlclass._core.octave import Handle, Octave, OctaveError, Reply
from mlclass._core.tracer.random_replay import REPLAY_DIRECTORY, RandomSamples
from mlclass.parity.calls import PythonCall
from mlclass.parity.conditioning import perturb_arguments
from mlclass.parity.drift import TRIAL_COUNT, run_perturbed
from mlclass.parity.evaluation import (
    CaseResult,
    Criteria,
    ParityCase,
    evaluate_case,
    reevaluate_case,
)
from mlclass.parity.files import capture_files, compare_files

PREPARE_FILE = Path(__file__).with_name("m_files") / "mlclass_prepare.m"
NO_SAMPLES = frozendict(RandomSamples().to_octave())

type CallPair = tuple[ParityCase, PythonCall]


@dataclass(frozen=True)
class Reference:
    """A .m `file`, the process that runs it, and the options of `Octave.run`."""

    octave: Octave
    file: Path
    path: Sequence[Path]
    timeout: float | None
    function: str | None = None
    writes_files: bool = False  # so those in each case's directory are compared

    def build_options(self, pairs: Sequence[CallPair], repeat_count: int = 1) -> dict[str, Any]:
        """Return the options of `Octave.run` for a batch that repeats each of `pairs`.

        Each case gets its directory, its globals, and the random samples of its Python call.
        """
        options = {"path": self.path, "function": self.function, "nout": pairs[0][0].nout}
        contexts = tuple(
            {
                "directory": case.directory,
                "global_variables": case.global_variables,
                "samples": call.samples,
            }
            for case, call in pairs
        )
        if not any(any(context.values()) for context in contexts):
            return options
        # The replay directory overrides rand, so then every case needs a table of samples.
        if any(call.samples for _, call in pairs):
            options["path"] = [REPLAY_DIRECTORY, *self.path]
            contexts = tuple(c | {"samples": c["samples"] or NO_SAMPLES} for c in contexts)
        source = f"@(k) mlclass_prepare(contexts{{ceil(k / {repeat_count})}})"
        setup = Handle(source, variables={"contexts": contexts})
        return options | {"setup": setup, "first": [PREPARE_FILE]}


def evaluate_calls(
    pairs: Sequence[CallPair], reference: Reference, criteria: Criteria
) -> list[CaseResult]:
    """Compare each Python call with Octave's, which is run unless its recorded reply will do."""
    results: list[CaseResult] = []

    def get_batch_key(pair: CallPair) -> tuple[Any, ...]:
        case, call = pair
        runs_alone = reference.writes_files or case.input_files
        is_recorded = case.recorded and not (call.samples or reference.writes_files)
        return bool(is_recorded), case.nout, id(case) if runs_alone else None

    for (is_recorded, *_), group in itertools.groupby(pairs, get_batch_key):
        batch = list(group)
        if reference.writes_files:
            results.append(_evaluate_writer(batch[0], reference, criteria))
            continue
        recorded = [case.recorded for case, _ in batch if case.recorded]
        replies = recorded if is_recorded else run_reference(batch, reference)
        results += (
            evaluate_case(*pair, reply, criteria)
            for pair, reply in zip(batch, replies, strict=True)
        )
    return results


def run_reference(pairs: Sequence[CallPair], reference: Reference) -> list[Reply]:
    """Return Octave's reply to the case of each of `pairs`, in one batch."""
    pairs[0][0].write_input_files()
    arguments = [case.octave_arguments for case, _ in pairs]
    options = reference.build_options(pairs)
    return reference.octave.run(reference.file, arguments, timeout=reference.timeout, **options)


def _evaluate_writer(pair: CallPair, reference: Reference, criteria: Criteria) -> CaseResult:
    case, call = pair
    assert case.directory
    with capture_files(case.directory, case.octave_arguments) as files:
        [reply] = run_reference([pair], reference)
    result = replace(evaluate_case(case, call, reply, criteria), file_count=len(files))
    if result.diagnostics or case.expects_error:
        return result
    return replace(result, diagnostics=tuple(compare_files(call.files, files, criteria.tolerance)))


def account_for_drift(
    results: Sequence[CaseResult],
    reference: Reference,
    criteria: Criteria,
    trial_count: int = TRIAL_COUNT,
) -> list[CaseResult]:
    """Return `results`, with those whose numbers differ revised by the drift of their cases."""
    results = list(results)
    indices = [
        index
        for index, result in enumerate(results)
        if any(isinstance(output.mismatch, NumericMismatch) for output in result.mismatches)
    ]
    if not indices:
        return results
    pairs = [(results[index].case, results[index].call) for index in indices]
    pairs[0][0].write_input_files()
    try:
        runs = run_perturbed(
            reference.octave,
            reference.file,
            [case.octave_arguments for case, _ in pairs],
            trials=trial_count,
            perturb=perturb_arguments,
            timeout=reference.timeout and reference.timeout * (trial_count + 1),
            **reference.build_options(pairs, trial_count + 1),
        )
    except OctaveError as error:
        for index in indices:
            results[index] = results[index].add_diagnostic("drift-unavailable", error=error)
    else:
        for index, (repeated, perturbed) in zip(indices, runs, strict=True):
            results[index] = reevaluate_case(results[index], repeated, perturbed, criteria)
    return results
