"""With matching conventions we agree with scikit-learn, and can stand in for its estimators."""

import numpy as np
import pandas as pd
import pytest
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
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
    estimator = NaiveBayesClassifier(missing=[0]).fit(rows, [5, 5, 7, 7])
    assert estimator.predict_proba([[np.nan, 0], [np.nan, 1]]).tolist() == [[0.5, 0.5], [1, 0]]


EXCUSED = {"check_sample_weight_equivalence_on_dense_data": "a class of one row has no spread, and we add no epsilon"}


@parametrize_with_checks([NaiveBayesClassifier(1, unseen="ignore")], expected_failed_checks=lambda _: EXCUSED)
def test_estimator_checks(estimator, check):
    check(estimator)
