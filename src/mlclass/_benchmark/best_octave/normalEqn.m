function theta = normalEqn(X, y)
  % With X' * y bracketed, which spares an n x m product, and no pinv.
  theta = (X' * X) \ (X' * y);
end
