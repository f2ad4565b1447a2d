function name = mlclass_original(name)
  % Override the bridge's version: if the data file `name` is missing, look beside the script.
  if ischar(name) && isrow(name) && ! is_data(name) && is_data(regexprep(name, '.*[/\\]', ""))
    name = regexprep(name, '.*[/\\]', "");
  end
end

function result = is_data(name)
  result = isfile(name) || isfile([name, ".mat"]);
end
