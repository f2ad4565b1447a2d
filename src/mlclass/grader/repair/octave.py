"""Run patched .m files, a batch of versions in each call of Octave."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.execution.workspace import Workspace
from mlclass._core.octave import Reply
from mlclass._core.octave.guard import redirect_builtin
from mlclass._core.source.lexer import Language
from mlclass._core.source.reader import (
    encode_octave_source,
    read_octave_source,
    replace_undecodable,
)
from mlclass.grader.evaluation.hypotheses import Evaluation, evaluate_observation
from mlclass.grader.invocation.octave import (
    OctaveHypothesis,
    build_arguments,
    find_callee_files,
    list_trusted_files,
    read_replies,
)
from mlclass.grader.model.cases import TestCase
from mlclass.grader.repair.search import Line, Screening, Version
from mlclass.grader.repair.verification import (
    find_passed,
    select_baselines,
    verify_patch,
)
from mlclass.grader.search.outcome import SearchOutcome

RUN_VERSIONS_FILE = Path(__file__).with_name("mlclass_run_versions.m")
SUPPLIED_OPTIMISERS = {"fmincg", "fminunc"}
MAX_CONVENTION_COUNT = 2
BATCH_SIZE = 100  # versions in one call of Octave, unless they are slow
SLOW_CALL_WORK = 25  # of the budget, for a call that trains or runs a long loop
BATCH_TIMEOUT = 5.0  # CPU seconds, after which an edit is taken to have made a loop infinite


class OctavePatchRunner:
    """Runs versions of the file that `outcome` evaluates, and of its callees but `right_files`.

    `error_line` is where it fails to parse, if it does. `is_slow` is whether a call takes long.
    """

    language = Language.OCTAVE

    def __init__(
        self,
        outcome: SearchOutcome[OctaveHypothesis],
        right_files: Collection[Path],
        error_line: int,
        is_slow: bool,
    ) -> None:
        self.hypothesis, self.error_line = outcome.best.hypothesis, error_line
        m_file, directory = self.hypothesis.m_file, self.hypothesis.m_file.file.parent
        self.files = files = [m_file.file] + [
            file
            for file in find_callee_files(m_file)
            if file not in right_files and file.stem not in SUPPLIED_OPTIMISERS
        ]
        self.baselines = select_baselines(outcome)[:MAX_CONVENTION_COUNT]
        self.work = SLOW_CALL_WORK if is_slow else 1
        self.batch_size = BATCH_SIZE // self.work
        self.original = tuple(map(read_octave_source, files))
        # Not the whole directory: Octave would parse the unpatched file of the same name.
        siblings = [file for file in directory.glob("*.m") if file not in files]
        callees = {file.stem for file in find_callee_files(m_file)} - SUPPLIED_OPTIMISERS
        self.visible_names = sorted(callees | ({"sigmoid"} & {file.stem for file in siblings}))
        other_directories = [entry for entry in m_file.path if entry != directory]
        self.path = [*list_trusted_files(m_file), *siblings, *other_directories]

    def screen_versions(
        self, versions: Sequence[tuple[Version, int]], case: TestCase | None = None
    ) -> list[Screening]:
        output_count = len(self.hypothesis.task.spec.outputs)
        cases = [case or baseline.hypothesis.get_cases()[-1] for baseline in self.baselines]
        request = (
            tuple(tuple(map(apply_guard, version)) for version, _ in versions),
            self.files[0].stem,
            output_count,
            tuple(map(tuple, map(build_arguments, cases))),
            np.array([convention + 1 for _, convention in versions]),
        )
        (reply,) = self.hypothesis.octave.run(
            RUN_VERSIONS_FILE, [request], nout=2, path=self.path, timeout=BATCH_TIMEOUT
        )
        if reply.error or not versions:
            return [Screening(work=self.work)] * len(versions)
        error_lines, outputs = reply.outputs[0].astype(int).ravel().tolist(), reply.outputs[1].flat
        screenings = []
        for line, (_, convention) in zip(error_lines, versions, strict=True):
            if line < 0:
                screenings.append(Screening(syntax_error_line=self.error_line))
            elif line:
                screenings.append(Screening(exception_line=(0, line)))
            else:
                values = tuple(islice(outputs, output_count))
                passed = match_reply(values, self.baselines[convention], cases[convention])
                screenings.append(Screening(passed, work=self.work))
        return screenings

    def verify_version(self, version: Version, convention: int) -> bool:
        """Return whether `version` passes as files, just as the learner would save them."""
        baseline = self.baselines[convention]
        with self.install_version(version, baseline.hypothesis) as patched:
            return verify_patch(patched, baseline)

    @contextmanager
    def install_version(
        self, version: Version, hypothesis: OctaveHypothesis
    ) -> Iterator[OctaveHypothesis]:
        """Yield a copy of `hypothesis` that calls `version`, which is saved in temporary files."""
        with Workspace() as workspace:
            for file, text in zip(self.files, version, strict=True):
                (workspace.directory / file.name).write_bytes(encode_octave_source(text))
            file = workspace.directory / self.files[0].name
            yield replace(hypothesis, m_file=hypothesis.m_file._replace(file=file, path=self.path))

    def find_line(self, file: Path, absolute_line: int) -> Line | None:
        """A copy of a file counts as that file."""
        names = [original.name for original in self.files]
        return (names.index(file.name), absolute_line) if file.name in names else None

    def locate_line(self, line: Line) -> SourceLocation:
        unit, number = line
        text = replace_undecodable(self.original[unit].split("\n")[number - 1])
        return SourceLocation(self.files[unit], number, source_text=text.rstrip())


def apply_guard(source: str) -> str:
    """Return `source` with the rewriting that the guard applies to every file."""
    return redirect_builtin(encode_octave_source(source)).decode(errors="replace")


def match_reply(
    outputs: tuple[Any, ...], baseline: Evaluation[OctaveHypothesis], case: TestCase
) -> frozenset[str]:
    """Return which of `outputs` are right for `case`, under the convention of `baseline`."""
    observation = read_replies([Reply(outputs)], baseline.task)
    return find_passed(evaluate_observation(baseline.hypothesis, [case], observation), baseline)
