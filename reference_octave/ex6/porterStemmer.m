function stem = porterStemmer(word)
  % A word in lower case without its endings, by Martin Porter's later revision of his rules.
  %
  % A rule applies only if enough is left: measure counts the vowel-consonant pairs in it.
  stem = lower(word);
  if numel(stem) <= 2
    return;
  end

  % Plurals, -ed and -ing
  stem = regexprep(stem, '(?<=ss|i)es$|(?<!s)s$', "");
  base = regexprep(stem, '(ed|ing)$', "");
  if regexp(stem, 'eed$', "once")
    stem = swap(stem, struct("eed", "ee"));
  elseif numel(base) < numel(stem) && any(vowels(base))
    stem = base;
    if !isempty(regexp(stem, '(at|bl|iz)$', "once"))
      stem(end + 1) = "e";
    elseif !isempty(regexp(stem, '([^lsz])\1$', "once")) && !vowels(stem)(end)
      stem(end) = [];
    elseif measure(stem) == 1 && ends_short(stem)
      stem(end + 1) = "e";
    end
  end
  if stem(end) == "y" && any(vowels(stem(1:end-1)))
    stem(end) = "i";
  end

  % Double endings become single ones, and then single ones go
  stem = swap(stem, struct( ...
    "ational", "ate", "tional", "tion", "enci", "ence", "anci", "ance", "izer", "ize", ...
    "bli", "ble", "alli", "al", "entli", "ent", "eli", "e", "ousli", "ous", "ization", "ize", ...
    "ation", "ate", "ator", "ate", "alism", "al", "iveness", "ive", "fulness", "ful", ...
    "ousness", "ous", "aliti", "al", "iviti", "ive", "biliti", "ble", "logi", "log"));
  stem = swap(stem, struct("icate", "ic", "ative", "", "alize", "al", "iciti", "ic", ...
                           "ical", "ic", "ful", "", "ness", ""));
  base = regexprep(stem, ['(al|[ae]nce|er|ic|[ai]ble|ant|e?ment|ent|(?<=[st])ion|ous?|ism|', ...
                          'ate|iti|ive|ize)$'], "");
  if numel(base) < numel(stem) && measure(base) > 1
    stem = base;
  end

  % A last e, and a double l
  base = stem(1:end-1);
  if stem(end) == "e" && measure(base) > ends_short(base)
    stem = base;
  end
  if !isempty(regexp(stem, 'll$', "once")) && measure(stem) > 1
    stem(end) = [];
  end
end

function stem = swap(stem, endings)
  % Replace the longest of these endings that the word has, if enough comes before it.
  [start, ending] = regexp(stem, ["(", sprintf("|%s", fieldnames(endings){:})(2:end), ")$"], ...
                           "start", "match", "once");
  if !isempty(start) && measure(stem(1:start-1)) > 0
    stem = [stem(1:start-1), endings.(ending)];
  end
end

function is_vowel = vowels(word)
  % y is a vowel when it follows a consonant.
  is_vowel = regexprep(word, {'[aeiou]', '([^A])y'}, {"A", "$1A"}) == "A";
end

function pairs = measure(word)
  pairs = sum(diff([false, vowels(word)]) < 0);
end

function yes = ends_short(word)
  % As in hop: consonant, vowel, and a consonant other than w, x or y.
  yes = numel(word) >= 3 && isequal(vowels(word)(end-2:end), [0, 1, 0]) && !any(word(end) == "wxy");
end
