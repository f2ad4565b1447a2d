function varargout = fopen(name, varargin)
  % Octave's fopen, which in a read mode also looks in the directories of the original .m files.
  if isempty(varargin) || ! any(ismember(varargin{1}, "wWaA+"))
    name = mlclass_original(name);
  end
  [varargout{1:max(nargout, 1)}] = builtin("fopen", name, varargin{:});
end
