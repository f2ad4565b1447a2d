function plot_validation_curve(lambda_vec, error_train, error_val)
  % Both errors against lambda, in a new figure.
  figure();
  plot(lambda_vec, [error_train, error_val], "o-");
  xlabel('\lambda');
  ylabel("Error");
  legend("Training", "Validation");
end
