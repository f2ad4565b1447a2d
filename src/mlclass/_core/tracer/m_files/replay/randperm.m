function order = randperm(varargin)
  order = mlclass_generate("randperm", 3, varargin{1}, varargin);
end
