"""The events that each recorder logs: outputs, strings, crashes and subexpressions."""

from dataclasses import replace
from textwrap import dedent

import numpy as np
import pytest

from mlclass._core.tracer import octave_recorder, python_runner
from mlclass._core.tracer.dataflow import build_trace
from mlclass._core.tracer.events import MAX_OUTPUTS, EventKind, OutputKind
from mlclass._core.tracer.printed_text import parse_numbers
from mlclass._core.tracer.working_copy import WorkingCopy
from mlclass._course.script_comparison import build_request

pytestmark = pytest.mark.octave
COUNTER = "function n = count()\n  persistent c = 0;\n  n = ++c;\nend\n"


@pytest.fixture
def record(tmp_path, monkeypatch, guarded_octave):
    """Return a function that records a file with the given text, and returns its EventLog."""
    logs = []

    def keep_log(log, get_statements):
        logs.append(log)
        return build_trace(log, get_statements)

    for module in octave_recorder, python_runner:
        monkeypatch.setattr(module, "build_trace", keep_log)

    def record_text(name, text, **options):
        file = tmp_path / name
        file.write_text(dedent(text).lstrip())
        with WorkingCopy(tmp_path) as copy:
            if file.suffix == ".m":
                options = {"timeout": 60, "is_complete": True} | options
                octave_recorder.record_octave(guarded_octave, file, copy, **options)
            else:
                request = build_request(file, 60)
                request = replace(request, settings=replace(request.settings, **options))
                python_runner.record_python(request, copy)
        return logs[-1]

    return record_text


def list_events(log, kind):
    return [event[1] for event in log.events if event[0] == kind]


def list_outputs(log, kind=OutputKind.PRINT):
    return [output for output in list_events(log, EventKind.OUTPUT) if output.kind is kind]


def list_values(output):
    return [value.snapshot.data.tolist() for value in output.values]


def get_final_values(log):
    changes = list_events(log, EventKind.CHANGES)
    return {name: snapshot.data.tolist() for step in changes for name, snapshot in step.items()}


PRINTS = {
    "main.m": """
        x = 1 / 3; name = 'abc'; s.unit = 'm';
        fprintf('Part 2: %.3f of %s\\n', x, name);
        text = sprintf('x = %.2f', x);
        disp(text);
        disp('Part 3');
    """,
    "main.py": """
        x = 1 / 3; name = 'abc'; s = {'unit': 'm'}
        print('Part 2: %.3f of %s' % (x, name))
        text = f'x = {x:.2f}'
        print(text)
        print('Part 3')
    """,
}


@pytest.mark.parametrize("name", PRINTS)
def test_prints_have_their_values_precision_and_strings(record, name):
    log = record(name, PRINTS[name])
    formatted, preformatted, literal = list_outputs(log)
    assert (list_values(formatted), formatted.strings, formatted.line) == ([1 / 3], ("abc",), 2)
    assert (formatted.values[0].resolution, formatted.values[0].is_exact) == (5e-4, True)
    assert list_values(preformatted) == [0.33]
    assert (preformatted.values[0].resolution, preformatted.values[0].is_exact) == (5e-3, False)
    assert (literal.values, literal.strings, literal.text) == ((), (), "Part 3")
    assert list_events(log, EventKind.TEXTS)[0] == {"name": "abc", "s.unit": "m"}


def test_numbers_are_parsed_with_the_resolution_of_their_last_digit():
    numbers = parse_numbers("x2 = -1.50, 3e-4; 7 of v1.2.3, .5 Inf information")
    assert [number[:2] for number in numbers] == [
        (-1.5, 0.005), (3e-4, 5e-5), (7, 0.5), (0.5, 0.05), (np.inf, 0),
    ]  # fmt: skip


def test_octave_displays_are_outputs(record):
    log = record("main.m", "x = [1, 2]\nx * 2\ns.a = int8(3)\ndisp(x > 1)\ny = 4;")
    assert [(output.label, list_values(output)) for output in list_outputs(log)] == [
        ("x", [[1, 2]]), ("ans", [[2, 4]]), ("s", [3]), ("", [[0, 1]]),
    ]  # fmt: skip


def test_a_print_inside_an_argument_keeps_its_own_values(record):
    text = "def f():\n    print(2 + 0)\n    return 3\nprint(1 + 0, f())\nz = [2, 1].sort()"
    log = record("main.py", text)
    assert list(map(list_values, list_outputs(log))) == [[2], [1, 3]]
    assert list_events(log, EventKind.TEXTS) == [{"z": None}]


LONG_LOOPS = {
    "main.m": "for k = 1:1010\n  fprintf('%d\\n', -k);\nend",
    "main.py": "for k in range(1, 1011):\n    print(-k)",
}


