function [difference, off] = check_line(J, slope, gap)
  % check_gradient at 0, on a straight line whose gradient is wrong by `gap`.
  [difference, ~, ~, off] = check_gradient(@(t) straight(t, J, slope, gap), [0; 0]);
end

function [value, grad] = straight(t, J, slope, gap)
  value = J + slope * t(1);
  grad = [slope + gap; 0];
end
