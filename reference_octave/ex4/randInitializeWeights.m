function W = randInitializeWeights(L_in, L_out, epsilon = 0.12)
  % Weights uniform on -epsilon..epsilon, so that no two units start alike.
  %
  % W is L_out x (L_in + 1), with the biases in column 1.
  W = 2 * epsilon * rand(L_out, L_in + 1) - epsilon;
end
