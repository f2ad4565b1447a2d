function [X, Theta, costs] = train_recommender(Y, R, num_features, lambda, ...
                                               max_iter = 100, initial_params = [])
  % Minimise cofiCostFunc by max_iter fmincg searches. X * Theta' predicts Y.
  %
  % Y and R are movies x users. The start is initial_params, or else standard normal.
  % costs holds the cost after each successful search.
  [num_movies, num_users] = size(Y);
  if isempty(initial_params)
    initial_params = randn((num_movies + num_users) * num_features, 1);
  end

  % Train
  [params, costs] = fmincg( ...
    @(t) cofiCostFunc(t, Y, R, num_users, num_movies, num_features, lambda), ...
    initial_params, ...
    struct("MaxIter", max_iter));

  % Roll the result back into matrices
  split = num_movies * num_features;
  X = reshape(params(1:split), num_movies, num_features);
  Theta = reshape(params(split + 1:end), num_users, num_features);
end
