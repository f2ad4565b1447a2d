function [degree, lambda, theta, error_val, error_test] = ...
    select_model(X, y, Xval, yval, Xtest, ytest, degrees = 1:8, lambda_vec = default_lambdas())
  % Choose the polynomial degree and lambda with the lowest validation error.
  %
  % X, Xval and Xtest have no ones. degrees defaults to 1:8, lambda_vec to default_lambdas.
  % error_val is numel(degrees) x numel(lambda_vec), without the penalty. A tie goes to the
  % earlier degree, then the earlier lambda. Only the winner meets the test set.
  % theta applies to ones, then polynomial_terms centred and normalised as the training set's.
  error_val = zeros(numel(degrees), numel(lambda_vec));
  for i = 1:numel(degrees)
    [X_poly, Xval_poly] = expand(X, Xval, degrees(i));
    for j = 1:numel(lambda_vec)
      theta = regularised_normal_eqn(X_poly, y, lambda_vec(j));
      error_val(i, j) = computeCost(Xval_poly, yval, theta);
    end
  end

  [~, best] = min(min(error_val, [], 2));
  [~, best_lambda] = min(error_val(best, :));
  degree = degrees(best);
  lambda = lambda_vec(best_lambda);

  [X_poly, Xtest_poly] = expand(X, Xtest, degree);
  theta = regularised_normal_eqn(X_poly, y, lambda);
  error_test = computeCost(Xtest_poly, ytest, theta);
end

function [X_poly, other_poly] = expand(X, other, degree)
  % Ones and polynomial terms for two sets, both normalised with X's mu and sigma.
  centre = mean(X, 1);  % high powers of a feature far from 0 are all but the same column
  [X_norm, mu, sigma] = featureNormalize(polynomial_terms(X - centre, degree));
  X_poly = [ones(rows(X), 1), X_norm];
  other_poly = [ones(rows(other), 1), (polynomial_terms(other - centre, degree) - mu) ./ sigma];
end
