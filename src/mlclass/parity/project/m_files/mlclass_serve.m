function mlclass_serve()
  % Evaluate the calls that a port makes of Octave functions, until Python has no more.
  % A request is {key, handle, nout, arguments}. Its handle is sent only with the first of each key.
  handles = {};
  reply = {};
  while ! isempty(request = mlclass_exchange(reply))
    [key, handle, nout, inputs] = request{:};
    if ! isempty(handle)
      handles{key} = handle;
    end
    try
      outputs = cell(1, nout);
      [outputs{:}] = handles{key}(inputs{:});
      reply = {outputs, ""};
    catch failure
      reply = {{}, failure.message};
    end
  end
end
