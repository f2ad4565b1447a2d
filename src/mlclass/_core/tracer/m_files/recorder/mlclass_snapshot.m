function parts = mlclass_snapshot(name, value, max_size, sample_length, depth = 0)
  % Return a row {name, entries, shape} for each numeric array and string in `value`.
  % Above `max_size` entries, `sample_length` of them are taken along each dimension.
  parts = cell(0, 3);
  if isnumeric(value) || islogical(value)
    shape = size(value);
    if numel(value) > max_size
      if sizeof(value) < numel(value)  % a diagonal matrix, which indexing would fill in
        value = sparse(value);
      end
      index = arrayfun(@(n) 1:ceil(n / sample_length):n, shape, "UniformOutput", false);
      value = value(index{:});
    end
    if ! isempty(value)
      parts = {name, full(value) + 0, shape};
    elseif depth == 0
      parts = {name, "[]", shape};
    end
    return;
  elseif ischar(value) && ismatrix(value)
    text = [value, "\n"(ones(rows(value), 1))]'(:)';
    parts = {name, text(1:min(end - 1, max_size)), size(value)};
    return;
  elseif depth > 1 || numel(value) > 40
    return;
  elseif iscell(value)
    keys = ostrsplit(sprintf("%d ", 1:numel(value)), " ");
  elseif isstruct(value) && isscalar(value)
    [keys, value] = deal(fieldnames(value), struct2cell(value));
  elseif isa(value, "containers.Map")
    [keys, value] = deal(cellfun(@num2str, value.keys(), "UniformOutput", false), value.values());
  elseif isobject(value) && strcmp(typeinfo(value), "object")  % only a classdef has properties
    keys = properties(value);  % Octave 7 lists private ones too, and reading them is an error
    value = cellfun(@(key) value.(key), keys, "UniformOutput", false, "ErrorHandler", @(~, ~) {});
  else
    return;
  end
  for k = 1:numel(value)
    part_name = [name, ".", keys{k}];
    parts = [parts; mlclass_snapshot(part_name, value{k}, max_size, sample_length, depth + 1)];
  end
end
