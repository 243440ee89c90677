"""`NaiveBayes`, the public classifier: fitting, predicting, explaining, saving and loading."""

import copy
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import sympy as sp

from symprob.classifier.fitted import Fitted
from symprob.classifier.options import Tokenizer, read_options
from symprob.classifier.parameters import Estimate, TellingValue, estimates, telling_values
from symprob.derivation.answer import Answer
from symprob.display import steps_as_markdown
from symprob.errors import Invalid, cause_of
from symprob.model.quantities import Quantity
from symprob.tables.cell_values import cell_text

if TYPE_CHECKING:
    from symprob.classifier.bulk import ScoredRows
    from symprob.tables.data_table import DataTable

_TRUTH: dict[Any, bool] = {"FALSE": False, "TRUE": True}


class NaiveBayes:
    """Naive Bayes over categorical, normal and text columns, with exact probabilities.

    A table is a path, a data frame, a list of dicts, a dict of columns, or rows without names.

    - Columns: `target` holds the class, `weight` the frequencies of rows, and those to `ignore` are left out.
    - Their kinds, where the cells should not decide: `numeric`, `categorical`, and text by its `words` or by their
      `presence`, which a `tokenizer` may split.
    - Estimates: `smoothing` is added to every count, and `prior_smoothing` in its place to those of the classes,
      unless `priors` are fixed. A variance divides by n - `ddof`, and gains `var_smoothing` times the greatest one.
    - Cells: those listed in `missing` are skipped. An `unseen` value is an "error", or one to "ignore". For labels
      that differ only in letter `case`, choose "fold" or "keep".
    - Files: `encoding`, `sheet` and the `decimal` mark, where they are not detected.

    >>> rows = {"sky": ["sun", "sun", "rain", "rain"], "walk": ["yes", "yes", "yes", "no"]}
    >>> model = NaiveBayes(smoothing=1).fit(rows, target="walk")
    >>> model.classes, model.predict([{"sky": "sun"}]), model.predict_proba([{"sky": "sun"}])
    (['no', 'yes'], ['yes'], [[5/23, 18/23]])
    """

    def __init__(
        self,
        smoothing: Any = 0,
        *,
        target: Any = None,
        prior_smoothing: Any = None,
        priors: Any = None,
        var_smoothing: Any = 0,
        ignore: Any = None,
        weight: Any = None,
        numeric: Any = None,
        categorical: Any = None,
        words: Any = None,
        presence: Any = None,
        ddof: Any = 0,
        missing: Any = None,
        unseen: str = "error",
        case: str | None = None,
        tokenizer: Tokenizer | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        decimal: str | None = None,
    ) -> None:
        kinds = {"ignore": ignore, "numeric": numeric, "categorical": categorical, "words": words, "presence": presence}
        self.options = read_options(
            smoothing, prior_smoothing, kinds, weight, ddof, missing, unseen, case, tokenizer, priors, var_smoothing
        )
        self.target = None if target is None else cell_text(target)
        self._file_format = encoding, sheet, decimal
        self._fitted: Fitted | None = None

    @property
    def fitted(self) -> Fitted:
        """The counts, and the estimates that they give."""
        if self._fitted is None:
            raise Invalid("classifier.not_fitted")
        return self._fitted

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of the columns of `predict_proba`. TRUE and FALSE are Python's own."""
        return [self._public_label(label) for label in self.fitted.classes]

    def _public_label(self, outcome: Any) -> Any:
        if isinstance(outcome, frozenset):
            return frozenset(map(self._public_label, outcome))
        return _TRUTH.get(outcome) if _TRUTH.keys() >= set(self.fitted.classes) else outcome

    def table(self, data: Any) -> "DataTable":
        """Rows to classify, opened with this model's options."""
        names = list(self.fitted.features)
        return self._open_table(data, names or [self.fitted.target], names)

    def training_table(self, data: Any, target: str | None = None) -> "DataTable":
        """Rows to learn from, opened with this model's options."""
        if (name := target or self.target) is None:
            raise Invalid("classifier.no_target")
        return self._open_table(data, [name], [])

    def _open_table(self, data: Any, wanted: list[str], order: list[str]) -> "DataTable":
        from symprob.tables.data_table import FileFormat
        from symprob.tables.opening import open_table

        return open_table(data, wanted, FileFormat(*self._file_format), order)

    def fit(self, data: Any, y: Any = None, *, target: Any = None) -> Self:
        """Learn from a table whose column `target` is the class, or whose rows have the classes `y`."""
        return self._learn(data, y, target, None)

    def partial_fit(self, data: Any, y: Any = None, *, target: Any = None) -> Self:
        """Learn from more rows. The model is exactly that of one fit on them all, or else stays as it was."""
        return self._learn(data, y, target, self._fitted)

    def _learn(self, data: Any, y: Any, target: Any, earlier: Fitted | None) -> Self:
        from symprob.classifier.training import count_table

        table, name = self._labelled_table(data, y, target, earlier)
        self._fitted = Fitted(count_table(table, name, self.options, earlier.counts if earlier else None), self.options)
        self.target = self._fitted.target
        return self

    def _labelled_table(self, data: Any, y: Any, target: Any, earlier: Fitted | None) -> tuple["DataTable", str]:
        """The rows with their classes, and the name of the class column."""
        from symprob.tables.opening import TableWithColumn

        if isinstance(y, str):
            y, target = None, y
        name = self.target if target is None else cell_text(target)
        if earlier and target is not None and name and name.casefold() != earlier.target.casefold():
            raise Invalid("classifier.other_target", first=earlier.target, second=name)
        if y is not None:
            table = self._open_table(data, [], [])
            name = name if earlier or target is not None else cell_text(getattr(y, "name", None)) or name
            table = TableWithColumn(table, name := name or "Y", y)
        else:
            table = self.training_table(data, name)
        return table, str(name)

    def merge(self, other: "NaiveBayes") -> Self:
        """A new model, exactly that of one fit on the rows of both."""
        for option, value in vars(self.options).items():
            if value != getattr(other.options, option):
                raise Invalid("classifier.other_options", option=option)
        merged = copy.copy(self)
        merged._fitted = Fitted(self.fitted.counts.merged(other.fitted.counts, self.options), self.options)
        return merged

    def each_batch(self, data: Any, conclude: Callable[["ScoredRows"], Any]) -> Iterator[Any]:
        """What `conclude` makes of each batch of rows; the first row that cannot be classified is an error."""
        from symprob.classifier.bulk import scored_batches

        table = self.table(data)
        for rows in scored_batches(self.fitted, table):
            found = conclude(rows)
            if rows.faults:
                raise table.fault(rows.faults[min(rows.faults)], row=rows.batch.rows[min(rows.faults)])
            yield found

    def predict(self, data: Any) -> list[Any]:
        """The most probable class of each row; for a tie, the frozenset of the classes that tie."""
        labels: list[Any] = []
        for best in self.each_batch(data, lambda rows: rows.winners()):
            labels += best.spread(list(map(self._public_label, best.cells))).tolist()
        return labels

    def predict_proba(self, data: Any) -> list[list[sp.Expr]]:
        """For each row, the exact probability of each class."""
        return [row for rows in self.each_batch(data, lambda rows: rows.posteriors()) for row in rows]

    def score(self, data: Any, y: Any = None) -> sp.Rational:
        """The exact share of rows that get their true class. Ties and rows that cannot be classified count as wrong."""
        from symprob.classifier.evaluation import Evaluation
        from symprob.tables.opening import TableWithColumn

        table = self.table(data) if y is None else TableWithColumn(self.table(data), self.fitted.target, y)
        table.place(self.fitted.target)
        evaluation = Evaluation(self.fitted)
        evaluation.add_table(self.fitted, table)
        return evaluation.accuracy

    def cross_validate(self, data: Any, y: Any = None, *, target: Any = None, folds: int = 5) -> sp.Rational:
        """The accuracy when the rows are dealt in turn to `folds` folds, and each is classified by the others."""
        from symprob.classifier.evaluation import cross_validation

        return cross_validation(*self._labelled_table(data, y, target, None), self.options, folds).accuracy

    def parameters(self) -> list[Estimate]:
        """Every estimate, as a row of `label` (the class), `column`, `parameter`, `value` and `estimate`."""
        return [row._replace(label=self._public_label(row.label)) for row in estimates(self.fitted)]

    def most_telling(self, count: int = 10) -> list[TellingValue]:
        """For each class, the `count` values or words of greatest likelihood ratio against the other classes."""
        return [row._replace(label=self._public_label(row.label)) for row in telling_values(self.fitted, count)]

    def variables(self) -> dict[str, Quantity]:
        """A random variable for the class and for each feature, to ask any question about."""
        from symprob.classifier.solver import column_variables

        return column_variables(self.fitted.ready)

    def explain(self, case: Mapping[Any, Any]) -> Answer:
        """The probability of each class for one case, with the working."""
        from symprob.classifier.explain_case import explain_case

        return explain_case(self.fitted.ready, case)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON."""
        from symprob.classifier.storage import model_to_json
        from symprob.files import write_atomically

        write_atomically(path, model_to_json(self.fitted))

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        tokenizer: Tokenizer | None = None,
        unseen: str | None = None,
        **written: Any,
    ) -> Self:
        """The model that `save` wrote. `encoding`, `sheet` and `decimal` are for the files that it will read."""
        from symprob.classifier.storage import model_from_json

        try:
            fitted = model_from_json(Path(path).expanduser().read_bytes(), os.fspath(path), tokenizer)
        except OSError as error:
            raise Invalid("tables.cannot_read", file=os.fspath(path), cause=cause_of(error)) from None
        model = cls(target=fitted.target, unseen=unseen or fitted.options.unseen, **written)
        model.options = replace(fitted.options, unseen=model.options.unseen)
        model._fitted = Fitted(fitted.counts, model.options)
        return model

    def _repr_markdown_(self) -> str | None:
        from symprob.classifier.training_steps import training_steps

        return steps_as_markdown(training_steps(self._fitted, ())) if self._fitted else None

    def __repr__(self) -> str:
        learnt = self._fitted and f", classes={self.classes}, features={len(self._fitted.features)}"
        return f"<NaiveBayes smoothing={self.options.smoothing}, target={self.target!r}{learnt or ''}>"
