import numpy as np

from mlclass.common.acceleration.kernels import Kernel, evaluate_on_demand
from mlclass.common.validation import Array
from mlclass.ex6.gaussianKernel import gaussianKernel
from mlclass.ex6.linearKernel import linearKernel


@evaluate_on_demand(linear=linearKernel, gaussian=gaussianKernel)
def kernel_matrix(A: Array, B: Array, kernelFunction: Kernel) -> Array:
    """K[i, j] = kernelFunction(A[i], B[j]), for every row of A and every row of B.

    Beyond the course: the result is a KernelMatrix, which evaluates K in blocks, on demand. Matrix
    products replace these loops for our linearKernel and gaussianKernel, and for a wrapper that
    only forwards its arguments to one of them.
    """
    K = np.zeros((len(A), len(B)))
    for i in range(len(A)):
        for j in range(len(B)):
            K[i, j] = kernelFunction(A[i], B[j])
    return K
