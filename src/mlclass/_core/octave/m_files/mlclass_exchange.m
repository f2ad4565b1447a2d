function answer = mlclass_exchange(value)
  % Pass `value` to the `respond` function of the current Octave.run, and return its result.
  persistent directory = fileparts(fileparts(mfilename("fullpath")));
  persistent kinds = ostrsplit(getenv("MLCLASS_KINDS"), " ");
  packed = mlclass_pack({value}, kinds);
  builtin("save", "-v6", [directory, "/exchange.mat"], "packed");
  builtin("fprintf", "\n%s\n", getenv("MLCLASS_TERMINATOR"));
  fflush(1);
  fread(0, 1);  % Python sends one character once it has written the answer
  answer = mlclass_unpack(builtin("load", [directory, "/answer.mat"]).packed, kinds){1};
end
