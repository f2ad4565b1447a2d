"""Pass the function results to the script stage, and turn its results into findings."""

from collections.abc import Sequence

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass._course.registry import SPECS_BY_KEY
from mlclass.grader.reporting.findings import Finding
from mlclass.grader.results import Explanation, FailureKind, Result
from mlclass.grader.scripts.records import GradedFunction, ScriptResult
from mlclass.grader.scripts.session import ScriptSession
lazy from mlclass.grader.model.cases import get_parameter_names
lazy from mlclass.grader.scripts.rendering import render_cause, render_details, render_hint


def grade_scripts(session: ScriptSession, results: Sequence[Result]) -> list[Finding]:
    """Return a finding for each script of `session`, given the `results` of the functions."""
    return list(map(render_script_finding, session.grade(list(map(summarise_function, results)))))


def summarise_function(result: Result) -> GradedFunction:
    """Return what the script rules need to know of `result`."""
    is_graded_m_file = result.is_octave and result.verdict is not Verdict.UNIDENTIFIED
    return GradedFunction(
        file=result.location.file,
        name=result.name,
        course_name=result.identity.function,
        verdict=result.verdict,
        roles=result.calling.roles,
        course_parameters=get_parameter_names(SPECS_BY_KEY[result.identity.key])
        if is_graded_m_file
        else (),
        outputs=result.measurements.outputs,
        has_notes=bool(result.notes),
        has_syntax_error=result.measurements.failure_kind is FailureKind.SYNTAX,
    )


def render_script_finding(script: ScriptResult) -> Finding:
    """Return the row for `script`."""
    causes = script.diagnostics[:1]
    location = causes[0].location if causes else None
    explanation = Explanation(causes, details=script.diagnostics[1:], location=location)
    result = Result(script.file.name, SourceLocation(script.file), script.verdict, explanation)
    return Finding(result, render_cause(script), render_hint(script), render_details(script), [])
