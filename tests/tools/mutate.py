"""Mutation testing: run the tests in tests/course on each mutant, and list those that survive.

    make mutants                      those of the code that a learner reads
    make mutants ARGS="ex4/ pca"      those whose name contains one of these words, in the solvers
                                      and decorators too

No file of the checkout is changed. A survivor fails the run unless harmless_mutants.txt says why
it does no harm. This needs Linux or macOS.

The first few cases of the first few tests kill most mutants, so those run in sequence in a process
that has the tests loaded and Octave running. The survivors then get all their tests in full, and
a process of their own if their line runs on import.
"""

import gc
import json
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

import coverage
import pytest
from _pytest.runner import runtestprotocol
from mutants import ROOT, Mutant, generate_all_mutants

lazy from mlclass._core.mutations.patching import find_loaded_functions, patch_functions
lazy from mlclass._core.octave import Octave
lazy from mlclass._course.m_file_discovery import find_transitive_callees, list_m_files

PACKAGE = ROOT / "src/mlclass"  # the exercises are imported through its symlinks
PRELOAD = ["hypothesis", "matplotlib.pyplot", "nltk", "pandas", "pytest", "scipy.io", "sklearn.svm"]
OPTIONS = ["-x", "-q", "-p", "no:cacheprovider", "-p", "no:benchmark", "-p", "no:xdist", "--tb=no"]
OPTIONS += ["--assert=plain"]  # or pytest would load some of our modules itself, unchanged
PROCESSES = multiprocessing.get_context("forkserver")
BATCH_SIZE, QUICK_TEST_COUNT = 100, 12  # mutants in one process, and tests for each
FIRST_CASES = """
import functools
generate_all_cases = FunctionSpec.generate_cases
FunctionSpec.generate_cases = functools.cache(lambda spec: generate_all_cases(spec)[:12])
"""

Plan = tuple[Mutant, dict[str, float]]  # its tests, and the seconds that each may take
Usage = dict[str, dict[str, Any]]  # for each test: its seconds, and the code that it reached


class UsageRecorder:
    """A pytest plugin that records what each test runs, in both languages."""

    def __init__(self) -> None:
        self.usage: Usage = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Any:
        reached, run = set(), Octave.run
        self.usage[item.nodeid] = {}

        def run_and_record(octave: Octave, m_file: Any, *args: Any, **options: Any) -> Any:
            reached.update(find_reached_files(Path(m_file), tuple(options.get("path", ()))))
            return run(octave, m_file, *args, **options)

        tracer = coverage.Coverage(None, include=[f"{ROOT}/ex?/*", f"{ROOT}/common/*"])
        tracer.set_option("run:disable_warnings", ["no-data-collected"])
        with pytest.MonkeyPatch.context() as patch, tracer.collect():
            patch.setattr(Octave, "run", run_and_record)
            result = yield
        for file in (data := tracer.get_data()).measured_files():
            name = Path(file).resolve().relative_to(ROOT)
            reached.update(*({f"{name}", f"{name}:{line}"} for line in data.lines(file) or ()))
        self.usage[item.nodeid]["reached"] = sorted(reached)
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call":
            self.usage[report.nodeid]["seconds"] = report.duration


@cache
def find_reached_files(m_file: Path, path: tuple[Path, ...]) -> set[str]:
    files = [m_file, *find_transitive_callees(m_file, list_m_files([m_file.parent, *path]))]
    return {file.relative_to(ROOT).as_posix() for file in files if file.is_relative_to(ROOT)}


