function g = sigmoid(z)
  % The logistic function 1 / (1 + e^-z) of each entry of z.
  g = 1 ./ (1 + exp(-z));
end
