function X = shrink_digits(pixels)
  % Turn MNIST's 28 x 28 digits into the course's 20 x 20, by antialiased bicubic resampling.
  %
  % pixels is m x 784, from 0 to 255, with each image stored row by row.
  % X is m x 400, from about 0 to 1, with each image stored down columns.
  m = rows(pixels);
  W = resampling_weights(28, 20);

  % Each product shrinks the first dimension.
  images = W * reshape(double(pixels') / 255, 28, []);    % across, down, example
  images = permute(reshape(images, 20, 28, m), [2, 1, 3]);  % down, across, example
  X = reshape(W * reshape(images, 28, []), 400, m)';
  X(abs(X) < 1e-15) = 0;  % rounding error, of which normalising would make a feature
end

function W = resampling_weights(old, new)
  % W is new x old: row i weighs the old pixels that make up new pixel i.
  stretch = old / new;
  centres = ((1:new)' - 0.5) * stretch + 0.5;
  reach = ceil(2 * stretch);
  taps = 1 - reach:old + reach;

  % The cubic convolution kernel with parameter -0.5, widened by the stretch
  d = abs(centres - taps) / stretch;
  weights = (d <= 1) .* (1.5 * d .^ 3 - 2.5 * d .^ 2 + 1) ...
            + (d > 1 & d < 2) .* (-0.5 * d .^ 3 + 2.5 * d .^ 2 - 4 * d + 2);

  % A tap beyond the border reads the edge pixel.
  W = weights * (min(max(taps', 1), old) == 1:old);
  W ./= sum(W, 2);
end
