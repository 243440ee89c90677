"""The term of a listed sequence at a random index, such as the card after the first ace."""

import sympy as sp

from symprob.derivation.domain import Exclusion, domain_of
from symprob.derivation.formula import Name, function
from symprob.exact.logic import Choice, any_of, compare, is_condition, negation
from symprob.model.quantities import Quantity, spelt_quantity
from symprob.model.sequences.series import Series


def term_at_random_index(terms: Series, index: Quantity) -> Quantity:
    """The term, which has no value where the index is not one of the sequence's own."""
    expressions = (term.number if is_condition(term.expression) else term.expression for term in terms)
    values = {sp.Integer(place): expression for place, expression in enumerate(expressions, terms.first)}
    name = terms.general
    written = Name(name.name, index.written) if isinstance(name, Name) else function("term", terms.written, index)
    are_events = all(is_condition(term.expression) for term in terms)
    cases = _cases(index.number) or [(compare(index.number, "==", place), place) for place in values]
    value = last = values[sp.Integer(terms.last)]
    for condition, place in reversed(cases):
        value = Choice(condition, values.get(place, last), value)
    outside = negation(any_of(compare(index.number, "==", place) for place in values))
    domain = domain_of([terms, index], [Exclusion(written, outside)])
    return spelt_quantity(compare(value, "==", 1) if are_events else value, written, domain)


def _cases(index: sp.Expr) -> list[tuple[sp.Basic, sp.Expr]]:
    """The tests and values of an index that is a chain of choices between numbers, as first(...) + 1 is; else none."""
    shift, rest = index.as_coeff_Add()
    cases = []
    while isinstance(rest, Choice) and rest.then.is_number:
        cases.append((rest.condition, rest.then + shift))
        rest = rest.otherwise
    return [*cases, (sp.true, rest + shift)] if rest.is_number else []
