"""What the search passes on to classification and repair."""

from dataclasses import dataclass

from mlclass.grader.evaluation.hypotheses import Evaluation
from mlclass.grader.invocation.observation import Hypothesis


@dataclass(frozen=True, eq=False)
class SearchOutcome[H: Hypothesis]:
    """The evaluations of one function as one task."""

    best: Evaluation[H]
    alternatives: tuple[Evaluation[H], ...] = ()  # by ascending cost
    is_truncated: bool = False  # the budget ran out before every common convention was tried
    is_unconverged: bool = False  # the optimiser's result was still changing at the last run
    # Set by identification:
    is_confirmed: bool = True  # it was meant as this task, and is called as it expects
    is_suspected: bool = True  # a patch could confirm that; if not, it only shows an exception
    other_tasks: tuple[SearchOutcome[H], ...] = ()  # that it may have been meant as
