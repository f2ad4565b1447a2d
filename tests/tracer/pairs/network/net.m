% A forward pass over 16 MB of examples.
X = sin(reshape(1:2000000, 5000, 400));
y = mod((1:5000)', 10) + 1;
Theta1 = rand(25, 401) * 0.24 - 0.12;
Theta2 = rand(10, 26) * 0.24 - 0.12;
params = [Theta1(:); Theta2(:)];
[J, p] = forward(params, X, y);
accuracy = mean(p == y) * 100;
