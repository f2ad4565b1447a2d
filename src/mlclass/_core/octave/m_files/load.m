function varargout = load(varargin)
  % Octave's load, which also looks in the directories of the original .m files.
  file_index = find(! strncmp(varargin, "-", 1), 1);
  varargin(file_index) = cellfun(@mlclass_original, varargin(file_index), "UniformOutput", false);
  if nargout > 0
    varargout = {builtin("load", varargin{:})};
  else
    quoted = sprintf(", '%s'", strrep(varargin, "'", "''"){:});
    evalin("caller", ["builtin('load'", quoted, ");"]);
  end
end
