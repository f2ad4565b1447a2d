function [h, display_array] = displayData(X, example_width = round(sqrt(columns(X))))
  % Show each row of X (m x n) as a grey tile, in a grid filled row by row.
  %
  % A row holds an image stored down columns, example_width (default sqrt(n)) wide.
  % Each tile is divided by its largest magnitude; the gaps are -1. display_array is
  % the whole picture and h its handle, or [] when Octave has no graphics toolkit.
  display_array = tiles(X, example_width);
  h = [];
  if can_draw()
    h = imagesc(display_array, [-1, 1]);
    colormap(gray());
    axis("image", "off");
  end
end

function display_array = tiles(X, example_width)
  [m, n] = size(X);
  width = example_width;
  height = n / width;
  down = floor(sqrt(m));
  across = ceil(m / down);

  peak = max(abs(X), [], 2);
  X = X ./ peak;
  display_array = -ones(down * (height + 1) + 1, across * (width + 1) + 1);
  for k = 1:m
    top = floor((k - 1) / across) * (height + 1) + 1;
    left = mod(k - 1, across) * (width + 1) + 1;
    image = reshape(X(k, :), height, width);
    display_array(top + (1:height), left + (1:width)) = image;
  end
end
