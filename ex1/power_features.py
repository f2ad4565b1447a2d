from mlclass.common.validation import Array, Vector, constraint, validate_arguments


@constraint
def require_real_powers(x: Array, powers: Array) -> None:
    for power in powers.tolist():
        if power % 1 > 0 and x.min() < 0:
            raise ValueError(f"x holds {x.min():g}, which has no real power {power:g}")
        if power < 0 and not x.all():
            raise ValueError(f"x holds 0, which has no power {power:g}")


@validate_arguments(require_real_powers)
def power_features(x: Vector, powers: Vector) -> Array:
    """Features for polynomial regression: column j is x ** powers[j], and 0.5 is the square root.

    x is (m,), and the result is (m, len(powers)), without ones.

    Octave trap: a fractional power of a negative number is complex there, and NaN in NumPy.
    """
    X_power = x[:, None] ** powers
    return X_power
