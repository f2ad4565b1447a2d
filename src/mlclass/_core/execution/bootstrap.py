"""Call a function of mlclass in an interpreter that need not have mlclass installed.

    python -P bootstrap.py MODULE:FUNCTION

Only the package becomes importable. The libraries installed beside it do not, so user code sees
just those of its own environment.
"""

import importlib.util
import pkgutil
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location(
        "mlclass", Path(__file__).parents[2] / "__init__.py"
    )
    assert spec and spec.loader
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    pkgutil.resolve_name(sys.argv[1])()
