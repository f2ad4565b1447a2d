function [J, grad] = nnCostFunction(nn_params, n, H, K, X, y, lambda)
  % For one hidden layer. The biases are added, so that X is never copied.
  m = rows(X);
  Theta1 = reshape(nn_params(1:H * (n + 1)), H, n + 1);
  Theta2 = reshape(nn_params(H * (n + 1) + 1:end), K, H + 1);
  W1 = Theta1(:, 2:end);
  W2 = Theta2(:, 2:end);

  a = X * -W1';
  a -= Theta1(:, 1)';
  a = exp(a);
  a += 1;
  a = 1 ./ a;
  z = a * W2';
  z += Theta2(:, 1)';
  delta3 = exp(z);
  total = 1 + delta3;
  right = (1:m)' + (y - 1) * m;
  J = (sum(log(prod(total, 2))) - sum(z(right)) + lambda / 2 * (sumsq(W1(:)) + sumsq(W2(:)))) / m;

  delta3 ./= total;
  delta3(right) -= 1;
  delta2 = delta3 * W2;
  delta2 .*= a;
  delta2 .*= 1 - a;
  grad = [sum(delta2)'; ((X' * delta2)' + lambda * W1)(:); ...
          sum(delta3)'; (delta3' * a + lambda * W2)(:)] / m;
end
