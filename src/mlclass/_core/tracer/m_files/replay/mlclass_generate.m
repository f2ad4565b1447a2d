function varargout = mlclass_generate(name, kind, population_size, args)
  % Implement the stub of the generator `name`. Calls that set or read a seed go to the built-in.
  persistent is_seeded = false;
  if ! is_seeded  % a rerun must generate the same samples
    builtin("rand", "state", 0);
    builtin("randn", "state", 0);
    is_seeded = true;
  end
  if ! isempty(args) && ischar(args{1})
    [varargout{1:merge(numel(args) == 1, 1, 0)}] = call_generator(name, args);
    return;
  end
  [varargout{1}] = call_generator(name, args);
  if kind == 4
    varargout = {ceil(population_size * varargout{1})};
  end
  replayed = mlclass_replay(kind, population_size, size(varargout{1}));
  if ! isempty(replayed)
    varargout{1}(:) = replayed;
  end
end

function varargout = call_generator(name, args)
  % The guard intercepts a call of a built-in whose name is not a literal, at 30 times its cost.
  switch name
    case "rand"
      [varargout{1:nargout}] = builtin("rand", args{:});
    case "randn"
      [varargout{1:nargout}] = builtin("randn", args{:});
    case "randperm"
      varargout = {builtin("randperm", args{:})};
  end
end
