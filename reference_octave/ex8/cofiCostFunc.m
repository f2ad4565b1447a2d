function [J, grad] = cofiCostFunc(params, Y, R, num_users, num_movies, num_features, lambda)
  % Collaborative filtering's cost, and its gradient, which is unrolled as params is.
  %
  % params is [X(:); Theta(:)], with a row of features for each movie and each user.
  % Y and R are num_movies x num_users. Y(i, j) counts only where R(i, j) is 1.
  split = num_movies * num_features;
  X = reshape(params(1:split), num_movies, num_features);
  Theta = reshape(params(split + 1:end), num_users, num_features);

  % The cost, over the rated entries alone
  errors = R .* (X * Theta' - Y);
  J = sum(sumsq(errors)) / 2 + lambda / 2 * sumsq(params);

  % The gradient
  X_grad = errors * Theta + lambda * X;
  Theta_grad = errors' * X + lambda * Theta;
  grad = [X_grad(:); Theta_grad(:)];
end
