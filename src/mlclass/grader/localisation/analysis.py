"""Run a failing function under the tracer, and locate the fault behind each of its symptoms.

Both languages share this. Each supplies a runner for versions of the function, and a tracer.
"""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mlclass._core.source.lexer import Language
from mlclass._core.source.outline import Outline
from mlclass._core.source.statements import Statement
from mlclass._core.tracer.graph import Call, Trace, TracedValue
from mlclass._core.tracer.snapshots import to_numeric_array
from mlclass.grader.evaluation.hypotheses import Evaluation, evaluate, evaluate_observation
from mlclass.grader.evaluation.outputs import OutputMatch
from mlclass.grader.invocation.observation import Hypothesis
from mlclass.grader.localisation.agreement import (
    Agreement,
    ValueRater,
    ValueSet,
    is_constant,
    list_factors,
    to_real,
)
from mlclass.grader.localisation.reference import trace_reference
from mlclass.grader.localisation.substitution import Substitution
from mlclass.grader.localisation.suspects import Fault, FaultLocator, locate_argument_write
from mlclass.grader.model.cases import TestCase
from mlclass.grader.repair.search import PatchRunner
from mlclass.grader.results import FailureKind

type Tracer = Callable[[TestCase], Trace]

SCALE_ROLES = ("m", "lambda_")  # by which a learner may scale a value earlier or later than we do


class Localisation(NamedTuple):
    faults: Sequence[Fault] = ()  # in the order of the outputs
    scalars: frozenset[str] = frozenset()  # the variables that never held an array


