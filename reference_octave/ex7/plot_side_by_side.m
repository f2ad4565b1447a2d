function plot_side_by_side(left, right, left_title)
  % Open a figure of two pictures, in colour or grey. The right one is left current, to title.
  figure();
  colormap(gray());
  subplot(1, 2, 1);
  imagesc(left);
  axis("image", "off");
  title(left_title);
  subplot(1, 2, 2);
  imagesc(right);
  axis("image", "off");
end
