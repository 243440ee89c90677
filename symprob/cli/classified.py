"""A whole table classified: its rows with the class and the probabilities added, and how many were right."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from symprob.classifier.bulk import Rows, rows_of
from symprob.classifier.features import known_label
from symprob.classifier.fitted import Fitted
from symprob.classifier.learning import class_labels, frequencies
from symprob.classifier.tallying import groups
from symprob.exact.digits import decimal
from symprob.exact.numbers import exact
from symprob.render.text import inline
from symprob.render.typeset.boxes import cells
from symprob.sentences import sentence
from symprob.tables.cells import in_order, listing, text_of
from symprob.tables.table import Coded, Table
from symprob.tables.writing import Writer


@dataclass
class Report:
    """`confusion` counts rows by true and predicted class, the latter being None for a tie or a fault."""

    fitted: Fitted
    lang: str = "en"
    digits: int = 6
    rows: int = 0
    ties: int = 0
    faults: int = 0
    confusion: Counter[tuple[Any, Any]] = field(default_factory=Counter)

    def classify(self, table: Table, file: BinaryIO, separator: str, *, exactly: bool, for_excel: bool) -> None:
        """Write the table with its new columns, and count the outcomes."""
        fitted = self.fitted
        added = [
            self._say("classifier.predicted"),
            *(f"P({text_of(c)})" for c in fitted.classes),
            self._say("classifier.note"),
        ]
        while set(added) & set(table.names):
            added = [f"{name}_" for name in added]
        writer = Writer(file, separator, [*table.names, *added], for_excel=for_excel)
        mark = "," if separator != "," and (table.decimal_commas or table.decimal == ",") else "."
        table.lenient = True
        for rows in rows_of(fitted, table, whole=True):
            if exactly:
                found = rows.posteriors()
                shares = [
                    [inline(row[k], whole=True) if row else "" for row in found] for k in range(len(fitted.classes))
                ]
            else:
                shares = [[text.replace(".", mark) for text in column] for column in rows.decimals(self.digits)]
            best = rows.winners()
            decided = Coded([None if isinstance(c, frozenset) else c for c in best.cells], best.codes)
            for column in shares:
                for row in rows.faults:
                    column[row] = ""
            writer.write([*rows.batch.columns.values(), decided, *map(Coded.of, shares), self._notes(rows, best)])
            self._count(table, rows, best, decided)
        writer.write([])

    def _say(self, key: str, **words: object) -> str:
        return sentence(key, self.lang).format_map(words)

    def _notes(self, rows: Rows, best: Coded) -> Coded:
        ties = [listing(in_order(c)) if isinstance(c, frozenset) else "" for c in best.cells]
        notes = best.spread([tie and self._say("classifier.tied", classes=tie) for tie in ties])
        messages = {error: error.message(self.lang) for error in set(rows.faults.values())}
        notes[list(rows.faults)] = [messages[error] for error in rows.faults.values()]
        return Coded.of(notes)

    def _count(self, table: Table, rows: Rows, best: Coded, decided: Coded) -> None:
        fitted, options = self.fitted, self.fitted.options
        self.rows, self.faults = self.rows + len(best.codes), self.faults + len(rows.faults)
        self.ties += int(np.count_nonzero(best.where(lambda outcome: isinstance(outcome, frozenset))))
        if (target := table.find(fitted.target)) is not None:
            weight = table.find(options.weight) if options.weight else None
            # The true class of a row whose cells have shifted is not known.
            even = ~np.isin(rows.batch.rows, list(rows.batch.faults))
            batch, decided = rows.batch.kept(even), decided.kept(even)
            weights = None if weight is None else frequencies(table, batch, weight, options)
            for label, places, counts in groups(class_labels(table, batch, target, options), decided, weights):
                known = known_label(label, fitted.classes)
                for place, count in zip(places, counts, strict=True):
                    if label is not None and count:
                        self.confusion[label if known is None else known, decided.cells[place]] += count

    def lines(self) -> Iterator[str]:
        """How many rows were classified and, given their true classes, the accuracy and the confusion table."""
        decided = self.rows - self.ties - self.faults
        yield self._say("classifier.classified", decided=decided, rows=self.rows, ties=self.ties, faults=self.faults)
        if not self.confusion:
            return
        right = sum(count for (label, predicted), count in self.confusion.items() if label == predicted)
        rows = self.confusion.total()
        share = decimal(exact(right) / rows, self.digits)
        yield self._say("classifier.accuracy", right=text_of(right), rows=text_of(rows), share=share)
        columns = [*self.fitted.classes, *{None} & {predicted for _, predicted in self.confusion}]
        table = [[self.fitted.target, *(text_of(c) or self._say("classifier.undecided") for c in columns)]]
        for label in in_order({label for label, _ in self.confusion}):
            table.append([text_of(label), *(text_of(self.confusion[label, c]) for c in columns)])
        widths = [max(map(cells, column)) for column in zip(*table, strict=True)]
        for row in table:
            yield "  ".join(" " * (size - cells(cell)) + cell for cell, size in zip(row, widths, strict=True))
