"""The form of events and sums: what they compare, and whether their terms are alike, independent or draws."""

from collections.abc import Iterable, Sequence

import sympy as sp

from symprob.exact.logic import Distinct, Ranked, all_of, compare, is_condition, is_indicator, negation
from symprob.families.discrete import Bernoulli
from symprob.families.listed_laws import Draw
from symprob.model.variables import Variable, variables_in


def event_of_values(quantities: Sequence[sp.Basic], values: Iterable[sp.Basic]) -> sp.Basic:
    """The event that the quantities take these values; an event takes 1 if it happens."""
    return all_of(_equality(quantity, value) for quantity, value in zip(quantities, values, strict=True))


def _equality(quantity: sp.Basic, value: sp.Basic) -> sp.Basic:
    if is_condition(quantity):
        return quantity if value else negation(quantity)
    return compare(quantity, "==", value)


def compared_quantities(event: sp.Basic) -> list[sp.Basic]:
    """The random quantities that the event compares."""
    if event.is_Relational:
        return [side for side in event.args if variables_in(side)]
    return list(dict.fromkeys(subject for part in event.args for subject in compared_quantities(part)))


def is_neither(event: sp.Basic) -> bool:
    """Whether the event denies several equations, which are about different functions of one variable."""
    are_denials = isinstance(event, sp.And) and all(isinstance(part, sp.Ne) for part in event.args)
    return are_denials and len(variables_in(event)) == 1 and len(compared_quantities(event)) > 1


def common_urn(terms: Sequence[sp.Basic]) -> Draw | None:
    """The urn, if the terms are functions of one draw each, all different and all from it."""
    draws = [variables_in(term) for term in terms]
    if any(len(drawn) != 1 for drawn in draws):
        return None
    (first,) = draws[0]
    different = len({draw for (draw,) in draws} & set(first.siblings)) == len(terms)
    return first.law if isinstance(first.law, Draw) and different and not first.parents else None


def indicated_event(term: sp.Basic) -> sp.Basic | None:
    """The event whose indicator the term is."""
    if is_indicator(term):
        return term.condition
    return compare(term, "==", 1) if isinstance(term, Variable) and isinstance(term.law, Bernoulli) else None


def without_shift_and_scale(expression: sp.Basic) -> sp.Basic:
    """A sum without its constant term and common factor, which tell nothing more."""
    if not expression.is_Add:
        return expression
    terms = expression.as_coeff_Add()[1].primitive()[1]
    return -terms if terms.could_extract_minus_sign() else terms


def sole_aggregate(*expressions: sp.Basic) -> sp.Basic | None:
    """The total or the order statistic of several variables through which alone the expressions depend on them."""
    found, pending = set(), list(expressions)
    while pending:
        part = pending.pop()
        random = [term for term in part.args if variables_in(term)]
        if isinstance(part, Variable | Ranked | Distinct) or (part.is_Add and len(random) > 1):
            found.add(without_shift_and_scale(part))
        else:
            pending += random
    if len(found) != 1 or len(variables_in(only := found.pop())) < 2:
        return None
    # A sum with weights has about as many values as its variables have together.
    return None if any(term.is_Mul for term in only.args) else only


def in_model_order(expressions: Iterable[sp.Basic]) -> list[sp.Basic]:
    """The expressions sorted by the latest variable that each mentions."""
    return sorted(expressions, key=lambda part: [(v.index or 0, v.serial) for v in variables_in(part)][::-1])
