function results = ex7_pca(varargin)
  % Exercise 7: principal component analysis.
  %
  % ex7_pca runs on the bundled data, and ex7_pca(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("Points to project");
  X = lesson.load("ex7data1.mat").X;
  [X_norm, mu] = featureNormalize(X);
  if lesson.draw
    figure();
    plot(X(:, 1), X(:, 2), "o");
    lesson.figure("data", "Two features that rise together", "axis", "equal");
  end

  lesson.step("The principal components");
  [U, S] = pca(X_norm);
  U = U .* merge(U(1, :) > 0, -1, 1);  % either sign is right: take the course's
  variances = diag(S);
  lesson.report("U1", "The first component", U(:, 1));
  lesson.report("variances", "The variance along each", variances);
  if lesson.draw
    figure();
    plot(X(:, 1), X(:, 2), "o");
    hold on;
    for k = 1:2
      drawLine(mu, mu + 1.5 * variances(k) * U(:, k)', "k-", "LineWidth", 2);
    end
    axis("equal");
    lesson.figure("components", "The components, each 1.5 times its variance long");
  end

  lesson.step("Projecting");
  Z = projectData(X_norm, U, 1);
  lesson.report("Z", "The first example, on one component", Z(1));

  lesson.step("Recovering");
  X_rec = recoverData(Z, U, 1);
  lesson.report("X_rec", "The first example, recovered", X_rec(1, :));
  if lesson.draw
    figure();
    plot(X_norm(:, 1), X_norm(:, 2), "o", X_rec(:, 1), X_rec(:, 2), "ro");
    hold on;
    for i = 1:rows(X)
      drawLine(X_norm(i, :), X_rec(i, :), "k--");
    end
    axis("equal");
    lesson.figure("recovered", "One number for two", "legend", {"Normalised", "Recovered"});
  end

  lesson.step("Images in 100 numbers");
  images = lesson.load("ex7faces.mat").X;
  [images_norm, images_mu, images_sigma] = featureNormalize(images);
  images_norm(isnan(images_norm)) = 0;  % a pixel that never varies
  images_sigma(images_sigma == 0) = 1;
  U_images = pca(images_norm);
  Z_images = projectData(images_norm, U_images, 100);
  images_rec = recoverData(Z_images, U_images, 100);
  kept = 1 - sum(sumsq(images_norm - images_rec)) / sum(sumsq(images_norm));
  lesson.report("image_variances", "The first three variances", var(Z_images(:, 1:3), 1));
  lesson.report("kept", "Variance that 100 components keep (%)", 100 * kept);
  shown = randperm(rows(images))(1:min(100, end));
  if lesson.draw
    figure();
    displayData(images(shown, :));
    lesson.figure("images", "100 of the images");
    figure();
    displayData(U_images(:, 1:36)');
    lesson.figure("image_components", "The first 36 components");
    restored = images_rec(shown, :) .* images_sigma + images_mu;
    figure();
    subplot(1, 2, 1);
    displayData(images(shown, :));
    title("Original");
    subplot(1, 2, 2);
    displayData(restored);
    lesson.figure("images_recovered", "Recovered from 100 numbers each");
  end

  lesson.step("Colours in two dimensions");
  pixels = reshape(double(lesson.load("bird_small.mat").A), [], 3) / 255;
  [~, idx] = runkMeans(pixels, kMeansInitCentroids(pixels, 16), 10);
  pixels_norm = featureNormalize(pixels);
  U_pixels = pca(pixels_norm);
  Z_pixels = projectData(pixels_norm, U_pixels, 2);
  lesson.report("colour_variances", "The variance along each", var(Z_pixels, 1));
  sel = randperm(rows(pixels))(1:min(1000, end));
  if lesson.draw
    figure();
    scatter3(pixels(sel, 1), pixels(sel, 2), pixels(sel, 3), 15, hsv(17)(idx(sel), :));
    names = {"xlabel", "Red", "ylabel", "Green", "zlabel", "Blue"};
    lesson.figure("colours_3d", "1,000 pixels, by cluster", names{:});
    figure();
    plotDataPoints(Z_pixels(sel, :), idx(sel), 16);
    names = {"xlabel", "First component", "ylabel", "Second component"};
    lesson.figure("colours_2d", "The same pixels on two components", names{:});
  end

  if nargout, results = lesson.results; end
end
