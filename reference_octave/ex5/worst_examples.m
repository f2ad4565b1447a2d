function [worst, errors] = worst_examples(y, h, count = 10)
  % The rows of the `count` (default 10) largest errors, and those errors, as columns.
  %
  % y is m x 1. If h is m predictions, the error is |h - y|. If h is m x K class scores,
  % it is the top score less the true label's. Rows with no error are left out.
  m = numel(y);
  if numel(h) == m
    errors = abs(h(:) - y(:));
  else
    errors = max(h, [], 2) - h(sub2ind(size(h), (1:m)', y(:)));
  end
  [errors, worst] = sort(errors, "descend");  % stable, so the earlier row leads a tie
  kept = 1:min(count, nnz(errors));
  worst = worst(kept, 1);
  errors = errors(kept, 1);
end
