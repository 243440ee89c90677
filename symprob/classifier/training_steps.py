"""The steps that say what was learnt: from which rows, how each column was read, and under which conventions."""

from collections.abc import Collection, Iterator
from typing import Any

from symprob.classifier.features import Discrete, Feature, Numeric
from symprob.classifier.fitted import Fitted
from symprob.derivation.formula import Dots, Formula, Name, Numeral, abridged, listed, phrase, show
from symprob.derivation.steps import Role, Step, grid, step
from symprob.tables.cell_values import cell_text, sorted_cells
from symprob.thresholds.classifier import MOST_ESTIMATE_ROWS

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_READ_AS = {
    "categorical": "classifier.read_categorical",
    "numeric": "classifier.read_numeric",
    "words": "classifier.read_words",
    "presence": "classifier.read_presence",
}


def write_cell(value: Any) -> Formula:
    """A value from the table, as a decimal if that is exact and short."""
    text = "" if isinstance(value, str | int) else cell_text(value)
    return Numeral(text) if "." in text and len(text) <= 24 and not hasattr(value, "args") else show(value)


def training_steps(fitted: Fitted, used: Collection[str]) -> Iterator[Step]:
    """The steps that describe the training table. Of a wide one, the columns that are `used` come first."""
    counts, options = fitted.counts, fitted.options
    features = list(fitted.features.values())
    if len(features) > MOST_ESTIMATE_ROWS:
        features.sort(key=lambda feature: feature.name not in used)
    rows: list[Any] = [(Name(f.name), _read_as(f), write_cell(f.skipped)) for f in features[:MOST_ESTIMATE_ROWS]]
    if len(features) > MOST_ESTIMATE_ROWS:
        rows.append((Dots(),) * 3)
    header = phrase("classifier.column"), phrase("classifier.read_as"), phrase("classifier.cells_skipped")
    classes = listed(abridged(fitted.classes, 12), "{}")
    width = 3 if any(feature.skipped for feature in features) else 2
    lines = [grid(header[:width], (row[:width] for row in rows))] if rows else []
    size = write_cell(fitted.rows.total())
    yield step("classifier.learnt", *lines, rows=size, target=Name(fitted.target), classes=classes)
    for source in counts.sources:
        if source.reading not in ("", "utf-8"):
            rule = "classifier.sheet" if source.file.lower().endswith(_WORKBOOKS) else "classifier.source"
            yield step(rule, role=Role.REMARK, file=source.file, reading=source.reading)
    if options.weight:
        yield step("classifier.weighted", detail=True, column=Name(options.weight))
    if counts.left_out:
        yield step("classifier.left_out", detail=True, columns=listed(abridged(map(Name, counts.left_out), 12)))
    if counts.unlabelled:
        yield step("classifier.unlabelled", rows=write_cell(counts.unlabelled))
    if skipped := sum(feature.skipped for feature in features):
        markers = listed([phrase("classifier.empty"), *sorted_cells(options.missing)])
        yield step("classifier.missing", detail=True, cells=write_cell(skipped), markers=markers)
    if added := next((feature.added_variance for feature in features if isinstance(feature, Numeric)), 0):
        yield step("classifier.added_variance", share=write_cell(options.var_smoothing), added=write_cell(added))
    if options.case:
        yield step("classifier.case_folded" if options.case == "fold" else "classifier.case_kept", detail=True)


def _read_as(feature: Feature) -> Formula:
    if not isinstance(feature, Discrete):
        return phrase(_READ_AS[feature.kind])
    if feature.kind == "categorical":
        return phrase(_READ_AS[feature.kind], values=listed(abridged(map(write_cell, feature.values), 5)))
    return phrase(_READ_AS[feature.kind], size=len(feature.values))
