from mlclass.common.validation import Integers, Rows, validate_arguments
from mlclass.ex6.kernel_matrix import kernel_matrix
from mlclass.ex6.validation import TrainedModel, require_model_features


@validate_arguments(require_model_features)
def svmPredict(model: TrainedModel, X: Rows) -> Integers:
    """1 for each example with f ≥ 0, and 0 for the rest. Over the model's support vectors xᵢ:

        f(x) = Σ αᵢ yᵢ k(xᵢ, x) + b

    X is (m, n), or one example, flat or as a column; the result is (m,).

    Beyond the course: K is evaluated in blocks, by matrix products for the same kernels as in
    svmTrain.

    Octave trap: a struct's fields are a dict's keys. Our model takes model.b and model["b"] alike.
    """
    if X.shape[1] == 1 and model.X.shape[1] > 1:
        X = X.T
    K = kernel_matrix(X, model.X, model.kernelFunction)
    f = K @ (model.alphas * model.y) + model.b
    pred = (f >= 0).astype(int)
    return pred
