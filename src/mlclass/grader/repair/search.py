"""Best-first search for a patch at the statements that localisation suspects.

The objective is the cheapest sequence of edits whose result passes every test case, and then a
second set that the search has not seen. An edit that makes one more output right, or gets past an
exception, starts a node from which further edits are tried. A patch keeps the line count, except
for an added `return`, so each changed line can be undone by itself.

The budget counts calls, so every machine finds the same patch.
"""

import heapq
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.mutations.candidates import generate_repairs
from mlclass._core.mutations.syntax import generate_syntax_repairs
from mlclass._core.source.edit import Edit
from mlclass._core.source.lexer import Language, get_line_number, tokenize
from mlclass._core.source.outline import Outline
from mlclass.grader.evaluation.hypotheses import Evaluation
from mlclass.grader.model.cases import TestCase
from mlclass.grader.repair.quality import is_acceptable
from mlclass.grader.results import ALL_OUTPUTS

type Version = tuple[str, ...]  # the source of the function, then of each suspect helper
type Line = tuple[int, int]  # an index into a version, and a line of that source

CALL_BUDGET = 400  # in calls that take about a millisecond; `Screening.work` weighs slower ones
MIN_CALL_COUNT = 25  # however slow they are
MAX_TOKEN_COUNT = 2000  # bounds the time that it takes to list one function's edits
MAX_PARTIAL_PATCH_COUNT = 8
# These are added to an edit's cost, and only order the search.
SECOND_CONVENTION_COST, NEXT_CONVENTION_COST = 1.5, 0.4
NO_PROGRESS_COST = 1.0  # in another convention, for an edit that still raises as early
OTHER_LINE_COST = 2.0  # for a line that is no suspect, in a function that raises
NEW_OUTPUT_COST, LATER_EXCEPTION_COST = 0.5, 1.5  # for going on from a partial patch
MAX_FREE_EDIT_COST = 0.5  # an edit this cheap pays no LATER_EXCEPTION_COST
LIKELY_KIND_FACTOR = 0.2  # multiplies the cost of a kind that is likely, or already in the patch
VERIFICATION_CALL_COUNT = 4  # two cases for each of two seeds


class Screening(NamedTuple):
    """What one version did on one test case."""

    passed: frozenset[str] = frozenset()  # the right outputs, and ALL_OUTPUTS if it passes
    exception_line: Line | None = None
    syntax_error_line: int = 0
    is_unconditional: bool = False  # it would raise under any convention
    work: float = 1  # what it took of the budget


class SearchScope(NamedTuple):
    """What localisation tells the search."""

    line_costs: Mapping[Line, float] = frozendict()  # by the first line of each suspect
    scalars: frozenset[str] = frozenset()  # the variables that never held an array
    likely_kinds: frozenset[str] = frozenset()  # of edit


class PatchRunner(Protocol):
    """Runs versions of a function. Its conventions are indexed, the likeliest first."""

    language: Language
    original: Version
    visible_names: list[str]  # the learner's other functions and constants
    baselines: list[Evaluation[Any]]  # of the original, under each convention
    batch_size: int

    def screen_versions(
        self, versions: Sequence[tuple[Version, int]], case: TestCase | None = None
    ) -> Sequence[Screening]:
        """Return a screening for each `(version, convention index)` in `versions`.

        They run on `case`, or else on the most discriminating one.
        """

    def verify_version(self, version: Version, convention: int) -> bool:
        """Return whether `version` passes every case under `convention`, and then fresh ones."""

    def find_line(self, file: Path, absolute_line: int) -> Line | None:
        """Return the line of a version that is `absolute_line` of `file`, if there is one."""

    def locate_line(self, line: Line) -> SourceLocation:
        """Return the location of `line` in the learner's files."""


@dataclass(eq=False)
class Node:
    """A version from which edits are tried: the original, or a partial patch."""

    version: Version
    screening: Screening
    cost: float = 0
    path: tuple[Step, ...] = ()  # from the original

    def raises_no_later(self, screening: Screening) -> bool:
        """Return whether `screening` raises without getting further than this version."""
        before, after = self.screening.exception_line, screening.exception_line
        return bool(after and (not before or after[0] != before[0] or after <= before))


