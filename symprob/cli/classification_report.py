"""Writing a table with each row's predicted class and probabilities, and reporting the accuracy and confusion table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, BinaryIO

import numpy as np

from symprob.classifier.bulk import ScoredRows, scored_batches
from symprob.classifier.column_counter import counts_by_class
from symprob.classifier.features import known_label
from symprob.classifier.fitted import Fitted
from symprob.classifier.training import class_labels, row_weights
from symprob.exact.digits import decimal
from symprob.exact.numbers import exact
from symprob.render.text import inline
from symprob.render.typeset.characters import justified
from symprob.sentences import sentence
from symprob.tables.cell_values import cell_text, cells_for_message, sorted_cells
from symprob.tables.columns import EncodedColumn, RowBatch
from symprob.tables.csv_writing import Fields, write_table
from symprob.tables.data_table import DataTable


@dataclass
class ClassificationReport:
    """Classifies a table. `confusion` counts rows by true and predicted class, which is None for a tie or fault."""

    fitted: Fitted
    lang: str = "en"
    digits: int = 6
    rows: int = 0
    ties: int = 0
    faults: int = 0
    confusion: Counter[tuple[Any, Any]] = field(default_factory=Counter)

    def classify(self, table: DataTable, file: BinaryIO, separator: str, *, exactly: bool, for_excel: bool) -> None:
        """Write the table with its new columns, and count the outcomes."""
        shares = (f"P({cell_text(label)})" for label in self.fitted.classes)
        added = [self._say("classifier.predicted"), *shares, self._say("classifier.note")]
        while set(added) & set(table.names):
            added = [f"{name}_" for name in added]
        mark = "," if separator != "," and (table.decimal_commas or table.decimal == ",") else "."
        table.lenient = True
        batches = (
            self._output_columns(table, rows, mark, exactly) for rows in scored_batches(self.fitted, table, whole=True)
        )
        write_table(file, [*table.names, *added], batches, separator, for_excel=for_excel)

    def _output_columns(self, table: DataTable, rows: ScoredRows, mark: str, exactly: bool) -> list[Fields]:
        if exactly:
            found, places = rows.posteriors(), range(len(self.fitted.classes))
            shares = [[inline(row[place], whole=True) if row else "" for row in found] for place in places]
        else:
            shares = [[text.replace(".", mark) for text in column] for column in rows.decimals(self.digits)]
        best = rows.winners()
        for column, row in product(shares, rows.faults):
            column[row] = ""
        decided = EncodedColumn(
            [None if isinstance(outcome, frozenset) else outcome for outcome in best.cells], best.codes
        )
        self._count_outcomes(rows, best)
        if (target := table.find(self.fitted.target)) is not None:
            self._count_confusion(table, rows.batch, target, decided)
        written: list[Fields] = [EncodedColumn.of(column) if exactly else column for column in shares]
        return [*rows.batch.columns.values(), decided, *written, self._notes(rows, best)]

    def _say(self, key: str, **words: object) -> str:
        return sentence(key, self.lang).format_map(words)

    def _notes(self, rows: ScoredRows, best: EncodedColumn) -> EncodedColumn:
        ties = [cells_for_message(sorted_cells(c)) if isinstance(c, frozenset) else "" for c in best.cells]
        notes = best.spread([tie and self._say("classifier.tied", classes=tie) for tie in ties])
        messages = {error: error.message(self.lang) for error in set(rows.faults.values())}
        notes[list(rows.faults)] = [messages[error] for error in rows.faults.values()]
        return EncodedColumn.of(notes)

    def _count_outcomes(self, rows: ScoredRows, best: EncodedColumn) -> None:
        self.rows, self.faults = self.rows + len(best.codes), self.faults + len(rows.faults)
        self.ties += int(np.count_nonzero(best.where(lambda outcome: isinstance(outcome, frozenset))))

    def _count_confusion(self, table: DataTable, batch: RowBatch, target: int, decided: EncodedColumn) -> None:
        """Count the rows whose true class is known, which it is not where the cells have shifted."""
        options = self.fitted.options
        labels = class_labels(table, batch, target, options)
        known = labels.where(lambda label: label is not None) & ~np.isin(batch.rows, list(batch.faults))
        batch, labels, decided = batch.kept(known), labels.kept(known), decided.kept(known)
        weight = table.find(options.weight) if options.weight else None
        weights = None if weight is None else row_weights(table, batch, weight, options)
        for label, places, counts in counts_by_class(labels, decided, weights):
            meant = known_label(label, self.fitted.classes)
            for place, count in zip(places, counts, strict=True):
                if count:
                    self.confusion[label if meant is None else meant, decided.cells[place]] += count

    def lines(self) -> Iterator[str]:
        """How many rows were classified and, given their true classes, the accuracy and the confusion table."""
        decided = self.rows - self.ties - self.faults
        yield self._say("classifier.classified", decided=decided, rows=self.rows, ties=self.ties, faults=self.faults)
        if not self.confusion:
            return
        right = sum(count for (label, predicted), count in self.confusion.items() if label == predicted)
        rows = self.confusion.total()
        share = decimal(exact(right) / rows, self.digits)
        yield self._say("classifier.accuracy", right=cell_text(right), rows=cell_text(rows), share=share)
        columns = [*self.fitted.classes, *{None} & {predicted for _, predicted in self.confusion}]
        table = [[self.fitted.target, *(cell_text(c) or self._say("classifier.undecided") for c in columns)]]
        for label in sorted_cells({label for label, _ in self.confusion}):
            table.append([cell_text(label), *(cell_text(self.confusion[label, c]) for c in columns)])
        padded = (justified(column, right=True) for column in zip(*table, strict=True))
        yield from map("  ".join, zip(*padded, strict=True))
