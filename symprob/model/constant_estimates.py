"""Refuses questions such as E(MLE(theta)): an estimate is a constant here, and has no sampling distribution."""

from collections.abc import Sequence

import sympy as sp

from symprob.derivation.formula import Applied, Formula, Name
from symprob.errors import Invalid
from symprob.model.opening_steps import user_spellings
from symprob.model.quantities import Quantity

_ESTIMATES = (Name("MLE"), Name("MAP"), Name("MOM"))


def check_no_estimator(targets: Sequence[Quantity]) -> None:
    """Refuse a question that reads as one about an estimator's distribution, and would take it for a constant.

    A formula in a general sample is refused later, wherever in a problem it stands.
    """
    for target in targets:
        if target.is_random or target.expression.has(sp.Indexed):
            continue
        if estimate := _estimate_in(target.written):
            raise Invalid("model.estimate_is_constant", estimate=estimate)


def _estimate_in(written: Formula) -> Formula | None:
    formulas = (written, *(node.definition for node in user_spellings([written]) if node.definition))
    nodes = (node for formula in formulas for node in formula.walk())
    return next((node for node in nodes if isinstance(node, Applied) and node.name in _ESTIMATES), None)
