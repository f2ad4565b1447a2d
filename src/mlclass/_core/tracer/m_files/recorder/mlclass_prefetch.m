function result = mlclass_prefetch(kind, args)
  % Return rand(args{:}) if `kind` is 1, or randn(args{:}) if it is 2. In a loop, also queue the next
  % of Python's values for mlclass_rand and mlclass_rand_array (octave_stubs.py), or for randn's.
  % mlclass_prefetch(kind) empties that queue, and returns the number of values that it held.
  %
  % A queue is three globals. `values` is in reverse order, and `index` is that of the next: 0 if
  % the queue is empty, and -1 if Python has no more. If a sample begins at `index`, that column of
  % `arrays` holds its shape, the sample, the index after it, and the shape of its transpose.
  persistent countdowns = [10, 10];  % for each kind, the draws until its queue is filled
  persistent is_exhausted = [false, false];
  RETRY_DRAW_COUNT = 100;  % after a miss; filling a queue costs as much as 30 draws without one
  MAX_QUEUE_LENGTH = 5000;
  if nargin == 1
    result = max([0, replace_queue(kind, 0, [], {})]);
    countdowns(kind) = merge(result > 0, RETRY_DRAW_COUNT, 0);
    return;
  end

  result = feval({"rand", "randn"}{kind}, args{:});
  if is_exhausted(kind)  % so this draw has been noted as unshared
    replace_queue(kind, -1, [], {});
  elseif --countdowns(kind) < 0
    loan = mlclass_replay(kind, MAX_QUEUE_LENGTH);
    is_exhausted(kind) = isempty(loan);
    if ! is_exhausted(kind)
      arrays = build_arrays(loan, result, ! isempty(args));
      replace_queue(kind, numel(loan.values), loan.values(end:-1:1), arrays);
    end
  end
end

function arrays = build_arrays(loan, latest_draw, is_array_call)
  % Return a queue's `arrays`. If `loan` is only a run of scalars, split it like `latest_draw`.
  [heights, counts, value_count] = deal(loan.height, loan.count, numel(loan.values));
  if is_array_call && isequal(heights, 0) && numel(latest_draw)
    counts = diff([0:numel(latest_draw):value_count - 1, value_count])';
    heights = rows(latest_draw) * (counts == numel(latest_draw));
  end
  arrays = {NaN}(ones(4, value_count));
  if any(is_array = heights > 0)
    samples = mat2cell(loan.values(:), counts)(is_array);
    shapes = [heights, counts ./ heights](is_array, :);
    if any(is_matrix = shapes(:, 2) > 1)
      samples(is_matrix) = cellfun("reshape", samples(is_matrix), ...
                                   num2cell(shapes(is_matrix, :), 2), "UniformOutput", false);
    end
    next_indices = value_count - cumsum(counts)(is_array);
    arrays(:, next_indices + counts(is_array)) = ...
        [num2cell(shapes, 2), samples, num2cell(next_indices), num2cell(shapes(:, [2, 1]), 2)]';
  end
end

function old_index = replace_queue(kind, index, values, arrays)
  code = "global Q_index Q_values Q_arrays; old_index = Q_index; ";
  code = [code, "Q_index = index; Q_values = values; Q_arrays = arrays;"];
  eval(strrep(code, "Q", {"mlclass_rand", "mlclass_randn"}{kind}));
end
