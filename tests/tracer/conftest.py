from contextlib import nullcontext

import pytest

from mlclass._core.octave import Octave
from mlclass._core.tracer import script_pair


@pytest.fixture(scope="module")
def guarded_octave(tmp_path_factory):
    """A guarded session, in which every working copy is writable. `compare_scripts` uses it too."""
    directory = tmp_path_factory.mktemp("workspaces")
    session = Octave(threads=1, guarded=True, writable=directory)
    with session, pytest.MonkeyPatch.context() as patch:
        assert session.pid  # it starts here, so that its own files lie outside `directory`
        patch.setattr("tempfile.tempdir", str(directory))
        patch.setattr(script_pair, "Octave", lambda **options: nullcontext(session))
        yield session
