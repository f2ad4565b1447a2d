function sim = gaussianKernel(x1, x2, sigma)
  % How alike two examples are, from 1 if they coincide down towards 0:
  %
  %   sim = exp(-|x1 - x2|^2 / (2 sigma^2)).
  %
  % x1 and x2 have n entries each, as rows or columns.
  difference = x1(:) - x2(:);
  sim = exp(-(difference' * difference) / (2 * sigma ^ 2));
end
