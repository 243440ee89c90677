"""The classifier against its definition, and the laws that its counts obey."""

import random
from fractions import Fraction
from math import prod

import dask.dataframe as dd
import duckdb
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symprob import Invalid, NaiveBayes, P, Undefined, posterior

QUICK = settings(max_examples=40, derandomize=True, deadline=None)
ROW = st.fixed_dictionaries(
    {"u": st.sampled_from(["a", "b", "c", None]), "v": st.sampled_from([1, 2, None]), "y": st.sampled_from("ABC")}
)
SMOOTHING = st.sampled_from([0, 1, Fraction(1, 2), Fraction(1, 10**25)])


def by_definition(rows, case, smoothing):
    """The posteriors, or None where they are not defined."""
    classes, scores = sorted({row["y"] for row in rows}), []
    for label in classes:
        own = [row for row in rows if row["y"] == label]
        score = Fraction(len(own) + smoothing, len(rows) + len(classes) * smoothing)
        for name in (name for name in "uv" if case[name] is not None):
            cells = [row[name] for row in own if row[name] is not None]
            if not (cells or smoothing):
                return None
            size = len({row[name] for row in rows} - {None})
            score *= Fraction(cells.count(case[name]) + smoothing, len(cells) + size * smoothing)
        scores.append(score)
    return dict(zip(classes, (score / sum(scores) for score in scores), strict=True)) if any(scores) else None


@QUICK
@given(st.lists(ROW, min_size=1, max_size=12), st.data(), SMOOTHING)
def test_every_way_of_asking_agrees_with_the_definition(rows, data, smoothing):
    model = NaiveBayes(smoothing).fit(rows, target="y")
    case = {name: data.draw(st.sampled_from(rows))[name] for name in "uv"}
    expected = by_definition(rows, case, smoothing)
    if expected is None:
        for ask in (model.explain, model.predict, model.predict_proba):
            with pytest.raises(Undefined):
                ask(case)
        return
    (found,) = model.predict_proba([case])
    assert found == list(expected.values())
    assert sum(found) == 1
    assert model.explain(case) == {label: share for label, share in expected.items() if share}
    best = [label for label, share in expected.items() if share == max(expected.values())]
    assert model.predict([case]) == [best[0] if len(best) == 1 else frozenset(best)]


def mixed(size, seed=0):
    chance = random.Random(seed)
    return [
        {
            "colour": chance.choice(["red", "Red", "blue", None, *(["grey"] * (row > size / 2))]),
            "x": chance.choice([None, chance.randint(0, 99) / 8, chance.randint(0, 9) + 0.5]),
            "text": " ".join(chance.choices(["buy", "now", "hello", "team", f"w{row % 9}"], k=3)),
            "tags": " ".join(chance.sample("pqrs", 2)),
            "n": chance.randint(0, 3),
            "y": chance.choice("AB" if row < size / 2 else "ABC"),
        }
        for row in range(size)
    ]


def mixed_model():
    return NaiveBayes(1, target="y", words=["text"], presence=["tags"], weight="n", case="fold", ddof=1)


def learnt(model):
    fitted = model.fitted
    return fitted.rows, {name: (f.kind, f.skipped, f.tallies) for name, f in fitted.features.items()}


def test_batches_and_merging_give_the_model_of_one_fit():
    rows = mixed(90)
    whole = learnt(mixed_model().fit(rows))
    assert learnt(mixed_model().partial_fit(rows[:30]).partial_fit(rows[30:31]).partial_fit(rows[31:])) == whole
    assert learnt(mixed_model().fit(rows[40:]).merge(mixed_model().fit(rows[:40]))) == whole


def test_a_batch_of_dicts_may_leave_cells_out():
    rows = [{"u": "a", "x": 1.5, "y": "A"}, {"y": "B"}]
    batched = NaiveBayes(target="y", numeric="x").partial_fit(rows[:1]).partial_fit([]).partial_fit(rows[1:])
    assert learnt(batched) == learnt(NaiveBayes(target="y").fit(rows))


def test_a_weight_is_a_repetition():
    rows = mixed(60)
    repeated = [row | {"n": 1} for row in rows for _ in range(row["n"])]
    assert learnt(mixed_model().fit(rows)) == learnt(mixed_model().fit(repeated))


def _in_duckdb(rows):
    return duckdb.from_arrow(pa.Table.from_pylist(rows))


def _in_dask(rows):
    return dd.from_pandas(pd.DataFrame(rows), npartitions=3)


