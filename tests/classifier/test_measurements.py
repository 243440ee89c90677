"""Long columns of measurements, which are read all at once."""

import random
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

from symprob import Invalid, NaiveBayes
from symprob.classifier import column_counter
from symprob.thresholds import tables as table_thresholds

ROWS = 6000
_chance = random.Random(0)
CLASSES = [_chance.choice("ab") for _ in range(ROWS)]
WEIGHTS = [_chance.randrange(4) for _ in range(ROWS)]
ODD = {4000: "NA", 4001: "", 4002: " 1.5 ", 4003: "2e-7", 4004: "0.1234567890123456789012", 4005: "-0.25", 4006: "7"}
ODD |= {4007: "1e-999", 4008: "+2.", 4009: "0.1000000000000000001"}


def assert_sums(model, values, weights):
    for label, sums in model.fitted.features["x"].tallies.items():
        pairs = [(x, w) for x, w, c in zip(values, weights, CLASSES, strict=True) if c == label and x is not None]
        assert sums == {key: sum(w * x**n for x, w in pairs) for n, key in enumerate(["", "sum", "squares"])}


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(table_thresholds, "POLARS_FILE_BYTES", 0)
    monkeypatch.setattr(column_counter, "CACHED_ROWS", 1000)

    def save(cells):
        rows = zip(cells, WEIGHTS, CLASSES, strict=True)
        (tmp_path / "long.csv").write_text("x,w,y\n" + "".join(f"{x},{w},{y}\n" for x, w, y in rows))
        return tmp_path / "long.csv"

    return save


@pytest.mark.parametrize("places", [3, 16])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_file_gives_the_exact_sums_and_labels(saved, places, weighted):
    chance = random.Random(1)
    cells = [ODD.get(row, f"{chance.gauss(c == 'a', 2):.{places}f}") for row, c in enumerate(CLASSES)]
    values = [None if cell in ("", "NA") else Fraction(cell) for cell in cells]
    model = NaiveBayes(**{"weight" if weighted else "ignore": "w"}).fit(path := saved(cells), target="y")
    assert_sums(model, values, WEIGHTS if weighted else [1] * ROWS)
    assert model.predict(path) == model.predict({"x": values})


def test_floats_mean_what_they_do_one_by_one():
    floats = np.random.default_rng(0).normal(size=ROWS) * 10.0 ** np.resize([0, -3, -9, 7], ROWS)
    floats[:2] = 1 / 3, np.nan
    one_by_one = NaiveBayes().fit({"x": floats.tolist(), "y": CLASSES}, target="y")
    for table in (columns := {"x": floats, "y": CLASSES}, pd.DataFrame(columns)):
        model = NaiveBayes().fit(table, target="y")
        assert model.fitted.counts == one_by_one.fitted.counts
        assert model.predict(table) == one_by_one.predict({"x": floats.tolist()})


def test_a_tie_among_many_rows_is_found_exactly():
    model = NaiveBayes().fit({"x": [0.1, 0.3, 0.5, 0.7], "y": list("aabb")}, target="y")
    assert model.predict(np.resize([0.4, 0.39999999999, np.nan], ROWS))[-3:] == [{"a", "b"}, "a", {"a", "b"}]


def test_sums_of_the_longest_digits_under_the_heaviest_weights_do_not_overflow():
    cells = [f"{(-1) ** row * (2**63 - 1 - row)}" for row in range(ROWS)]
    weights = [2**24 - 1 - weight for weight in WEIGHTS]
    frame = pl.DataFrame({"x": cells, "w": weights, "y": CLASSES})
    assert_sums(NaiveBayes(numeric="x", weight="w").fit(frame, target="y"), list(map(int, cells)), weights)


def test_an_outlier_sends_no_other_row_to_exact_arithmetic(monkeypatch):
    model, scored = NaiveBayes().fit({"x": [0.1, 0.3, 0.5, 0.7], "y": list("aabb")}, target="y"), []
    scores = model.fitted.scores
    monkeypatch.setattr(model.fitted, "scores", lambda case: scored.append(case) or scores(case))
    assert model.predict([0.2, 1e200, 0.6]) == ["a", "b", "b"]
    assert scored == [{"x": 10**200}]


def test_a_word_among_them_is_placed(saved):
    with pytest.raises(Invalid, match=r"Row 5002: .* oops is not one"):
        NaiveBayes().fit(saved(["oops" if row == 5000 else row / 8 for row in range(ROWS)]), target="y")
