function W = debugInitializeWeights(fan_out, fan_in)
  % Repeatable weights: sin(1) / 10, sin(2) / 10, ... down the columns.
  %
  % W is fan_out x (fan_in + 1). randInitializeWeights takes its sizes the other way round.
  k = 1:fan_out * (fan_in + 1);
  W = reshape(sin(k), fan_out, fan_in + 1) / 10;
end
