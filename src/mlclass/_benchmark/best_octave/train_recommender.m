function [X, Theta, costs] = train_recommender(Y, R, n, lambda, max_iter, params)
  % The errors as a sparse matrix, as in mlclass. Octave multiplies it fastest from the left.
  [movies, users] = size(Y);
  places = find(R);
  [i, j] = ind2sub(size(Y), places);
  ratings = Y(places);
  cost = @(t) sparse_cost(t, places, i, j, ratings, movies, users, n, lambda);
  [params, costs] = fmincg(cost, params, struct("MaxIter", max_iter));
  X = reshape(params(1:movies * n), movies, n);
  Theta = reshape(params(movies * n + 1:end), users, n);
end

function [J, grad] = sparse_cost(params, places, i, j, ratings, movies, users, n, lambda)
  X = reshape(params(1:movies * n), movies, n)';
  Theta = reshape(params(movies * n + 1:end), users, n)';
  errors = (X' * Theta)(places) - ratings;
  E = sparse(i, j, errors, movies, users);
  J = (errors' * errors + lambda * (params' * params)) / 2;
  grad = [(Theta * E')'(:); (X * E)'(:)] + lambda * params;
end
