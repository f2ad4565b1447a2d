function data = load_data(source, name)
  % The course's data set `name`: a matrix for a table, a struct for a .mat file, a cell
  % of text for a numbered list, and text for an email.
  %
  % name is a file's stem, such as "ex1data1". source is a directory that holds the course's
  % files, a struct with the stems as its fields, or [] for the bundled data.
  if isempty(source)
    data = load_bundled(name);
  elseif isstruct(source)
    data = source.(name);
  else
    data = load_from_directory(source, name);
  end
end

function data = load_from_directory(directory, name)
  file = file_name(name);
  if strcmp(name, "ex4data1") && !isfile(fullfile(directory, file))
    file = "ex3data1.mat";  % the same digits
  end
  if strcmp(name, "ex7faces") && !isfile(fullfile(directory, file))
    printf("There is no %s in %s, so the digits are used instead.\n", file, directory);
    data = load_bundled(name);
  else
    data = read_file(name, fullfile(directory, file));
  end
  if startsWith(name, "spamT") && isfile(fullfile(directory, "vocab.txt"))
    words = numel(load_from_directory(directory, "vocab"));
    n = columns(data.(merge(strcmp(name, "spamTest"), "Xtest", "X")));
    if words != n
      error("vocab.txt has %d words, but %s has %d features", words, file, n);
    end
  end
end

function data = load_bundled(name)
  directory = fullfile(fileparts(mfilename("fullpath")), "..", "..", "common", "data");
  switch name
    case {"ex3data1", "ex4data1", "ex7faces"}
      mnist = load(fullfile(directory, "mnist5000.mat"));
      data.X = shrink_digits(mnist.pixels);
      data.y = double(mnist.digits);
      data.y(data.y == 0) = 10;
    case {"ex3weights", "ex4weights"}
      data = load(fullfile(directory, "weights.mat"));
    case {"spamTrain", "spamTest"}
      data = load(fullfile(directory, ["corpus_", name, ".mat"]));
      data = structfun(@double, data, "UniformOutput", false);
    case "vocab"
      data = numbered_lines(fullfile(directory, "corpus_vocab.txt"));
    case "bird_small"
      data = load(fullfile(directory, "chelsea.mat"));
    otherwise
      data = read_file(name, fullfile(directory, ["synthetic_", file_name(name)]));
  end
end

function data = read_file(name, file)
  switch name
    case {"vocab", "movie_ids"}
      data = numbered_lines(file);
    case {"emailSample1", "emailSample2", "spamSample1", "spamSample2"}
      data = fileread(file);
    otherwise
      data = load(file);
  end
end

function file = file_name(name)
  if regexp(name, '^ex[12]|Sample|vocab|movie_ids', "once")
    file = [name, ".txt"];
  else
    file = [name, ".mat"];
  end
end