class MutantRunner:
    """A pytest plugin that runs each mutant's tests, and records which mutants are killed."""

    def __init__(self, plans: list[Plan], directory: Path, is_loaded: bool) -> None:
        self.plans, self.directory, self.is_loaded = plans, directory, is_loaded

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.items = {item.nodeid: item for item in session.items}
        gc.unfreeze()  # tests/conftest.py has frozen the loaded functions, which hides them
        functions = find_loaded_functions({str(PACKAGE / mutant.file) for mutant, *_ in self.plans})
        killers: dict[int, str] = {}
        for number, (mutant, tests) in enumerate(self.plans):
            copy, code = self.directory / mutant.file, []
            if copy.suffix == ".m":
                copy.write_text(mutant.source, encoding="utf-8")
            elif not self.is_loaded:
                code = [compile(mutant.source, PACKAGE / mutant.file, "exec")]
            with patch_functions(functions, *code):
                if killer := self.find_first_failure(tests):
                    killers[number] = killer
            if copy.suffix == ".m":
                shutil.copy(ROOT / mutant.file, copy)
        # A test that now fails by itself, as after a mutant has corrupted a cache, proves nothing.
        if self.is_loaded or not self.find_first_failure(dict.fromkeys(killers.values(), 60)):
            (self.directory / "killed").write_text(json.dumps(list(killers)))
        return True

    def find_first_failure(self, tests: dict[str, float]) -> str | None:
        signal.signal(signal.SIGALRM, lambda *_: pytest.fail("timeout"))
        try:
            for test, seconds in tests.items():
                signal.setitimer(signal.ITIMER_REAL, seconds, 1)
                item = self.items[test]
                next_item: Any = item.session  # as the next item, it keeps Octave from being closed
                if any(report.failed for report in runtestprotocol(item, False, next_item)):
                    return test
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        return None


def record_usage(output_file: Path) -> None:
    plugin = UsageRecorder()
    status = pytest.main(
        [*OPTIONS, "tests/course", "-k", "not (driver or drift or memory or lessons)"], [plugin]
    )
    output_file.write_text(json.dumps(plugin.usage))
    sys.exit(status)


def run_mutants(plans: list[Plan], directory: Path, is_isolated: bool, quick: bool) -> None:
    """Run `plans` in this process. An isolated mutant is applied before the first import."""
    resource.setrlimit(resource.RLIMIT_DATA, (6 << 30, 6 << 30))
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    copy = shutil.copytree(ROOT / "reference_octave", directory / "reference_octave")
    (directory / "common").symlink_to(ROOT / "common")  # where the .m files look for their data
    suffixes = {
        PACKAGE / "_paths.py": f"REFERENCE_DIRECTORY = Path({str(copy)!r})",
        PACKAGE / "_course/spec.py": FIRST_CASES if quick else "",
    }
    sources = {str(file): file.read_text("utf-8") + suffix for file, suffix in suffixes.items()}
    sources |= {str(ROOT / mutant.file): mutant.source for mutant, *_ in plans if is_isolated}

    def get_code(loader: SourceFileLoader, name: str, real: Any = SourceFileLoader.get_code) -> Any:
        path = str(Path(loader.path).resolve())
        return compile(sources[path], path, "exec") if path in sources else real(loader, name)

    pytest.MonkeyPatch().setattr(SourceFileLoader, "get_code", get_code)
    files = dict.fromkeys(test.partition("::")[0] for _, tests in plans for test in tests)
    pytest.main([*OPTIONS, *files], [MutantRunner(plans, directory, is_loaded=is_isolated)])


def find_survivors(mutants: list[Mutant], usage: Usage, quick: bool = False) -> list[Mutant]:
    plans = [build_plan(mutant, usage, QUICK_TEST_COUNT if quick else None) for mutant in mutants]
    is_isolated = len(mutants) == 1
    if not any(tests for _, tests in plans):
        return mutants
    with tempfile.TemporaryDirectory() as directory:
        process = PROCESSES.Process(
            target=run_mutants, args=(plans, Path(directory), is_isolated, quick)
        )
        process.start()
        process.join(60 + sum(sum(tests.values()) for _, tests in plans))
        process.kill()
        if not (
            result := Path(directory, "killed")
        ).exists():  # one crashed or corrupted the process
            parts = [] if is_isolated else [mutants[::2], mutants[1::2]]
            return [mutant for part in parts for mutant in find_survivors(part, usage, quick)]
        killed = json.loads(result.read_text())
    return [mutant for number, mutant in enumerate(mutants) if number not in killed]


