function p = predictOneVsAll(all_theta, X)
  % The label whose classifier scores each example highest; the lowest label on a tie.
  %
  % all_theta is K x (n + 1); X is m x n, without ones; p is m x 1.
  % Raw scores are ranked, since sigmoid would round all large ones to 1.
  scores = [ones(rows(X), 1), X] * all_theta';
  [~, p] = max(scores, [], 2);
end
