% Nothing to do with machine learning: a satellite, its spectrum, and some linear algebra.
tic;
body.G = 6.674e-11;
body.M = 5.972e24;
r = [7e6; 0];
v = [0; 8200];
dt = 10;
n = 0;
while n < 600
  a = -body.G * body.M * r / norm(r) ^ 3;
  v = v + a * dt;
  r = r + v * dt;
  n = n + 1;
  height(n) = norm(r) - 6.371e6;
end
spectrum = fft(height - mean(height));
[~, strongest] = max(abs(spectrum(1:300)));
A = hilb(7);
b = A * ones(7, 1);
x = A \ b;
residual = norm(A * x - b);
[V, D] = eig(cov([height(1:50)', height(101:150)']));
area = quad(@(t) exp(-t .^ 2), 0, 2);
elapsed = toc;
