% A line by gradient descent, and a map of its cost.
1;
function J = computeCost(X, y, theta)
  m = length(y);
  errors = X * theta - y;
  J = sum(errors .^ 2) / (2 * m);
end

x = linspace(0, 3, 30)';
y = 2 - 0.7 * x + 0.2 * randn(30, 1);
order = randperm(30);
train = order(1:20);
X = [ones(20, 1), x(train)];
y = y(train);
theta = zeros(2, 1);
alpha = 0.002;
iterations = 5000;
history = zeros(iterations, 1);
for k = 1:iterations
  grad = X' * (X * theta - y) / 20;
  theta = theta - alpha * grad;
  history(k) = computeCost(X, y, theta);
end
best = pinv(X' * X) * X' * y;

total = 0;
for i = 1:20
  total = total + abs(X(i, :) * best - y(i));
end
slopes = -1:0.25:1;
for j = 1:length(slopes)
  t = [2; slopes(j)];
  costs(j) = computeCost(X, y, t);
end
