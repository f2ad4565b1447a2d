"""Recording a driver's calls."""

import numpy as np
import pytest

from mlclass.parity.project.recording import LIMITS

pytestmark = pytest.mark.octave

PROJECT = """
== pyproject.toml
[tool.mlclass]
drivers = ["examples/main.m", "examples/second-run.m"]
port = "port.py"
replies = ["[1 2]"]
== port.py
== examples/main.m
clear all; addpath(fullfile(fileparts(mfilename("fullpath")), "..", "src"));
reset_workspace(1); global GAIN; GAIN = 3;
for k = 1:20000, limit(k); end
describe(input("v? ")); describe(1, {}, "a"); describe();
try, fail(1); end
assert(fail(0), 0);
factorial_of(4); tools.twice(2);
assert(choose(1) + choose(2) + choose(3), 6);
exit;
== examples/second-run.m
1;
function y = local(x), y = -x; end
local(5); pause;
== src/limit.m
function y = limit(x)
  y = x;
  if (x == 12345) y = 0; end
== src/describe.m
function varargout = describe(first, ~, varargin)
  % It sees its own call.
  varargout = {nargin, hidden()};
  return
end
== src/private/hidden.m
function y = hidden, global GAIN
  y = GAIN; end
== src/fail.m
function y = fail(x)
  if x, error("no"); end, y = x;
endfunction
== src/factorial_of.m
function y = factorial_of(n)
  if n < 2, y = 1; return, elseif n > 9, else y = n * factorial_of(n - 1); end
end
== src/reset_workspace.m
function y = reset_workspace(x)
  clear all
  y = 1;
end
== src/+tools/twice.m
function y = twice(x)
  y = 2 * x;
end
== src/choose.m
function y = choose(x)
  switch x
    case 1
      y = 1;
    case {2}, y = 2;
    otherwise
      y = 3;
  end
  hold on
"""


@pytest.fixture(scope="module")
def calls(open_checker):
    return {function.name: calls for function, calls in open_checker(PROJECT).context.calls.items()}


def list_arguments(calls):
    return [call.arguments[0].item() for call in calls.sample]


def test_every_call_is_counted_and_few_are_kept(calls):
    assert calls["limit"].count == 20_000
    assert len(calls["limit"].sample) < 2 * LIMITS["CALLS_PER_QUOTA"]
    assert max(list_arguments(calls["limit"])) > 10_000


def test_a_branch_that_is_taken_once_is_in_the_sample(calls):
    assert 12345 in list_arguments(calls["limit"])


def test_optional_arguments_and_varargout(calls):
    sample = calls["describe"].sample
    assert [len(call.arguments) for call in sample] == [1, 3, 0]
    assert sample[0].arguments[0].tolist() == [[1, 2]]
    assert [np.ravel(call.outputs).tolist() for call in sample] == [[1, 3], [3, 3], [0, 3]]
    assert sample[0].global_variables == {"GAIN": 3}


def test_a_call_that_raises_or_clears_its_variables_is_not_kept(calls):
    assert (calls["fail"].count, list_arguments(calls["fail"])) == (2, [0])
    assert calls["reset_workspace"].sample == []


def test_each_kind_of_function_is_recorded(calls):
    assert list_arguments(calls["factorial_of"]) == [1, 2, 3, 4]
    assert [len(calls[name].sample) for name in ("hidden", "twice", "local", "choose")] == [
        3,
        1,
        1,
        3,
    ]
