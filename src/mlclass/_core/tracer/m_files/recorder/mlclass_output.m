function result = mlclass_output(kind, values, name, template)
  % Record that the user's innermost statement passes the cell `values` to the stub `name`.
  % `kind` is an OutputKind, and `template` a format string or the name of a displayed variable;
  % the display stub passes [], since inputname is too slow to call for every output.
  % Beyond a line's limits, its outputs are only counted and summed, in batches.
  %
  % The other kinds are commands, and `values` is their argument:
  %   "begin"  takes the recorder's settings, and "file" the path of a traced file.
  %   "depth"  returns that of the user's innermost frame.
  %   "bind"   takes the call of mlclass_emit that has just run. Later calls from its site get the
  %            origin of that output. It returns how many calls may be buffered, which may be 0.
  %   "batch"  takes the buffered calls of mlclass_emit, and records them after `repeats`.
  %   "end"    returns the rows of the summaries.
  persistent settings files pending pending_count pending_bytes;
  % Each field of `totals` has an entry for each line. full_line is NaN until it reaches a limit.
  persistent totals;
  % An origin has what a site's outputs share. Its skipped_count arguments precede their values.
  persistent latest_origin site_origins;
  % Code that is not rewritten has no sites. Its consecutive outputs with one key are buffered too.
  persistent repeats repeat_key;

  switch kind
    case "print"  % the most frequent case comes first
    case "begin"
      mlock();
      [settings, files, pending, pending_count, pending_bytes] = deal(values, {}, {}, 0, 0);
      [totals, latest_origin, site_origins] = deal(create_totals(), [], {});
      [repeats, repeat_key] = deal({}, "");
      return;
    case "file"
      files{end + 1} = values;
      return;
    case "depth"
      stack = dbstack(1);
      result = numel(stack) - find_user_frame(stack, files) + 1;
      return;
    case "bind"
      result = 0;
      if ! isempty(latest_origin)
        latest_origin.skipped_count = numel(values) - latest_origin.value_count;
        [site_origins{values{1}}, latest_origin] = deal(latest_origin, []);
        result = get_buffer_limit(values);
      end
      return;
    case "batch"
      calls = [repeats, values];
      repeats = {};
      repeat_key = "";
      if ! isempty(calls)
        totals = add_outputs(settings, totals, site_origins, calls);
      end
      return;
    case "end"
      totals = add_pending(totals, pending(1:pending_count, :));
      result = cell(0, 4);
      for k = find(totals.omitted_count)
        result(end + (1:2), :) = {[0, 0, 0], "1", totals.omitted_sum(k), [1, 1]; ...
                                  totals.last_row{k, :}};
        result{end, 1}(3) = false;  % a summary belongs to no step
        result{end, 3} = totals.omitted_count(k);
      end
      [files, totals, pending_count] = deal({}, create_totals(), 0);
      munlock();
      return;
  end

  % Each call of a built-in costs as much as a short statement, so this path makes few.
  stack = dbstack(2);
  index = 1;
  k = find(totals.full_line == stack(1).line, 1);
  if ! (k && strcmp(stack(1).file, files{totals.file(k)}))
    [index, file] = find_user_frame(stack, files);
    if isempty(file)
      return;
    end
    k = find(totals.line == stack(index).line & totals.file == file);
  end
  is_from_site = index == 2 && strcmp(stack(1).name, "mlclass_emit");
  if k && totals.full_line(k) > 0 && ! is_from_site
    pending(++pending_count, :) = {k, values};
    if (pending_bytes += sizeof(values) + 100) > 1e5
      totals = add_pending(totals, pending(1:pending_count, :));
      pending_count = pending_bytes = 0;
    end
    return;
  end

  line = stack(index).line;
  if isempty(k)
    k = numel(totals.line) + 1;
    [totals.file(k), totals.line(k), totals.full_line(k)] = deal(file, line, NaN);
    totals.count(k) = totals.entry_count(k) = totals.omitted_count(k) = totals.omitted_sum(k) = 0;
  end
  if strcmp(name, "display") && ! ischar(template)
    template = evalin("caller", "inputname(1, false)", '""');
  end
  call = [{1, template}, values];
  depth = numel(stack) - index + 1;
  key = sprintf("%d %d %s", k, depth, name);
  if strcmp(key, repeat_key) && numel(repeats) < get_buffer_limit(call)
    repeats{end + 1} = call;
    return;
  elseif ! is_from_site
    mlclass_emit(1);
  end
  origin = struct("kind", kind, "name", name, "file", file, "line", line, "index", k, ...
                  "is_in_step", false, "value_count", numel(values), "skipped_count", 2);
  if totals.full_line(k) != line
    origin.is_in_step = mlclass_step("enter", depth);
  end
  totals = add_outputs(settings, totals, {origin}, {call});
  if is_from_site
    latest_origin = origin;
  else
    [site_origins{1}, repeat_key] = deal(origin, key);
  end
