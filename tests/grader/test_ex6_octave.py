"""Exercise 6's .m homework, whose supplied files are replaced by the reference's."""

import pytest

from mlclass._course.registry import SPECS_BY_KEY
from mlclass.grader import grade
from mlclass.grader.references import compare_directory

SEARCH = """function [C, sigma] = dataset3Params(X, y, Xval, yval)
  best = Inf;
  for c = [0.01 0.03 0.1 0.3 1 3 10 30]
    for s = [0.01 0.03 0.1 0.3 1 3 10 30]
      model = svmTrain(X, y, c, @(x1, x2) gaussianKernel(x1, x2, s));
      e = mean(svmPredict(model, Xval) ~= yval);
      if e <= best  % so it keeps the last of those that tie
        best = e; C = c; sigma = s;
      end
    end
  end
end
"""
TEMPLATE = """function word_indices = processEmail(email_contents)
  vocabList = getVocabList();
  word_indices = [];
  while length(email_contents) > 0
    [str, email_contents] = strtok(email_contents);
    str = porterStemmer(str);
  end
end
"""
FEATURES = """function x = emailFeatures(word_indices)
  x = zeros(1899, 1);
  for i = 1:length(word_indices)
    x(i) = 1;
  end
end
"""
KERNEL = "function k = gaussianKernel(a, b, s)\n  k = exp(-sumsq(a(:) - b(:)) / 2 / s ^ 2);\nend\n"


@pytest.mark.octave
def test_homework_is_graded_with_the_reference_solver_and_vocabulary(
    write_files, no_octave_repairs
):
    files = {"dataset3Params": SEARCH, "processEmail": TEMPLATE, "emailFeatures": FEATURES}
    files["gaussianKernel"] = KERNEL
    for name in "svmTrain", "getVocabList":
        files[name] = (
            f'function out = {name}(varargin)\n  error("the replaced copy was run");\nend\n'
        )
    report = grade(
        write_files({f"ex6/{name}.m": text for name, text in files.items()}), scripts=False
    )
    assert {f.name: " ".join([f.verdict, *f.mistakes]) for f in report.functions} == {
        "gaussianKernel": "right",
        "dataset3Params": "right",
        "processEmail": "not-attempted",
        "emailFeatures": "wrong positions_for_indices",
    }


@pytest.mark.octave
def test_homework_may_fix_the_length_of_the_courses_vocabulary(write_files):
    reference = SPECS_BY_KEY["ex6/processEmail"].m_file.read_text()
    files = {
        "ex6/processEmail.m": reference.replace("(words, vocabList)", "(words, vocabList(1:1899))"),
        "ex6/emailFeatures.m": FEATURES.replace("x(i)", "x(word_indices(i))"),
    }
    report = grade(write_files(files), scripts=False)
    assert [f.verdict for f in report.functions] == ["right", "right"]
    assert "edge-cases-unhandled" not in {
        note.code for f in report.functions for note in f.result.notes
    }


@pytest.mark.octave
def test_supplied_getVocabList_is_compared_with_its_own_vocabulary(write_files, octave):
    code = 'function v = getVocabList()\n  v = strsplit(fileread("vocab.txt"))(2:2:end)(:);\nend\n'
    files = {"getVocabList.m": code, "vocab.txt": "1\tfree\n2\toffer\n"}
    assert [f.verdict for f in compare_directory(octave, write_files(files), ["ex6"])] == ["right"]


@pytest.mark.octave
@pytest.mark.parametrize(("comparison", "verdict"), [("e <= best", "right"), ("e >= 0", "wrong")])
def test_search_is_judged_on_its_own_grid(write_files, no_octave_repairs, comparison, verdict):
    source = SEARCH.replace("0.01 0.03 0.1 0.3 1 3 10 30", "0.001 0.3 1 5")
    directory = write_files({"dataset3Params.m": source.replace("e <= best", comparison)})
    assert [f.verdict for f in grade(directory, scripts=False).functions] == [verdict]
