%% Who is admitted? Logistic regression, in the manner of a course script.
clear all; close all; clc
addpath('lib');

data = load('marks.txt');
X = data(:, [1, 2]); y = data(:, 3);
figure; hold on;
plot(X(y == 1, 1), X(y == 1, 2), 'k+');
xlabel('First mark')
fprintf('Paused.\n');
pause;

[m, n] = size(X);
mu = mean(X);
sigma = std(X);
X = [ones(m, 1), (X - mu) ./ sigma];
lambda = 2;
initial_theta = zeros(n + 1, 1);
[cost, grad] = costFunctionReg(initial_theta, X, y, lambda);
fprintf('Cost at zero: %f\n', cost);
answer = input('Go on?', 's');

options = optimset('GradObj', 'on', 'MaxIter', 400);
[theta, cost] = ...
    fminunc(@(t)(costFunctionReg(t, X, y, lambda)), initial_theta, options);

prob = sigmoid([1, ([45 85] - mu) ./ sigma] * theta);
p = sigmoid(X * theta) >= 0.5;
[~, surest] = max(X * theta);
fprintf('Train accuracy: %f\n', mean(double(p == y)) * 100);
submit();