end

function limit = get_buffer_limit(call)
  % Return how many calls of the size of `call` a buffer may hold: at most 1000, or 10 MB.
  limit = min(1000, 1e7 / sizeof(call));
end

function totals = create_totals()
  totals = struct("file", [], "line", [], "full_line", [], "count", [], "entry_count", [], ...
                  "omitted_count", [], "omitted_sum", [], "last_row", {cell(0, 4)});
end

function [index, file] = find_user_frame(stack, files)
  % Return the index in `stack` of its first frame in one of `files`, and that file's index or [].
  for index = 1:numel(stack)
    if file = find(strcmp(stack(index).file, files), 1, "last")
      return;
    end
  end
end

function totals = add_outputs(settings, totals, origins, calls)
  % Record `calls`, each a cell of an index into the cell `origins` and then further arguments.
  % Everything is vectorised, since a loop over the calls would cost 20 times their statements.
  values = [calls{:}];
  lengths = cellfun("numel", calls);
  offsets = cumsum(lengths) - lengths;
  sites = [values{offsets + 1}];
  distinct_sites = find(sparse(1, sites, 1));  % unique() takes 10 times as long
  origins = [origins{distinct_sites}];
  groups = lookup(distinct_sites, sites);
  indices = [origins.index](groups);
  skipped_counts = [origins.skipped_count](groups);
  owners = lookup(offsets + 1, 1:numel(values));  % the index of each value's call
  positions = (1:numel(values)) - offsets(owners) - skipped_counts(owners);

  is_kept = isnan(totals.full_line(indices));
  if any(is_kept)
    is_selected = positions > 0 & is_kept(owners);
    [parts, part_owners] = take_snapshots(settings, values(is_selected), ...
                                          positions(is_selected), owners(is_selected));
    entry_counts = full(sparse(1, part_owners, cellfun("numel", parts(:, 2)), 1, numel(calls)));
    [totals, is_kept] = apply_limits(settings, totals, indices, entry_counts);
    sizes = full(sparse(1, owners, cellfun("numel", values) .* (positions > 0)));
    events = cell(numel(calls), 4);
    for group = find(sparse(1, groups(is_kept), 1))
      members = find(is_kept & groups == group);
      events(members, :) = build_events(settings, origins(group), calls(members), sizes(members));
      totals.last_row(origins(group).index, :) = events(members(end), :);
    end
    row_owners = [part_owners, 1:numel(calls)];
    [~, order] = sort(row_owners);  % it is stable, so an event follows its snapshots
    event_rows = [{[0, 0, 0]}(ones(rows(parts), 1)), parts; events];
    if settings.is_complete || origins(1).is_in_step  % an incomplete run has one origin
      mlclass_step("append", event_rows(order(is_kept(row_owners(order))), :));
    end
  end
  for k = find(sparse(1, indices(! is_kept), 1))
    is_omitted = ! is_kept & indices == k;
    totals = add_omitted(totals, k, nnz(is_omitted), values(is_omitted(owners) & positions > 0));
  end
