function results = ex8_cofi(varargin)
  % Exercise 8: collaborative filtering.
  %
  % ex8_cofi runs on the bundled data, and ex8_cofi(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The ratings");
  data = lesson.load("ex8_movies.mat");
  [Y, R] = deal(double(data.Y), data.R == 1);
  lesson.report("mean_rating", "Movie 1's mean rating", mean(Y(1, R(1, :))));
  if lesson.draw
    figure();
    imagesc(Y);
    colorbar();
    names = {"xlabel", "Users", "ylabel", "Movies"};
    lesson.figure("ratings", "Stars given, or 0 for no rating", names{:});
  end

  lesson.step("The cost, for 5 movies, 4 users and 3 features");
  given = lesson.load("ex8_movieParams.mat");
  params = [given.X(1:5, 1:3)(:); given.Theta(1:4, 1:3)(:)];
  J = cofiCostFunc(params, Y(1:5, 1:4), R(1:5, 1:4), 4, 5, 3, 0);
  lesson.report("cost", "J with λ = 0", J);
  J = cofiCostFunc(params, Y(1:5, 1:4), R(1:5, 1:4), 4, 5, 3, 1.5);
  lesson.report("cost_regularised", "J with λ = 1.5", J);

  lesson.step("Checking the gradient");
  difference = checkCostFunction(0);
  lesson.report("gradient_check", "Relative difference, λ = 0", difference);
  difference = checkCostFunction(1.5);
  lesson.report("gradient_check_regularised", "With λ = 1.5", difference);

  lesson.step("A new user");
  movieList = lesson.load("movie_ids.txt");
  mine = [1, 7, 12, 54, 64, 66, 69, 98, 183, 226, 355];
  my_ratings = zeros(rows(Y), 1);
  my_ratings(mine) = [4, 3, 5, 4, 5, 3, 5, 2, 4, 5, 5];
  lesson.report("my_ratings", "Their ratings", my_ratings(mine), movieList(mine));

  lesson.step("Training with fmincg, λ = 10");
  Y_all = [my_ratings, Y];
  R_all = [my_ratings != 0, R];
  [Ynorm, Ymean] = normalizeRatings(Y_all, R_all);
  [num_movies, num_users] = size(Y_all);
  num_features = 10;
  initial_params = randn((num_movies + num_users) * num_features, 1);
  [params, costs] = fmincg( ...
    @(t) cofiCostFunc(t, Ynorm, R_all, num_users, num_movies, num_features, 10), ...
    initial_params, ...
    optimset("MaxIter", 100));
  split = num_movies * num_features;
  X = reshape(params(1:split), num_movies, num_features);
  Theta = reshape(params(split + 1:end), num_users, num_features);
  lesson.report("trained_cost", "J after 100 searches", costs(end));

  lesson.step("Recommending");
  my_predictions = X * Theta(1, :)' + Ymean;
  [~, order] = sort(my_predictions, "descend");
  top = order(1:10);
  lesson.report("top_ten", "The ten highest predictions", my_predictions(top), movieList(top));

  if nargout, results = lesson.results; end
end
