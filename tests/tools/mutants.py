"""The mutants of mlclass's numerical code, in both languages."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

lazy from mlclass._core.mutations.mutation_testing import generate_mutants

# Lazy, because a process that tests mutants must not load mlclass before they are applied.
lazy from mlclass._core.source.lexer import Language

ROOT = Path(__file__).parents[2]

COURSE_PATTERNS = ["ex?/*.py", "reference_octave/*/*.m"]
COURSE_PATTERNS += [f"common/{name}.py" for name in ("layers", "log_sigmoids", "shrink_digits")]
COURSE_PATTERNS += [f"common/optimise/{name}.py" for name in ("fmincg", "line_search")]
SOLVER_PATTERNS = ["common/optimise/*.py", "common/acceleration/*.py"]
NOT_NUMERIC = re.compile(
    r"__init__|plot|visuali[sz]e|^ex\d|^(can_draw|display|draw|Lesson|load)|^validation$"
)


class Mutant(NamedTuple):
    file: str  # from the root
    line: int
    source: str

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def name(self) -> str:
        """The file and the changed line, which are unaffected by edits elsewhere in the file."""
        code = re.split(r"  [#%] ", self.source.split("\n")[self.line - 1])[0]
        return f"{self.file}: {code.strip()}"


def generate_all_mutants(include_solvers: bool = False) -> Iterator[Mutant]:
    patterns = COURSE_PATTERNS + SOLVER_PATTERNS if include_solvers else COURSE_PATTERNS
    for path in sorted({path for pattern in patterns for path in ROOT.glob(pattern)}):
        if not NOT_NUMERIC.search(path.stem):
            file, text = path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")
            for edit in generate_mutants(text, Language.from_suffix(path.suffix)):
                yield Mutant(file, edit.get_first_line(text), edit.apply(text))
