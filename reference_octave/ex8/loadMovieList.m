function movieList = loadMovieList(filename)
  % The movies' titles, as a column cell: movieList{i} goes with row i of Y.
  %
  % They come from filename, or else movie_ids.txt in the current directory, or else our own list.
  if nargin > 0
    movieList = numbered_lines(filename);
  elseif isfile("movie_ids.txt")
    movieList = numbered_lines("movie_ids.txt");
  else
    movieList = load_data([], "movie_ids");
  end
end
