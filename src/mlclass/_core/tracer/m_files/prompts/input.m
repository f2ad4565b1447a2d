function answer = input(varargin)
  % Return the next reply, evaluated unless a string is requested. Without one, press Enter.
  answer = mlclass_reply(merge(nargin > 1, "text", merge(nargout > 0, "value", "pause")));
  if nargin < 2
    answer = evalin("caller", merge(isempty(answer), "[]", answer));
  end
end
