"""`NaiveBayes.explain`: one case, given as a mapping, is posed as a question about the class's posterior."""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symprob.classifier.features import Feature, Words
from symprob.classifier.fitted import Fitted
from symprob.classifier.solver import column_variables
from symprob.classifier.training_steps import write_cell
from symprob.derivation.answer import Answer
from symprob.errors import Invalid
from symprob.exact.numbers import exact
from symprob.model.quantities import Quantity
from symprob.questions.laws import pmf
from symprob.tables.cell_values import cell_text, cell_value, decimal_mark, matching_name, tidy_text
from symprob.tables.data_table import no_column_error


def explain_case(fitted: Fitted, case: Mapping[Any, Any]) -> Answer:
    """The posterior of the class given the case. The case's own class, weight and ignored columns are passed over."""
    if not hasattr(case, "items"):
        raise Invalid("classifier.not_a_case")
    variables, given = column_variables(fitted), {}
    columns = [*variables, *fitted.counts.left_out, *([fitted.options.weight] if fitted.options.weight else [])]
    for written, cell in case.items():
        name = matching_name(tidy_text(cell_text(written)), columns)
        if name is None:
            raise no_column_error(cell_text(written), list(fitted.features))
        if name in given:
            raise Invalid("classifier.given_twice", column=name)
        if name in fitted.features and (value := _cell_value(fitted.features[name], cell)) is not None:
            given[name] = variables[name] == Quantity(exact(value), write_cell(value))
    return pmf(variables[fitted.target], given=list(given.values()))


def _cell_value(feature: Feature, cell: Any) -> Any:
    numeric = feature.kind == "numeric"
    if (numeric and isinstance(cell, sp.Expr)) or (isinstance(feature, Words) and isinstance(cell, str)):
        return cell
    return cell_value(cell, decimal_mark([cell], (), commas_nearby=False) if numeric else None)
