"""How well a model classifies rows whose classes are known: the confusion table, and K-fold cross-validation."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy as sp

from symprob.classifier.bulk import ScoredRows, scored_batches
from symprob.classifier.column_counter import counts_by_class
from symprob.classifier.counts import ColumnCounts, Counts
from symprob.classifier.features import known_label
from symprob.classifier.fitted import Fitted
from symprob.classifier.options import FitOptions
from symprob.classifier.training import class_labels, count_table, row_weights
from symprob.errors import Invalid
from symprob.exact.numbers import exact
from symprob.tables.cell_values import Value
from symprob.tables.columns import EncodedColumn, RowBatch
from symprob.tables.data_table import DataTable


def without_ties(best: EncodedColumn) -> EncodedColumn:
    """Each row's predicted class, which is None for a tie or a fault."""
    return EncodedColumn([None if isinstance(outcome, frozenset) else outcome for outcome in best.cells], best.codes)


@dataclass
class Evaluation:
    """Outcomes so far. `confusion` counts rows by true and predicted class, which is None for a tie or a fault."""

    fitted: Fitted
    rows: int = 0
    ties: int = 0
    faults: int = 0
    confusion: Counter[tuple[Any, Any]] = field(default_factory=Counter)

    @property
    def right(self) -> Any:
        return sum(count for (label, predicted), count in self.confusion.items() if label == predicted)

    @property
    def accuracy(self) -> sp.Rational:
        if not self.confusion:
            raise Invalid("classifier.no_true_classes", target=self.fitted.target)
        return exact(self.right) / exact(self.confusion.total())

    def add_table(self, fitted: Fitted, table: DataTable) -> None:
        """Classify a table by a model, and count the outcomes."""
        for rows in scored_batches(fitted, table, whole=True):
            self.add(table, rows, rows.winners())

    def add(self, table: DataTable, rows: ScoredRows, best: EncodedColumn) -> None:
        """Count a batch whose most probable classes are `best`."""
        self.rows, self.faults = self.rows + len(best.codes), self.faults + len(rows.faults)
        self.ties += int(np.count_nonzero(best.where(lambda outcome: isinstance(outcome, frozenset))))
        if (target := table.find(self.fitted.target)) is not None:
            self._count_confusion(table, rows.batch, target, without_ties(best))

    def _count_confusion(self, table: DataTable, batch: RowBatch, target: int, decided: EncodedColumn) -> None:
        """Count the rows whose true class is known, which it is not where the cells have shifted."""
        options = self.fitted.options
        labels = class_labels(table, batch, target, options)
        known = labels.where(lambda label: label is not None) & ~np.isin(batch.rows, list(batch.faults))
        batch, labels, decided = batch.kept(known), labels.kept(known), decided.kept(known)
        weight = table.find(options.weight) if options.weight else None
        weights = None if weight is None else row_weights(table, batch, weight, options)
        for label, places, counts in counts_by_class(labels, decided, weights):
            for place, count in zip(places, counts, strict=True):
                if count:
                    self.confusion[self._spelt(label), self._spelt(decided.cells[place])] += count

    def _spelt(self, label: Any) -> Any:
        meant = known_label(label, self.fitted.classes)
        return label if meant is None else meant


class _SomeRows(DataTable):
    """Rows of a table that were read already. Their cells have the values that they have in the whole table."""

    def __init__(self, table: DataTable, batches: list[RowBatch]) -> None:
        self.names, self.file = table.names, table.file
        self.decimal, self.decimal_commas = table.decimal, table.decimal_commas
        self._table, self._batches = table, batches

    def batches(self, places: Collection[int]) -> Iterator[RowBatch]:
        return (batch for batch in self._batches if len(batch.rows))

    def values(
        self, place: int, cells: Sequence[Any], missing: Collection[Value], *, labels: bool = False
    ) -> list[Any]:
        return self._table.values(place, cells, missing, labels=labels)


def _fold(batches: list[RowBatch], fold: int, folds: int) -> Iterator[RowBatch]:
    """The rows are dealt to the folds in turn, so a table that is sorted by class is split evenly."""
    done = 0
    for batch in batches:
        yield batch.kept((done + np.arange(len(batch.rows))) % folds == fold)
        done += len(batch.rows)


def cross_validation(table: DataTable, target: str, options: FitOptions, folds: int) -> Evaluation:
    """Each fold is classified by the model of the other rows, whose counts are those of the table less the fold's."""
    # A lazy frame need not give its rows in the same order twice, so they are read once.
    batches = list(table.batches(range(len(table.names))))
    size = sum(len(batch.rows) for batch in batches)
    if not isinstance(folds, int) or not 2 <= folds <= size:
        raise Invalid("classifier.bad_folds", value=str(folds), rows=str(size))
    whole = count_table(_SomeRows(table, batches), target, options)
    evaluation = Evaluation(Fitted(whole, options))
    # In each fold a column is of the kind that it is in the whole table.
    kinds = {name: column.kind for name, column in whole.columns.items()}
    settled = replace(options, kinds=kinds | dict.fromkeys(whole.left_out, "ignore"))
    no_rows = Counts(whole.target, {}, {name: ColumnCounts(kind) for name, kind in kinds.items()})
    for fold in range(folds):
        held_out = _SomeRows(table, list(_fold(batches, fold, folds)))
        others = whole.without(count_table(held_out, target, settled, no_rows))
        if not others.classes:
            raise table.fault(Invalid("classifier.no_rows", target=whole.target))
        evaluation.add_table(Fitted(others, options), held_out)
    return evaluation