@pytest.mark.parametrize("name", LONG_LOOPS)
def test_late_outputs_are_recorded_and_then_summed(record, name):
    *outputs, summary = list_outputs(record(name, LONG_LOOPS[name]))
    assert [list_values(output) for output in outputs] == [[-k] for k in range(1, MAX_OUTPUTS + 1)]
    assert (outputs[0].is_in_step, outputs[-1].is_in_step) == (True, False)
    assert (summary.omitted_count, list_values(summary)) == (10, [sum(range(1001, 1011)) / 2])


PLOTS = {
    "main.m": """
        x = [1, 2, 3]; z = [1, 2, 3; 4, 5, 7];
        plot(x, 2 * x, 'r--', x, 3 * x, 'LineWidth', 2);
        scatter(x, -x, 30);
        hist(x, 5);
        contour(x, [0, 1], z, 20);
        imagesc(z, [0, 9]);
        bar(x, x + 1, 0.5);
    """,
    "main.py": """
        import matplotlib.pyplot as plt, numpy as np
        x = np.array([1, 2, 3]); z = np.array([[1, 2, 3], [4, 5, 7]])
        plt.plot(x, 2 * x, 'r--', x, 3 * x, linewidth=2)
        figure, (first, second, third) = plt.subplots(3, sharey=True)
        first.scatter(x, y=-x, s=30)
        counts, edges, patches = second.hist(x, 5)
        third.contour(x, range(2), z, 20)
        plt.imshow(z, vmin=0, vmax=9, cmap=plt.cm.get_cmap("gray"))
        plt.bar(x, x + counts.sum() / 3, 0.5)
        plt.savefig('plot.png'); plt.pause(60); plt.show()
    """,
}


@pytest.mark.parametrize("name", PLOTS)
def test_plotted_data_are_recorded_without_style(record, name):
    log = record(name, PLOTS[name])
    x, z = [1, 2, 3], [[1, 2, 3], [4, 5, 7]]
    assert [(plot.label, list_values(plot)) for plot in list_outputs(log, OutputKind.PLOT)] == [
        ("plot", [x, [2, 4, 6]]),
        ("plot", [x, [3, 6, 9]]),
        ("scatter", [x, [-1, -2, -3]]),
        ("hist", [x]),
        ("contour", [x, [0, 1], z]),
        ("imagesc", [z]),
        ("bar", [x, [2, 3, 4]]),
    ]
    assert not (log.failure or log.files or list_events(log, EventKind.CRASH))


def test_matplotlib_is_a_stub_unless_plots_are_recorded(record):
    text = "import matplotlib.pyplot as plt\nplt.plot([1, 2])"
    assert list_outputs(record("main.py", text), OutputKind.PLOT)
    assert not list_outputs(record("main.py", text, uses_matplotlib=False), OutputKind.PLOT)


@pytest.mark.parametrize("module", ["numpy", "matplotlib.pyplot"])
def test_only_the_libraries_that_a_script_imports_are_preloaded(tmp_path, module):
    (script := tmp_path / "main.py").write_text(f"import {module}")
    request = replace(build_request(script, 60), minimisers=())
    assert python_runner._list_libraries(request) == [module]


FILES = {
    "main.m": """
        table = [1.5, 2; 3, 4];
        csvwrite('table.csv', table);
        file = fopen('log.txt', 'w');
        fprintf(file, 'mean %.2f\\n', mean(table(:)) + 0.001);
        save('-v7', 'table.mat', 'table');
    """,
    "main.py": """
        import numpy as np, scipy.io
        table = np.array([[1.5, 2], [3, 4]])
        np.savetxt('table.csv', table, delimiter=',')
        file = open('log.txt', 'w')
        print(f'mean {table.mean() + 0.001:.2f}', file=file)
        scipy.io.savemat('table.mat', {'table': table})
    """,
}


@pytest.mark.parametrize("name", FILES)
def test_written_files_are_read_even_if_left_open(record, name):
    log = record(name, FILES[name])
    table = [[1.5, 2], [3, 4]]
    contents = {file.label: list_values(file) for file in log.files}
    assert contents == {"table.csv": [table], "log.txt": [2.63], "table.mat": [table]}
    assert list_events(log, EventKind.WRITE) == ["table.csv", "log.txt", "log.txt", "table.mat"]
    assert not list_outputs(log)


def test_octave_keeps_ans(record):
    text = "1 + 1;\nfor k = 1:20\n  ans + k;\nend\ntotal = ans;\nclear ans\n"
    text += "lacks = !exist('ans', 'var');"
    values = get_final_values(record("main.m", text))
    assert (values["total"], values["lacks"]) == (212, 1)