def find_covering_tests(location: str, usage: Usage) -> list[str]:
    return [test for test, test_usage in usage.items() if location in test_usage["reached"]]


def group_mutants(mutants: list[Mutant], usage: Usage) -> list[list[Mutant]]:
    """Return batches of mutants that can share a process, and each other mutant alone."""
    patchable = [
        m for m in mutants if m.file.endswith(".m") or find_covering_tests(m.location, usage)
    ]
    groups = [patchable[i : i + BATCH_SIZE] for i in range(0, len(patchable), BATCH_SIZE)]
    return groups + [[mutant] for mutant in mutants if mutant not in patchable]


def build_plan(mutant: Mutant, usage: Usage, max_tests: int | None) -> Plan:
    # A constant or a default is run on import, and matters to every test that uses its file.
    tests = find_covering_tests(mutant.location, usage) or find_covering_tests(mutant.file, usage)
    stem = Path(mutant.file).stem
    tests = sorted(tests, key=lambda test: (stem not in test, usage[test]["seconds"]))[:max_tests]
    return mutant, {test: 6 + 4 * usage[test]["seconds"] for test in tests}


def measure_usage() -> Usage:
    """Run the tests once, and return the duration of each and the code that it reaches."""
    with tempfile.TemporaryDirectory() as directory:
        process = PROCESSES.Process(target=record_usage, args=(Path(directory, "usage"),))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit("The tests must pass before they can evaluate a mutant.")
        usage = {
            t: u for t, u in json.loads(Path(directory, "usage").read_text()).items() if len(u) > 1
        }
    for test_usage in usage.values():
        test_usage["reached"] = set(test_usage["reached"])
    return usage


def verify_runner(usage: Usage) -> None:
    """Exit unless, in each language, a wrong function is killed and an unchanged one survives."""
    for file in "ex1/computeCost.py", "reference_octave/ex1/computeCost.m":
        source = (ROOT / file).read_text("utf-8")
        unchanged, wrong = Mutant(file, 1, source), Mutant(file, 1, source.replace("2 * m", "m"))
        if find_survivors([wrong, unchanged], usage, quick=True) != [unchanged]:
            sys.exit(f"The runner does not apply mutants of {file}.")
        # A test that fails under the runner by itself would seem to kill every mutant it meets.
        every_test = {test: test_usage | {"reached": {file}} for test, test_usage in usage.items()}
        if not find_survivors([unchanged], usage if file.endswith(".py") else every_test):
            sys.exit(f"The runner fails on an unchanged {file}.")


def main(words: list[str]) -> int:
    os.chdir(ROOT)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ.pop("MLCLASS_COURSE_DATA", None)  # the score is that of a plain `make test`
    PROCESSES.set_forkserver_preload(PRELOAD)
    usage = measure_usage()

    verify_runner(usage)

    harmless = set((ROOT / "tests/tools" / "harmless_mutants.txt").read_text("utf-8").splitlines())
    mutants = list(generate_all_mutants(include_solvers=bool(words)))
    mutants = [m for m in mutants if not words or any(word in m.name for word in words)]

    def run_group(group: list[Mutant]) -> list[Mutant]:
        survivors = find_survivors(
            find_survivors(group, usage, quick=True) if group[1:] else group, usage
        )
        print("".join(f"{mutant.name}\n" for mutant in survivors), end="", flush=True)
        return survivors

    groups = group_mutants([mutant for mutant in mutants if mutant.name not in harmless], usage)
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        all_survivors = [
            mutant for survivors in pool.map(run_group, groups) for mutant in survivors
        ]

    score: Counter[tuple[str, str]] = Counter()
    for mutant in mutants:
        outcome = (
            "harmless"
            if mutant.name in harmless
            else "SURVIVED"
            if mutant in all_survivors
            else "killed"
        )
        score[Path(mutant.file).suffix, outcome] += 1
    for (suffix, outcome), count in sorted(score.items()):
        print(f"{suffix:4}{outcome:9}{count:5}")
    return bool(all_survivors)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
