function result = mlclass_run_driver(job)
  % Run a driver, and return its sampled calls or its profile. recording.py builds `job`.
  mlock();
  % Octave 10 reloads recently copied files after addpath or cd, which would discard the sample.
  time_stamp_mode = ignore_function_time_stamp("all");
  temporary_directory = getenv("TMPDIR");
  setenv("TMPDIR", job.temporary_directory);
  cd(job.directory);
  cellfun(@(directory) addpath(directory, "-end"), job.path, "UniformOutput", false);
  mlclass_sample("begin", [], job.limits, job.outputs);
  mlclass_reply(job.replies, job.limits.MAX_PROMPTS, true);
  result = struct("message", "", "identifier", "", "files", {{}}, "lines", []);
  profile("clear");
  profile(merge(job.profiles, "on", "off"));
  start = tic();
  try
    run_isolated(job.name, job.is_script);
  catch failure
    result = struct("message", failure.message, "identifier", failure.identifier, ...
                    "files", {{failure.stack.file}}, "lines", [failure.stack.line]);
  end
  result.seconds = toc(start);
  profile("off");
  fclose("all");
  result.path = path();
  [result.counts, calls] = mlclass_sample("end", []);
  result.sizes = cellfun("numel", calls);
  [result.calls, unsupported] = mlclass_pack([cell(1, 0), calls{:}]', ostrsplit(job.kinds, " "));
  result.is_supported = cellfun("isempty", unsupported);
  if job.profiles
    data = profile("info");
    result.names = {data.FunctionTable.FunctionName};
    result.times = sum_times(data.Hierarchical, zeros(size(result.names)), []);
    result.seconds = sum([data.Hierarchical.TotalTime]);
  end
  mlclass_reply();
  setenv("TMPDIR", temporary_directory);
  ignore_function_time_stamp(time_stamp_mode);
  munlock();
end

function run_isolated(varargin)
  % Confine a script's variables, and its `clear all`, to this workspace.
  if varargin{2}
    source(varargin{1});
  else
    feval(varargin{1}(1:end - 2));
  end
end

function times = sum_times(nodes, times, ancestors)
  % Add each function's time with its callees to `times`. A recursive call counts once.
  for node = nodes(:)'
    times(node.Index) += node.TotalTime * ! any(ancestors == node.Index);
    if ! isempty(node.Children) && numel(ancestors) < 100
      times = sum_times(node.Children, times, [ancestors, node.Index]);
    end
  end
end
