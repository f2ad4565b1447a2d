function seconds = mlclass_time(name, nout, budget, varargin)
  % Return the shortest time of a call of the function `name`, in about `budget` seconds of calls.
  % The loop is built as text, so that what is timed is a plain call with plain variables.
  inputs = sprintf("a%d,", 1:numel(varargin))(1:end - 1);
  if isempty(varargin)
    inputs = "";
  else
    eval(["[", inputs, "] = varargin{:};"]);
  end
  targets = merge(nout > 0, ["[", sprintf("o%d ", 1:nout), "] = "], "");
  batch = ["start = tic; for k = 1:loops, ", targets, name, "(", inputs, "); end; elapsed = toc(start);"];
  [seconds, spent, loops, batch_count] = deal(Inf, 0, 1, 0);
  while spent < budget || (batch_count < 3 && seconds < 1)
    eval(batch);
    seconds = min(seconds, elapsed / loops);
    spent += elapsed;
    batch_count++;
    loops = ceil(0.001 / max(seconds, 1e-6));  % BATCH_SECONDS in worker.py
  end
end
