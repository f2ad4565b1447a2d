function clear(varargin)
  % Octave's clear, except that `clear all` keeps the running scripts loaded. A script that is
  % unloaded while it runs keeps its breakpoints for good, which makes its loops 100 times slower.
  if any(! cellfun("isempty", regexp(varargin, '^-?(a|all|g|global)$', "once")))
    % An empty draw takes back the values in mlclass_prefetch's globals.
    arrayfun(@(kind) numel(mlclass_replay(kind, 0, [0, 0])), 1:2);
  end
  if nargin && any(strcmp(varargin{1}, {"all", "-all", "-a"}))
    evalin("caller", 'builtin("clear", "-global"); builtin("clear", "-variables");');
    mlclass_step("clear");
  else
    quoted = strcat(", '", strrep(varargin, "'", "''"), "'");
    evalin("caller", ['builtin("clear"', quoted{:}, ");"]);
  end
end
