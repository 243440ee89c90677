"""What a model says of itself: its estimates, its accuracy, and the weight of the evidence for a case."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from symprob import Invalid, NaiveBayes
from symprob.classifier.training import count_table

ROWS = {"u": list("aaaabb"), "v": list("ccdcde"), "y": list("AAABBB")}
CHANCE = np.random.default_rng(0)
CLASSES = CHANCE.integers(3, size=60)
MEASURES = CHANCE.normal(CLASSES[:, None] / 8, 1, (60, 100)).round(3)


def lines_of(answer, **options):
    return [" ".join(line.split()) for line in answer.render(**options).splitlines()]


def test_parameters():
    model = NaiveBayes(1).fit({"u": list("aabb"), "x": [0.5, 1.5, 2, 6], "y": [True, True, False, False]}, target="y")
    assert [row for row in model.parameters() if row.label is True] == [
        (True, "y", "prior", None, Fraction(1, 2)),
        (True, "u", "probability", "a", Fraction(3, 4)),
        (True, "u", "probability", "b", Fraction(1, 4)),
        (True, "x", "mean", None, 1),
        (True, "x", "variance", None, Fraction(1, 4)),
    ]


def test_most_telling_values():
    found = NaiveBayes().fit(ROWS, target="y").most_telling(2)
    assert found == [("A", "u", "a", 3), ("A", "v", "c", 2), ("B", "u", "b", sp.oo), ("B", "v", "e", sp.oo)]
    # Outside A, the share of a is (1/2 * 1/2 + 1/4 * 0) / (3/4).
    assert NaiveBayes().fit(list("aabb"), list("ABBC")).most_telling(1)[0] == ("A", "X1", "a", 3)


def test_ties_and_faults_count_against_the_score():
    model = NaiveBayes().fit(ROWS, target="y")
    assert model.score(ROWS) == Fraction(5, 6)
    assert model.score([["a", "c"], ["?", "d"], ["z", "c"], ["a", "c"]], ["A", "A", "A", None]) == Fraction(1, 3)
    with pytest.raises(Invalid, match="no column y"):
        model.score({"u": ["a"], "v": ["c"]})


def test_cross_validation_agrees_with_scikit_learn():
    X = MEASURES[:, :4]
    predicted = cross_val_predict(GaussianNB(var_smoothing=0.5), X, CLASSES, cv=PredefinedSplit(np.arange(60) % 4))
    found = NaiveBayes(var_smoothing=0.5).cross_validate(X, CLASSES, folds=4)
    assert found == Fraction(int((predicted == CLASSES).sum()), 60)


def test_subtracted_counts_forget_values_words_and_classes():
    rows = [{"u": u, "x": x, "t": t, "y": y} for u, x, t, y in zip("aab", [0.5, -0.5, 2.5], "pqr", "AAB", strict=True)]
    model = NaiveBayes(presence="t", numeric="x", target="y")

    def counts(part):
        return count_table(model.training_table(part), "y", model.options)

    assert counts(rows).without(counts(rows[2:])) == counts(rows[:2])
    assert counts(rows).without(counts(rows[:1])) == counts(rows[1:])


def test_a_fold_keeps_the_kinds_of_the_whole_table():
    rows = {"x": [1, 2, 3.5, 2, 11, 12, 13, 14], "y": list("AAAABBBB")}
    assert NaiveBayes().cross_validate(rows, target="y", folds=8) == 1


def test_words_are_ranked_by_their_log_odds():
    rows = {"t": ["hi hi there", "go go", "go hi"], "s": ["p q", "q", "r"], "y": list("ABB")}
    model = NaiveBayes(1, words="t", presence="s", priors={"A": 0.25, "B": 0.75}).fit(rows, target="y")
    answer = model.explain({"t": "hi hi go", "s": "p"})
    lines = lines_of(answer)
    # The logarithms of 24/7, (4/7)², 3/8 and 9/8, of 3, and of their product, 486/343.
    assert lines[lines.index("1 go 1.232") :][:6] == [
        "1 go 1.232",
        "2 hi, 2 times −1.119",
        "3 p −0.9808",
        "4 the words absent from s 0.1178",
        "prior log odds 1.099",
        "posterior log odds 0.3485",
    ]
    assert f"2 │{'░' * 36} -1.12" in lines
    assert "后验对数几率 0.3485" in lines_of(answer, lang="zh")
    assert answer.check().status == "proved"


def test_a_zero_count_weighs_infinitely():
    assert "1 u = b ∞" in lines_of(NaiveBayes().fit(ROWS, target="y").explain({"u": "b", "v": "d"}))


def test_normal_columns_are_explained_in_digits():
    X = MEASURES[:, :14]
    peer = GaussianNB(var_smoothing=0.25).fit(X, CLASSES)
    answer = NaiveBayes(var_smoothing=0.25).fit(X, CLASSES).explain({f"X{k}": x for k, x in enumerate(X[0], 1)})
    lines, shares = lines_of(answer), peer.predict_proba(X[:1])[0]
    assert any(line.startswith("0 ") and line.endswith(f" {shares[0]:#.6g}") for line in lines)
    assert f"posterior log odds {np.diff(np.log(np.sort(shares)))[-1]:#.4g}" in lines
    assert (f"{shares[0]:#.6g}" in repr(answer), "√" in repr(answer)) == (True, False)
    assert any(line.startswith("the other 4 ") for line in lines)


def test_the_checker_adds_the_same_variance():
    model = NaiveBayes(var_smoothing=0.25).fit([1.5, 1.5, 2.5, 4.5], list("AABB"))
    assert model.explain({"X1": 2}).check().status in ("proved", "agrees numerically")


def test_many_normal_columns():
    model, expected = NaiveBayes().fit(MEASURES, CLASSES), GaussianNB(var_smoothing=0).fit(MEASURES, CLASSES)
    (exact,), (floats,) = model.predict_proba(MEASURES[:1]), model.each_batch(MEASURES, lambda rows: rows.floats())
    np.testing.assert_allclose(floats, expected.predict_proba(MEASURES), rtol=1e-9)
    np.testing.assert_allclose(np.array(exact, float), floats[0], rtol=1e-9)


def test_a_case_whose_fractions_have_thousands_of_digits_is_explained():
    X = CHANCE.normal(CLASSES[:, None] / 16, 1, (60, 200))
    shares = GaussianNB(var_smoothing=0).fit(X, CLASSES).predict_proba(X[:1])[0]
    answer = NaiveBayes().fit(X, CLASSES).explain({f"X{k}": x for k, x in enumerate(X[0], 1)})
    np.testing.assert_allclose([float(answer[label]) for label in range(3)], shares, rtol=1e-9)
    assert any(line.startswith("the other 190 ") for line in lines_of(answer))
