function word_indices = processEmail(email_contents, vocabList = getVocabList())
  % The place in the vocabulary of each of an email's words, in order, as a column.
  %
  % Words that are not in the vocabulary are left out. Headers are not removed.
  % Normalise
  email_contents(!isascii(email_contents)) = "~";  % regexprep stops at bytes that are not UTF-8
  text = lower(email_contents);
  text = regexprep(text, '<[^<>]+>', " ");
  text = regexprep(text, '[0-9]+', "number");
  text = regexprep(text, 'https?://\S*', "httpaddr");
  text = regexprep(text, '(?<!\S)\S+@\S+', "emailaddr");
  text = regexprep(text, '\$+', "dollar");

  % Split and stem
  pieces = regexp(text, '[ \n\r!"#$%&''()*+,./:;<=>?@\[\]_{}-]+', "split");
  words = cellfun(@porterStemmer, regexprep(pieces, '[^a-z]', ""), "UniformOutput", false);

  % Look up
  [known, index] = ismember(words, vocabList);
  word_indices = index(known)(:);
end
