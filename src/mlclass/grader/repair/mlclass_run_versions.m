function [error_lines, outputs] = mlclass_run_versions(versions, name, output_count, ...
                                                       argument_lists, conventions)
  % For each of versions, define the functions in its sources, shadowing any file, and call name
  % with argument_lists{conventions(k)}. Each successful call appends output_count values to outputs.
  % error_lines(k) is 0 on success, the line of name that raised, or -1 for a syntax error.
  missing_function_hook("", "local");  % or each undefined name takes milliseconds
  warning("off", "all", "local");
  error_lines = -ones(numel(versions), 1);
  outputs = {};
  for k = 1:numel(versions)
    try
      cellfun(@eval, versions{k});
      error_lines(k) = 0;
      values = cell(1, output_count);
      [values{:}] = feval(name, argument_lists{conventions(k)}{:});
      outputs(end + (1:output_count)) = cellfun(@(value) full(double(value)), values, ...
                                                "UniformOutput", false);
    catch failure
      if error_lines(k) == 0
        error_lines(k) = max([1, failure.stack(strcmp({failure.stack.name}, name)).line]);
      end
    end
  end
end