class Step(NamedTuple):
    """An entry of the priority queue."""

    cost: float
    sequence_number: int
    node: Node
    line: Line
    edit: Edit
    convention: int = 0

    def apply_edit(self) -> Version:
        version, (unit, _) = self.node.version, self.line
        return (*version[:unit], self.edit.apply(version[unit]), *version[unit + 1 :])


class Patch(NamedTuple):
    version: Version
    convention: int
    first_step: Step


class PatchSearch:
    """One search with `runner`, within `scope`.

    Unless `is_confirmed`, the function may be meant as something else. A patch is then a single
    edit that deletes nothing, since more could turn it into almost anything.
    """

    def __init__(self, runner: PatchRunner, scope: SearchScope, is_confirmed: bool = True) -> None:
        self.runner, self.scope, self.is_confirmed = runner, scope, is_confirmed
        self.queue: list[Step] = []
        self.sequence_numbers = itertools.count()
        self.visited: set[tuple[Version, int]] = set()
        self.node_count, self.budget = 0, float(CALL_BUDGET)
        self.edits_any_line = False

    def run(self) -> Patch | None:
        """Return the first verified patch that is found within the budget."""
        runner, original = self.runner, self.runner.original
        if any(len(tokenize(text, runner.language)) > MAX_TOKEN_COUNT for text in original):
            return None
        (screening,) = runner.screen_versions([(original, 0)])
        if ALL_OUTPUTS in screening.passed and runner.verify_version(original, 0):
            return None  # running it does not show its fault, so any edit would pass
        # The trace shows nothing of the lines that did not run, or of a value never returned.
        self.edits_any_line = bool(screening.exception_line) or not self.scope.line_costs
        self.budget = max(CALL_BUDGET, MIN_CALL_COUNT * screening.work)
        self.expand_node(Node(original, screening))
        while self.queue and self.budget > 0:
            if patch := self.run_batch():
                return self.minimise_patch(patch)
        return None

    def run_batch(self) -> Patch | None:
        """Screen the cheapest steps. Return the first that is verified."""
        steps = list(itertools.islice(self.pop_steps(), self.runner.batch_size))
        versions = [(step.apply_edit(), step.convention) for step in steps]
        screenings = self.runner.screen_versions(versions)
        for step, version, screening in zip(steps, versions, screenings, strict=True):
            self.budget -= screening.work
            if ALL_OUTPUTS in screening.passed:
                if self.runner.verify_version(*version):
                    return Patch(*version, (*step.node.path, step)[0])
                self.budget -= VERIFICATION_CALL_COUNT * screening.work
            if not step.convention:
                self.record_progress(step, screening)
            self.queue_next_convention(step, screening)
        return None

    def queue_next_convention(self, step: Step, screening: Screening) -> None:
        """Queue `step` under the next convention, unless `screening` shows that none would pass."""
        is_hopeless = screening.syntax_error_line or screening.is_unconditional
        if is_hopeless or step.convention + 1 >= len(self.runner.baselines):
            return
        extra_cost = NEXT_CONVENTION_COST if step.convention else SECOND_CONVENTION_COST
        if not step.convention and step.node.raises_no_later(screening):
            extra_cost += NO_PROGRESS_COST
        successor = step._replace(cost=step.cost + extra_cost, convention=step.convention + 1)
        heapq.heappush(self.queue, successor)

    def expand_node(self, node: Node) -> None:
        """Queue the edits of `node`."""
        self.node_count += 1
        self.visited.add((node.version, 0))
        language = self.runner.language
        if line := node.screening.syntax_error_line:
            edits = generate_syntax_repairs(node.version[0], language, line)
            self.queue_edits(node, 0, edits, {1: 0.0})
            return
        for unit, text in enumerate(node.version):
            if line_costs := self.get_line_costs(node, unit):
                outline = Outline(text, language, line_costs, self.scope.scalars)
                repairs = generate_repairs(outline, self.runner.visible_names)
                self.queue_edits(node, unit, repairs, line_costs)

    def get_line_costs(self, node: Node, unit: int) -> dict[int, float]:
        """Return the cost of editing each editable line in the source `unit` of `node`."""
        raising = node.screening.exception_line
        costs = {raising: 0.0} if raising else {}
        if not (raising and node.path):  # a partial patch that still raises is edited only there
            costs = {**self.scope.line_costs, **costs}
            if self.edits_any_line:
                numbers = range(1, count_lines(node.version)[unit] + 2)
                costs = {(unit, number): OTHER_LINE_COST for number in numbers} | costs
        return {number: cost for (index, number), cost in costs.items() if index == unit}

    def queue_edits(
        self, node: Node, unit: int, edits: Iterable[tuple[float, Edit]], costs: Mapping[int, float]
    ) -> None:
        """Queue each `(cost, edit)` in `edits`, which apply to the source `unit` of `node`.

        `costs` are by line. A line without one continues the statement above it.
        """
        applied_kinds, text = {step.edit.kind for step in node.path}, node.version[unit]
        line_costs = list(
            itertools.accumulate(
                range(1, text.count("\n") + 2), lambda above, n: costs.get(n, above), initial=0.0
            )
        )
        for cost, edit in edits:
            numbers = [get_line_number(text, part.start) for part in edit.replacements]
            if edit.kind in applied_kinds or edit.kind in self.scope.likely_kinds:
                cost *= LIKELY_KIND_FACTOR
            cost += node.cost + sum(line_costs[number] for number in numbers) / len(numbers)
            step = Step(cost, next(self.sequence_numbers), node, (unit, min(numbers)), edit)
            heapq.heappush(self.queue, step)

    def pop_steps(self) -> Iterator[Step]:
        """Yield the queued steps that give a new and acceptable version, the cheapest first."""
        while self.queue:
            step = heapq.heappop(self.queue)
            if (version := step.apply_edit(), step.convention) in self.visited:
                continue
            self.visited.add((version, step.convention))
            text = step.node.version[step.line[0]]
            if step.convention or is_acceptable(
                step.edit, text, self.runner.language, allows_deletion=self.is_confirmed
            ):
                yield step

    def record_progress(self, step: Step, screening: Screening) -> None:
        """Start a node from `step` if its `screening` is better than that of its own node."""
        node, before = step.node, step.node.screening
        if screening.syntax_error_line or ALL_OUTPUTS in screening.passed:
            return
        edit_cost = step.cost - node.cost
        gets_further = step.line == before.exception_line and not node.raises_no_later(screening)
        if screening.passed > before.passed:
            penalty = NEW_OUTPUT_COST
            if self.is_confirmed and not before.exception_line:
                self.queue.clear()  # a wrong edit hardly ever makes a wrong output right
        elif before.syntax_error_line or gets_further:
            penalty = LATER_EXCEPTION_COST if edit_cost > MAX_FREE_EDIT_COST else 0
        else:
            return
        if self.is_confirmed and self.node_count <= MAX_PARTIAL_PATCH_COUNT:
            cost = node.cost + (edit_cost / 2 + penalty)
            self.expand_node(Node(step.apply_edit(), screening, cost, (*node.path, step)))

    def minimise_patch(self, patch: Patch) -> Patch:
        """Return `patch` without each changed line that it passes without.

        An edit may only have suited the code to one convention, so the others are tried too.
        """
        original = self.runner.original
        changes = list(diff_versions(original, patch.version))
        for (unit, number), old_text, _ in changes if len(changes) > 1 else []:
            lines = patch.version[unit].split("\n", original[unit].count("\n"))
            lines[number - 1] = old_text
            smaller = (*patch.version[:unit], "\n".join(lines), *patch.version[unit + 1 :])
            for convention in dict.fromkeys([patch.convention, *range(len(self.runner.baselines))]):
                if self.runner.verify_version(smaller, convention):
                    patch = Patch(smaller, convention, patch.first_step)
                    break
        return patch


def count_lines(version: Version) -> list[int]:
    """Return the number of line breaks in each source of `version`."""
    return [text.count("\n") for text in version]


def diff_versions(before: Version, after: Version) -> Iterator[tuple[Line, str, str]]:
    """Yield `(line, old text, new text)` for each change. An appended line joins the last one."""
    for unit, (old_source, new_source) in enumerate(zip(before, after, strict=True)):
        old_lines = old_source.split("\n")
        new_lines = new_source.split("\n", len(old_lines) - 1)
        for number, (old, new) in enumerate(zip(old_lines, new_lines, strict=True), 1):
            if old != new:
                yield (unit, number), old, new
