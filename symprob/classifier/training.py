"""Training: one pass over a table that counts its rows by class, with their weights."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from symprob.classifier.column_counter import ColumnCounter, counts_by_class, label_of
from symprob.classifier.counts import ColumnCounts, Counts, TrainingFile
from symprob.classifier.options import KINDS, FitOptions
from symprob.errors import Invalid
from symprob.tables.cell_values import cell_text, int_or_fraction, matching_name
from symprob.tables.columns import Array, EncodedColumn, RowBatch
from symprob.tables.data_table import DataTable


def count_table(table: DataTable, target: str, options: FitOptions, earlier: Counts | None = None) -> Counts:
    """The counts of a table's rows, added to earlier ones."""
    roles = _column_roles(table, target, options, earlier)
    place_of = {role: place for place, role in roles.items() if role in ("target", "weight")}
    known = earlier.columns if earlier else {}
    learners = {}
    for place, name in enumerate(table.names):
        if name and roles.get(place) not in ("target", "weight", "ignore"):
            name = matching_name(name, known) or table.names[table.place(name)]
            learners[place] = ColumnCounter(table, place, name, roles.get(place), known.get(name), options)
    classes: Counter[Any] = Counter()
    first = next(iter(learners), place_of["target"])
    for summary in table.summaries(list(learners) or [first], place_of.values()):
        batch, weights = _with_weights(table, summary, place_of.get("weight"), options)
        labels = class_labels(table, batch, place_of["target"], options)
        if first in batch.columns:
            for label, _, totals in counts_by_class(
                labels, EncodedColumn([None], np.zeros_like(labels.codes)), weights
            ):
                classes[label] += totals[0]
        if None in labels.cells:
            labelled = labels.where(lambda label: label is not None)
            batch, labels = batch.kept(labelled), labels.kept(labelled)
            weights = None if weights is None else weights[labelled]
        for place in learners.keys() & batch.columns.keys():
            learners[place].add(batch.columns[place], labels, weights)
    columns = {learner.name: learner.finished() for learner in learners.values()}
    rows = classes.total() - classes[None]
    unmentioned = {name: ColumnCounts(old.kind, {}, rows) for name, old in known.items() if table.sparse}
    counts = Counts(
        earlier.target if earlier else table.names[place_of["target"]],
        {label: rows for label, rows in classes.items() if label is not None},
        unmentioned | columns,
        classes[None],
        tuple(table.names[place] for place, role in sorted(roles.items()) if role == "ignore"),
        (TrainingFile(table.file, table.reading),) if table.file else (),
    )
    if earlier is None and not counts.classes:
        raise table.fault(Invalid("classifier.no_rows", target=counts.target))
    return earlier.merged(counts, options) if earlier else counts


def _column_roles(table: DataTable, target: str, options: FitOptions, earlier: Counts | None) -> Mapping[int, str]:
    """The declared role of each column that has one, by its place: target, weight, ignore, or a kind of feature."""
    named = [(target, "target"), *([(options.weight, "weight")] if options.weight else []), *options.kinds.items()]
    roles: dict[int, str] = {}
    for name, role in named:
        optional = earlier and (role == "ignore" or (table.sparse and role in KINDS))
        if (role == "ignore" and table.names.count(name) > 1) or (optional and table.find(name) is None):
            roles |= {place: role for place, other in enumerate(table.names) if other == name}
        elif roles.setdefault(place := table.place(name), role) != role:
            raise Invalid("classifier.two_roles", column=name, first=roles[place], second=role)
    return roles


def class_labels(table: DataTable, batch: RowBatch, place: int, options: FitOptions) -> EncodedColumn:
    """The class of each row, which is None where it is missing."""
    column = batch.columns[place]
    values = table.values(place, column.cells, options.missing, labels=True)
    labels = EncodedColumn.of([label_of(table, place, value, options) for value in values])
    return EncodedColumn(labels.cells, labels.codes.take(column.codes))


def row_weights(table: DataTable, batch: RowBatch, place: int, options: FitOptions) -> Array:
    """The exact weight of each row, from a column of frequencies."""
    column = batch.columns[place]
    values = table.values(place, column.cells, options.missing)
    for value in values:
        if isinstance(value, str | None) or value < 0:
            raise table.fault_at(Invalid("classifier.bad_weight", cell=cell_text(value)), place, value)
    values = list(map(int_or_fraction, values))
    small = all(isinstance(value, int) and value < 2**24 for value in values)
    return column.spread(values, np.int64 if small else object)


def _with_weights(
    table: DataTable, batch: RowBatch, place: int | None, options: FitOptions
) -> tuple[RowBatch, Array | None]:
    if place is None:
        return batch, batch.repeats
    weights = row_weights(table, batch, place, options)
    if batch.repeats is not None:
        weights = weights * batch.repeats.astype(weights.dtype)
    return batch.kept(weights > 0), weights[weights > 0]
