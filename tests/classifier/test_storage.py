"""Saved models."""

import json
import random
from fractions import Fraction
from pathlib import Path

import pytest

from symprob import Invalid, NaiveBayes, SymprobError

VERSION_1 = Path(__file__).with_name("model-v1.json")
ROWS = {
    "u": ["a", "a", "1/3", Fraction(1, 3), None],
    "x": [0.5, 1.5, 2, 10**30, 3],
    "t": ["hi there", "hi", "go", "go go", ""],
    "s": ["p", "p q", "q", "q", "r"],
    "y": ["A", "A", 2, 2, 2],
}


def model():
    return NaiveBayes(Fraction(1, 2), words="t", presence="s").fit(ROWS, target="y")


def test_a_model_comes_back_as_it_was(tmp_path):
    model().save(path := tmp_path / "model.json")
    loaded = NaiveBayes.load(path)
    assert (loaded.fitted.counts, loaded.options) == (model().fitted.counts, model().options)
    assert loaded.partial_fit(ROWS).fitted.counts == model().partial_fit(ROWS).fitted.counts


def test_version_1_still_loads():
    # Priors 7/12 and 5/12, and likelihoods 1/7 and 5/7.
    assert NaiveBayes.load(VERSION_1).predict_proba([{"u": "a"}]) == [[Fraction(7, 32), Fraction(25, 32)]]


def test_version_1_loads_whole_and_is_written_as_it_was(tmp_path):
    loaded = NaiveBayes.load(VERSION_1)
    assert (loaded.fitted.counts, loaded.options) == (model().fitted.counts, model().options)
    loaded.save(path := tmp_path / "model.json")
    assert json.loads(path.read_text()) == json.loads(VERSION_1.read_text())


def test_options_that_version_1_lacks_make_a_version_2(tmp_path):
    saved = NaiveBayes(priors={"A": 0.25, 2: 0.75}, var_smoothing=1e-9).fit(ROWS, target="y")
    saved.save(path := tmp_path / "model.json")
    assert (json.loads(path.read_text())["version"], NaiveBayes.load(path).options) == (2, saved.options)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "Upgrade symprob"),
        ('["a", 2]', '["a", 1]', "damaged"),
        ('"classes"', '"class', "damaged"),
        ('"tokenizer": false', '"tokenizer": true', "tokenizer"),
    ],
)
def test_refusals(tmp_path, old, new, message):
    (path := tmp_path / "model.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(Invalid, match=message):
        NaiveBayes.load(path)


def test_damage_raises_only_our_errors(tmp_path):
    chance, path, refused = random.Random(0), tmp_path / "model.json", 0
    for _ in range(300):
        node = document = json.loads(VERSION_1.read_text())
        while True:
            key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not (isinstance(node[key], dict | list) and node[key] and chance.random() < 0.85):
                break
            node = node[key]
        node[key] = chance.choice([None, -1, 0, 2.5, "", "1/0", "z", [], {}, [[]], True])
        path.write_text(json.dumps(document))
        try:
            NaiveBayes.load(path).predict(ROWS)
        except SymprobError:
            refused += 1
    assert refused > 200
