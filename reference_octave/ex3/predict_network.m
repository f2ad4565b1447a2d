function p = predict_network(Thetas, X)
  % The label of each example's largest output in a network of any depth.
  %
  % Thetas is a cell of weight matrices, each units out x (units in + 1).
  % X is m x n, without ones; p is m x 1. The lowest label wins a tie.
  a = X;
  for l = 1:length(Thetas)
    a = sigmoid([ones(rows(a), 1), a] * Thetas{l}');
  end
  [~, p] = max(a, [], 2);
end
