function K = kernel_matrix(A, B, kernelFunction)
  % K(i, j) = kernelFunction(A(i, :), B(j, :)), for every row of A and every row of B.
  K = kernel_by_products(A, B, kernelFunction);  % empty unless it is one of our two kernels
  if isempty(K)
    K = zeros(rows(A), rows(B));
    for i = 1:rows(A)
      for j = 1:rows(B)
        K(i, j) = kernelFunction(A(i, :)', B(j, :)');
      end
    end
  end
  if !all(isfinite(K(:)))
    error("kernelFunction's result is NaN or Inf: correct the kernel, or scale the features");
  end
end
