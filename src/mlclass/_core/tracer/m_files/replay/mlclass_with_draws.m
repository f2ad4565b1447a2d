function result = mlclass_with_draws(samples, name, varargin)
  % Call the function `name`, replaying Python's random `samples`.
  % Octave 10 reloads recently copied files after addpath or cd, which resets persistent variables.
  time_stamp_mode = ignore_function_time_stamp("all");
  unwind_protect
    mlclass_replay(samples);
    result = feval(name, varargin{:});
  unwind_protect_cleanup
    mlclass_replay();
    ignore_function_time_stamp(time_stamp_mode);
  end_unwind_protect
end
