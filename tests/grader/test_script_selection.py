"""Which scripts run, and what their runs leave out."""

from mlclass.grader import grade
from mlclass.grader.scripts.discovery import find_scripts

SIGMOID = "import numpy as np\ndef sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n"


def test_script_without_course_data_or_learner_functions_is_skipped(write_files):
    directory = write_files({
        "activation.py": SIGMOID,
        "unrelated.py": "import numpy as np\nprint(np.ones(3))",
        "importer.py": "from activation import sigmoid\nprint(sigmoid(0))",
        "reader.py": "print(open('ex1data1.txt'))",
    })  # fmt: skip
    scripts = find_scripts(sorted(directory.iterdir()))
    assert [script.file.name for script in scripts] == ["importer.py", "reader.py"]


def test_implicit_relative_import_is_outdated(write_files):
    directory = write_files({
        "lib/__init__.py": "",
        "lib/activation.py": SIGMOID,
        "lib/model.py": "from activation import sigmoid",
        "main.py": "from lib.model import sigmoid\nprint(sigmoid(0))",
    })  # fmt: skip
    [script] = grade(directory).scripts
    assert (script.verdict, script.result.explanation.location.file.name) == (
        "outdated",
        "model.py",
    )
