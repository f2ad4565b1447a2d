function results = ex6_spam(varargin)
  % Exercise 6: a spam filter.
  %
  % ex6_spam runs on the bundled data, and ex6_spam(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("An email");
  vocabList = lesson.load("vocab.txt");
  file_contents = lesson.load("emailSample1.txt");
  lesson.report("vocabulary", "Words in the vocabulary", numel(vocabList));

  lesson.step("Its words");
  word_indices = processEmail(file_contents, vocabList);
  lesson.report("word_count", "Those in the vocabulary", numel(word_indices));
  lesson.report("word_indices", "The first three indices", word_indices(1:min(3, end)));

  lesson.step("Its features");
  features = emailFeatures(word_indices, numel(vocabList));
  lesson.report("feature_count", "Features", numel(features));
  lesson.report("features_set", "Those that are 1", sum(features));

  lesson.step("Training, with C = 0.1");
  data = lesson.load("spamTrain.mat");
  [X, y] = deal(data.X, data.y);
  model = svmTrain(X, y, 0.1, @linearKernel);
  p = svmPredict(model, X);
  lesson.report("accuracy_train", "Training accuracy (%)", 100 * mean(p == y));
  data = lesson.load("spamTest.mat");
  [Xtest, ytest] = deal(data.Xtest, data.ytest);
  p = svmPredict(model, Xtest);
  lesson.report("accuracy_test", "Test accuracy (%)", 100 * mean(p == ytest));

  lesson.step("The words that most suggest spam");
  idx = nthargout(2, @sort, -model.w)(1:15);
  in_spam = mean(X(y == 1, idx))';
  table = [model.w(idx), in_spam];
  words = vocabList(idx);
  lesson.report("weights", "Weight, and share of spam with it", table, words);
  lesson.report("heaviest", "The first seven indices", idx(1:7));

  lesson.step("A new email");
  new_email = lesson.load("spamSample1.txt");
  x = emailFeatures(processEmail(new_email, vocabList), numel(vocabList));
  p = svmPredict(model, x);
  lesson.report("is_spam", "1 if it is spam, 0 if not", p);

  if nargout, results = lesson.results; end
end
