function varargout = randn(varargin)
  if nargin || isempty(varargout{1} = mlclass_replay(2, 0, [1, 1]))  % a scalar needs no more
    [varargout{1:nargout}] = mlclass_generate("randn", 2, 0, varargin);
  end
end
