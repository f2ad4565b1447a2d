function p = predict(Theta1, Theta2, X)
  % The label of each example's largest output in a network with one hidden layer.
  %
  % Theta1 is H x (n + 1) and Theta2 is K x (H + 1), with the biases in column 1.
  % X is m x n, without ones; p is m x 1. The lowest label wins a tie.
  a1 = [ones(rows(X), 1), X];
  a2 = [ones(rows(X), 1), sigmoid(a1 * Theta1')];
  h = sigmoid(a2 * Theta2');
  [~, p] = max(h, [], 2);
end
