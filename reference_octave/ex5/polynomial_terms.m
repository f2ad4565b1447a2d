function terms = polynomial_terms(X, degree)
  % Every product of the columns of X (m x n) with total degree 1..degree, and no ones.
  %
  % Columns a, b give a, b, a^2, ab, b^2, a^3, ...: by degree, then in dictionary order.
  n = columns(X);
  terms = zeros(rows(X), 0);
  newest = ones(rows(X), 1);
  last_factor = 1;
  for d = 1:degree
    % Extend each term only by its last factor or a later one, so that none comes twice
    [last_factor, parent] = find((1:n)' >= last_factor(:)');
    newest = newest(:, parent) .* X(:, last_factor);
    terms = [terms, newest];
  end
end
