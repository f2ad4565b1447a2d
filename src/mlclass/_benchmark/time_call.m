function [times, outputs, extra_bytes] = time_call(name, nout, budget, varargin)
  % Seconds per call of the function `name`, one entry for each batch of calls.
  %
  % The first call gives the outputs and the memory it took. It is the only one if budget is 0.
  % The loop is written out as text, so that what is timed is a plain call with plain variables.
  inputs = arrayfun(@(k) sprintf("a%d", k), 1:numel(varargin), "UniformOutput", false);
  results = strjoin(arrayfun(@(k) sprintf("o%d", k), 1:nout, "UniformOutput", false), ", ");
  for k = 1:numel(varargin)
    eval([inputs{k}, " = varargin{k};"]);
  end
  call = sprintf("[%s] = %s(%s);", results, name, strjoin(inputs, ", "));
  batch = ["start = tic; for k = 1:loops, ", call, " end; seconds = toc(start) / loops;"];

  before = peak_memory(true);
  loops = 1;
  eval(batch);
  extra_bytes = peak_memory(false) - before;
  times = seconds;
  outputs = {};
  if budget == 0
    outputs = eval(["{", results, "}"]);
    return;
  end

  clock = tic;
  while toc(clock) + seconds < budget || (numel(times) < 3 && seconds < 1)
    loops = ceil(0.002 / max(seconds, 1e-6));
    eval(batch);
    times(end + 1) = seconds;
  end
end

function bytes = peak_memory(reset)
  % The most that this process has held since the last reset. Only Linux says.
  bytes = NaN;
  file = fopen("/proc/self/clear_refs", "w");
  if file >= 0
    fputs(file, ifelse(reset, "5", ""));
    fclose(file);
    bytes = 1024 * str2double(regexp(fileread("/proc/self/status"), 'VmHWM:\s*(\d+)', "tokens"){1});
  end
end
