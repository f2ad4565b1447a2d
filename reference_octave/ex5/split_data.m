function varargout = split_data(X, y, fractions, order)
  % [X, y, Xval, yval, Xtest, ytest] = split_data(X, y, fractions, order)
  %
  % Take the rows in `order` (default: shuffled) and cut them into the given fractions
  % (default [0.6 0.2 0.2]). Each fraction gives two outputs.
  m = rows(X);
  if nargin < 3
    fractions = [0.6, 0.2, 0.2];
  end
  if nargin < 4
    order = randperm(m);
  end
  % The 1e-9 sends an exact half upwards, however the sum of fractions was rounded.
  cuts = [0; floor(m * cumsum(fractions(:)) + 0.5 + 1e-9)];
  for k = 1:numel(fractions)
    part = order(cuts(k) + 1:cuts(k + 1));
    varargout(2 * k - 1:2 * k) = {X(part, :), y(part, :)};
  end
end
