function keyboard(varargin)
end
