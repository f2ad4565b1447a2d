function [difference, numgrad, grad, off] = checkCostFunction(lambda = 0)
  % Check cofiCostFunc's gradient against the numerical one, on a small random problem.
  %
  % Prints both gradients and returns check_gradient's outputs.
  [num_movies, num_users, num_features] = deal(4, 5, 3);

  % Ratings, about half of them given
  R = rand(num_movies, num_users) > 0.5;
  Y = R .* (rand(num_movies, num_features) * rand(num_users, num_features)');

  % Compare the gradients at a random point
  X = randn(num_movies, num_features);
  Theta = randn(num_users, num_features);
  cost = @(t) cofiCostFunc(t, Y, R, num_users, num_movies, num_features, lambda);
  [difference, numgrad, grad, off] = check_gradient(cost, [X(:); Theta(:)]);

  printf("%14s %14s\n", "numerical", "analytic");
  printf("%14.9f %14.9f\n", [numgrad, grad]');
  printf("Relative difference: %g (below 1e-9 when the gradient is right)\n", difference);
end
