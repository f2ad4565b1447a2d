"""Exercise 6: a spam filter. Turn emails into features, and train a linear SVM on them."""

import numpy as np
from mlclass.ex6 import linearKernel, svmPredict, svmTrain
from mlclass.teaching.practice import Lesson, run_script

from emailFeatures import emailFeatures
from processEmail import processEmail


def main(lesson: Lesson) -> None:
    with lesson.step("An email"):
        vocabList = lesson.load("vocab.txt")
        file_contents = lesson.load("emailSample1.txt")
        lesson.report("vocabulary", "Words in the vocabulary", len(vocabList))

    with lesson.step("Its words"):
        word_indices = processEmail(file_contents, vocabList=vocabList)
        lesson.report("word_count", "Those in the vocabulary", len(word_indices))
        lesson.report("word_indices", "The first three indices", word_indices[:3])

    with lesson.step("Its features"):
        features = emailFeatures(word_indices, n=len(vocabList))
        lesson.report("feature_count", "Features", len(features))
        lesson.report("features_set", "Those that are 1", np.sum(features))

    with lesson.step("Training, with C = 0.1"):
        data = lesson.load("spamTrain.mat")
        X, y = data["X"], data["y"].ravel()
        model = svmTrain(X, y, 0.1, linearKernel)
        p = svmPredict(model, X)
        lesson.report("accuracy_train", "Training accuracy (%)", 100 * np.mean(p == y))
        data = lesson.load("spamTest.mat")
        Xtest, ytest = data["Xtest"], data["ytest"].ravel()
        p = svmPredict(model, Xtest)
        lesson.report("accuracy_test", "Test accuracy (%)", 100 * np.mean(p == ytest))

    with lesson.step("The words that most suggest spam"):
        idx = np.argsort(-model.w, kind="stable")[:15]
        in_spam = X[:, idx][y == 1].mean(axis=0)
        table = np.column_stack([model.w[idx], in_spam])
        words = [vocabList[i] for i in idx]
        lesson.report("weights", "Weight, and share of spam with it", table, words)
        lesson.report("heaviest", "The first seven indices", idx[:7] + 1)

    with lesson.step("A new email"):
        new_email = lesson.load("spamSample1.txt")
        x = emailFeatures(processEmail(new_email, vocabList=vocabList), n=len(vocabList))
        p = svmPredict(model, x)
        lesson.report("is_spam", "1 if it is spam, 0 if not", p)


if __name__ == "__main__":
    run_script("ex6_spam", main)
