function x = emailFeatures(word_indices, n = numel(getVocabList()))
  % An email as n features: x(i) is 1 if word i of the vocabulary occurs in it, and 0 if not.
  x = zeros(n, 1);
  x(word_indices) = 1;
end
