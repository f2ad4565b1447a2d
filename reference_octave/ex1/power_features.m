function X_power = power_features(x, powers)
  % Chosen powers of one feature: column j is x .^ powers(j).
  %
  % x is m x 1; X_power is m x numel(powers). Any real power will do, such as 0.5.
  X_power = x .^ (powers(:)');
end
