"""Faults that only a script shows. A rule takes `Evidence`, and yields a diagnostic per fault."""
