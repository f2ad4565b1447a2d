"""Call .m functions in an Octave subprocess. Nothing here depends on the course."""

from mlclass._core.octave.errors import OctaveError, OctaveMissing
from mlclass._core.octave.locate import find_octave
from mlclass._core.octave.replies import Reply
from mlclass._core.octave.runner import Octave, shared_octave
from mlclass._core.octave.sources import genpath
from mlclass._core.octave.values import Handle

__all__ = [
    "Handle",
    "Octave",
    "OctaveError",
    "OctaveMissing",
    "Reply",
    "find_octave",
    "genpath",
    "shared_octave",
]
