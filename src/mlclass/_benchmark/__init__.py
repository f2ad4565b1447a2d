"""Time mlclass beside Octave and scikit-learn, on the workloads of the function registry."""
