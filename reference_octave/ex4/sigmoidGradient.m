function g = sigmoidGradient(z)
  % The slope of the sigmoid, sigmoid(z) (1 - sigmoid(z)), at each entry of z.
  a = sigmoid(z);
  g = a .* (1 - a);
end
