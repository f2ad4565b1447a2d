function values = mlclass_unpack(packed, kinds)
  % Deserialise `packed` (see values.py) into its values, followed by their nested values.
  % This runs with the user's files on the path, so that handles bind to them.
  % builtin() prevents those files from shadowing the functions called here.
  values = {};
  if builtin("isempty", packed.kinds)
    return;
  end
  shapes = builtin("mat2cell", packed.shapes(:), packed.ranks);
  values = builtin("mat2cell", packed.entries(:), packed.sizes);
  values = builtin("cellfun", "builtin", {"reshape"}, values, shapes, "UniformOutput", 0);
  for k = builtin("find", packed.kinds > 1)(end:-1:1)(:)'  % children before parents
    kind = kinds{packed.kinds(k)};
    value = values{k};
    switch kind
      case "cell"
        values{k} = builtin("reshape", values(value), shapes{k});
      case "struct"
        values{k} = builtin("cell2struct", values{value(2)}(:), values{value(1)}(:), 1);
      case "struct_array"
        [names, fields, shape] = values{value};
        fields = builtin("reshape", fields, builtin("numel", names), builtin("prod", [shape{:}]));
        values{k} = builtin("reshape", builtin("cell2struct", fields, names(:), 1), shape{:});
      case "uint64"
        values{k} = builtin("reshape", builtin("typecast", value(:), kind), shapes{k});
      case "function_handle"
        try
          values{k} = build_handle(values{value});
        catch
          builtin("error", "%s is not a valid function handle", values{value(1)});
        end
      case {"complex", "sparse"}
        values{k} = builtin(kind, values{value});
      otherwise
        values{k} = builtin(kind, value);
    end
  end
end

function mlclass_handle = build_handle(mlclass_source, mlclass_variables)
  % Return the handle for `mlclass_source`, which captures the fields of `mlclass_variables`.
  if builtin("isempty", mlclass_variables)
    mlclass_handle = builtin("str2func", mlclass_source);
    return;
  end
  for [mlclass_value, mlclass_name] = mlclass_variables
    builtin("eval", [mlclass_name, " = mlclass_value;"]);
  end
  mlclass_handle = builtin("eval", mlclass_source);
end
