function values = mlclass_replay(kind, population_size, shape)
  % Return Python's next sample of this `kind` and `shape` (see random_replay.py), or [] if none.
  % mlclass_replay(samples) stores Python's samples. mlclass_replay() ends the replay, and returns
  % whether any request went unanswered.
  %
  % mlclass_replay(kind, limit) lends mlclass_prefetch up to `limit` of the next values of `kind`,
  % as a struct with the `height` and `count` of each sample and their `values`, or [] if there are
  % none. The next request for that kind takes back those that are still in its queue.
  %
  % The samples of one kind and population size form a group, and are stored together, in order.
  % `cursors` holds the first that may be unused in each group, so a draw in a loop needs no search.
  persistent samples offsets used has_unshared keys cursors ends loans;
  if nargin < 2
    if nargin
      mlock();  % scripts begin with `clear all`
      [samples, offsets] = deal(kind, cumsum(kind.count) - kind.count);
      [keys, cursors, ends] = find_groups(samples);
      [used, has_unshared, loans] = deal(zeros(size(offsets)), false, zeros(1, 4));
    else
      values = has_unshared;
      munlock();
    end
    return;
  elseif nargin == 2
    group = keys == kind;
    limit = population_size;
    remaining = (cursors(group):min(ends(group), cursors(group) + limit))';
    [values, loans(kind)] = lend_samples(samples, offsets, used, remaining, limit);
    return;
  end

  group = keys == 8 * population_size + kind;
  if loans(kind)
    drawn_count = loans(kind) - mlclass_prefetch(kind);
    remaining = (cursors(group):min(ends(group), cursors(group) + loans(kind)))';
    available = samples.count(remaining) - used(remaining);
    used(remaining) += min(available, max(0, drawn_count - cumsum(available) + available));
    cursors(group) += nnz(cumsum(available) <= drawn_count);
    loans(kind) = 0;
  end
  count = prod(shape);
  k = cursors(group);
  if isempty(k) || k > ends(group)
    values = [];
    has_unshared |= count > 0;
    return;
  elseif max(shape) == count && used(k) + count <= samples.count(k) ...
         && (count == samples.count(k) || (count == 1 && kind != 3))
    values = samples.values(offsets(k) + used(k) + (1:count));
    used(k) += count;
    cursors(group) += used(k) == samples.count(k);
    return;
  end
  while k <= ends(group) && used(k) == samples.count(k)
    cursors(group) = ++k;
  end
  % A longer search would make a loop of draws quadratic. It needs at most `count` samples.
  remaining = (k:min(ends(group), k + max(count, 1000)))';
  remaining = remaining(used(remaining) < samples.count(remaining));
  same_size = remaining(samples.count(remaining) == count & ! used(remaining) ...
                        & samples.height(remaining));
  values = [];
  if kind == 3 && ! isempty(remaining)  % one program may keep only the first few of a permutation
    k = remaining(1);
    values = samples.values(offsets(k) + (1:samples.count(k)))';
    rest = 1:population_size;
    rest(values) = [];
    values = [values, rest](1:count);
    used(k) = samples.count(k);
  elseif ! isempty(same_size) && (count > 1 || same_size(1) == remaining(1))
    k = same_size(1);
    values = samples.values(offsets(k) + (1:count));
    if numel(shape) == 2 && samples.height(k) == shape(2) && shape(1) != shape(2)
      values = reshape(values, shape([2, 1]))';  % a port that keeps its matrices transposed
    end
    values = reshape(values, shape);
    used(k) = count;
  elseif sum(samples.count(remaining) - used(remaining)) >= count  % one of them samples in a loop
    for k = remaining'
      chunk_size = min(count - numel(values), samples.count(k) - used(k));
      values = [values; samples.values(offsets(k) + used(k) + (1:chunk_size))];
      used(k) += chunk_size;
      if numel(values) == count
        break;
      end
    end
    values = reshape(values, shape);
  else
    has_unshared = true;
  end
end

function [keys, starts, ends] = find_groups(samples)
  % Return the key of each group, and the indices of its first and last samples.
  keys = 8 * samples.population_size(:) + samples.kind(:);
  starts = find(diff([-1; keys]));
  ends = [starts(2:end) - 1; numel(keys)](1:numel(starts));
  keys = keys(starts);
end

function [loan, value_count] = lend_samples(samples, offsets, used, indices, limit)
  % Return the first unused values of the samples at `indices`, up to a gap or `limit`.
  [loan, value_count] = deal([], 0);
  available = samples.count(indices) - used(indices);
  first = find(available, 1);
  if isempty(first)
    return;
  end
  last = first + nnz(! cumsum(used(indices(first + 1:end))));
  [indices, available] = deal(indices(first:last), available(first:last));
  value_count = min(limit, sum(available));
  loan.count = min(available, value_count - cumsum(available) + available);
  loan.height = samples.height(indices) .* (loan.count == samples.count(indices));
  [loan.height, loan.count] = deal(loan.height(loan.count > 0), loan.count(loan.count > 0));
  loan.values = samples.values(offsets(indices(1)) + used(indices(1)) + (1:value_count));
end
