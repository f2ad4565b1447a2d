"""How often `check` flags a mutation, and names its line.

    python tests/tools/measure_repair.py --count 200 tests/grader/submissions/*.txt DIRECTORY ...
    python tests/tools/measure_repair.py --listed tests/tools/mutation_sources/solved_starters.txt

By default, each mutation is applied to a function that `check` grades as right, independently of
the edits that repair tries: a random token is replaced by one of its class, deleted, mistyped or
inserted. New tokens are sampled from all the given code, by frequency. With --listed, the mutations
are those that the source lists. Ctrl-C prints the score so far.
"""

import argparse
import ast
import json
import keyword
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path
from typing import NamedTuple

from mlclass._core.source.lexer import Language, Token, tokenize
from mlclass.grader import grade
from mlclass.grader.discovery.files import SOURCE_SUFFIXES, find_source_files

OPERATORS = {"+", "-", "*", "/", "**", "@", "^", ".*", "./", ".^", "<", ">", "<=", ">=", "=="}
MISSED = "missed"
WORDS = {*keyword.kwlist, "np", "numpy", "self", "end", "endfor", "endif", "endfunction"}


class Function(NamedTuple):
    file: Path
    name: str
    cell: int | None
    text: str  # of its file, or its cell
    tokens: list[Token]  # of its body

    def save_text(self, text: str) -> None:
        if self.cell:
            notebook = json.loads(self.file.read_text(encoding="utf-8"))
            notebook["cells"][self.cell - 1]["source"] = text
            text = json.dumps(notebook)
        self.file.write_text(text, encoding="utf-8")

    def classify_token(self, token: Token) -> str:
        if token.kind == "name" and token.text not in WORDS:
            is_variable = re.search(rf"\b{token.text}\b[^\n(]*=", self.text)
            if self.text[token.end] == "(" and not (self.file.suffix == ".m" and is_variable):
                return "function"
            return "" if self.text[token.start - 1] == "." else "variable"
        if token.text in OPERATORS:
            return "operator"
        return token.kind if token.kind in ("number", "transpose") else ""


def copy_submission(source: Path, directory: Path) -> Path:
    """Copy `source`, a directory or a submission in the tests' format, to `directory`."""
    if source.is_dir():
        return shutil.copytree(source, directory)
    _, *parts = re.split(r"(?m)^=== (.*)\n", re.sub(r"  [#%] => .*", "", source.read_text("utf-8")))
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        if name.endswith(".ipynb"):
            cells = [{"cell_type": "code", "source": cell} for cell in text.split("\n---\n")]
            text = json.dumps({"nbformat": 4, "cells": cells})
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")
    return directory


def find_right_functions(file: Path) -> list[Function]:
    functions = []
    for finding in (row for row in grade(file, scripts=False).functions if row.file == file.name):
        text = file.read_text(encoding="utf-8")
        text = (
            "".join(json.loads(text)["cells"][finding.cell - 1]["source"]) if finding.cell else text
        )
        lines = text.splitlines(keepends=True)
        start = len("".join(lines[: finding.line]))
        indent = len(lines[finding.line - 1]) - len(lines[finding.line - 1].lstrip())
        after = re.compile(rf"(?m)^[ \t]{{0,{indent}}}[^\s#)]").search(text, start)
        end = after.start() if after and file.suffix != ".m" else len(text)
        tokens = [
            t for t in tokenize(text, Language.from_suffix(file.suffix)) if start <= t.start < end
        ]
        if finding.verdict == "right" and tokens:
            functions.append(Function(file, finding.name, finding.cell, f"{text}\n", tokens))
    return functions


def mutate_token(
    rng: random.Random, function: Function, pool: dict[str, list[str]]
) -> tuple[str, str]:
    """Return the kind of mutation, and the text of `function` with one token mutated."""
    text, tokens = function.text, function.tokens
    token = rng.choice([token for token in tokens if function.classify_token(token)])
    kind, start, end = function.classify_token(token), token.start, token.end
    own = [other.text for other in tokens if function.classify_token(other) == "variable"]
    operation = rng.choices(["replaced", "deleted", "inserted", "mistyped"], [6, 3, 2, 1])[0]
    new = ""
    if operation == "replaced":
        new = rng.choice(own if kind == "variable" else pool[kind])
    elif operation == "inserted" and kind in ("variable", "number"):
        extra = rng.choice([*pool["operator"], *pool["transpose"]])
        other = rng.choice([*pool["number"][: len(own) or 1], *own])
        other = other if extra in OPERATORS else ""
        new = f"{token.text} {extra} {other}" if other else token.text + extra
    elif operation == "mistyped" and kind in ("variable", "function"):
        at = rng.randrange(len(token.text))
        new = token.text[:at] + rng.choice(["", token.text[at].swapcase()]) + token.text[at + 1 :]
    elif operation == "deleted" and kind == "function":  # with its library, if it has one
        start = len(re.sub(r"np\.(\w+\.)?\Z", "", text[:start]))
    elif operation == "deleted" and kind in (
        "variable",
        "number",
    ):  # with its operator, if it has one
        before = tokens[tokens.index(token) - 1]
        start = before.start if before.text in OPERATORS else start
    elif operation != "deleted":
        new = token.text
    return f"{kind} {operation}", text[:start] + new + text[end:]


