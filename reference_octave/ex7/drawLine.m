function drawLine(p1, p2, varargin)
  % Draw the segment from point p1 to point p2. Further arguments go to plot.
  plot([p1(1), p2(1)], [p1(2), p2(2)], varargin{:});
end
