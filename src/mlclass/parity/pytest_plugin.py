"""The fixtures, the marker, and the tests for `[tool.mlclass]`.

pytest loads this wherever mlclass is installed, so it does nothing until one of them is used.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

# pytest reads every attribute of a plugin, which would resolve a `lazy import` and load NumPy in
# every test run. So the functions that need more of mlclass import it themselves.
if TYPE_CHECKING:
    from mlclass._core.octave import Octave
    from mlclass.parity.project.settings import ProjectSettings

TABLE_FILE = "pyproject.toml"
BENCHMARK_ROUNDS, ROUND_SECONDS = 5, 0.05


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "octave: needs a live Octave, and fails without one (leave out: -m 'not octave')"
    )


@pytest.hookimpl(tryfirst=True)  # before -m deselects
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if _uses_octave_fixture(item):
            item.add_marker("octave")
        if "parity_benchmark" in getattr(item, "fixturenames", ()):
            item.add_marker("octave")
            own = item.get_closest_marker("benchmark")
            options = {**(own.kwargs if own else {}), "timer": _clock}
            item.add_marker(pytest.mark.benchmark(**options), append=False)


def pytest_sessionstart(session: pytest.Session) -> None:
    """Collect the table's tests with those in `testpaths`."""
    config, file = session.config, session.config.rootpath / TABLE_FILE
    if config.args_source is pytest.Config.ArgsSource.TESTPATHS and _read_settings(file):
        config.args.append(str(file))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name != TABLE_FILE or not (settings := _read_settings(file_path)):
        return None
    from mlclass.parity.project.pytest_items import ProjectFile

    return ProjectFile.from_parent(parent, path=file_path, settings=settings)


def _read_settings(file: Path) -> ProjectSettings | None:
    if not (file.is_file() and b"mlclass" in file.read_bytes()):
        return None
    from mlclass.parity.project.settings import read_settings

    try:
        return read_settings(file)
    except ValueError as error:
        raise pytest.UsageError(str(error)) from None


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = (
        r for key in ("passed", "failed", "skipped") for r in terminalreporter.getreports(key)
    )
    rows = [dict(getattr(r, "user_properties", ())) for r in reports if TABLE_FILE in r.nodeid]
    if flags := [row["ported"] for row in rows if "ported" in row]:
        terminalreporter.write_line(
            f"mlclass: {sum(flags)} of {len(flags)} .m functions are ported"
        )


def _uses_octave_fixture(item: pytest.Item) -> bool:
    """Return whether `octave` resolves to this plugin's fixture, and is not shadowed."""
    info = getattr(item, "_fixtureinfo", None)  # pytest has no public way to ask
    for definition in reversed(getattr(info, "name2fixturedefs", {}).get("octave", ())):
        if "octave" not in definition.argnames:  # otherwise it wraps the next definition
            return definition.func.__module__ == __name__
    return False


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("octave"):
        _require_octave()


@pytest.fixture(scope="session")
def octave() -> Iterator[Octave]:
    """A live Octave: one for each pytest process, shared with assert_parity."""
    from mlclass._core.octave import shared_octave

    _require_octave()
    with shared_octave() as shared:
        yield shared


class _ReportedClock:
    """pytest-benchmark's timer. It advances by the times that other processes have measured."""

    __name__ = "reported_clock"
    seconds = 0.0

    def __call__(self) -> float:
        return self.seconds


_clock = _ReportedClock()


@pytest.fixture(params=["port", "Octave"])
def parity_benchmark(request: pytest.FixtureRequest, benchmark: Any) -> Callable[[str], None]:
    """A function that times the named .m function of `[tool.mlclass]` on its recorded calls.

    The test runs once for the port and once for Octave, and fails unless the two agree.
    """
    from mlclass.parity.project.pytest_items import get_checker
    from mlclass.parity.project.settings import find_table_file
    from mlclass.parity.project.timing import FunctionTimer

    def time_function(name: str) -> None:
        file = find_table_file(request.path.parent)
        if not (file and (settings := _read_settings(file))):
            pytest.fail(f"parity_benchmark needs [tool.mlclass] in {TABLE_FILE}", pytrace=False)
        checker = get_checker(request.config, file, settings)
        functions = {function.name: function for function in checker.functions}
        if name not in functions:
            pytest.fail(f"{name!r} is none of the .m functions {[*functions]}", pytrace=False)
        try:
            timer = FunctionTimer(checker, functions[name])
        except RuntimeError as error:
            raise pytest.fail.Exception(f"{name} was not timed. {error}", pytrace=False) from None
        measure = timer.time_port if request.param == "port" else timer.time_octave

        def run_round() -> None:
            _clock.seconds += measure(ROUND_SECONDS)

        benchmark.group, _clock.seconds = benchmark.group or name, 0.0
        benchmark.extra_info["calls"] = len(timer.calls)
        benchmark.pedantic(run_round, rounds=BENCHMARK_ROUNDS)

    return time_function


def _require_octave() -> None:
    from mlclass._core.octave.locate import OctaveMissing, find_octave, require_oct2py

    try:
        find_octave()
        require_oct2py()
    except OctaveMissing as missing:
        raise pytest.fail.Exception(str(missing), pytrace=False) from None
