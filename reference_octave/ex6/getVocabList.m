function vocabList = getVocabList()
  % The bundled vocabulary, as a column cell of stems. The course's vocab.txt is another list.
  persistent read_once = load_data([], "vocab");
  vocabList = read_once;
end
