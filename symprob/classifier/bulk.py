"""Classifying many rows. Floating point settles only what its error bound proves, and exact arithmetic the rest."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp
from flint import fmpz

from symprob.classifier.features import Categorical, Feature, Words
from symprob.classifier.fitted import Fitted, Score, best_classes, class_posteriors
from symprob.classifier.integer_scores import categorical_posteriors
from symprob.classifier.log_scores import LogScorer
from symprob.errors import Invalid, SymprobError
from symprob.exact.digits import decimal
from symprob.tables.cell_values import Value, quick_cell_values
from symprob.tables.columns import Array, EncodedColumn, RowBatch
from symprob.tables.data_table import DataTable

if TYPE_CHECKING:
    from symprob.tables.polars_columns import NumericColumn

# How near a float is to the probability that it stands for, in proportion.
_FLOAT_ERROR = 1e-9
# A probability whose logarithm is below this is 0 as a float.
_UNDERFLOW = -750


@dataclass
class ScoredRows:
    """A batch of rows to classify: each feature's column, and the error of each row that cannot be classified."""

    fitted: Fitted
    scorer: LogScorer
    batch: RowBatch
    columns: "list[tuple[Feature, EncodedColumn | NumericColumn]]" = field(default_factory=list)
    faults: dict[int, SymprobError] = field(default_factory=dict)

    def add_column(self, feature: Feature, values: list[Any], codes: Array) -> None:
        """Read the values of the cells of a categorical or numeric feature."""
        observed, errors = [], {}
        for place, value in enumerate(values):
            try:
                observed.append(feature.read(value))
            except Invalid as error:
                observed.append(None)
                errors[place] = error
        for row in np.flatnonzero(np.isin(codes, list(errors))).tolist() if errors else ():
            self.faults.setdefault(row, errors[codes[row]])
        self.columns.append((feature, EncodedColumn(observed, codes)))

    @cached_property
    def _log_scores(self) -> tuple[Array, Any]:
        return self.scorer.scores(len(self.batch.rows), self.columns)

    def _score_exactly(self, rows: Any, conclude: Callable[[dict[Value, Score]], Any]) -> Iterator[tuple[int, Any]]:
        """Each marked row with `conclude` of its exact scores; a row that fails gets a fault instead."""
        known: dict[tuple[Any, ...], Any] = {}
        for row in np.flatnonzero(rows).tolist():
            if row not in self.faults:
                cells = tuple(feature.read(column[row]) for feature, column in self.columns)
                if cells not in known:
                    case = {f.name: cell for (f, _), cell in zip(self.columns, cells, strict=True) if cell is not None}
                    try:
                        known[cells] = conclude(self.fitted.scores(case))
                    except SymprobError as error:
                        known[cells] = error
                if isinstance(known[cells], SymprobError):
                    self.faults[row] = known[cells]
                else:
                    yield row, known[cells]

    def winners(self) -> EncodedColumn:
        """Each row's most probable class, the frozenset of those that tie, or None if it has a fault."""
        logs, error = self._log_scores
        classes = self.fitted.classes
        with np.errstate(all="ignore"):
            least = (logs - error).max(axis=0)
            rivals = ~(logs + error < least)
        best, count = np.zeros((2, len(least)), np.intp)
        for place, rival in enumerate(rivals):
            best[rival] = place
            count += rival
        outcomes: dict[Any, int] = {outcome: place for place, outcome in enumerate([*classes, None])}
        for row, found in self._score_exactly((count != 1) | ~np.isfinite(least), best_classes):
            best[row] = outcomes.setdefault(found[0] if len(found) == 1 else frozenset(found), len(outcomes))
        best[list(self.faults)] = outcomes[None]
        return EncodedColumn(list(outcomes), best)

    def posteriors(self) -> list[Any]:
        """The exact probability of each class, for each row that has no fault."""
        found = categorical_posteriors(self.fitted, len(self.batch.rows), self.columns)
        for row, shares in self._score_exactly(np.array([each is None for each in found], bool), class_posteriors):
            found[row] = list(shares.values())
        return found

    def _log_posteriors(self) -> tuple[Array, Array]:
        """The logarithms of the posterior probabilities, by log-sum-exp, and the bounds on their errors."""
        logs, error = self._log_scores
        with np.errstate(all="ignore"):
            gaps = logs - logs.max(axis=0)
            # The total is at least 1, and each score's error counts in it only as much as that score can weigh.
            of_total = (np.exp(np.minimum(gaps + error, 700)) * error).sum(axis=0)
            of_total[of_total > 0.1] = np.inf
            return gaps - np.log(np.exp(gaps).sum(axis=0)), 2 * (error + of_total) + len(logs) * 1e-15

    def floats(self) -> Array:
        """The posterior probability of each class in each row, as floats."""
        logs, error = self._log_posteriors()
        with np.errstate(all="ignore"):
            safe = ~np.isnan(logs) & ((error < _FLOAT_ERROR) | (logs + error < _UNDERFLOW))
        shares = np.exp(logs).T
        for row, exact in self._score_exactly(~safe.all(axis=0), class_posteriors):
            shares[row] = [float(decimal(share, 17)) for share in exact.values()]
        return shares

    def log_floats(self) -> Array:
        """The logarithm of the posterior probability of each class in each row, as floats."""
        logs, error = self._log_posteriors()
        with np.errstate(all="ignore"):
            safe = np.isfinite(error) & (error < _FLOAT_ERROR * np.maximum(1, -logs))
        for row, exact in self._score_exactly(~safe.all(axis=0), class_posteriors):
            logs[:, row] = list(map(_float_log, exact.values()))
        return logs.T

    def decimals(self, digits: int) -> list[list[str]]:
        """For each class, the probabilities to certified significant digits."""
        logs, error = self._log_posteriors()
        zero, quick = np.isneginf(logs), min(digits, 15)
        with np.errstate(all="ignore"):
            tens = np.where(zero, 0, logs) / math.log(10)
            shifts = np.floor(tens) - quick + 1
            scaled = 10 ** (tens - shifts)
            safe = (abs(scaled % 1 - 0.5) > 2 * error * scaled) & (error * 10.0**quick < 0.01)
        leading = np.where(safe & ~zero, np.rint(scaled), 0).astype(np.int64)
        shifts = np.where(safe, shifts, 0).astype(np.int64)
        texts = [list(map(_decimal_text, a.tolist(), b.tolist())) for a, b in zip(leading, shifts, strict=True)]
        unsure = ~safe.all(axis=0)
        for row, shares in self._score_exactly(
            unsure, lambda s: [decimal(p, digits) for p in class_posteriors(s).values()]
        ):
            for column, text in zip(texts, shares, strict=True):
                mantissa, _, exponent = text.partition("e")
                whole, _, places = mantissa.partition(".")
                column[row] = _decimal_text(fmpz(whole + places), int(exponent or 0) - len(places))
        return texts


