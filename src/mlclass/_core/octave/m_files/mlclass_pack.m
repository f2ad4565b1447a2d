function [packed, unsupported] = mlclass_pack(values, kinds)
  % Serialise the column cell array `values` (see values.py).
  % unsupported{k} is the class of anything within values{k} that cannot be serialised.
  unsupported = cell(size(values));
  root = 1:numel(values);
  codes = ones(size(values));
  first = 1;
  while first <= numel(values)  % one level of nesting at a time
    last = numel(values);
    level = values(first:last);
    for j = find(cellfun("numel", level) > 2.5e8)(:)'  % too large to be sent as dense
      if any(strcmp(typeinfo(level{j}), {"diagonal matrix", "permutation matrix"}))
        level{j} = sparse(level{j});
      end
    end
    is_double = cellfun("isclass", level, "double") & cellfun("isreal", level) ...
            & ! cellfun("issparse", level);
    children = cell(size(level));
    child_roots = cell(size(level));
    count = last;
    for j = find(! is_double(:))'
      k = first + j - 1;
      [kind, value, children{j}] = encode_value(level{j}, count);
      code = find(strcmp(kind, kinds));
      if isempty(code)
        [unsupported{root(k)}, code, value] = deal(kind, 1, []);
      end
      codes(k) = code;
      values{k} = value;
      count += numel(children{j});
      child_roots{j} = root(k)(ones(1, numel(children{j})));
    end
    values = vertcat(values, children{:});
    root = [root, child_roots{:}];
    codes(last+1:count) = 1;
    first = last + 1;
  end

  shapes = cellfun(@size, values, "UniformOutput", false);
  entries = cellfun(@vec, values, "UniformOutput", false);
  packed = struct("kinds", codes, "ranks", cellfun("ndims", values), ...
                  "shapes", [shapes{:}], "entries", vertcat(entries{:}));
end

function [kind, value, children] = encode_value(value, count)
  % Encode `value` as real doubles. Its children will follow the `count` values listed so far.
  kind = class(value);
  children = {};
  if isobject(value)
    return;
  elseif isstruct(value) && isscalar(value)
    children = {fieldnames(value); struct2cell(value)};
    value = count + [1, 2];
  elseif iscell(value) || isstruct(value)
    kind = merge(isstruct(value) && ! isempty(value), "struct_array", "cell");
    if isstruct(value)
      value = num2cell(value);
    end
    children = value(:);
    value = reshape(count + (1:numel(value)), size(value));
  elseif is_function_handle(value)
    children = {func2str(value); struct()};
    details = functions(value);
    if strcmp(details.type, "anonymous") && ! isempty(details.workspace)
      children(2) = details.workspace(1);
    end
    value = count + [1, 2];
  elseif issparse(value)
    kind = "sparse";
    [rows, columns, entries] = find(value);
    children = {rows; columns; size(value); entries};
    value = count + (1:4);
  elseif iscomplex(value)
    kind = "complex";
    children = {real(value); imag(value)};
    value = count + [1, 2];
  elseif any(strcmp(kind, {"int64", "uint64"}))
    value = reshape(typecast(value(:), "double"), size(value));
  elseif isreal(value)
    value = double(value);
  end
end
