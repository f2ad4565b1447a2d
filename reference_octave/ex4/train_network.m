function [Thetas, costs] = train_network(X, y, hidden_layer_size, num_labels, lambda, ...
                                         max_iter = 50, initial_nn_params)
  % Minimise nnCostFunction by max_iter (default 50) fmincg searches.
  %
  % X is m x n, without ones; y is m x 1, with labels 1..num_labels. The start is
  % initial_nn_params, or else random. Thetas is a cell of weight matrices, ready for
  % predict_network; costs holds the cost after each successful search.
  n = columns(X);
  sizes = [n, hidden_layer_size(:)', num_labels];
  if nargin < 7
    initial_nn_params = random_weights(sizes);
  end

  cost = @(params) nnCostFunction(params, n, hidden_layer_size, num_labels, X, y, lambda);
  [nn_params, costs] = fmincg(cost, initial_nn_params, struct("MaxIter", max_iter));
  Thetas = roll_weights(nn_params, sizes);
end

function nn_params = random_weights(sizes)
  nn_params = [];
  for k = 1:length(sizes) - 1
    epsilon = sqrt(6 / (sizes(k) + sizes(k + 1)));
    nn_params = [nn_params; randInitializeWeights(sizes(k), sizes(k + 1), epsilon)(:)];
  end
end
