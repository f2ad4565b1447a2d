function varargout = rand(varargin)
  if nargin || isempty(varargout{1} = mlclass_replay(1, 0, [1, 1]))  % a scalar needs no more
    [varargout{1:nargout}] = mlclass_generate("rand", 1, 0, varargin);
  end
end
