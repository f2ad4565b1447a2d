function [Ynorm, Ymean] = normalizeRatings(Y, R)
  % Subtract from each movie's ratings their mean, Ymean (movies x 1). Unrated entries become 0.
  %
  % Y and R are movies x users. A movie that nobody has rated has mean 0.
  counts = sum(R, 2);
  Ymean = sum(R .* Y, 2) ./ max(counts, 1);
  Ynorm = R .* (Y - Ymean);
end
