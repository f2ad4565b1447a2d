function plot_learning_curve(error_train, error_val)
  % Both errors against the number of training examples, in a new figure.
  figure();
  plot([error_train, error_val], "o-");
  xlabel("Training examples");
  ylabel("Error");
  legend("Training", "Validation");
end