FRAMES = {
    "pandas": pd.DataFrame,
    "pandas categories": lambda rows: pd.DataFrame(rows).astype({"colour": "category", "x": "Float64"}),
    "Polars": pl.DataFrame,
    "lazy Polars": pl.LazyFrame,
    "Arrow": pa.Table.from_pylist,
    "DuckDB": _in_duckdb,
    "Dask": _in_dask,
}


@pytest.mark.parametrize("library", FRAMES)
def test_frames_give_the_same_model_and_labels(library):
    rows = mixed(90)
    model, frame = mixed_model().fit(rows), FRAMES[library](rows)
    assert learnt(mixed_model().fit(frame)) == learnt(model)
    assert model.predict(frame) == model.predict(rows)


def test_spark_is_never_asked_for_a_column_by_its_name(monkeypatch):
    """Spark reads a.b as the field b of a column a. It is too heavy for these tests, so a Polars frame stands in."""

    class SparkFrame(pl.LazyFrame):
        def toDF(self, *names):
            return pl.LazyFrame(dict(zip(names, rows.values(), strict=True)))

        def select(self, *columns, **named):
            raise AssertionError("a column with the name a.b cannot be resolved")

    rows = {"a.b": list("uuv"), "y": list("AAB")}
    monkeypatch.setattr(nw.Implementation, "is_spark_like", lambda _: True)
    model = NaiveBayes().fit(SparkFrame(rows), target="y")
    assert learnt(model) == learnt(NaiveBayes().fit(rows, target="y"))
    assert model.predict(SparkFrame(rows)) == rows["y"]


def test_bulk_labels_are_those_of_the_exact_probabilities():
    rows = mixed(90)
    model = mixed_model().fit(rows)
    expected = [model.classes[int(np.argmax([float(p) for p in row]))] for row in model.predict_proba(rows[:25])]
    assert model.predict(rows[:25]) == expected


def test_close_calls_are_settled_exactly():
    big = 10**30
    rows = [{"u": "a", "y": "A", "n": big}, {"u": "a", "y": "B", "n": big + 1}]
    assert NaiveBayes(weight="n").fit(rows, target="y").predict([{"u": "a"}]) == ["B"]
    model = NaiveBayes(numeric="x").fit({"x": [big, big + 2, big + 4, big + 6], "y": list("AABB")}, target="y")
    points = [big + 3 - Fraction(1, big), big + 3, big + 3 + Fraction(1, big), 10**400]
    assert model.predict({"x": points}) == ["A", frozenset("AB"), "B", "B"]


def test_presence_with_zero_counts():
    model = NaiveBayes(presence="t").fit({"t": ["a b", "a", "b c", "c"], "y": list("AABB")}, target="y")
    assert model.predict(["a b", "c zebra"]) == ["A", "B"]
    with pytest.raises(Undefined, match=r"Row 1: .*P\(a ∉ t \| y = A\) = 0/2.*smoothing = 1"):
        model.predict(["b"])


def test_words():
    model = NaiveBayes(words="X1").fit(["买iPhone手机", "Don't 分词 STRASSE straße", "हिंदी भाषा"], ["a", "b", "c"])
    tallies = model.fitted.features["X1"].tallies
    assert tallies["a"] == {"买": 1, "iphone": 1, "手": 1, "机": 1}
    assert tallies["b"] == {"don": 1, "t": 1, "分词": 1, "strasse": 2}
    assert tallies["c"] == {"हिंदी": 1, "भाषा": 1}
    assert NaiveBayes(words="X1", tokenizer=list).fit(["ab", "b"], [0, 1]).fitted.features["X1"].values == ["a", "b"]


def test_rows_and_classes_apart():
    model = NaiveBayes().fit(np.array([[1, 0], [1, 1], [0, 1]]), np.array([True, True, False]))
    assert (model.classes, model.predict([[1, 0], [0, 1]])) == ([False, True], [True, False])
    with pytest.raises(Invalid, match="It has 2 cells, but the table has 1 rows"):
        NaiveBayes().fit([[1, 0]], [0, 1])


def test_symbolic_smoothing():
    a, rows = sp.Symbol("a"), {"u": list("ppq"), "y": list("AAB")}
    model = NaiveBayes(a, prior_smoothing=0).fit(rows, target="y")
    scores = sp.Rational(2, 3) * (2 + a) / (2 + 2 * a), sp.Rational(1, 3) * a / (1 + 2 * a)
    assert sp.cancel(model.predict_proba([{"u": "p"}])[0][0] - scores[0] / sum(scores)) == 0
    with pytest.raises(Invalid, match="may depend on the smoothing a"):
        model.predict([{"u": "p"}])


