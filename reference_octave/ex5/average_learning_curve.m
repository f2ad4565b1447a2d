function [error_train, error_val] = ...
    average_learning_curve(X, y, Xval, yval, lambda, draws = 50, orders, val_orders)
  % A learning curve averaged over `draws` (default 50) random choices of examples.
  %
  % In draw d, entry i solves the normal equation with lambda on rows orders(d, 1:i). It is
  % scored without the penalty on those, and on up to i validation rows from val_orders(d, :).
  % Each row of orders and val_orders is a permutation, random by default.
  % X and Xval have their ones column first; each error is m x 1.
  m = rows(X);
  m_val = rows(Xval);
  if nargin < 7
    orders = cell2mat(arrayfun(@(~) randperm(m), (1:draws)', "UniformOutput", false));
  end
  if nargin < 8
    val_orders = cell2mat(arrayfun(@(~) randperm(m_val), (1:draws)', "UniformOutput", false));
  end

  error_train = error_val = zeros(m, 1);
  for d = 1:draws
    for i = 1:m
      train = orders(d, 1:i);
      val = val_orders(d, 1:min(i, m_val));
      theta = regularised_normal_eqn(X(train, :), y(train), lambda);
      error_train(i) += computeCost(X(train, :), y(train), theta) / draws;
      error_val(i) += computeCost(Xval(val, :), yval(val), theta) / draws;
    end
  end
end
