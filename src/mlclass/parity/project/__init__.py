"""Compare the port of a whole Octave project with it, on the calls that its drivers make."""
