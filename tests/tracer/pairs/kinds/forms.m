y = [2.1; 3.7; 7.3; 1.9; 4.4];
p = [2.6; 5.2; 4.1; 0.3; 3.9];
total = sum(p .* y);
count = sum(y > 2);
none = sum(y > 9);
sigma = std(y);
odd = y(1:2:end);
price = y' * p / 7;
price = p' * y / 7;
powers = ones(5, 1);
for k = 1:3
  next = y .* powers(:, end);
  powers = [powers, next];
end
sums = zeros(3, 1);
for k = 1:3
  sums(k) += sum((y(1:k) - mean(y(1:k))) .^ 2) + 1e-20;
end
picks = [1, 2, 3, 5, 8, 13, 21, 34, 55, 89];
lowest = sqrt(min(picks) + 1);
roots = sqrt(picks);
for k = 1:6
  levels(k) = min(k, 4.5) / 3;
end
