"""The outcomes of grading a function or a script."""

from enum import StrEnum


class Verdict(StrEnum):
    """The values are public: they appear in JSON reports and in `marks.csv`."""

    RIGHT = "right"
    WRONG = "wrong"
    ERROR = "error"  # it raises, or does not parse
    OUTDATED = "outdated"  # it is right only under the old-library layer
    NOT_ATTEMPTED = "not-attempted"
    BLOCKED = "blocked"  # it calls a function that fails
    UNFINISHED = "unfinished"  # a script that could not be run to its end
    UNIDENTIFIED = "unplaced"  # it matches no course function, and is only listed
    NOT_COVERED = "not-covered"  # no driver calls it
    INCONCLUSIVE = "inconclusive"  # neither agreement nor a difference could be shown

    @property
    def is_failure(self) -> bool:
        """Whether this verdict gives exit status 1."""
        return self in (Verdict.WRONG, Verdict.ERROR, Verdict.OUTDATED)
