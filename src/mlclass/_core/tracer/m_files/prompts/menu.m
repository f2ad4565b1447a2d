function choice = menu(varargin)
  % Return the next reply, which is the number of an option.
  reply = mlclass_reply("value");
  if isempty(reply)
    error("mlclass:input", "menu() waits for keyboard input, which is not available");
  end
  choice = str2double(reply);
end
