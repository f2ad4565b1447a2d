function [J, grad] = nnCostFunction(nn_params, input_layer_size, ...
                                    hidden_layer_size, num_labels, X, y, lambda)
  % Regularised cost and gradient of a sigmoid network. With outputs h and one-hot Y,
  %
  %   J = -sum(Y log h + (1 - Y) log(1 - h)) / m + lambda |non-bias weights|^2 / 2m.
  %
  % X is m x input_layer_size, without ones; y is m x 1, with labels 1..num_labels.
  % hidden_layer_size has an entry for each hidden layer, such as 25 or [25 10].
  % nn_params is [Theta1(:); Theta2(:); ...], and grad is laid out alike.
  m = length(y);
  Thetas = roll_weights(nn_params, [input_layer_size, hidden_layer_size(:)', num_labels]);
  Y = y == 1:num_labels;

  % Forward: a holds each layer's input, with its ones
  a = {}; h = X;
  for k = 1:length(Thetas)
    a{k} = [ones(m, 1), h];
    z = a{k} * Thetas{k}';
    h = sigmoid(z);
  end
  log_h = log(h); log_not_h = log(1 - h);
  J = -sum(sum(Y .* log_h + (1 - Y) .* log_not_h)) / m;

  % Backward: delta is the error of the units that Theta feeds
  delta = h - Y;
  grad = [];
  for k = length(Thetas):-1:1
    Theta = Thetas{k};
    Theta_grad = delta' * a{k} / m;
    if k > 1
      delta = (delta * Theta .* a{k} .* (1 - a{k}))(:, 2:end);
    end

    % Regularise all but the biases
    J += lambda / (2 * m) * sum(sum(Theta(:, 2:end) .^ 2));
    Theta_grad(:, 2:end) += lambda / m * Theta(:, 2:end);
    grad = [Theta_grad(:); grad];
  end
end
