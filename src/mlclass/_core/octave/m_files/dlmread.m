function data = dlmread(name, varargin)
  % Octave's dlmread, which also looks for `name` in the directories of the original .m files.
  data = builtin("dlmread", mlclass_original(name), varargin{:});
end
