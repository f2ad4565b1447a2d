function plot_labelled_digits(X, captions)
  % displayData for square images in a new figure, with a caption in the corner of each tile.
  figure();
  [~, display_array] = displayData(X);
  pitch = round(sqrt(columns(X))) + 1;
  per_row = floor(columns(display_array) / pitch);
  k = 0:numel(captions) - 1;
  text(mod(k, per_row) * pitch + 2, floor(k / per_row) * pitch + 3, captions, "Color", "y");
end
