function varargout = mlclass_sample(action, key, varargin)
  % Keep a bounded, varied sample of each function's calls (see instrumentation.py).
  %
  % "enter" is called for each of a function's first calls, and then at intervals that grow with
  % their count, so n calls cost O(log n). "leave" keeps a call if it is among the first, takes a
  % new branch, has a new kind of arguments, or is the first since the count doubled.
  persistent limits states;
  switch action
    case "begin"
      mlock();  % drivers begin with `clear all`
      limits = varargin{1};
      initial = struct("count", 0, "skip", 0, "calls", {{}}, "bytes", 0, "signatures", {{}}, ...
                       "next_number", 0, "branch_count", 0, "outputs", varargin{2});
      states = num2cell(initial);
    case "enter"
      states{key}.count += states{key}.skip + 1;
      states{key}.skip = floor(states{key}.count / limits.CALLS_PER_QUOTA);
      varargout = {states{key}.skip, {states{key}.count, read_globals(), tic()}};
    case "leave"
      [reason, inputs, nout] = varargin{:};
      state = states{key};
      entry = {state.count + 0.5, read_globals(), tic()};
      if evalin("caller", 'exist("mlclass_entry", "var")')
        entry = evalin("caller", "mlclass_entry");
      end
      seconds = toc(entry{3});
      [state, is_selected, is_novel] = select_call(state, entry{1}, reason > 1, inputs, nout, limits);
      outputs = {};
      for name = state.outputs(1:is_selected * end)
        if ! evalin("caller", ['exist("', name{1}, '", "var")'])
          break;
        end
        value = evalin("caller", name{1});
        outputs = [outputs, merge(strcmp(name{1}, "varargout"), @() value(:)', @() {value})()];
      end
      if is_selected
        call = {entry{1}, inputs, outputs, nout, entry{2}, pwd(), seconds, read_files(inputs, limits)};
        state = store_call(state, call, is_novel, limits);
      end
      states{key} = state;
    case "end"
      munlock();
      counts = cellfun(@(state) state.count + state.skip, states);
      for key = find(counts(:)')
        name = sprintf("mlclass_skip%d", key);
        eval(["global ", name, "; counts(key) -= max([0, ", name, "]);"]);
      end
      varargout = {counts, cellfun(@(state) state.calls, states, "UniformOutput", false)};
  end
end

function [state, is_selected, is_novel] = select_call(state, number, is_new_branch, inputs, nout, limits)
  signature = sprintf("%d;%s", nout, cellfun(@describe_value, inputs, "UniformOutput", false){:});
  is_novel = is_new_branch && ++state.branch_count <= limits.MAX_BRANCH_CALLS;
  if numel(state.signatures) < limits.CALLS_PER_QUOTA && ! any(strcmp(signature, state.signatures))
    state.signatures{end + 1} = signature;
    is_novel = true;
  end
  is_selected = is_novel || number <= limits.CALLS_PER_QUOTA || number >= state.next_number;
  if number >= state.next_number
    state.next_number = 2 * number;
  end
end

function text = describe_value(value)
  % Return what distinguishes one kind of argument from another.
  text = [class(value), sprintf(" %d", ceil(log2(size(value))))];
  if ischar(value) && isrow(value)
    text = value;
  elseif is_function_handle(value)
    text = func2str(value);
  elseif (isnumeric(value) || islogical(value)) && numel(value) <= 1e5
    entries = full(value(:));
    text = sprintf("%s %d", text, [isreal(value), any(entries < 0), any(entries > 0), ...
                                   all(entries), all(isfinite(entries))] * [1; 2; 4; 8; 16]);
  end
end

function state = store_call(state, call, is_novel, limits)
  % Half of the budget is reserved for novel calls. A first call may exceed it.
  bytes = sizeof(call);
  budget = limits.MAX_FUNCTION_BYTES / (2 - is_novel) - state.bytes;
  if bytes <= merge(isempty(state.calls), limits.MAX_CALL_BYTES, max(budget, limits.SMALL_CALL_BYTES))
    state.calls{end + 1} = call;
    state.bytes += bytes;
  end
end

function mlclass_values = read_globals()
  mlclass_values = struct();
  mlclass_names = who("global");
  for mlclass_name = mlclass_names(! strncmp(mlclass_names, "mlclass_", 8))(:)'
    eval(sprintf("global %s; mlclass_values.%s = %s;", mlclass_name{[1, 1, 1]}));
  end
end

function files = read_files(inputs, limits)
  % Return the name and the bytes of each small file that one of `inputs` names.
  files = cell(0, 2);
  for name = inputs(cellfun(@(value) ischar(value) && isrow(value), inputs))(:)'
    status = stat(name{1});
    if ! isempty(status) && S_ISREG(status.mode) && status.size <= limits.MAX_FILE_BYTES
      stream = builtin("fread", id = fopen(name{1}), Inf, "*uint8");
      fclose(id);
      files(end + 1, :) = {name{1}, stream};
    end
  end
end