end

function [parts, owners] = take_snapshots(settings, values, positions, owners)
  % Return the rows of mlclass_snapshot for `values`, named by `positions`, and each row's owner.
  parts = cell(0, 3);
  if isempty(values)
    owners = [];
    return;
  end
  names = regexp(sprintf("%d ", 1:max(positions)), '\d+', "match")(positions);
  parts = num2cell([names; values; {[1, 1]}(ones(size(values)))]', 2);
  is_other = ! cellfun("isclass", values, "double") | cellfun("numel", values) != 1;
  if any(is_other)
    parts(is_other) = cellfun(@mlclass_snapshot, names(is_other), values(is_other), ...
                              {settings.max_output_size}, {settings.SAMPLE_LENGTH}, ...
                              "UniformOutput", false);
  end
  row_counts = cellfun("size", parts, 1);
  owners = owners(lookup(cumsum(row_counts) - row_counts + 1, 1:sum(row_counts)));
  parts = vertcat(cell(0, 3), parts{:});
end

function [totals, is_kept] = apply_limits(settings, totals, indices, entry_counts)
  % Count the outputs of the entries `indices` of `totals`, and return which are within the limits.
  is_kept = false(size(indices));
  for k = find(sparse(1, indices, 1))
    members = find(indices == k);
    counts = totals.count(k) + (0:numel(members));
    entry_sums = totals.entry_count(k) + [0, cumsum(entry_counts(members))];
    has_room = counts < settings.MAX_OUTPUTS & entry_sums < settings.MAX_OUTPUT_ENTRIES;
    is_kept(members) = has_room(1:end - 1);
    totals.count(k) = counts(end);
    totals.entry_count(k) = entry_sums(end);
    totals.full_line(k) = merge(has_room(end), NaN, totals.line(k));
  end
end

function events = build_events(settings, origin, calls, sizes)
  % Return the event row of each of `calls` from `origin`. `sizes` count their values' entries.
  templates = texts = {""}(ones(size(calls)));
  first = origin.skipped_count;
  if any(strcmp(origin.name, {"display", "printf"}))
    templates = cellindexmat(calls, first);
    templates = [templates{:}];
  end
  if strcmp(origin.name, "printf")
    is_short = sizes <= settings.MAX_TEXT_LENGTH;
    texts(is_short) = cellfun(@(call) sprintf(call{first:end}), calls(is_short), ...
                              "UniformOutput", false);
  end
  header = sprintf("%s\037%s\037%d\037", origin.kind, origin.name, origin.line);
  fields = cellfun("sprintf", {"%s%s\037%s"}, {header}, templates, texts, "UniformOutput", false);
  events = {[settings.OUTPUT, origin.file, origin.is_in_step], "", 0, []}(ones(size(calls)), :);
  events(:, 2) = strrep(fields, "\036", " ");
end

function totals = add_pending(totals, outputs)
  % Count and sum `outputs`, each a row of an index into `totals` and a cell of values.
  if ! isempty(outputs)
    indices = [outputs{:, 1}];
    for k = unique(indices)
      totals = add_omitted(totals, k, nnz(indices == k), [{}, outputs{indices == k, 2}]);
    end
  end
end

function totals = add_omitted(totals, k, count, values)
  % Add `count` outputs, whose arguments are the cell `values`, to entry `k` of `totals`.
  totals.omitted_count(k) += count;
  is_numeric = cellfun("isnumeric", values) | cellfun("islogical", values);
  values = values(is_numeric & ! cellfun("isempty", values));
  is_double = cellfun("isclass", values, "double");
  values(! is_double) = cellfun("double", values(! is_double), "UniformOutput", false);
  is_column = cellfun("size", values, 1) == cellfun("numel", values);
  values(! is_column) = cellfun("vec", values(! is_column), "UniformOutput", false);
  entries = vertcat(values{:});
  entries = entries(isfinite(entries));
  totals.omitted_sum(k) += full(sum(abs(entries) + real(entries) / 2));
end
