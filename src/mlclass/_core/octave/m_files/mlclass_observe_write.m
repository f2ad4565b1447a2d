function mlclass_observe_write(name)
  % The guard calls this before it lets code write the file `name`. The tracer overrides it.
end
