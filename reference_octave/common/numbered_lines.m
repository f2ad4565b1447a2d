function entries = numbered_lines(file)
  % The entries of a file whose lines are numbered, without their numbers, as a column cell.
  %
  % It works on bytes: regexp refuses text that is not UTF-8, as movie_ids.txt is not.
  lines = ostrsplit(fileread(file), "\r\n", true)';
  after_number = @(line) line(find(line == " " | line == "\t", 1) + 1:end);
  entries = cellfun(after_number, lines, "UniformOutput", false);
end
