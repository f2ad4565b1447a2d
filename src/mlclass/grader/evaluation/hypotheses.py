"""Evaluate a hypothesis: observe the function on the test cases, and match its outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.grader.evaluation.outputs import OutputMatch, match_outputs
from mlclass.grader.invocation.observation import Failure, Hypothesis, Observation
from mlclass.grader.model import hypothesis_costs
from mlclass.grader.model.cases import TestCase
from mlclass.grader.model.input_adapters import REQUIRES_MATRIX, Array, Defect
from mlclass.grader.model.task import Task
from mlclass.grader.results import ARGUMENT_MODIFIED, make_diagnostic


@dataclass(frozen=True, eq=False)
class Evaluation[H: Hypothesis]:
    """How well `observation` supports `hypothesis`. With a failure, there are no `matches`."""

    hypothesis: H
    observation: Observation
    matches: tuple[OutputMatch, ...] = ()

    @property
    def task(self) -> Task:
        return self.hypothesis.task

    @property
    def failure(self) -> Failure | None:
        return self.observation.failure

    @property
    def has_final_failure(self) -> bool:
        return bool(self.failure and self.failure.is_final)

    @property
    def last_values(self) -> list[Array]:
        """What the function returned for the most discriminating case."""
        return self.observation.values[-1] if self.observation.values else []

    @property
    def convention_names(self) -> tuple[str, ...]:
        """The names of the input and output adapters that are not the course's."""
        names = [adapter.name for adapter in self.hypothesis.convention]
        names += [match.adapter.name for match in self.matches]
        return tuple(filter(None, dict.fromkeys(names)))

    @cached_property
    def has_required_output(self) -> bool:
        if self.task.outputs.any_suffices:
            return bool(self.matches)
        return any(match.name == self.task.output_names[0] for match in self.matches)

    @cached_property
    def outputs_match(self) -> bool:
        return self.has_required_output and all(match.is_right for match in self.matches)

    @cached_property
    def is_explained(self) -> bool:
        """Whether every output is right, or is reproduced by a known mistake."""
        explained = (match.is_right or match.mistake for match in self.matches)
        return self.has_required_output and all(explained)

    @property
    def relative_error(self) -> float:
        """The largest of any output, on the most discriminating case."""
        return max((match.relative_errors[-1] for match in self.matches), default=np.inf)

    @cached_property
    def evidence_count(self) -> int:
        """How many outputs are right, or are exactly what a specific mistake gives."""
        if not self.has_required_output:
            return 0
        # An np.matrix that the learner never creates can make any code resemble a mistake.
        counts_mistakes = all(
            adapter.defect is not REQUIRES_MATRIX for adapter in self.hypothesis.convention
        )
        return sum(
            match.is_right or bool(counts_mistakes and match.mistake and match.mistake.is_specific)
            for match in self.matches
            if match.name != self.task.outputs.optional_first
        )

    @property
    def has_evidence(self) -> bool:
        return self.evidence_count > 0

    @cached_property
    def defects(self) -> list[Defect]:
        defects = [adapter.defect for adapter in self.hypothesis.convention if adapter.defect]
        modified = tuple(sorted(self.observation.modified_parameters))
        if modified and self.task.behaviour.must_be_pure:
            cause = make_diagnostic("argument-modified", names=modified)
            hint = make_diagnostic("hint-copy-argument", name=modified[0])
            defects.append(Defect(ARGUMENT_MODIFIED, cause, hint))
        is_constrained = self.hypothesis.features.requires_course_signature and self.outputs_match
        if is_constrained and not defects and (deviations := list_deviations(self)):
            cause = make_diagnostic("signature-mismatch", deviations=deviations)
            hint = make_diagnostic("hint-course-signature", function=self.task.spec.name)
            defects.append(Defect("not_as_stated", cause, hint, deviations))
        return defects

    @cached_property
    def cost(self) -> float:
        """The cost of the hypothesis, plus that of what the observation leaves unexplained."""
        hypothesis, cost = self.hypothesis, self.hypothesis.cost + self.compute_misfit()
        if self.observation.outdated_uses:
            cost += hypothesis_costs.OUTDATED_CALL
        is_guess = (
            hypothesis.has_defect
            or hypothesis.binding_cost >= hypothesis_costs.GUESSED_VALUE
            or any(
                adapter.cost >= hypothesis_costs.RARE_ADAPTER and not adapter.is_recorded
                for adapter in hypothesis.convention
            )
        )
        if is_guess and not self.has_evidence:  # running further before raising is no support
            cost += hypothesis_costs.UNSUPPORTED_GUESS
        return cost

    def compute_misfit(self) -> float:
        """Return the cost of the failure, the wrong outputs and the defects."""
        if failure := self.failure:
            # An undefined name is independent of the arguments, so all before it on its line ran.
            line_count = failure.unreached_line_count - bool(failure.undefined_name)
            return hypothesis_costs.EXCEPTION + hypothesis_costs.UNREACHED_LINE * line_count
        if not self.has_required_output:
            return hypothesis_costs.NO_OUTPUT
        if self.outputs_match:
            return hypothesis_costs.DEFECT if self.defects else 0
        misfit = hypothesis_costs.MISMATCH + sum(map(get_output_cost, self.matches))
        if self.task.behaviour.trains:
            return misfit + hypothesis_costs.TRAINING_ERROR * min(self.relative_error, 1)
        return misfit


