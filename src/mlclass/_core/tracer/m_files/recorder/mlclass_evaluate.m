function value = mlclass_evaluate(request, names, values)
  % Return the value of request.code, given the `values` of the variables `names`.
  % It is [] if evaluating the code fails, or might call anything but request.pure_functions.
  value = [];
  if all(ismember(request.names, [names(:); request.pure_functions(:)])) && is_plain_data(values)
    try
      value = str2func(["@(", strjoin(names(:)', ", "), ") ", request.code])(values{:});
    end
  end
end

function result = is_plain_data(value)
  % Indexing a function handle or an object would run code.
  if isstruct(value)
    value = struct2cell(value);
  end
  if iscell(value)
    result = all(cellfun(@is_plain_data, value(:)));
  else
    result = isnumeric(value) || islogical(value) || ischar(value);
  end
end
