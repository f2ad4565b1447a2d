"""Record a script in either language, and locate where two runs diverge. Course-independent."""
