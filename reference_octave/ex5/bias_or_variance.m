function verdict = bias_or_variance(error_train, error_val, target)
  % "good-fit", "high-variance" or "high-bias", given the error one would accept.
  %
  % Variance is to blame when the gap between the two errors is more than a quarter of
  % the training error, and more than the training error's own excess over the target.
  gap = error_val - error_train;
  if error_val <= target
    verdict = "good-fit";
  elseif gap > max(error_train - target, error_train / 4)
    verdict = "high-variance";
  elseif error_train > target
    verdict = "high-bias";
  else
    verdict = "good-fit";
  end
end
