function [points, costs, count] = scripted_fmincg(values, gradients, budget)
  % Run fmincg on an objective that reads its answers from a script, and note where it looked.
  global asked;
  asked = zeros(0, 2);
  [x, costs, count] = fmincg(@(x) answer(x, values, gradients), [0; 0], struct("MaxIter", budget));
  points = [asked; x'];
end

function [F, g] = answer(x, values, gradients)
  global asked;
  asked(end + 1, :) = x;
  F = values(rows(asked));
  g = gradients(rows(asked), :)';
end
