"""The exercises of the Machine Learning course in NumPy, and tools for porting Octave code."""
