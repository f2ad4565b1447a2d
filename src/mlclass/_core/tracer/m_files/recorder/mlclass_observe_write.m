function mlclass_observe_write(name)
  % Override the bridge's version: record that the current statement writes the file `name`.
  mlclass_step("write", name);
end
