"""`NaiveBayes.explain`: one case, given as a mapping, is posed as a question about the class's posterior."""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symprob.classifier.features import Feature, Words
from symprob.classifier.fitted import Fitted
from symprob.classifier.setting import figure
from symprob.classifier.solver import variables_of
from symprob.derivation.answer import Answer
from symprob.errors import Invalid
from symprob.exact.numbers import exact
from symprob.model.quantities import Quantity
from symprob.questions.laws import pmf
from symprob.tables.cells import decimal_mark, matching, text_of, tidied, value_of
from symprob.tables.table import no_column


def explained(fitted: Fitted, case: Mapping[Any, Any]) -> Answer:
    """The posterior of the class given the case. The case's own class, weight and ignored columns are passed over."""
    if not hasattr(case, "items"):
        raise Invalid("classifier.not_a_case")
    variables, given = variables_of(fitted), {}
    columns = [*variables, *fitted.counts.left_out, *([fitted.options.weight] if fitted.options.weight else [])]
    for written, cell in case.items():
        name = matching(tidied(text_of(written)), columns)
        if name is None:
            raise no_column(text_of(written), list(fitted.features))
        if name in given:
            raise Invalid("classifier.given_twice", column=name)
        if name in fitted.features and (value := _cell_value(fitted.features[name], cell)) is not None:
            given[name] = variables[name] == Quantity(exact(value), figure(value))
    return pmf(variables[fitted.target], given=list(given.values()))


def _cell_value(feature: Feature, cell: Any) -> Any:
    numeric = feature.kind == "numeric"
    if (numeric and isinstance(cell, sp.Expr)) or (isinstance(feature, Words) and isinstance(cell, str)):
        return cell
    return value_of(cell, decimal_mark([cell], (), commas_nearby=False) if numeric else None)
