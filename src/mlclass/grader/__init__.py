"""Grade a learner's own code offline, and name the mistake.

`pipeline` runs the stages. Each package imports only from those above it here:

results         the frozen result of one function: codes and data, no English
discovery/      path -> candidates, their static features and call graph; runs no code
model/          the types that describe a task: test cases, adapters, mistakes
binding/        candidate, task -> bindings, and the dimensions of a calling convention
tasks/          the catalogue: each course function's conventions and known mistakes
invocation/     hypothesis, test cases -> observation
evaluation/     observation -> evaluation
search/         identification, and the search over conventions -> search outcome
classification/ search outcome -> result; root-cause attribution
repair/         failing result -> result with a verified patch
runners/        take each language's functions through the stages above, in a guarded process
scoring         results -> points
reporting/      results -> findings, report, text, JSON and CSV
scripts/        runs the learner's scripts: their recorded calls, and their own faults
"""

from mlclass.grader.notebook import check
from mlclass.grader.pipeline import grade, grade_all
from mlclass.grader.reporting.findings import Finding
from mlclass.grader.reporting.report import Report

__all__ = ["Finding", "Report", "check", "grade", "grade_all"]
