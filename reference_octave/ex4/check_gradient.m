function [difference, numgrad, grad, off] = check_gradient(cost, theta)
  % Compare the gradient in [J, grad] = cost(theta) with central differences.
  %
  % difference is |numgrad - grad| / |numgrad + grad|, or 0 when the two are equal.
  % off is true for each entry whose gap is NaN or over 1e-6 max(1, |J|, |numgrad|).
  [J, grad] = cost(theta);
  numgrad = computeNumericalGradient(cost, theta);

  if all(numgrad == grad)
    difference = 0;
  else
    difference = norm(numgrad - grad) / norm(numgrad + grad);
  end
  off = !(abs(numgrad - grad) <= 1e-6 * max(max(1, abs(J)), abs(numgrad)));
end
