"""Whole submissions, in the styles that public ports have. They are model-written and -labelled.

In submissions/*.txt, `=== path` starts a file. `# => function verdict [mistake]` gives what the
function on that line should get, and `# => -` marks one that must not be identified.
"""

import ast
import re
import threading
from pathlib import Path

import pytest

from mlclass._core.comparison.verdict import Verdict
from mlclass._core.source.lexer import Language, tokenize
from mlclass._core.source.python import parse_cells
from mlclass.grader.classification.root_cause import attribute_root_causes
from mlclass.grader.runners.python import grade_python
from mlclass.grader.runners.python_worker import discover_candidates

SUBMISSIONS = sorted(Path(__file__).with_name("submissions").glob("*.txt"))
LABELLED = re.compile(r"(?m)^\s*(?:def |from .* as )?(\w+).*# => (.*)$")
# Words that would change a verdict if comments or the names of locals were evidence
MISLEADING_TEXT = (
    "Octave trap: np.matrix(), pandas, fmin, sigmoid, hidden a2, y + 1, ex6data1.mat, 400 // 10"
)
MISLEADING_NAMES = ["a2_", "hidden_layer", "alpha_", "Theta2_", "pred_", "lambda__", "sigmoid_"]


def split_batches():
    """Return groups of submissions for one worker each. Those with slow imports share one."""
    slow = [p for p in SUBMISSIONS if re.search("sklearn|nltk", p.read_text(encoding="utf-8"))]
    rest = [path for path in SUBMISSIONS if path not in slow]
    return [slow, rest[::2], rest[1::2]]


def read_files(path):
    _, *parts = re.split(r"(?m)^=== (.*)\n", path.read_text(encoding="utf-8"))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def remove_labels(files):
    return {name: re.sub(r"  # => .*", "", text) for name, text in files.items()}


def obfuscate_files(files):
    """Return `files` with misleading comments, docstrings and names of locals."""
    return {
        name: "\n---\n".join(map(obfuscate_cell, text.split("\n---\n")))
        for name, text in files.items()
    }


def obfuscate_cell(cell):
    lines = cell.split("\n")
    statements = parse_cells({1: cell}, path=Path("cell")).statements
    members = [part for s in statements for part in (s.body if type(s) is ast.ClassDef else [s])]
    for function in reversed([part for part in members if isinstance(part, ast.FunctionDef)]):
        span = slice(function.lineno - 1, function.end_lineno)
        lines[span] = rename_variables("\n".join(lines[span]), list_locals(function)).split("\n")
        if lines[span.start].endswith(":"):
            indent = re.match(r"\s*", lines[span.start + 1])[0]
            lines[span.start] += f'  # {MISLEADING_TEXT}\n{indent}"""{MISLEADING_TEXT}"""'
    return "\n".join([*lines, f"# {MISLEADING_TEXT}"])


def list_locals(function):
    nodes = list(ast.walk(function))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
    kept = {n.arg for n in nodes if isinstance(n, ast.arg | ast.keyword)}
    kept |= {name for n in nodes if isinstance(n, ast.Global) for name in n.names}
    formatted = [part for n in nodes if isinstance(n, ast.JoinedStr) for part in ast.walk(n)]
    kept |= {part.id for part in formatted if isinstance(part, ast.Name)}
    return sorted(stored - kept - {function.name})


def rename_variables(text, names):
    new = {
        name: f"{MISLEADING_NAMES[k % len(MISLEADING_NAMES)]}{k}" for k, name in enumerate(names)
    }
    for token in reversed(tokenize(text, Language.PYTHON)):
        if token.kind == "name" and token.text in new and text[token.start - 1] != ".":
            text = text[: token.start] + new[token.text] + text[token.end :]
    return text


def collect_evidence(directory):
    """Return the static evidence on each function in `directory`."""
    return {
        (candidate.module.path.relative_to(directory), candidate.qualified_name): (
            vars(candidate.features) | {"file": None},
            candidate.exercises,
            candidate.context_calls,
            {
                name: candidate.find_aliases(name)
                for name in [*candidate.parameters, *candidate.free_variables]
            },
        )
        for candidate in discover_candidates(directory, {}, emit=pytest.fail)
    }


@pytest.mark.parametrize("paths", split_batches(), ids=lambda paths: paths[0].stem)
def test_every_function_gets_its_verdict_whatever_its_comments_and_locals(paths, write_files):
    files = {f"{k}/w/{n}": text for k, p in enumerate(paths) for n, text in read_files(p).items()}
    plain, obfuscated = (
        write_files(remove_labels(files), "a/w"),
        write_files(obfuscate_files(remove_labels(files)), "b/w"),
    )
    assert collect_evidence(obfuscated) == collect_evidence(plain)

    labels = {
        (file, name): label for file in files for name, label in LABELLED.findall(files[file])
    }
    expected = {key: label.split() for key, label in labels.items() if label != "-"}
    results, problems = grade_python(obfuscated, threading.Event(), repairs=False)
    results = attribute_root_causes(results)
    assert not problems
    assert not [result.explanation.causes for result in results if result.is_internal_error]
    actual = {
        (result.location.file.relative_to(obfuscated).as_posix(), result.name.rpartition(".")[2]): [
            result.identity.function,
            result.verdict,
            *result.explanation.mistakes[:1],
        ]
        for result in results
        if result.verdict is not Verdict.UNIDENTIFIED
    }
    assert actual == expected
