"""Check that a Python function gives the same answers as a .m file in a live Octave."""

# Lazy, because every pytest run imports this package for its plugin.
lazy from mlclass._core.octave import Handle, Octave, OctaveError, OctaveMissing, genpath
lazy from mlclass.parity.assertion import assert_parity

__all__ = ["Handle", "Octave", "OctaveError", "OctaveMissing", "assert_parity", "genpath"]
