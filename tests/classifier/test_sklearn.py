"""With matching conventions we agree with scikit-learn, and can stand in for its estimators."""

import numpy as np
import pandas as pd
import pytest
from sklearn import naive_bayes
from sklearn.datasets import load_wine
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from symprob import NaiveBayes
from symprob.sklearn import NaiveBayesClassifier

CHANCE = np.random.default_rng(0)
CLASSES = CHANCE.integers(3, size=150)
CODES = (CHANCE.integers(3, size=(150, 4)) + CLASSES[:, None] * CHANCE.integers(2, size=(150, 4))) % 4
MEASURES = CHANCE.normal(CLASSES[:, None], 1 + CLASSES[:, None], (150, 3))
TEXTS = [" ".join(f"w{word}" for word in CHANCE.integers(label, 12 + 3 * label, 8)) for label in CLASSES]
WORDS = CountVectorizer().fit_transform(TEXTS)


@pytest.mark.parametrize(
    ("options", "ours", "peer", "theirs"),
    [
        ({"smoothing": 0.5}, CODES, naive_bayes.CategoricalNB(alpha=0.5), CODES),
        ({}, MEASURES, naive_bayes.GaussianNB(var_smoothing=0), MEASURES),
        ({"smoothing": 1, "words": "text"}, pd.DataFrame({"text": TEXTS}), naive_bayes.MultinomialNB(), WORDS),
        ({"smoothing": 1, "presence": "text"}, pd.DataFrame({"text": TEXTS}), naive_bayes.BernoulliNB(), WORDS),
    ],
)
def test_agreement(options, ours, peer, theirs):
    expected = peer.fit(theirs, CLASSES).predict_proba(theirs)
    model = NaiveBayes(prior_smoothing=0, **options).fit(ours, CLASSES)
    assert model.predict(ours) == peer.predict(theirs).tolist()
    np.testing.assert_allclose(np.array(model.predict_proba(ours[:4]), float), expected[:4], rtol=1e-9)
    estimator = NaiveBayesClassifier(prior_smoothing=0, **options).fit(ours, CLASSES)
    np.testing.assert_allclose(estimator.predict_proba(ours), expected, rtol=1e-9)


def test_pipelines_and_cross_validation():
    ours = make_pipeline(StandardScaler(), NaiveBayesClassifier())
    expected = cross_val_score(naive_bayes.GaussianNB(var_smoothing=0), MEASURES, CLASSES, cv=3)
    assert cross_val_score(ours, MEASURES, CLASSES, cv=3).tolist() == expected.tolist()


def test_missing_cells_are_neither_labels_nor_classes():
    rows = [["sun", 0], ["sun", 1], [np.nan, 2], ["rain", 2]]
    estimator = NaiveBayesClassifier(0, missing=[0]).fit(rows, [5, 5, 7, 7])
    assert estimator.predict_proba([[np.nan, 0], [np.nan, 1]]).tolist() == [[0.5, 0.5], [1, 0]]


@pytest.mark.parametrize("as_frame", [False, True])
def test_whole_floats_are_measurements(as_frame):
    X, y = load_wine(return_X_y=True, as_frame=as_frame)
    expected = cross_val_score(naive_bayes.GaussianNB(var_smoothing=0), X, y, cv=3)
    assert cross_val_score(NaiveBayesClassifier(), X, y, cv=3).tolist() == expected.tolist()


def test_a_search_over_the_smoothing_of_an_encoders_codes():
    X, amounts = CODES.astype(float), np.logspace(-2, 1, 3)
    ours = GridSearchCV(NaiveBayesClassifier(prior_smoothing=0), {"smoothing": amounts}, cv=2, scoring="neg_log_loss")
    theirs = GridSearchCV(naive_bayes.CategoricalNB(), {"alpha": amounts}, cv=2, scoring="neg_log_loss")
    np.testing.assert_allclose(*(search.fit(X, CLASSES).cv_results_["mean_test_score"] for search in (ours, theirs)))


def test_a_fold_may_have_new_labels_and_new_combinations():
    estimator = NaiveBayesClassifier().fit([["a", "c"], ["b", "d"]], ["A", "B"])
    np.testing.assert_allclose(estimator.predict_proba([["a", "new"], ["a", "d"]]), [[2 / 3, 1 / 3], [0.5, 0.5]])


@pytest.mark.parametrize(
    ("options", "peer", "X"),
    [
        ({}, naive_bayes.MultinomialNB(), WORDS),
        ({"presence": "all"}, naive_bayes.BernoulliNB(), WORDS),
        ({"priors": [0.2, 0.3, 0.5]}, naive_bayes.MultinomialNB(class_prior=[0.2, 0.3, 0.5]), WORDS),
        ({"var_smoothing": 0.1}, naive_bayes.GaussianNB(var_smoothing=0.1), MEASURES),
    ],
)
def test_log_probabilities_after_learning_in_parts(options, peer, X):
    estimator, first = NaiveBayesClassifier(**options), CLASSES == 1
    estimator.partial_fit(X[first], CLASSES[first], classes=[0, 1, 2]).partial_fit(X[~first], CLASSES[~first])
    for rows in (X[:5], X[:5] * 0, X[:5] * 300):
        expected = peer.fit(X, CLASSES).predict_log_proba(rows)
        np.testing.assert_allclose(estimator.predict_log_proba(rows), expected, rtol=1e-9, atol=1e-9)


def test_errors_come_at_fit_and_name_the_class():
    with pytest.raises(ValueError, match="no spread in the class bus"):
        NaiveBayesClassifier().fit([[1.5], [2.5], [3.5], [3.5]], ["walk", "walk", "bus", "bus"])
    with pytest.raises(ValueError, match="must hold word counts"):
        NaiveBayesClassifier().fit(WORDS / 2, CLASSES)


@pytest.mark.parametrize("classes", [["NA", "EU"], ["a", "A"], ["1", "1.0"], ["10", "9"], [True, False]])
def test_any_classes_are_kept_apart(classes):
    assert NaiveBayesClassifier().fit([["u"], ["v"]], classes).predict([["u"], ["v"]]).tolist() == classes


EXCUSED = {
    "check_sample_weight_equivalence_on_dense_data": "a class of one row has no spread, and we add no epsilon",
    "check_sample_weight_equivalence_on_sparse_data": "scikit-learn 1.6.0 passes sparse floats, against our tag",
}


@parametrize_with_checks([NaiveBayesClassifier()], expected_failed_checks=lambda _: EXCUSED)
def test_estimator_checks(estimator, check):
    check(estimator)