def test_clear_all_resets_the_program_and_leaves_breakpoints_removable(record, tmp_path):
    (tmp_path / "count.m").write_text(COUNTER)
    text = """
        global g; g = 1; a = count(); b = 2; c = 3;
        clear b
        fprintf('%d', exist('b', 'var'), c);
        clear all
        global g
        fprintf('%d', exist('a', 'var'), numel(g), count());
        for k = 1:300000
          total = k;
        end
    """
    # With its breakpoint left in place, the loop exceeds the time limit.
    log = record("main.m", text, timeout=10)
    assert list(map(list_values, list_outputs(log))) == [[0, 3], [0, 0, 1]]


def test_subexpressions_repeat_no_side_effect_or_random_draw(record, tmp_path):
    (tmp_path / "count.m").write_text(COUNTER)
    text = """
        x = [1, 2, 3]; f = @(v) v + rand();
        y = sum(x(2:end)) * rand() + count() + f(1) + x(end - 1);
        after = [rand(), count()];
    """
    log = record("main.m", text, subexpression_lines=[(tmp_path / "main.m", 2)])
    parts = list_events(log, EventKind.SUBEXPRESSION)
    assert [(part.code, part.snapshot.data.tolist()) for part in parts] == [
        ("x(2:end)", [2, 3]), ("sum(x(2:end))", 5), ("x(end - 1)", 2),
    ]  # fmt: skip
    assert get_final_values(log) == get_final_values(record("main.m", text))


def test_python_continues_after_a_crash_but_not_in_a_function(record):
    text = """
        def divide(x):
            y = x / 0
            return 1
        def main():
            a = divide(1)
            try:
                divide(2)
            except ZeroDivisionError:
                print(5 + 0)
            print(6 + 0)
        main()
    """
    log = record("main.py", text)
    [crash] = list_events(log, EventKind.CRASH)
    assert [statement.line for statement in crash.stack] == [5, 2]
    assert list(map(list_values, list_outputs(log))) == [[5], [6]]
    assert not log.failure


def test_a_loop_that_a_crash_would_make_endless_is_abandoned(record):
    log = record("main.py", "k = 0\nwhile k < 3:\n    k = k + step\nprint(k)")
    assert list_values(*list_outputs(log)) == [0]
    assert not log.failure


def test_outdated_calls_run_and_are_listed(record, tmp_path):
    text = """
        import numpy as np, pandas as pd
        from scipy.integrate import simps
        from sklearn.preprocessing import OneHotEncoder
        print('%f' % np.ones(1), np.trapz([1, 3]), simps([0, 1, 4]) * 3)
        print(np.in1d([1, 2], [2]), np.isnan(np.NAN))
        X = pd.DataFrame(np.ones((2, 1))).values
        X[0, 0] = 3
        y = pd.Series([1.0, 2.0]).values
        y -= 1
        print(OneHotEncoder(sparse=False).fit_transform(np.matrix(X)), y)
    """
    log = record("main.py", text)
    assert list(map(list_values, list_outputs(log))) == [
        [1, 2, 8], [[False, True], True], [[[0, 1], [1, 0]], [0, 1]],
    ]  # fmt: skip
    assert [use.line for use in log.outdated_uses] == [2, 4, 4, 5, 5, 7, 9, 10, 10]
    assert {use.file for use in log.outdated_uses} == {str(tmp_path / "main.py")}


RARE_BRANCHES = {
    "main.m": """
        count = 0;
        for k = 1:3000
          if mod(k, 500) == 0
            count = count + k;
          end
        end
    """,
    "main.py": """
        count = 0
        for k in range(1, 3001):
            if k % 500 == 0:
                count = count + k
    """,
}


@pytest.mark.parametrize("name", RARE_BRANCHES)
def test_a_long_loop_logs_few_events_but_every_rare_branch(record, name):
    log = record(name, RARE_BRANCHES[name])
    changes = list_events(log, EventKind.CHANGES)
    counts = [step["count"].data for step in changes if "count" in step]
    assert counts == [0, 500, 1500, 3000, 5000, 7500, 10500]
    assert len(log.events) < 100


def test_python_2_evaluates_a_reply(record):
    text = "n = input()\ntext = raw_input()\nprint 'twice', 2 * n, text"
    [output] = list_outputs(record("main.py", text, replies=("1 + 2", "yes")))
    assert (list_values(output), output.strings) == ([6], ("yes",))


def test_names_of_old_star_imports_are_resolved(record):
    text = """
        from numpy import *
        from scipy import *
        _lambda = product(real(ifft(fft([2.0, 3.0]))))
        undefined = ix
    """
    log = record("main.py", text)
    assert get_final_values(log)["_lambda"] == 6
    assert [use.line for use in log.outdated_uses] == [3, 3, 3]
    assert [crash.is_undefined for crash in list_events(log, EventKind.CRASH)] == [True]
