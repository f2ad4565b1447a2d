function numgrad = computeNumericalGradient(J, theta)
  % Central differences: entry i is the slope of J between theta(i) -+ epsilon.
  %
  % J is a function of theta; numgrad is shaped like theta.
  epsilon = 1e-4;
  numgrad = zeros(size(theta));
  perturb = zeros(size(theta));
  for i = 1:numel(theta)
    perturb(i) = epsilon;
    numgrad(i) = (J(theta + perturb) - J(theta - perturb)) / (2 * epsilon);
    perturb(i) = 0;
  end
end
