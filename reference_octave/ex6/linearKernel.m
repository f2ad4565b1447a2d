function sim = linearKernel(x1, x2)
  % The dot product of two examples, which have n entries each, as rows or columns.
  sim = x1(:)' * x2(:);
end
