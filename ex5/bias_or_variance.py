from typing import Literal

from mlclass.common.validation import NonNegative, validate_arguments

type Verdict = Literal["high-bias", "high-variance", "good-fit"]


@validate_arguments
def bias_or_variance(
    error_train: NonNegative, error_val: NonNegative, target: NonNegative
) -> Verdict:
    """Read the right-hand end of a learning curve, given the error that you would accept.

    High variance: the gap between the errors is wide, and is most of what misses the target.
    High bias: even the training error misses it.

    Octave trap: error_val(end) is error_val[-1].
    """
    if error_val <= target:
        return "good-fit"
    gap = error_val - error_train
    if gap > max(error_train - target, error_train / 4):
        return "high-variance"
    return "high-bias" if error_train > target else "good-fit"
