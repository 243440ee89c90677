"""Saving and loading a model as JSON with exact numbers. docs/classifier.md describes the format."""

import json
import re
from collections import Counter
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpz

from symprob.classifier.counts import ROWS, SQUARES, SUM, ColumnCounts, Counts, TrainingFile
from symprob.classifier.fitted import Fitted, as_fmpq
from symprob.classifier.options import KINDS, FitOptions, Tokenizer, read_options
from symprob.errors import Invalid
from symprob.tables.cell_values import Number, Value, int_or_fraction, sorted_cells

_FORMAT, _VERSION = "symprob.NaiveBayes", 2
_FRACTION = re.compile(r"(-?\d+)(?:/([1-9]\d*))?", re.ASCII)


def _write_number(number: Any) -> int | str:
    # Many JSON readers round larger integers.
    value: fmpq = as_fmpq(number)
    return int(value.p) if value.q == 1 and abs(value.p) < 2**53 else str(value)


def _write_value(value: Value) -> Any:
    if isinstance(value, str):
        return value
    return {"number": number} if isinstance(number := _write_number(value), str) else number


def _write_pairs(counts: Any) -> list[list[Any]]:
    return [[_write_value(key), _write_number(counts[key])] for key in sorted_cells(counts)]


def model_to_json(fitted: Fitted) -> bytes:
    """The bytes of the model's JSON file."""
    counts, options = fitted.counts, fitted.options
    classes = sorted_cells(counts.classes)
    # A reader of version 1 would pass over these options, and so give other answers.
    version_2: dict[str, Any] = {}
    if options.priors:
        version_2["priors"] = _write_pairs(options.priors)
    if options.var_smoothing:
        version_2["var_smoothing"] = _write_number(options.var_smoothing)
    document = {
        "format": _FORMAT,
        "version": 2 if version_2 else 1,
        "target": counts.target,
        "options": {
            "smoothing": str(options.smoothing),
            "prior_smoothing": str(options.prior_smoothing),
            "kinds": dict(options.kinds),
            "weight": options.weight,
            "ddof": options.ddof,
            "missing": list(map(_write_value, sorted_cells(options.missing))),
            "unseen": options.unseen,
            "case": options.case,
            "tokenizer": options.tokenizer is not None,
            **version_2,
        },
        "classes": _write_pairs(counts.classes),
        "unlabelled": _write_number(counts.unlabelled),
        "left_out": counts.left_out,
        "sources": [[source.file, source.reading] for source in counts.sources],
        "columns": [
            {
                "name": name,
                "kind": column.kind,
                "skipped": _write_number(column.skipped),
                "tallies": [_write_pairs(column.tallies.get(label, {})) for label in classes],
            }
            for name, column in counts.columns.items()
        ],
    }
    return json.dumps(document, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def model_from_json(data: bytes, file: str, tokenizer: Tokenizer | None) -> Fitted:
    """The model in a JSON file, whose counts must be consistent with one another."""
    try:
        document = json.loads(data)
        _require(document["format"] == _FORMAT and type(document["version"]) is int and document["version"] >= 1)
        if document["version"] > _VERSION:
            raise Invalid("classifier.newer_model", file=file, version=str(document["version"]), known=str(_VERSION))
        if document["options"]["tokenizer"] is not (tokenizer is not None):
            _require(isinstance(document["options"]["tokenizer"], bool))
            raise Invalid("classifier.other_tokenizer", file=file)
        return _read_model(document, tokenizer)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Invalid("classifier.damaged_model", file=file) from None


def _read_model(document: Any, tokenizer: Tokenizer | None) -> Fitted:
    classes = _read_pairs(document["classes"])
    columns = {_read_text(column["name"]): _read_column(column, classes) for column in document["columns"]}
    target = _read_text(document["target"])
    _require(classes and min(classes.values()) > 0 and len({target, *columns}) == len(document["columns"]) + 1)
    left_out = tuple(map(_read_text, document["left_out"]))
    sources = tuple(TrainingFile(*map(_read_text, source)) for source in document["sources"])
    counts = Counts(target, classes, columns, _read_number(document["unlabelled"]), left_out, sources)
    try:
        return Fitted(counts, _read_options(document["options"], tokenizer))
    except Invalid as error:
        raise ValueError from error


def _read_options(saved: Any, tokenizer: Tokenizer | None) -> FitOptions:
    kinds = saved["kinds"]
    _require(set(kinds.values()) <= {*KINDS, "ignore"})
    return read_options(
        _read_text(saved["smoothing"]),
        _read_text(saved["prior_smoothing"]),
        {kind: [name for name in kinds if kinds[name] == kind] for kind in kinds.values()},
        saved["weight"] if saved["weight"] is None else _read_text(saved["weight"]),
        saved["ddof"],
        list(map(_read_value, saved["missing"])),
        saved["unseen"],
        saved["case"],
        tokenizer,
        _read_pairs(saved["priors"]) if "priors" in saved else None,
        _read_number(saved.get("var_smoothing", 0)),
    )


def _read_column(saved: Any, classes: dict[Any, Number]) -> ColumnCounts:
    kind, skipped = saved["kind"], _read_number(saved["skipped"])
    _require(kind in KINDS and skipped >= 0)
    tallies: dict[Any, Any] = {c: Counter(_read_pairs(t)) for c, t in zip(classes, saved["tallies"], strict=True) if t}
    for label, tally in tallies.items():
        if kind == "numeric":
            _require(set(tally) == {ROWS, SUM, SQUARES} and 0 < tally[ROWS] <= classes[label])
            _require(tally[SUM] ** 2 <= tally[ROWS] * tally[SQUARES])
        else:
            _require(min(tally.values()) > 0 and (ROWS in tally) == (kind == "presence"))
            _require(kind == "categorical" or all(isinstance(word, str) for word in tally))
            _require(kind != "presence" or max(tally.values()) == tally[ROWS] <= classes[label])
            _require(kind != "categorical" or tally.total() <= classes[label])
    # Every row is either counted or skipped, so one altered count shows.
    counted = sum(tally.total() if kind == "categorical" else tally[ROWS] for tally in tallies.values())
    _require(kind == "words" or counted + skipped == sum(classes.values()))
    return ColumnCounts(kind, tallies, skipped)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _read_text(saved: Any) -> str:
    _require(isinstance(saved, str))
    return str(saved)


def _read_number(saved: Any) -> Number:
    if type(saved) is int:
        return saved
    top, bottom = _FRACTION.fullmatch(saved).groups("1")  # type: ignore[union-attr]
    return int_or_fraction(Fraction(int(fmpz(top)), int(fmpz(bottom))))


def _read_value(saved: Any) -> Value:
    return saved if isinstance(saved, str) else _read_number(saved["number"] if isinstance(saved, dict) else saved)


def _read_pairs(saved: Any) -> dict[Any, Number]:
    pairs = {_read_value(key): _read_number(count) for key, count in saved}
    _require(len(pairs) == len(saved))
    return pairs
