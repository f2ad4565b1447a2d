function handle = mlclass_subfunction()
  % Return a handle to the requested subfunction. sources.py writes two accessors, and only the
  % one that terminates its function in the same way as the user's file will parse.
  persistent cached_handle;
  if builtin("isempty", cached_handle)
    try
      cached_handle = mlclass_with_end();
    catch
      cached_handle = mlclass_without_end();
    end
  end
  handle = cached_handle;
end
