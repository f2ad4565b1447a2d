function [found, trial, v, h, t, moves] = line_search(objective, x, F, p, slope, t, allowed)
  % Move the trial x + t p, at most `allowed` times, until it is acceptable.
  %
  % The trial has value v, gradient h and slope s. The anchor is an earlier point on
  % the line, with value v_a and slope s_a, at signed distance w from the trial.
  v_a = F;
  s_a = slope;
  w = -t;
  ceiling = Inf;
  trial = x + t * p;

  for moves = 0:allowed
    [v, h] = objective(trial);
    s = h' * p;
    too_far = v > F + 0.01 * t * slope || s > -0.5 * slope;
    found = !too_far && s > 0.5 * slope;
    if found || moves == allowed
      return;
    end

    if too_far
      ceiling = t;
      u = retreat(v, s, v_a, s_a, w, F);
      w -= u;
    else
      u = advance(v, s, v_a, s_a, w, t, ceiling);
      v_a = v;
      s_a = s;
      w = -u;
    end
    t += u;
    trial += u * p;
  end
end

function u = retreat(v, s, v_a, s_a, w, F)
  % The move from a trial that went too far: 10% to 90% of the way back to the anchor.
  if v > F
    u = w - (s_a * w^2 / 2) / (s_a * w + v - v_a);  % the lowest point of a parabola
  else
    [P, Q, root] = fit_cubic(v, s, v_a, s_a, w);
    u = (root - Q) / P;
  end
  if !isfinite(u)
    u = w / 2;
  end
  u = max(min(u, 0.1 * w), 0.9 * w);
end

function u = advance(v, s, v_a, s_a, w, t, ceiling)
  % The move from a trial that fell short: to the cubic's minimum, within safe limits.
  [~, Q, root] = fit_cubic(v, s, v_a, s_a, w);
  u = -s * w^2 / (Q + root);
  unusable = !isfinite(u) || u < 0;
  capped = ceiling < Inf;

  if capped && (unusable || t + u > ceiling)
    u = (ceiling - t) / 2;
  elseif !capped && (unusable || t + u > 3 * t)
    u = 2 * t;
  elseif u < -0.1 * w
    u = -0.1 * w;
  elseif capped && u < 0.9 * (ceiling - t)
    u = 0.9 * (ceiling - t);
  end
end

function [P, Q, root] = fit_cubic(v, s, v_a, s_a, w)
  % The cubic v + s u + (Q u^2 + P u^3 / 3) / w^2 that matches trial and anchor.
  %
  % root is the square root of its slope's discriminant, or NaN if it has no turning point.
  P = 6 * (v - v_a) / w + 3 * (s + s_a);
  Q = 3 * (v_a - v) - w * (s_a + 2 * s);
  D = Q^2 - P * s * w^2;
  if D < 0
    root = NaN;
  else
    root = sqrt(D);
  end
end
