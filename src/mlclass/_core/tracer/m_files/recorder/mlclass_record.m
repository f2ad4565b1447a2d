function result = mlclass_record(job)
  % Record a script or a function call. octave_recorder.py builds `job` and decodes `result`.
  mlock();
  % Octave 10 reloads recently copied files after addpath or cd, which would discard the log.
  time_stamp_mode = ignore_function_time_stamp("all");
  cd(job.directory);  % mlclass_batch restores it
  mlclass_step("begin", job);
  mlclass_reply(job.replies, job.MAX_PROMPTS, job.is_complete);
  mlclass_replay(job.samples);
  mlclass_optimise(job.optimiser_runs);
  result = struct("message", "", "identifier", "", "files", {{}}, "lines", []);
  unwind_protect
    try
      cellfun(@(directory) addpath(directory, "-end"), job.path, "UniformOutput", false);
      if isfile("PKG_ADD")
        addpath(pwd());
      end
      mlclass_step("instrument", job.name);
      run_isolated(job.name, job.arguments, job.nout);
    catch failure
      result.message = failure.message;
      result.identifier = failure.identifier;
      result.files = {failure.stack.file};
      result.lines = [failure.stack.line];
    end
    mlclass_step("finish");
    fclose("all");
    for k = 1:numel(job.probe_points)
      probe_cost(k, job.probe_points(k:end));
    end
  unwind_protect_cleanup
    result.log = mlclass_step("end");
    result.has_unshared_samples = mlclass_replay();
    result.runs = mlclass_optimise();
    mlclass_reply();
    ignore_function_time_stamp(time_stamp_mode);
    munlock();
  end_unwind_protect
end

function run_isolated(varargin)
  % Confine a script's variables, and its `clear all`, to this workspace.
  if varargin{3} > 0
    [varargout{1:varargin{3}}] = feval(varargin{1}, varargin{2}{:});
  elseif ! isempty(varargin{2})
    feval(varargin{1}, varargin{2}{:});
  else
    eval(["clear varargin; ", varargin{1}, ";"]);
  end
end

function probe_cost(run_index, runs)
  % Evaluate the cost of that optimiser run at the points of the first of Python's `runs` that fits.
  % A port that covers more than the script may have earlier runs, of other sizes.
  for points = runs(:)'
    has_cost = false;
    cost = mlclass_step("probe", run_index);
    for point = points{1}(:)'
      try  % it may have no gradient, or be no function
        J = feval(cost, point{1});
        has_cost = true;
        [J, gradient] = cost(point{1});
      end
    end
    if has_cost
      return;
    end
  end
end