def _float_log(share: sp.Expr) -> float:
    """The logarithm of a probability, which may itself be too small for a float."""
    mantissa, _, exponent = decimal(share, 17).partition("e")
    return math.log(float(mantissa)) + float(exponent or 0) * math.log(10) if float(mantissa) else -math.inf


def _decimal_text(leading: Any, shift: int) -> str:
    """`leading` times ten to the `shift`, which is at most 1, without trailing zeros."""
    text = str(leading)
    magnitude, digits = len(text) + shift - 1, text.rstrip("0")
    if not digits or not magnitude:
        return digits or "0"
    return f"0.{'0' * (-magnitude - 1)}{digits}" if magnitude >= -5 else f"{digits[0]}.{digits[1:] or 0}e{magnitude}"


def scored_batches(fitted: Fitted, table: DataTable, *, whole: bool = False) -> Iterator[ScoredRows]:
    """The table in batches that are ready to classify; `whole` batches keep the columns that are not features."""
    places = {name: table.find(name) for name in fitted.ready.features}
    others = {fitted.target, fitted.options.weight, *fitted.counts.left_out}
    has_unknown_column = len(set(table.names) - others) > sum(place is not None for place in places.values())
    for name, place in places.items():
        if place is None and (has_unknown_column or not table.sparse):
            table.place(name)
    used, scorer = {name: place for name, place in places.items() if place is not None}, LogScorer(fitted)
    missing, is_missing = fitted.options.missing, fitted.options.is_missing_number
    for batch in table.batches(range(len(table.names)) if whole else list(used.values())):
        rows = ScoredRows(fitted, scorer, batch)
        rows.faults.update((int(batch.rows.searchsorted(row)), fault) for row, fault in batch.faults.items())
        for name, place in used.items():
            feature, column = fitted.features[name], batch.columns[place]
            if isinstance(feature, Words):
                rows.columns.append((feature, column))
            elif feature.kind == "numeric" and (numbers := table.measured(column, missing, is_missing)):
                rows.columns.append((feature, numbers))
            else:
                rows.add_column(feature, _cell_values(feature, table, place, column.cells), column.codes)
        yield rows


def _cell_values(feature: Feature, table: DataTable, place: int, cells: list[Any]) -> list[Any]:
    """The values of cells, read as the feature's own were."""
    values = table.values(place, cells, feature.options.missing, labels=feature.kind != "numeric")
    if not isinstance(feature, Categorical) or all(isinstance(value, str | None) for value in values):
        return values
    # A label such as 1,2 must not become a number in a table that happens to hold nothing else.
    labels = {value for value in feature.values if isinstance(value, str)}
    return [
        plain if plain in labels else value for plain, value in zip(quick_cell_values(cells, None), values, strict=True)
    ]
