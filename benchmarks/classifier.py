"""Naive Bayes against scikit-learn at its best, and exact posteriors against a plain loop."""

import io
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

from benchmarks.timing import Comparison, seconds
from symprob import NaiveBayes
from symprob.cli.command import main

ROWS = 1_000_000
_COLOURS = pl.Series(["red", "green", "blue", "amber", "violet", "grey"])
_EXACT_ROWS = 20_000

Peer = Callable[[Any, Any], object]


def _categories(rows: int) -> pl.DataFrame:
    """Twenty text columns that depend on one of three classes."""
    chance = np.random.default_rng(0)
    classes = chance.integers(3, size=rows)
    columns = {
        f"x{place}": _COLOURS.gather((chance.integers(4, size=rows) + classes * (chance.random(rows) < 0.3)) % 6)
        for place in range(20)
    }
    return pl.DataFrame(columns | {"y": pl.Series(["a", "b", "c"]).gather(classes)})


def _model(**options: Any) -> NaiveBayes:
    return NaiveBayes(1, prior_smoothing=0, target="y", **options)


def _codes(path: Path) -> tuple[Any, Any]:
    frame = pd.read_csv(path, dtype="category", engine="pyarrow")
    classes = frame.pop("y").cat
    return np.column_stack([frame[name].cat.codes for name in frame]), classes


def _peer(path: Path) -> Any:
    codes, classes = _codes(path)
    return CategoricalNB().fit(codes, classes.codes)


def _peer_labels(model: Any, path: Path) -> Any:
    codes, classes = _codes(path)
    return classes.categories.to_numpy()[model.predict(codes)]


def _plain_posteriors(table: pl.DataFrame, cases: pl.DataFrame) -> Any:
    """The loop that one would write, with its estimates made beforehand."""
    classes, names = Counter(dict(sorted(table["y"].value_counts().rows()))), cases.columns
    estimates = {
        (name, value, label): Fraction(count + 1, classes[label] + len(_COLOURS))
        for name in names
        for value, label, count in table.group_by(name, "y").len().rows()
    }
    rows = cases.rows()

    def loop() -> list[list[Fraction]]:
        found = []
        for row in rows:
            scores = []
            for label, count in classes.items():
                score = Fraction(count, len(table))
                for name, value in zip(names, row, strict=True):
                    score *= estimates.get((name, value, label)) or Fraction(1, count + len(_COLOURS))
                scores.append(score)
            total = sum(scores)
            found.append([score / total for score in scores])
        return found

    return loop


def _tall(folder: Path) -> Iterator[Comparison]:
    table, path = _categories(ROWS), folder / "tall.csv"
    table.write_csv(path)
    size = f"{ROWS:,} rows of 20 text columns"
    ours, theirs = _model().fit(path), _peer(path)
    fitting = seconds(lambda: _model().fit(path))
    yield Comparison(f"File to model, {size}", "pandas + CategoricalNB", fitting, seconds(lambda: _peer(path)), 3)
    assert ours.predict(path) == _peer_labels(theirs, path).tolist()
    times = seconds(lambda: ours.predict(path)), seconds(lambda: _peer_labels(theirs, path))
    yield Comparison(f"File to labels, {size}", "pandas + CategoricalNB", *times, 2)

    cases = table.drop("y").head(_EXACT_ROWS)
    loop = _plain_posteriors(table, cases)
    assert ours.predict_proba(cases) == loop()
    times = seconds(lambda: ours.predict_proba(cases)), seconds(loop, 2)
    yield Comparison(f"Exact posteriors, {len(cases):,} rows", "a loop over Fractions", *times, 5)

    taller = folder / "taller.csv"
    with taller.open("wb") as file:
        for copy in range(10):
            table.write_csv(file, include_header=not copy)
    longer = seconds(lambda: _model().fit(taller), 2)
    workload = f"File to model, {10 * ROWS:,} rows, in {_peak_megabytes(taller)} MB (target 1,000)"
    yield Comparison(workload, "12 times our time for a tenth", longer, 12 * fitting, 1)


