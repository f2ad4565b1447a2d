"""A rewritten .m file records the same outputs as the original, and draws the same samples."""

from contextlib import nullcontext
from textwrap import dedent

import numpy as np
import pytest

from mlclass._core.tracer import octave_recorder
from mlclass._core.tracer.dataflow import build_trace
from mlclass._core.tracer.events import MAX_OUTPUTS, EventKind
from mlclass._core.tracer.random_replay import MAX_SAMPLES, RandomSamples
from mlclass._core.tracer.working_copy import WorkingCopy

pytestmark = pytest.mark.octave


@pytest.fixture
def record(tmp_path, monkeypatch, guarded_octave):
    """Return a function that records main.m with the given text: its EventLog and its recording."""
    logs = []
    monkeypatch.setattr(
        octave_recorder,
        "build_trace",
        lambda log, table: logs.append(log) or build_trace(log, table),
    )

    def record_text(text, **options):
        (file := tmp_path / "main.m").write_text(dedent(text).lstrip())
        with WorkingCopy(tmp_path) as copy:
            recording = octave_recorder.record_octave(
                guarded_octave, file, copy, timeout=60, is_complete=True, **options
            )
            assert (copy.script_directory / file.name).read_text() == file.read_text()
        assert not logs[-1].failure
        return logs[-1], recording

    return record_text


def list_outputs(log):
    return [event[1] for event in log.events if event[0] == EventKind.OUTPUT]


def get_final_value(log, name):
    changes = [event[1] for event in log.events if event[0] == EventKind.CHANGES]
    return [step[name].data for step in changes if name in step][-1]


EVERY_FORM = """
    1;
    function y = report(stream, x)
      fprintf(stream, 'report %d\\n', x);
      if nargout, y = x; end
    end
    function title(x)
      disp(-x)
    end
    file = fopen('log.txt', 'w'); v = [1, 2]; s.a = 1; text = 'abc'; void = @(x) report(1, x);
    for k = 1:16
      fprintf('%d of %s: %.2f\\n', k, text, ... a comment
              v / 3);
      fprintf(['k = ' num2str(k) '\\n']); disp(int8(k)); plot(v, k * v, 'o');
      a = k, v(2) += k
      [low, high] = deal(k, single(k))
      if k > 14 s.a = v end
      v', v(1), text(2), k > 3
      void(k), title(k)
      report(merge(mod(k, 2), 1, file), k)
      disp(report(file, k))
      fputs(file, 'x'); eval('k + 1')
    end
    for k = 1:3, disp(k), end
"""


def test_rewriting_changes_no_event(record, monkeypatch):
    actual, _ = record(EVERY_FORM)
    monkeypatch.setattr(octave_recorder, "rewrite_files", lambda *arguments: nullcontext(1))
    expected, _ = record(EVERY_FORM)
    assert len(list_outputs(expected)) > 250
    assert list(map(repr, actual.events)) == list(map(repr, expected.events))
    assert repr(actual.files) == repr(expected.files)


def test_buffered_outputs_are_limited_by_line_and_all_summed(record):
    log, _ = record("for k = 1:3000, printf('%d', [k, 0], ones(0, 3)); x = int16(-k), end")
    *outputs, summary = list_outputs(log)
    assert len(outputs) == MAX_OUTPUTS
    assert [output.label for output in outputs[-2:]] == ["", "x"]
    assert (outputs[-1].is_in_step, summary.is_in_step) == (True, False)
    assert summary.omitted_count == 6000 - MAX_OUTPUTS
    assert summary.values[0].snapshot.data == 2 * sum(range(MAX_OUTPUTS // 2 + 1, 3001))


def test_queued_draws_are_pythons_in_order(record):
    rng, samples, expected = np.random.default_rng(0), RandomSamples(), []

    def draw(kind, *shape):
        samples.add(kind, values := rng.random(shape or None))
        expected.extend(np.ravel(values, "F"))

    for _ in range(150):
        draw("rand"), draw("rand", 2), draw("rand", 3), draw("randn", 2, 3), draw("randn")
    draw("rand", 2, 2, 2)
    for _ in range(6000):
        draw("rand")
    draw("randn", 300)
    text = """
        x = [];
        for k = 1:150
          x = [x, rand rand(2, 1)' rand(1, 3), randn([2, 3])(:)', randn(1)];
          if k == 30, clear global; end
        end
        x = [x, rand(2, 2, 2)(:)', arrayfun(@(k) rand(), 1:5600)];
        for k = 1:200, x = [x, rand(1, 2)]; end
        for k = 1:300, x(end + 1) = randn; end
    """
    log, recording = record(text, samples=samples.to_octave())
    np.testing.assert_array_equal(get_final_value(log, "x"), expected)
    assert not recording.has_unshared_samples


def test_draws_beyond_pythons_are_octaves_own_and_reported(record):
    samples = RandomSamples()
    samples.add("rand", np.full(30, 0.5))
    text = """
        rand('state', 1); x = zeros(1, 60);
        for k = 1:60, x(k) = rand; end
        rand('state', 1); own = rand(1, 60);
    """
    log, recording = record(text, samples=samples.to_octave())
    x, own = get_final_value(log, "x"), get_final_value(log, "own")
    np.testing.assert_array_equal(x, [*[0.5] * 30, *own[:30]])
    assert recording.has_unshared_samples


def test_consecutive_scalars_count_as_one_sample():
    samples = RandomSamples()
    for _ in range(MAX_SAMPLES + 1):
        samples.add("rand", 0.5)
    assert samples.to_octave()["count"].tolist() == [MAX_SAMPLES + 1]


ACCOUNT_CLASS = """
classdef Account
  properties
    total = 3;
  end
  properties (Access = private)
    key = 1;
  end
  methods
    function disp(account)
      fprintf('%d', account.total + 1);
    end
  end
end
"""


def test_objects_are_recorded_and_display_themselves(record, tmp_path):
    (tmp_path / "Account.m").write_text(ACCOUNT_CLASS)
    text = """
        ages = containers.Map({'a', 'b'}, [7, 8]); guard = onCleanup(@() 1); account = Account();
        for k = 1:20, disp(account); end
    """
    log, _ = record(text)
    assert [get_final_value(log, name) for name in ("ages.b", "account.total")] == [8, 3]
    assert [output.values[0].snapshot.data for output in list_outputs(log)] == [4] * 20
