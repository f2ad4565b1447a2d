function name = mlclass_original(name)
  % Return the path from which to read the data file `name`. Code runs in a copy of its directory
  % that has only the .m files, so a missing file is looked up in the original directories.
  if ! ischar(name) || ! isrow(name) || data_file_exists(name)
    return;
  end
  copies = ostrsplit(getenv("MLCLASS_COPIES"), "\n", true);
  originals = ostrsplit(getenv("MLCLASS_ORIGINALS"), "\n", true);
  for k = 1:numel(copies)
    prefix = [copies{k}, filesep()];
    if strncmp(name, prefix, numel(prefix))
      original = [originals{k}, filesep(), name(numel(prefix)+1:end)];
    else
      original = [originals{k}, filesep(), name];
    end
    if data_file_exists(original)
      name = original;
      return;
    end
  end
end

function result = data_file_exists(name)
  result = isfile(name) || isfile([name, ".mat"]);  % load adds the extension
end
