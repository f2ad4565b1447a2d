function submit(varargin)
  % Nothing is sent to an online grader.
end
