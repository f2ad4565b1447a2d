"""Find the statement at which a failing function departs from the course function.

1. `analysis` traces the function (`python`, `octave`), and `reference` traces the plain body.
2. `agreement` rates each of its values against the reference's.
3. `suspects` slices backward from each wrong output, and names the first value that departs.
4. `substitution` confirms that by running the function with the reference's value.
5. `faults` passes the suspects to `repair`, and the lines and the evidence to the result.
"""
