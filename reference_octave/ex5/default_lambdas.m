function lambda_vec = default_lambdas()
  % The ten values of lambda that the course tries, as a column.
  lambda_vec = [0; 0.001; 0.003; 0.01; 0.03; 0.1; 0.3; 1; 3; 10];
end
