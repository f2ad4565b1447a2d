function result = mlclass_step(file, line, names)
  % Write the log that events.py describes. Each traced line gets a breakpoint whose condition
  % calls mlclass_step(file, line, who()) and is false, so Octave never stops. If `file` is a
  % string, it is a command that needs the recorder's state, and `line` is its argument.
  %
  % Only a variable's bare name is evaluated in the user's workspace: anything else would set `ans`.
  %
  % A breakpoint costs far more than its line, so one with nothing left to record is disabled
  % until the next step whose calls are recorded.
  persistent state log;
  result = false;
  if ischar(file)
    switch file
      case "append"  % the rows `line`
        log{end + 1} = line;
      case "enter"  % the frame at depth `line`, and return whether its step is being recorded
        [state, log{end + 1}] = close_frames(state, line + 1);
        result = ! isempty(state.frames) && line == state.frames{end}.depth ...
                 && state.frames{end}.count < state.MAX_ITERATIONS;
      case "write"  % to the file `line`
        if state.is_complete && ! isempty(state.frames) && ! any(strcmp(line, state.marked_files))
          state.marked_files{end + 1} = line;
          mlclass_emit(1);
          [state, log{end + 1}] = close_frames(state, mlclass_output("depth") + 1);
          log{end + 1} = build_row(state.WRITE, 0, 0, make_absolute_filename(line));
        end
      case "optimiser"  % store the cost function passed to it
        mlclass_emit(1);
        [state, log{end + 1}] = close_frames(state, numel(dbstack(1)));
        if ! isempty(state.frames) && state.frames{end}.count <= state.MAX_FOLLOWED_ITERATIONS ...
           && ! state.frames{end}.has_optimiser
          state.frames{end}.has_optimiser = 1;
          values = evalin("caller", ["{", sprintf("%s, ", evalin("caller", "who();"){:}), "};"]);
          state.costs(end + 1) = [values(cellfun("isclass", values, "function_handle")), {[]}](1);
          log{end + 1} = build_row(state.OPTIMISER);
        end
      case "probe"  % return the cost function at index `line`
        [state, log{end + 1}] = close_frames(state, 0);
        if line <= numel(state.costs)
          state = enable_breakpoints(state);
          log{end + 1} = build_row(state.PROBE, line - 1);
          result = state.costs{line};
        end
      case "begin"
        mlock();
        [state, log] = deal(line, {});
        [state.files, state.frames, state.instrumented, state.costs, state.marked_files] = deal({});
        state.package_directory = fileparts(fileparts(file_in_loadpath("mlclass_batch.m")));
        [state.disabled, state.checksums] = deal(zeros(0, 2), []);
        [state.call_count, state.step_count] = deal(0);
        state.max_output_size = ...
            merge(state.is_complete, state.MAX_ARRAY_SIZE, state.LARGE_ARRAY_SIZE);
        mlclass_output("begin", state);
        mlclass_emit(1, state.site_count);
      case "finish"  % the script has ended
        mlclass_emit(1);
        [state, log{end + 1}] = close_frames(state, 0);
        if ! isempty(log{end})  % the summaries precede the script's RETURN
          log{end} = [log{end}(1:end-1, :); mlclass_output("end"); log{end}(end, :)];
        end
      case "clear"  % unload the user's functions, which resets their persistent variables
        running = {dbstack().file};
        for file = state.files
          if ! any(strcmp(file{1}.path, running))
            builtin("clear", "-functions", file{1}.name);
          end
        end
      case "instrument"
        state = instrument(state, line);
      case "end"
        builtin("dbclear", "all");
        munlock("mlclass_emit");
        mlclass_output("end");
        [state, log{end + 1}] = close_frames(state, 0);
        log = vertcat(cell(0, 4), log{:});
        result = struct("events", vertcat(log{:, 1}), "texts", strjoin(log(:, 2)', "\036"), ...
                        "data", {log(:, 3)}, "shapes", {log(:, 4)}, "checksums", state.checksums);
        result.files = cellfun(@(file) file.path, state.files, "UniformOutput", false);
        state = log = [];
        munlock();
    end
    return;
  end

  try  % an error in a condition would stop Octave at the breakpoint
    if line == state.watchpoint.line && is_past_recording(state, file, line)
      if ++state.frames{end}.counts(line) != state.watchpoint.start_iteration
        if ! state.watchpoint.start_iteration
          value = NaN;
          if any(strcmp(state.watchpoint.variable, names))
            value = evalin("caller", state.watchpoint.variable);
          end
          state.checksums(end + 1) = compute_checksum(value);
        end
        return;
      end
      state.frames{end}.counts(line)--;
    end
    mlclass_emit(1);
    stack = dbstack(1);
    [state, log{end + 1}, frame] = open_frame(state, file, line, stack);
    if isempty(frame)
      disable_breakpoint(state, file, line);
      state.disabled(end + 1, :) = [file, line];
      return;
    end
    is_watchpoint = state.watchpoint.call_index == frame.call_index ...
                    && state.watchpoint.line == line;
    if is_watchpoint && frame.counts(line) + 1 == state.watchpoint.start_iteration
      frame.counts(line:end) = 0;  % record the loop again
      [state.watchpoint.call_index, is_watchpoint] = deal(-1, false);
    end
    count = ++frame.counts(line);
    if count > state.callee_iteration_count && ! frame.keeps_full_arrays
      count = frame.counts(line) = max(count, state.MAX_ITERATIONS);
    end
    if count <= state.MAX_ITERATIONS
      variables = names;
      names = names(! lookup(state.files{file}.ignored_names, names, "b") ...
                    & (frame.may_write_any | ! isfield(frame.snapshots, names) ...
                       | lookup(sort([frame.dirty, frame.unrecorded]), names, "b")));
      values = cell(size(names));
      for k = 1:numel(names)
        values{k} = evalin("caller", names{k});
      end
      [frame, changes] = record_changes(state, frame, names, values, count > 1);
      log{end + 1} = [changes; build_row(state.CHANGES, line); build_row(state.STEP, line, count)];
      [state, frame] = begin_step(state, frame, line, count);
      if count <= state.MAX_FOLLOWED_ITERATIONS
        for k = find(state.files{file}.subexpression_lines == line)
          request = state.subexpressions{k};
          names = intersect(request.names, variables);
          values = cell(size(names));
          for j = 1:numel(names)
            values{j} = evalin("caller", names{j});
          end
          parts = mlclass_snapshot("", mlclass_evaluate(request, names, values), ...
                                   state.MAX_ARRAY_SIZE, state.SAMPLE_LENGTH);
          log{end + 1} = [build_snapshot_rows(parts); build_row(state.SUBEXPRESSION, k)];
        end
      end
    end
    if count >= state.MAX_ITERATIONS
      frame.count = state.MAX_ITERATIONS;
      frame.unrecorded = [frame.unrecorded, state.files{file}.writes{line}];
      if ! is_watchpoint
        disable_breakpoint(state, file, line);
        state.disabled(end + 1, :) = [file, line];
      end
    end
    state.frames{end} = frame;
  catch failure
    log{end + 1} = build_row(-1, 0, 0, failure.message);
  end
end

function checksum = compute_checksum(value)
  checksum = NaN;
  if isnumeric(value) || islogical(value)
    checksum = full(sum(abs(double(value(:)))));
  end
end

function result = is_past_recording(state, file, line)
  % Return whether the watchpoint's line has used up its recorded iterations.
  result = ! isempty(state.frames) ...
           && state.frames{end}.call_index == state.watchpoint.call_index ...
           && state.frames{end}.file == file ...
           && state.frames{end}.counts(line) >= state.MAX_ITERATIONS;
end

function [state, events, frame] = open_frame(state, file, line, stack)
  % Close the finished frames, and return the frame of `line`, or [] if its call is not recorded.
  depth = numel(stack);
  [state, events] = close_frames(state, depth + 1);
  if ! isempty(state.frames) && state.frames{end}.depth == depth
    frame = state.frames{end};
    is_new_call = line == frame.first_line ...
                  && ! any(strcmp("while", state.files{file}.identifiers{line}));
    if frame.file == file && strcmp(frame.name, stack(1).name) && ! is_new_call
      return;
    end
    [state, events(end + 1, :)] = close_frames(state, depth);
  end

  if ! isempty(state.frames)
    frame = state.frames{end};
    if frame.count > state.MAX_FOLLOWED_ITERATIONS || state.step_count > state.MAX_STEPS ...
       || sum(strcmp(frame.calls, stack(1).name)) >= state.MAX_FOLLOWED_CALLS
      frame = [];
      return;
    end
    state.frames{end}.calls{end + 1} = stack(1).name;
  end
  frame = struct("file", file, "name", stack(1).name, "depth", depth, "first_line", line, ...
                 "call_index", state.call_count++, ...
                 "counts", zeros(size(state.files{file}.identifiers)), "count", 0, ...
                 "snapshots", struct(), "dirty", {{}}, "calls", {{}}, "may_write_any", true, ...
                 "unrecorded", {{}}, "has_optimiser", 0, ...
                 "keeps_full_arrays", isempty(state.frames));
  state.frames{end + 1} = frame;
  events(end + 1, :) = build_row(state.CALL, file, line, stack(1).name);
end

function [state, events] = close_frames(state, depth)
  % Close the frames at `depth` or deeper.
  events = cell(0, 4);
  while ! isempty(state.frames) && state.frames{end}.depth >= depth
    state.frames(end) = [];
    events(end + 1, :) = build_row(state.RETURN);
  end
end

function [frame, events] = record_changes(state, frame, names, values, in_loop)
  % Return a row for each changed part of the variables `names`.
  events = cell(0, 4);
  frame.dirty = {};
  frame.keeps_full_arrays |= ! frame.count && isempty(names);  % a main() is the script
  max_size = merge(frame.keeps_full_arrays, state.MAX_ARRAY_SIZE, state.LARGE_ARRAY_SIZE);
  for k = 1:numel(names)
    if in_loop && frame.keeps_full_arrays && numel(values{k}) > state.LARGE_ARRAY_SIZE
      frame.dirty{end + 1} = names{k};
      continue;
    end
    is_known = isfield(frame.snapshots, names{k});
    if is_known
      before = frame.snapshots.(names{k});
      % Most variables are arrays that have not changed, and a snapshot costs four times this test.
      if isnumeric(values{k}) && rows(before) == 1 && strcmp(before{1}, names{k}) ...
         && size_equal(before{2}, values{k}) && all(before{2}(:) == values{k}(:))
        continue;
      end
    end
    parts = mlclass_snapshot(names{k}, values{k}, max_size, state.SAMPLE_LENGTH);
    changed = true(rows(parts), 1);
    if is_known
      for j = 1:rows(parts)
        old = before(strcmp(before(:, 1), parts{j, 1}), 2);
        changed(j) = isempty(old) || ! are_identical(old{1}, parts{j, 2});
      end
    end
    frame.snapshots.(names{k}) = parts;
    events = [events; build_snapshot_rows(parts(changed, :))];
  end
end

function result = are_identical(a, b)
  result = size_equal(a, b) ...
           && (all(a(:) == b(:)) || all(a(:) == b(:) | (a(:) != a(:) & b(:) != b(:))));
end

function [state, frame] = begin_step(state, frame, line, count)
  % Prepare to record the calls that the statement on `line` makes.
  identifiers = state.files{frame.file}.identifiers{line};
  state.step_count++;
  state.marked_files = {};
  frame.count = count;
  frame.calls = {};
  frame.has_optimiser = 0;
  frame.dirty = [frame.dirty, state.files{frame.file}.writes{line}];
  frame.may_write_any = state.files{frame.file}.writes_unnamed(line);
  if count <= state.MAX_FOLLOWED_ITERATIONS
    state = enable_breakpoints(state);
  end
  if count == 1
    if any(strcmp("for", identifiers))  % its variable changes between breakpoints
      frame.unrecorded = [frame.unrecorded, state.files{frame.file}.writes{line}];
    end
    if any(strcmp("clear", identifiers))  % `clear all` removes the breakpoints
      state.instrumented = {};
    else
      for name = identifiers(! isfield(frame.snapshots, identifiers))
        state = instrument(state, name{1});
      end
    end
  end
end

function state = instrument(state, name)
  % Set breakpoints in the file `name`, unless it is a library file or an optimiser.
  if any(strcmp(name, state.instrumented))
    return;
  end
  path = file_in_loadpath([name, ".m"]);
  if isempty(path)
    return;  % it is retried later, since the path may grow
  end
  state.instrumented{end + 1} = name;
  is_library = any(strfind(path, [filesep(), "share", filesep(), "octave"]));
  if regexp(name, state.optimiser_pattern, "once")
    if ! isempty(state.probe_points)
      builtin("dbstop", "in", name, "if", "isstruct(mlclass_step('optimiser'))");
    end
    return;
  elseif is_library || strncmp(path, state.package_directory, numel(state.package_directory))
    return;
  end

  lines = [ostrsplit(fileread(path), "\n"), {""}];
  lines = cellfun(@(text) text(text < 128 & text > 0), lines, "UniformOutput", false);
  lines = regexprep(lines, '^\s*[%#].*', "");
  file = numel(state.files) + 1;
  state.files{file} = struct("name", name, "path", path, "identifiers", {cell(size(lines))}, ...
                         "writes", {cell(size(lines))}, "writes_unnamed", false(size(lines)));
  reads_ans = ! all(cellfun("isempty", regexp(lines, '\<ans\>', "once")));
  % octave_rewriting.py adds this only to a file that does not mention `ans`.
  reads_ans &= all(cellfun("isempty", strfind(lines, "ans = @mlclass_display;")));
  state.files{file}.reads_ans = reads_ans;
  state.files{file}.ignored_names = {merge(reads_ans, "__stop__", "ans"), "varargin", "varargout"};
  state.files{file}.subexpression_lines = ...
      cellfun(@(request) request.line * strcmp(request.name, name), state.subexpressions)(:)';
  breakpoints = [];
  try  % a class has no breakpoints by name, and a file may not parse
    nonblank = find(! cellfun("isempty", regexp(lines, '\S', "once")));
    for line = unique([nonblank, numel(lines) - [1, 0]])
      breakpoint = builtin("dbstop", "in", name, "at", sprintf("%d", line), "if", "0");
      breakpoints = [breakpoints, breakpoint];
    end
  end
  breakpoints = unique(breakpoints);
  % The outputs of a file without breakpoints belong to the statement that calls it.
  mlclass_output("file", merge(isempty(breakpoints), "untraced", path));
  ends = [breakpoints(2:end) - 1, numel(lines)];
  for k = 1:numel(breakpoints)
    first = breakpoints(k);
    while first > 1 && any(strfind(lines{first - 1}, "..."))
      first--;
    end
    text = sprintf("%s ", lines{first:min(ends(k), end)});
    state.files{file}.identifiers{breakpoints(k)} = regexp(text, '[A-Za-z]\w*', "match");
    before_last_equals = regexprep(text, '=[^=;]*;?\s*$', "");
    state.files{file}.writes{breakpoints(k)} = regexp(before_last_equals, '[A-Za-z]\w*', "match");
    % A bare name may be another script.
    state.files{file}.writes_unnamed(breakpoints(k)) = ! isempty(regexp(text, ...
        '\<(load|eval|evalin|run|source)\>|^\s*\w+\s*(;|%|$)', "once"));
    enable_breakpoint(state, file, breakpoints(k));
  end
end

function state = enable_breakpoints(state)
  for disabled = state.disabled'
    enable_breakpoint(state, disabled(1), disabled(2));
  end
  state.disabled = zeros(0, 2);
end

function enable_breakpoint(state, file, line)
  % isstruct() shields a call from a caller's `[~, b] = f()`, which would discard its output.
  % The user's workspace may have a variable named `who`.
  condition = sprintf("isstruct(mlclass_step(%d, %d, builtin('who')))", file, line);
  if state.files{file}.reads_ans
    % Octave stores a condition's value in `ans`, unless its last line is an assignment.
    condition = ["isstruct(mlclass_keep_ans(builtin('who'))) || ", condition, ...
                 "\n__stop__ = isstruct(mlclass_keep_ans())"];
  end
  builtin("dbstop", "in", state.files{file}.name, "at", sprintf("%d", line), "if", condition);
end

function disable_breakpoint(state, file, line)
  builtin("dbclear", "in", state.files{file}.name, "at", sprintf("%d", line));
end

function event = build_row(kind, first = 0, second = 0, text = "")
  event = {[kind, first, second], text, [], []};
end

function events = build_snapshot_rows(parts)
  events = [cell(rows(parts), 1), parts];
  events(:, 1) = {[0, 0, 0]};
end
