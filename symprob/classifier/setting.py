"""The steps that say what was learnt: from which rows, how each column was read, and under which conventions."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from symprob.classifier.features import Discrete, Feature
from symprob.classifier.fitted import Fitted
from symprob.derivation.formula import Dots, Formula, Name, Numeral, abridged, listed, phrase, relation, show
from symprob.derivation.steps import Step, grid, step
from symprob.tables.cells import in_order, text_of

_MOST_COLUMNS = 24
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_READ_AS = {
    "categorical": "classifier.read_categorical",
    "numeric": "classifier.read_numeric",
    "words": "classifier.read_words",
    "presence": "classifier.read_presence",
}


def figure(value: Any) -> Formula:
    """A value from the table, as a decimal if that is exact and short."""
    text = "" if isinstance(value, str | int) else text_of(value)
    return Numeral(text) if "." in text and len(text) <= 24 and not hasattr(value, "args") else show(value)


def setting(fitted: Fitted, used: Collection[str]) -> Iterator[Step]:
    """How the table was read. Of a wide one, the columns that are `used` come first."""
    counts, options = fitted.counts, fitted.options
    features = list(fitted.features.values())
    if len(features) > _MOST_COLUMNS:
        features.sort(key=lambda feature: feature.name not in used)
    rows: list[Any] = [(Name(f.name), _reading(f), figure(f.skipped)) for f in features[:_MOST_COLUMNS]]
    rows += [(Dots(),) * 3] * (len(features) > _MOST_COLUMNS)
    header = phrase("classifier.column"), phrase("classifier.read_as"), phrase("classifier.cells_skipped")
    classes = listed(abridged(fitted.classes, 12), "{}")
    lines = [grid(header, rows)] if rows else []
    yield step(
        "classifier.learnt", *lines, rows=figure(fitted.rows.total()), target=Name(fitted.target), classes=classes
    )
    for source in counts.sources:
        if source.reading not in ("", "utf-8"):
            rule = "classifier.sheet" if source.file.lower().endswith(_WORKBOOKS) else "classifier.source"
            yield step(rule, detail=True, file=source.file, reading=source.reading)
    if options.weight:
        yield step("classifier.weighted", detail=True, column=Name(options.weight))
    if counts.left_out:
        yield step("classifier.left_out", detail=True, columns=listed(abridged(map(Name, counts.left_out), 12)))
    if counts.unlabelled:
        yield step("classifier.unlabelled", rows=figure(counts.unlabelled))
    if skipped := sum(feature.skipped for feature in features):
        markers = listed([phrase("classifier.empty"), *in_order(options.missing)])
        yield step("classifier.missing", detail=True, cells=figure(skipped), markers=markers)
    if options.case:
        yield step("classifier.case_folded" if options.case == "fold" else "classifier.case_kept", detail=True)


def _reading(feature: Feature) -> Formula:
    if not isinstance(feature, Discrete):
        return phrase(_READ_AS[feature.kind])
    if feature.kind == "categorical":
        return phrase(_READ_AS[feature.kind], values=listed(abridged(map(figure, feature.values), 5)))
    return phrase(_READ_AS[feature.kind], size=len(feature.values))


def estimated(laws: Mapping[Any, Any]) -> Iterator[Step]:
    """The ordinary laws that the general solvers start from."""
    lines = [relation(variable.written, "~", law.written) for variable, law in laws.items()]
    if lines:
        yield step("classifier.laws", *abridged(lines, 8))
