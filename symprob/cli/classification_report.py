"""Writing a table with each row's predicted class and probabilities, and reporting the accuracy and confusion table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import BinaryIO

from symprob.classifier.bulk import ScoredRows, scored_batches
from symprob.classifier.evaluation import Evaluation, without_ties
from symprob.exact.digits import decimal
from symprob.render.text import inline
from symprob.render.typeset.characters import justified
from symprob.sentences import sentence
from symprob.tables.cell_values import cell_text, cells_for_message, sorted_cells
from symprob.tables.columns import EncodedColumn
from symprob.tables.csv_writing import Fields, write_table
from symprob.tables.data_table import DataTable


@dataclass
class ClassificationReport(Evaluation):
    """Classifies a table, and words the outcome."""

    lang: str = "en"
    digits: int = 6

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
        self.add(table, rows, best)
        written: list[Fields] = [EncodedColumn.of(column) if exactly else column for column in shares]
        return [*rows.batch.columns.values(), without_ties(best), *written, self._notes(rows, best)]

    def _say(self, key: str, **words: object) -> str:
        return sentence(key, self.lang).format_map(words)

    def _notes(self, rows: ScoredRows, best: EncodedColumn) -> EncodedColumn:
        ties = [cells_for_message(sorted_cells(c)) if isinstance(c, frozenset) else "" for c in best.cells]
        notes = best.spread([tie and self._say("classifier.tied", classes=tie) for tie in ties])
        messages = {error: error.message(self.lang, "command") for error in set(rows.faults.values())}
        notes[list(rows.faults)] = [messages[error] for error in rows.faults.values()]
        return EncodedColumn.of(notes)

    def lines(self) -> Iterator[str]:
        """How many rows were classified and, given their true classes, the accuracy and the confusion table."""
        decided = self.rows - self.ties - self.faults
        yield self._say("classifier.classified", decided=decided, rows=self.rows, ties=self.ties, faults=self.faults)
        if not self.confusion:
            return
        right, rows = cell_text(self.right), cell_text(self.confusion.total())
        yield self._say("classifier.accuracy", right=right, rows=rows, share=decimal(self.accuracy, self.digits))
        columns = [*self.fitted.classes, *{None} & {predicted for _, predicted in self.confusion}]
        table = [[self.fitted.target, *(cell_text(c) or self._say("classifier.undecided") for c in columns)]]
        for label in sorted_cells({label for label, _ in self.confusion}):
            table.append([cell_text(label), *(cell_text(self.confusion[label, c]) for c in columns)])
        padded = (justified(column, right=True) for column in zip(*table, strict=True))
        yield from map("  ".join, zip(*padded, strict=True))
