function [bestEpsilon, bestF1] = selectThreshold(yval, pval)
  % The threshold for which flagging pval < epsilon best finds the anomalies, yval = 1.
  %
  % Tries 1001 thresholds from min(pval) to max(pval), and gives the lowest of those with the
  % highest F1; or 0 and 0 if none finds an anomaly.
  bestEpsilon = 0;
  bestF1 = 0;
  anomalies = yval == 1;
  for epsilon = min(pval):(max(pval) - min(pval)) / 1000:max(pval)
    % Flag, and count
    flagged = pval < epsilon;
    tp = nnz(flagged & anomalies);
    fp = nnz(flagged & !anomalies);
    fn = nnz(!flagged & anomalies);
    if tp == 0
      continue;
    end

    % Keep the first of the best
    precision = tp / (tp + fp);
    recall = tp / (tp + fn);
    F1 = 2 * precision * recall / (precision + recall);
    if F1 > bestF1
      bestEpsilon = epsilon;
      bestF1 = F1;
    end
  end
end