def get_output_cost(match: OutputMatch) -> int:
    """Return what `match` adds to the misfit."""
    if match.is_right:
        return 0
    if match.mistake:
        is_specific = match.mistake.is_specific
        return hypothesis_costs.SPECIFIC_MISTAKE if is_specific else hypothesis_costs.COMMON_MISTAKE
    if match.has_expected_shape:
        return hypothesis_costs.UNEXPLAINED_VALUE
    return hypothesis_costs.UNEXPLAINED_SHAPE


def evaluate[H: Hypothesis](
    hypothesis: H, *, seed: int = 0, quick: bool = False, diagnose: bool = True
) -> Evaluation[H]:
    """Evaluate `hypothesis` on the cases for `seed`, and on the required edge cases.

    If `quick`, only the most discriminating case is run. Known mistakes are tried if `diagnose`.
    """
    cases = hypothesis.get_cases(seed)[-1:] if quick else hypothesis.get_cases(seed)
    evaluation = evaluate_observation(hypothesis, cases, hypothesis.observe(cases), diagnose)
    if quick or not evaluation.outputs_match or "m" in dict(hypothesis.size_settings):
        return evaluation
    return add_required_edge_cases(evaluation, cases)


def evaluate_observation[H: Hypothesis](
    hypothesis: H, cases: Sequence[TestCase], observation: Observation, diagnose: bool = False
) -> Evaluation[H]:
    """Return the evaluation of `observation`, which `hypothesis` gave for `cases`."""
    if observation.failure:
        return Evaluation(hypothesis, observation)
    task, features = hypothesis.task, hypothesis.features
    matches = match_outputs(task, cases, observation.values, features, diagnose)
    return Evaluation(hypothesis, observation, matches)


def add_required_edge_cases[H: Hypothesis](
    evaluation: Evaluation[H], cases: Sequence[TestCase]
) -> Evaluation[H]:
    """Return `evaluation` of `cases`, extended by the first required edge case that it fails."""
    hypothesis, observation = evaluation.hypothesis, evaluation.observation
    for edge_case in hypothesis.task.behaviour.edge_cases:
        if not edge_case.is_required:
            continue
        case = edge_case.transform(cases[-1])
        extra = hypothesis.observe([case])
        observation = observation.merge_effects(extra)
        if extra.failure:
            # Otherwise its callers may never pass such an input.
            if hypothesis.features.requires_course_signature:
                return Evaluation(hypothesis, extra)
        elif not passes_case(evaluation, case, extra):
            observation = replace(observation, values=[*extra.values, *observation.values])
            return evaluate_observation(hypothesis, [case, *cases], observation)
    return replace(evaluation, observation=observation)


def passes_case(evaluation: Evaluation[Any], case: TestCase, observation: Observation) -> bool:
    """Return whether every output in `evaluation` is right in `observation`, made on `case`."""
    matches = evaluate_observation(evaluation.hypothesis, [case], observation).matches
    right = {match.name for match in matches if match.is_right}
    return right >= {match.name for match in evaluation.matches}


def find_failed_edge_cases(evaluation: Evaluation[Any]) -> list[Diagnostic]:
    """Return the note of each edge case of its task that the right `evaluation` fails."""
    hypothesis, notes = evaluation.hypothesis, []
    for edge_case in () if hypothesis.size_settings else hypothesis.task.behaviour.edge_cases:
        case = edge_case.transform(hypothesis.get_cases()[-1])
        if not passes_case(evaluation, case, hypothesis.observe([case])):
            notes.append(edge_case.note)
    return notes


def list_deviations(evaluation: Evaluation[Any]) -> tuple[Diagnostic, ...]:
    """Return the ways in which the function of `evaluation` departs from the course's signature."""
    deviations = []
    if names := tuple(adapter.name for adapter in evaluation.hypothesis.convention if adapter.name):
        deviations.append(make_diagnostic("requires-convention", names=names))
    for match in evaluation.matches:
        if match.adapter.note and not match.adapter.is_compatible:
            deviations.append(match.adapter.note)
    expected = tuple(name for name in evaluation.task.spec.outputs if name != "~")
    actual = tuple(
        match.name for match in sorted(evaluation.matches, key=lambda match: match.index)
    )
    if actual != expected or len(evaluation.last_values) != len(expected):
        deviations.append(make_diagnostic("output-order", actual=actual, expected=expected))
    return tuple(dict.fromkeys(deviations))
