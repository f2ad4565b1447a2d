"""What code shows without being run, in the same terms for Python and Octave."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, eq=False)
class StaticFeatures:
    """The features of one function, together with all of the learner's code that it reaches.

    An *operation* is a name that the code uses from outside itself or, in Python, a module that it
    imports or a type of syntax node: `exp`, `pinv`, `nltk.stem`, `Pow`, `For`.
    """

    name: str
    file: Path
    operations: frozenset[str] = frozenset()
    literals: tuple[Any, ...] = ()  # numbers, strings, and a tuple for each list of numbers
    data_files: frozenset[str] = frozenset()  # those that its file names, such as ex1data2
    own_operations: frozenset[str] = frozenset()  # in its own body
    parameters: tuple[str, ...] = ()  # their names, in Python
    has_computation: bool = True  # its own body holds mathematics, as no template does
    is_lab: bool = False  # in a lab of the 2022 course, which has conventions of its own
    is_blank_template: bool = False  # the regions marked for a solution hold only placeholders
    ignores_parameter: bool = False
    calls_learner_code: bool = False
    requires_course_signature: bool = False  # its callers are the course's scripts

    def has_operation(self, pattern: str) -> bool:
        """Return whether the regular expression `pattern` matches the whole of any operation."""
        return any(map(re.compile(pattern).fullmatch, self.operations))

    def has_literal(self, *values: Any) -> bool:
        """Return whether any of `values` is a literal in the code."""
        return any(value in self.literals for value in values)
