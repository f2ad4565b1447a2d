function mlclass_emit(varargin)
  % mlclass_emit(site, name, ...) replaces the output statement name(...): see octave_rewriting.py.
  % The first call from a site runs the stub, which inspects the stack. Later ones are buffered.
  %
  % Site 1 is the recorder's: mlclass_emit(1) records the buffered calls and unbinds every site,
  % and mlclass_emit(1, site_count) begins a run.
  persistent calls = {} count = 0 limits = 0;  % a site's calls are buffered below its limit

  % A call of a built-in costs half as much as a print statement, so buffering makes none.
  calls{count += 1} = varargin;
  if count >= limits(varargin{1})
    batch = calls(1:count - 1);
    calls = cell(1, 1000);
    count = 0;
    mlclass_output("batch", batch);
    if varargin{1} > 1
      feval(varargin{2:end});
      limits(varargin{1}) = mlclass_output("bind", varargin);
    elseif nargin > 1
      mlock();
      limits = zeros(1, varargin{2});
    else
      limits(:) = 0;
    end
  end
end
