function results = ex7(varargin)
  % Exercise 7: k-means.
  %
  % ex7 runs on the bundled data, and ex7(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("Points to cluster");
  X = lesson.load("ex7data2.mat").X;
  K = 3;
  initial_centroids = [3, 3; 6, 2; 8, 5];
  if lesson.draw
    figure();
    plot(X(:, 1), X(:, 2), ".", initial_centroids(:, 1), initial_centroids(:, 2), "kx");
    lesson.figure("data", "Points with no labels", "legend", {"Examples", "First centroids"});
  end

  lesson.step("Finding the closest centroids");
  idx = findClosestCentroids(X, initial_centroids);
  lesson.report("idx", "For the first three examples", idx(1:3));

  lesson.step("Moving the centroids");
  centroids = computeCentroids(X, idx, K);
  lesson.report("centroids_1", "After one round", centroids);

  lesson.step("Ten rounds of k-means");
  if lesson.draw
    figure();
  end
  centroids = runkMeans(X, initial_centroids, 10, lesson.draw);
  lesson.report("centroids_10", "After ten rounds", centroids);
  if lesson.draw
    lesson.figure("rounds", "The centroids' paths over ten rounds");
  end

  lesson.step("A picture in 16 colours");
  A = double(lesson.load("bird_small.mat").A) / 255;
  pixels = reshape(A, [], 3);
  initial_colours = kMeansInitCentroids(pixels, 16);
  colours = runkMeans(pixels, initial_colours, 10);
  nearest = findClosestCentroids(pixels, colours);
  X_recovered = colours(nearest, :);
  distortion = mean(sum((pixels - X_recovered) .^ 2, 2));
  lesson.report("distortion", "Mean squared error of a pixel", distortion);
  if lesson.draw
    plot_side_by_side(A, reshape(X_recovered, size(A)), "Original");
    lesson.figure("picture", "In 16 colours");
  end

  if nargout, results = lesson.results; end
end