def _peak_megabytes(path: Path) -> int:
    """The most memory that a new process holds while it learns from the file, as Linux reports it."""
    program = (
        "import sys, symprob; symprob.NaiveBayes().fit(sys.argv[1], target='y');"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.run([sys.executable, "-c", program, path], capture_output=True, check=True).stdout) // 1000


def _fitting(size: str, table: pl.DataFrame, path: Path, peer: str, fit: Peer, **options: Any) -> Iterator[Comparison]:
    """From the table's file, and from a pandas frame, to a model; the peer fits on the features and the classes."""
    table.write_csv(path)
    read = partial(pd.read_csv, path, engine="pyarrow")

    def theirs(frame: pd.DataFrame) -> None:
        fit(frame.drop(columns="y").to_numpy(), frame["y"])

    times = seconds(lambda: _model(**options).fit(path)), seconds(lambda: theirs(read()))
    yield Comparison(f"File to model, {size}", f"pandas + {peer}", *times, 2)
    frame = read()
    times = seconds(lambda: _model(**options).fit(frame)), seconds(lambda: theirs(frame))
    yield Comparison(f"Frame to model, {size}", peer, *times, 2)


def _pixels(rows: int) -> pl.DataFrame:
    chance = np.random.default_rng(0)
    classes = chance.integers(10, size=rows)
    pixels = chance.random((rows, 784), np.float32) < chance.random((10, 784), np.float32)[classes] / 2
    return pl.from_numpy(pixels.astype(np.int8)).with_columns(y=classes)


def _measurements(rows: int) -> pl.DataFrame:
    chance = np.random.default_rng(0)
    classes = chance.integers(3, size=rows)
    return pl.from_numpy((chance.normal(50, 10, (rows, 5)) + classes[:, None]).round(4)).with_columns(y=classes)


def _wide(path: Path) -> Iterator[Comparison]:
    """With ten times as many normal columns, classifying should take at most ten times as long."""
    chance, posteriors, files = np.random.default_rng(0), [], []
    command = ["classify", str(path), "--target", "y", "--input", str(path), "-o", str(path.with_stem("labels"))]
    for width in (1000, 100):
        table = pl.from_numpy(chance.normal(size=(200, width)).round(3)).with_columns(y=chance.integers(2, size=200))
        table.write_csv(path)
        posteriors.append(seconds(partial(_model().fit(table).predict_proba, table.drop("y").head(1)), 1))
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            files.append(seconds(partial(main, command), 2))
    peer = "10 times our time for 100 columns"
    yield Comparison("Exact posteriors, a row of 1,000 normal columns", peer, posteriors[0], 10 * posteriors[1])
    yield Comparison("`--input`, 200 rows of 1,000 normal columns", peer, files[0], 10 * files[1], 1)


def _corpus(texts: int) -> pl.DataFrame:
    chance = np.random.default_rng(0)
    classes = chance.integers(4, size=texts)
    words = (chance.zipf(1.2, (texts, 100)) + classes[:, None]) % 30_000
    return pl.DataFrame({"text": [" ".join(f"w{word}" for word in text) for text in words.tolist()], "y": classes})


def _word_counts(features: Any, classes: Any) -> None:
    MultinomialNB().fit(CountVectorizer().fit_transform(features[:, 0]), classes)


def comparisons() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _tall(Path(folder))
        path, wide = Path(folder, "table.csv"), _pixels(60_000)
        yield from _fitting("60,000 rows of 784 binary columns", wide, path, "BernoulliNB", BernoulliNB().fit)
        normal = _measurements(500_000)
        yield from _fitting("500,000 rows of 5 normal columns", normal, path, "GaussianNB, in floats", GaussianNB().fit)
        yield from _wide(path)
        peer = "CountVectorizer + MultinomialNB"
        yield from _fitting("20,000 texts of 100 words", _corpus(20_000), path, peer, _word_counts, words="text")
