function file_contents = readFile(filename)
  % A file's text, as a row of characters.
  file_contents = fileread(filename);
end
