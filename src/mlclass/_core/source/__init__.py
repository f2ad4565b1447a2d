"""Read, tokenise and parse Python and Octave source without running it."""