def is_parsable(text: str) -> bool:
    try:
        return bool(ast.parse(re.sub(r"(?m)^(\s*)([%!]|print ).*", r"\1pass", text)))
    except SyntaxError:
        return False


def grade_mutant(function: Function, text: str) -> tuple[str, str] | None:
    """Return the verdict on `text` and its location's outcome; None if right."""
    pairs = enumerate(zip(function.text.split("\n"), text.split("\n"), strict=True), 1)
    changes = {number: pair for number, pair in pairs if pair[0] != pair[1]}
    old, new = next(iter(changes.values()))
    function.save_text(text)
    report = grade(function.file, scripts=False)
    function.save_text(function.text)
    finding = next((f for f in report.functions if f.name == function.name), None)
    if finding and (finding.verdict == "right" or re.search("(parse|syntax) error", finding.cause)):
        return None
    if not finding or not finding.verdict.is_failure:
        print(f"not flagged: {function.name} in {function.file.name}")
        print(f"    {old.strip()}\n    {new.strip()}", flush=True)
        return MISSED, finding.verdict if finding else "unplaced"
    at = dict(finding.at or {})
    here = (at.get("file"), at.get("cell"), at.get("line"))
    outcome = "another line" if at else "no line"
    if here in [(function.file.name, function.cell, line) for line in changes]:
        outcome = "its line"
    outcome += ", fixed" * bool(finding.edits)
    if outcome != "its line, fixed":
        print(f"{finding.verdict}, {outcome}: {finding.function} in {function.file.name}")
        print(f"    {old.strip()}\n    {new.strip()}", flush=True)
        print(*(f"    fix: {edit['fixed'].strip()}\n" for edit in finding.edits), end="")
    return finding.verdict, outcome


def generate_random_mutants(
    sources: list[Path], workspace: Path, seed: int
) -> Iterator[tuple[Function, str]]:
    """Yield, without end, a right function of `sources` and its text with a token mutated."""
    rng = random.Random(seed)
    directories = [
        copy_submission(source, workspace / str(index) / source.stem)
        for index, source in enumerate(sources)
    ]
    files = [file for path in directories for file in find_source_files(path, SOURCE_SUFFIXES)]
    functions = [function for file in sorted(files) for function in find_right_functions(file)]
    pools: dict[bool, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for function in functions:
        for token in function.tokens:
            pools[function.file.suffix == ".m"][function.classify_token(token)].append(token.text)
    while True:
        function = rng.choice(functions)
        is_octave = function.file.suffix == ".m"
        _, text = mutate_token(rng, function, pools[is_octave])
        if text != function.text and (is_octave or is_parsable(text)):
            yield function, text


def generate_listed_mutants(source: Path, workspace: Path) -> Iterator[tuple[Function, str]]:
    """Yield each function of `source` with each of its listed mistakes, in a starter directory."""
    _, *parts = re.split(r"(?m)^=== (.*)\n", source.read_text("utf-8"))
    for name, listing in zip(parts[::2], parts[1::2], strict=True):
        lines: list[str] = []
        mistakes: list[dict[int, str]] = []
        for line in listing.split("\n"):
            if not line.startswith("!"):
                lines.append(line)
                continue
            if not line.startswith("!!"):
                mistakes.append({})
            mistakes[-1][len(lines) - 1] = line.lstrip("!").rjust(len(line))
        file = workspace / name
        if not file.parent.exists():
            command = [sys.executable, "-m", "mlclass.cli", "start", file.parent.name, file.parent]
            subprocess.run(command, check=True, capture_output=True)
        function = Function(file, file.stem, None, "\n".join(lines), [])
        function.save_text(function.text)
        for mistake in mistakes:
            yield function, "\n".join(mistake.get(index, line) for index, line in enumerate(lines))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--listed", action="store_true")
    options = parser.parse_args()
    skipped_count = 0
    results: list[tuple[str, str]] = []
    sources = [source.resolve() for source in options.sources]
    with tempfile.TemporaryDirectory() as workspace, chdir(workspace), suppress(KeyboardInterrupt):
        if options.listed:
            mutants = generate_listed_mutants(sources[0], Path(workspace))
        else:
            mutants = generate_random_mutants(sources, Path(workspace), options.seed)
        for function, text in mutants:
            result = grade_mutant(function, text)
            results += filter(None, [result])
            skipped_count += not result
            if len(results) == options.count:
                break
    print(f"\n{skipped_count} mutations did not parse, or left the function right")
    for (verdict, outcome), count in sorted(Counter(results).items()):
        print(f"{verdict:7}{outcome:21}{count:4}")


if __name__ == "__main__":
    main()
