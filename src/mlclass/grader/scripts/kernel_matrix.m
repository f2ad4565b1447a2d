function K = kernel_matrix(A, B, kernelFunction)
  % K(i, j) = kernelFunction(A(i, :), B(j, :)), for the SVM that a learner's script trains.
  % Like the course's solver, it recognises the two kernels by name and vectorises them.
  name = func2str(kernelFunction);
  if strcmp(name, "linearKernel")
    K = A * B';
  elseif any(strfind(name, "gaussianKernel"))
    squared_distances = max(sumsq(A, 2) + sumsq(B, 2)' - 2 * A * B', 0);
    K = kernelFunction(1, 0) .^ squared_distances;
  else
    [i, j] = ndgrid(1:rows(A), 1:rows(B));
    K = arrayfun(@(i, j) kernelFunction(A(i, :)', B(j, :)'), i, j);
  end
  if ! all(isfinite(K(:)))
    error("kernelFunction's result is NaN or Inf: correct the kernel, or scale the features");
  end
end