class FunctionAnalysis:
    """Locates the faults of the function `name`, which `trace_case` runs under `hypothesis`.

    That must be the first convention of `runner` by the time that faults are located.
    """

    def __init__(
        self, name: str, runner: PatchRunner, hypothesis: Hypothesis, trace_case: Tracer
    ) -> None:
        self.name, self.runner, self.hypothesis = name, runner, hypothesis
        self.trace_case, self.get_locator = cache(trace_case), cache(self.build_locator)

    def measure_disagreement(self) -> tuple[int, ...]:
        """Return a sort key that is lower if more of the function's values are the reference's.

        Next it is lower if more statements run, and if the other values are smaller, since
        broadcasting enlarges them.
        """
        case = self.hypothesis.get_cases()[0]
        agreements = self.build_rater(case).rate_trace(self.trace_case(case))
        confirmed = {v.statement for v in agreements if agreements[v] is Agreement.CONFIRMED}
        unknown = (v for v in agreements if agreements[v] is Agreement.UNKNOWN)
        reached = {value.statement for value in agreements}
        return (
            -len(confirmed),
            -len(reached),
            max((value.data.size for value in unknown), default=0),
        )

    def locate_faults(self) -> Localisation:
        """Return the fault behind its exception, each wrong output, or a modified argument."""
        evaluation = evaluate(self.hypothesis)
        if evaluation.has_final_failure:
            return Localisation()
        wrong = [match for match in evaluation.matches if not match.is_right]
        case = self.hypothesis.get_cases()[-1]
        if evaluation.failure:
            case, fault = self.locate_exception()
            faults = [fault]
        elif any(isinstance(value, str) for value in case.arguments.values()):
            faults = []  # valid code transforms a text in other steps than the reference does
        elif wrong:
            case = wrong[0].cases[select_case_index(wrong[0])]
            faults = [self.locate_wrong_output(m) or self.locate_return(case) for m in wrong]
        elif not (names := evaluation.observation.modified_parameters):
            faults = [self.locate_other_form(evaluation, case) or self.locate_return(case)]
        else:
            trace, calls = self.trace_case(case), self.find_entry_calls(case)
            faults = [locate_argument_write(trace, call, names) for call in calls]
        values = self.trace_case(case).values
        scalars = {v.name for v in values} - {v.name for v in values if v.shape}
        return Localisation(list(filter(None, faults)), frozenset(scalars))

    def locate_other_form(self, evaluation: Evaluation[Any], case: TestCase) -> Fault | None:
        """Return the fault behind a result on `case` that `evaluation` had to convert or ignore."""
        converted = (
            (match.name, match.index)
            for match in evaluation.matches
            if match.adapter.note and not match.adapter.is_compatible
        )
        missing = None if evaluation.has_required_output else (evaluation.task.output_names[0], 0)
        if not (output := next(converted, missing)):
            return None
        name, index = output
        results = [result for call in self.find_entry_calls(case) for result in call.results]
        locator = self.get_locator(case)
        return locator.locate_wrong_output(name, results[index : index + 1], case.expected[name])

    def locate_return(self, case: TestCase) -> Fault | None:
        """Return the `return` statement that the function reaches on `case`, if any."""
        steps = [step for call in self.find_entry_calls(case) for step in call.steps[-1:]]
        return next((Fault(s.statement) for s in steps if s.statement.jump == "return"), None)

    def locate_first_output(self) -> Fault | None:
        """Return the statement that computes the first value that the function returns."""
        case = self.hypothesis.get_cases()[-1]
        results = [result for call in self.find_entry_calls(case) for result in call.results]
        locator = self.get_locator(case)
        producers = locator.find_producers(results[0], results[0].data) if results else []
        return Fault(producers[0].statement) if producers else None

    def locate_exception(self) -> tuple[TestCase, Fault | None]:
        """Return the last case on which the function raises, and the fault behind that."""
        for case in reversed(self.hypothesis.get_cases()):
            if failure := self.hypothesis.observe([case]).failure:
                break
        if not (failure and failure.file) or failure.kind is FailureKind.SYNTAX:
            return case, None
        raising = (
            call
            for call in reversed(self.trace_case(case).calls)
            if call.steps and call.steps[-1].statement is call.statements.get(failure.line)
        )
        call = next(raising, None)
        while call and not (call.steps and self.is_editable(call.steps[-1].statement)):
            call = call.caller
        return case, self.get_locator(case).locate_exception(call) if call else None

    def locate_wrong_output(self, match: OutputMatch) -> Fault | None:
        """Return the fault behind the wrong output `match`."""
        index = select_case_index(match)
        case, actual = match.cases[index], match.values[index]
        calls = self.find_entry_calls(case)
        results = [result for call in calls for result in call.results]
        variables = [value for call in calls for value in call.values][::-1]
        values = (
            [value for value in results if has_entries_of(value, actual, is_whole=True)][:1]
            or [value for value in results if has_entries_of(value, actual, is_whole=False)]
            or [value for value in variables if has_entries_of(value, actual, is_whole=True)][:1]
            or results
        )
        return self.get_locator(case).locate_wrong_output(
            match.name, values, case.expected[match.name]
        )

    def find_entry_calls(self, case: TestCase) -> list[Call]:
        """Return the calls that the grader made of the function, in its trace on `case`."""
        calls = self.trace_case(case).calls
        return [c for c in calls if not c.caller and c.function.rpartition(".")[2] == self.name]

    def is_editable(self, statement: Statement) -> bool:
        return self.runner.find_line(statement.file, statement.absolute_line) is not None

    def build_rater(self, case: TestCase) -> ValueRater:
        """Return the rater of values against the reference's run on `case`."""
        task = self.hypothesis.task
        converted = map(to_numeric_array, case.roles.values())
        arguments = [array for array in converted if array is not None]
        arguments += [
            v.data for call in self.find_entry_calls(case) for v in call.arguments.values()
        ]
        arrays = [value.data for value in trace_reference(task, case).values]
        return ValueRater(
            ValueSet([*arrays, *arguments, *case.expected.values()], task.outputs.rtol),
            ValueSet(arguments),
            list_factors(case.roles[role] for role in SCALE_ROLES if role in case.roles),
        )

    def build_locator(self, case: TestCase) -> FaultLocator:
        """Return the locator for the function's run on `case`."""
        trace, reference = self.trace_case(case), trace_reference(self.hypothesis.task, case)
        agreements = self.build_rater(case).rate_trace(trace)
        for value in self.find_unregularised_values(case):
            agreements[value] = min(agreements[value], Agreement.PLAUSIBLE)
        substitution = Substitution(self.runner, case, trace, reference)
        return FaultLocator(
            trace, reference, agreements, self.is_editable, substitution.find_replacement
        )

    def find_unregularised_values(self, case: TestCase) -> Iterator[TracedValue]:
        """Yield the values on `case` that also lead to right outputs when lambda is 0."""
        if not case.inputs.get("lambda_") or self.hypothesis.task.behaviour.trains:
            return
        variant = case.replace(lambda_=0.0)
        observation = self.hypothesis.observe([variant])
        if not evaluate_observation(self.hypothesis, [variant], observation).outputs_match:
            return
        used = {result for call in self.find_entry_calls(variant) for result in call.results}
        for value in reversed(self.trace_case(variant).values):
            if value in used and not is_constant(value.data):
                zeros = {source.name for source in value.inputs if not source.data.any()}
                cancelled = find_cancelled_names(value.statement.code, self.runner.language, zeros)
                used.update(source for source in value.inputs if source.name not in cancelled)
        keys = {(str(value.statement), value.data.tobytes()) for value in used}
        for value in self.trace_case(case).values:
            if (str(value.statement), value.data.tobytes()) in keys:
                yield value


def find_cancelled_names(code: str, language: Language, zeros: Collection[str]) -> set[str]:
    """Return the names in each product in `code` that has one of `zeros` as a factor."""
    outline, names = Outline(code, language), set[str]()
    for chain in outline.chains if zeros else ():
        signs = [operator.start for operator in chain.operators if operator.text in ("+", "-")]
        terms = defaultdict(list)
        for factor in chain.operands:
            words = set(re.findall(r"\w+|[-+]", outline.get_text(factor)))
            terms[bisect(signs, factor.start)].append(words)
        for factors in terms.values():
            if any(words.intersection(zeros) and words.isdisjoint("+-") for words in factors):
                names.update(*factors)
    return names


def select_case_index(match: OutputMatch) -> int:
    """Return the index of the first case that `match` fails; if possible, not one with lambda 0."""
    return min(match.failing_indices, key=lambda i: match.cases[i].inputs.get("lambda_") == 0)


def has_entries_of(value: TracedValue, array: np.ndarray, is_whole: bool) -> bool:
    """Return whether the entries of `value` are among those of `array`; all, if `is_whole`."""
    entries, expected = np.nan_to_num(to_real(value.data)), np.nan_to_num(array)
    return bool(np.isin(entries, expected).all()) and (not is_whole or entries.size == array.size)
