function values = randi(range, varargin)
  low = merge(isscalar(range), 1, range(1));
  values = low - 1 + mlclass_generate("rand", 4, range(end) - low + 1, varargin);
end
