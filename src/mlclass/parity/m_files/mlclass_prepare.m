function teardown = mlclass_prepare(context)
  % Enter the directory, set the globals and load the random samples of one call (see reference.py).
  % Octave 10 reloads recently copied files after cd, which would discard the samples.
  time_stamp_mode = ignore_function_time_stamp("all");
  if ! isempty(context.directory) && ! strcmp(context.directory, builtin("pwd"))  % cd is slow
    cd(context.directory);
  end
  for [value, name] = context.global_variables
    set_global(name, value);
  end
  has_samples = ! isempty(context.samples);
  if has_samples
    mlclass_replay(context.samples);
    builtin("rand", "state", 0);  % a repeated call draws the same samples that Python lacks
    builtin("randn", "state", 0);
  end
  teardown = onCleanup(@() restore_state(has_samples, time_stamp_mode));
end

function set_global(mlclass_name, mlclass_value)
  eval(sprintf("global %s; %s = mlclass_value;", mlclass_name, mlclass_name));
end

function restore_state(has_samples, time_stamp_mode)
  if has_samples
    has_unshared_samples = mlclass_replay();
  end
  ignore_function_time_stamp(time_stamp_mode);
end
