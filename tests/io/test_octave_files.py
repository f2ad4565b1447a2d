"""Files that a live Octave wrote, in each format of `save`."""

import io
import struct
import subprocess

import numpy as np
import pytest
from scipy.io import savemat

from mlclass._core.octave import find_octave
from mlclass.common.io import load

SCRIPT = r"""
X = [pi, -1/3, 1e-300; NaN, Inf, NA]; y = [10; 1; 2]; s = 0.1; name = 'ex 3';
for format = {'-text', '-v4', '-v6', '-v7', '-binary', '-float-binary', '-hdf5', '-zip'}
  save(format{1}, [format{1}(2:end) '.mat'], 'X', 'y', 's', 'name');
end
save plain.mat X y s name
save -ascii ascii.txt X
save -ascii -double -tabs double.txt X
csvwrite('csv.txt', X);

global g; g = 3; row = 0:0.1:0.3; down = 10:-3:0; empty = zeros(0, 3); I = 2 * eye(2, 3);
cube = reshape(1:12, 2, 3, 2); flags = [true, false; false, false]; yes = true;
bytes = uint8([1, 2; 3, 255]); big = intmax('int64'); one = single(1.5); few = single([1, 2]);
thin = sparse([0, 2; 3, 0]); note = sprintf('two\n# name: lines'); blank = ''; words = ['ab'; 'cd'];
Thetas = {[1, 2; 3, 4], 'a'; 5, [6, 7]}; fit.theta = [1; 2]; fit.J = 4; none = [];
pos = find([1; 0; 1] == 1); P = eye(3)([2, 3, 1], :); opts = struct();
runs = struct('J', {1, sparse(2)});
kinds = {'pos', 'P', 'opts', 'runs', ...
         'g', 'row', 'down', 'empty', 'I', 'cube', 'flags', 'yes', 'bytes', 'big', 'one', ...
         'few', 'thin', 'note', 'blank', 'words', 'Thetas', 'fit', 'none'};
save('-text', 'kinds-text.mat', kinds{:}); save('-v7', 'kinds-v7.mat', kinds{:});

z = [1 + 2i, 3]; inside = {1, struct('z', z)};
for format = {'-text', '-v4', '-v7'}
  save(format{1}, ['complex' format{1} '.mat'], 'z', 'X');
end
save -v7 complex-inside.mat inside X
f = @(x) x * s + y; h = {@sin}; save handle.mat f h X
"""
X = np.array([[np.pi, -1 / 3, 1e-300], [np.nan, np.inf, np.nan]])


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("saved")
    command = [*find_octave().command, "--norc", "--quiet", "--eval", SCRIPT]
    subprocess.run(command, cwd=directory, check=True, capture_output=True, timeout=60)
    return directory


def assert_identical(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("format", ["plain", "text", "v4", "v6", "v7"])
def test_variables_round_trip_exactly(directory, format):
    actual = load(directory / f"{format}.mat")
    assert list(actual) == ["X", "y", "s", "name"]
    assert_identical(actual["X"], X)
    assert_identical(actual["y"], np.array([[10.0], [1], [2]]))
    assert_identical(actual["s"], np.array([[0.1]]))
    assert actual["name"] == "ex 3"


def test_tables(directory):
    assert_identical(load(directory / "double.txt"), X)
    np.testing.assert_allclose(load(directory / "csv.txt"), X, rtol=1e-15)  # 16 digits
    np.testing.assert_allclose(load(directory / "ascii.txt"), X, rtol=5e-9)  # 9 digits


@pytest.mark.parametrize("format", ["text", "v7"])
def test_every_variable_type(directory, format):
    actual = load(directory / f"kinds-{format}.mat")
    expected = {
        "g": [[3.0]],
        "pos": [[1.0], [3]],
        "P": np.eye(3)[[1, 2, 0]],
        "row": [[0, 0.1, 0.2, 0.3]],
        "down": [[10.0, 7, 4, 1]],
        "empty": np.zeros((0, 3)),
        "none": np.zeros((0, 0)),
        "I": 2 * np.eye(2, 3),
        "cube": np.arange(1.0, 13).reshape((2, 3, 2), order="F"),
        "flags": [[True, False], [False, False]],
        "yes": [[True]],
        "bytes": np.uint8([[1, 2], [3, 255]]),
        "big": [[2**63 - 1]],
        "one": np.float32([[1.5]]),
        "few": np.float32([[1, 2]]),
        "thin": [[0.0, 2], [3, 0]],
        "words": ["ab", "cd"],
    }
    for name, value in expected.items():
        assert_identical(actual[name], np.array(value))
    assert (actual["note"], actual["blank"]) == ("two\n# name: lines", "")
    assert actual["opts"] == {}
    assert_identical(actual["runs"]["J"][0, 1], np.array([[2.0]]))
    assert actual["Thetas"][0, 1] == "a"
    assert_identical(actual["Thetas"][1, 1], np.array([[6.0, 7]]))
    assert_identical(actual["fit"]["theta"], np.array([[1.0], [2]]))


@pytest.mark.parametrize("format", ["binary", "float-binary", "hdf5", "zip"])
def test_unsupported_format_error_gives_the_save_command(directory, format):
    with pytest.raises(ValueError, match=r'not supported.*save\("-v7"'):
        load(directory / f"{format}.mat")


@pytest.mark.parametrize(
    ("format", "pattern"),
    [
        ("handle", "f: a function handle"),
        ("complex-text", "z: a complex"),
        ("complex-v4", "z: a complex"),
        ("complex-v7", "z: a complex"),
        ("complex-inside", "inside: a complex"),
    ],
)
def test_unsupported_variable_is_named_and_others_load(directory, format, pattern):
    with pytest.raises(ValueError, match=f"variable {pattern}"):
        load(directory / f"{format}.mat")
    assert_identical(load(directory / f"{format}.mat", "X")["X"], X)


def test_captured_variable_is_not_a_top_level_variable(directory):
    with pytest.raises(ValueError, match=r"no variable named y, only f, h, X$"):
        load(directory / "handle.mat", "y")


def test_a_handle_saved_by_matlab(tmp_path):
    savemat(path := tmp_path / "handle.mat", {"X": X})
    savemat(body := io.BytesIO(), {"body": {"function": "sin"}})
    # Flags with class 16, a size of 1x1 and the name f; then a struct that describes it.
    handle = struct.pack("<8I2H4s", 6, 8, 16, 0, 5, 8, 1, 1, 1, 1, b"f") + body.getvalue()[128:]
    path.write_bytes(path.read_bytes() + struct.pack("<II", 14, len(handle)) + handle)
    with pytest.raises(ValueError, match="variable f: a function handle"):
        load(path)
    assert_identical(load(path, "X")["X"], X)


@pytest.mark.parametrize(("format", "pattern"), [("text", "variable y"), ("v7", "cannot be read")])
def test_truncated_file(directory, tmp_path, format, pattern):
    data = (directory / f"{format}.mat").read_bytes()
    (tmp_path / "cut.mat").write_bytes(
        data[: data.index(b" 10\n") + 4 if format == "text" else 170]
    )
    with pytest.raises(ValueError, match=pattern):
        load(tmp_path / "cut.mat")
