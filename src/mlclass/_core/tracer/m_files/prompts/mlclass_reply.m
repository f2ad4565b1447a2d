function reply = mlclass_reply(kind, limit, requires_values)
  % Return the next reply to a prompt that needs a "value" or takes any "text", or "" for a "pause".
  % mlclass_reply(replies, limit, requires_values) stores the replies, and mlclass_reply() releases
  % them. The run ends once one line has prompted `limit` times without a reply. A value without a
  % reply is an error if `requires_values`, and otherwise empty.
  persistent replies max_count is_strict lines;
  reply = "";
  if nargin == 0
    munlock();
  elseif nargin == 3
    mlock();  % scripts begin with `clear all`
    [replies, max_count, is_strict, lines] = deal(kind, limit, requires_values, []);
  elseif ! isempty(replies) && ! strcmp(kind, "pause")
    [reply, replies] = deal(replies{1}, replies(2:end));
  elseif is_strict && strcmp(kind, "value")
    error("mlclass:reply", "it prompts for a value: give each with --reply, or in a project's `replies`");
  else
    lines(end + 1) = dbstack()(3).line;
    if sum(lines == lines(end)) >= max_count
      error("mlclass:prompts", "The script prompts for input repeatedly.");
    end
  end
end
