from mlclass.common.validation import Vector, validate_arguments


@validate_arguments(x1="n", x2="n")
def linearKernel(x1: Vector, x2: Vector) -> float:
    """The dot product of two examples: sim = x1ᵀx2.

    x1 and x2 are (n,), or rows or columns.

    Octave trap: x1' * x2 is x1 @ x2. With *, NumPy multiplies entry by entry.
    """
    sim = x1 @ x2
    return sim
