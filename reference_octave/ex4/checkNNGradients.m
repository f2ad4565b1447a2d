function [difference, numgrad, grad, off] = checkNNGradients(lambda = 0, hidden_layer_size = 5)
  % Check backpropagation on a small network: 3 inputs, 3 labels and 5 examples.
  %
  % lambda defaults to 0 and hidden_layer_size, which may be a vector, to 5.
  % Prints both gradients side by side and returns check_gradient's outputs.
  X = debugInitializeWeights(5, 2);
  y = [2; 3; 1; 2; 3];
  sizes = [3, hidden_layer_size(:)', 3];
  nn_params = [];
  for l = 1:numel(sizes) - 1
    nn_params = [nn_params; debugInitializeWeights(sizes(l + 1), sizes(l))(:)];
  end

  cost = @(params) nnCostFunction(params, 3, hidden_layer_size, 3, X, y, lambda);
  [difference, numgrad, grad, off] = check_gradient(cost, nn_params);

  printf("%14s %14s\n", "numerical", "analytic");
  printf("%14.9f %14.9f\n", [numgrad, grad]');
  printf("Relative difference: %g (below 1e-9 when backpropagation is right)\n", difference);
end
