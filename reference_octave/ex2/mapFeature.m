function out = mapFeature(X1, X2, degree = 6)
  % Every product of powers of a = X1 and b = X2, up to a total degree (default 6).
  %
  % X1 and X2 are m x 1. The columns of out are 1, a, b, a^2, ab, b^2, a^3, ...,
  % which makes 28 at degree 6.
  terms = ones(length(X1), 1);
  out = terms;
  for i = 1:degree
    % One degree higher: a times each term, then b times the last
    terms = [X1 .* terms, X2 .* terms(:, end)];
    out = [out, terms];
  end
end
