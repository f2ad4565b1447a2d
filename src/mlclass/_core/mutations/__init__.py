"""Small edits of Python and Octave source, for repair and for mutation testing.

Edits are generated from tokens, so one mechanism serves both languages and code that does not
parse. `candidates.py` and `syntax.py` propose repairs for `check`, and `counterparts.py` adds those
for `compare`; `mutation_testing.py` injects faults.
"""