def test_many_numbers_are_summed_exactly():
    numbers = [Fraction(n * n % 9973, 100) for n in range(3000)]
    table = {"x": [str(float(number)) for number in numbers], "y": ["A"] * 3000}
    mean = sum(numbers) / 3000
    moments = NaiveBayes().fit(table, target="y").fitted.features["x"].moments
    assert moments["A"] == (mean, sum((number - mean) ** 2 for number in numbers) / 3000)


def test_a_change_of_kind_is_refused_and_spread_is_needed_only_in_use():
    model = NaiveBayes(target="y").fit({"x": [1, 2], "y": ["A", "A"]})
    with pytest.raises(Invalid, match="change the kind of the column x"):
        model.partial_fit({"x": [2.5], "y": ["A"]})
    assert model.fitted.rows == {"A": 2}
    model.fit({"x": [1.5], "y": ["A"]})
    with pytest.raises(Invalid, match="x has no spread in the class A"):
        model.predict([{"x": 1}])
    assert model.partial_fit({"x": [2], "y": ["A"]}).predict([{"x": 1}]) == ["A"]


@pytest.mark.parametrize(
    ("options", "x", "message"),
    [
        ({}, [1.5, 2.5, "two", 4], "Row 3: The column x holds numbers, but two is not one"),
        ({}, ["a", "A", "b", "b"], "A, a differ only in letter case"),
        ({}, ["a", "#REF!", "b", "b"], "Row 2: Column x: #REF! is a spreadsheet error"),
        ({}, ["a", ["b"], "b", "b"], "Column x: A cell holds"),
        ({"weight": "x"}, [1, -1, 1, 1], "Row 2: Column x: A frequency"),
        ({"ignore": ["z"]}, [1] * 4, "no column z"),
        ({"ignore": ["y"]}, [1] * 4, "both as target and as ignore"),
        ({"smoothing": -1}, [1] * 4, "smoothing is a rational number, zero or more"),
        ({"unseen": "skip"}, [1] * 4, "unseen is error or ignore"),
    ],
)
def test_refusals(options, x, message):
    with pytest.raises(Invalid, match=message):
        NaiveBayes(**options).fit({"x": x, "y": list("AABB")}, target="y")


def test_a_label_with_a_comma_stays_a_label():
    model = NaiveBayes().fit({"u": ["1,2", "all", "none"], "y": list("ABB")}, target="y")
    assert model.predict({"u": ["1,2"]}) == ["A"]


def test_a_misspelt_column_or_value_is_not_passed_over():
    model = NaiveBayes(1).fit({"sky": ["sunny", "rainy"], "wind": [0, 1], "y": list("AB")}, target="y")
    assert model.predict([{"Sky": "SUNNY"}]) == ["A"]
    for case, message in [({"skye": "sunny"}, "Did you mean sky"), ({"sky": "suny"}, "Did you mean sunny")]:
        for ask in (model.explain, model.predict):
            with pytest.raises(Invalid, match=message):
                ask(case)


def test_a_symbolic_measurement_and_a_named_posterior():
    t, model = sp.Symbol("t", real=True), NaiveBayes(numeric="x").fit({"x": [0, 2, 2, 4], "y": [0, 0, 1, 1]}, "y")
    assert sp.simplify(model.explain({"x": t}).value[0] - 1 / (1 + sp.exp(2 * t - 4))) == 0
    variables = model.variables()
    assert posterior(variables["y"], given=variables["x"] == 2) == {0: Fraction(1, 2), 1: Fraction(1, 2)}


def test_a_wide_case_is_exact_and_its_derivation_short():
    chance = np.random.default_rng(0)
    pixels, classes = chance.integers(2, size=(40, 120)), chance.integers(2, size=40)
    variables = NaiveBayes(1).fit(pixels, classes).variables()
    answer = P(variables["Y"] == 0, given=[variables[f"X{j + 1}"] == int(x) for j, x in enumerate(pixels[0])])
    own = [pixels[classes == label] for label in (0, 1)]
    scores = [(len(r) + 1) * prod(Fraction(int(n) + 1, len(r) + 2) for n in (r == pixels[0]).sum(0)) for r in own]
    assert answer == scores[0] / sum(scores)
    assert len(answer.render().splitlines()) < 120


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_derivation_states_its_conventions(lang):
    model = mixed_model().fit(mixed(90))
    answer = model.explain({"colour": "RED", "x": "2,5", "text": "buy buy zebra", "tags": "p q", "n": 1})
    rules = {step.rule.removeprefix("classifier.") for step in answer.steps}
    assert rules >= {"learnt", "weighted", "missing", "case_folded", "independence", "unknown_words", "total"}
    assert "finite.bayes" in rules
    assert "zebra" in answer.render(lang=lang)
