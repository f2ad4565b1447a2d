function count = fprintf(first, varargin)
  % Record output to the screen as printf does, and write to a file as the built-in does.
  if ischar(first)
    mlclass_output("print", varargin, "printf", first);
  elseif first > 2
    builtin("fprintf", first, varargin{:});
  else
    mlclass_output("print", varargin(2:end), "printf", varargin{1});
  end
  if nargout
    count = numel(sprintf([{first}(ischar(first)), varargin]{:}));
  end
end
