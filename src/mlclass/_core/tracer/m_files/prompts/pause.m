function varargout = pause(varargin)
  if nargin == 0
    mlclass_reply("pause");
  end
  varargout(1:nargout) = {"on"};
end
