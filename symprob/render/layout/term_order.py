"""The order in which values, a sum's terms and a product's factors are written.

sympy's own order works out the value of every constant, which for a stated sum, integral or root may fail or never end.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import sympy as sp

from symprob.exact.digits import decimal

Key = tuple[Any, ...]

# Books write nλ and nμ, against the alphabet.
_PLACES_AFTER_N = {"lambda": "n lambda", "mu": "n mu"}


class SampleMeanSymbol(sp.Expr):
    """The mean of a general sample, given by its `IndexedBase`."""

    is_commutative = True
    is_number = False


def is_negated(term: sp.Expr) -> bool:
    """Whether the term starts with a minus sign."""
    coefficient = term.args[0] if term.is_Mul else term
    # Sympy finds the sign of a fraction by evaluating it, which is slow for a long one.
    return bool(coefficient.p < 0 if coefficient.is_Rational else coefficient is -sp.oo)


def has_unevaluated(value: sp.Basic) -> bool:
    """Whether the value holds an unevaluated sum, integral or root, which sympy may try to evaluate if asked."""
    stated = (sp.Sum, sp.Product, sp.Integral, sp.CRootOf)
    return any(isinstance(part, stated) or hasattr(part, "enclosure") for part in sp.preorder_traversal(value))


@lru_cache(maxsize=4096)
def structural_key(value: sp.Basic) -> Key:
    """A sort key that evaluates nothing, from the value's kind, its parts, its exponent and its coefficient."""
    if value.is_Number or value.is_Symbol:
        return tuple(value.sort_key())
    coefficient, rest = value.as_coeff_Mul() if value.is_Mul else (sp.S.One, value)
    base, power = rest.args if rest.is_Pow else (rest, sp.S.One)
    if base is not value:
        return *structural_key(base)[:2], structural_key(power), coefficient
    parts = (
        sorted(map(structural_key, value.args))
        if value.is_Add or value.is_Mul
        else list(map(structural_key, value.args))
    )
    name: str = getattr(value, "name", "")
    return value.class_key(), (len(parts), tuple(parts) or (name,)), structural_key(power), coefficient


def sorted_for_print(values: Iterable[sp.Basic]) -> list[sp.Basic]:
    """Numbers in increasing order, and tuples as in a dictionary."""

    def key(value: sp.Basic) -> Key:
        if isinstance(value, sp.Tuple):
            return 2, [key(part) for part in value]
        if isinstance(value, sp.Expr) and value.is_number:
            return 0, value if value.is_Number else sp.Rational(decimal(value, 30))
        return 1, structural_key(value)

    return sorted(values, key=key)


def ordered_terms(value: sp.Add) -> list[sp.Expr]:
    """Terms in falling powers, except that a positive one comes first: n − k, 1 − θ."""
    ranks = {term: _term_rank(term) for term in value.args}
    terms = sorted(value.args, key=ranks.__getitem__)
    if terms[-1].is_Rational and terms[-1] > 0 and ranks[terms[0]][1] >= 0 and not terms[0].has(sp.log, sp.Sum):
        terms.insert(0, terms.pop())
    positive = [term for term in terms if not is_negated(term)]
    if not positive or terms[0] is positive[0]:
        # A term after a sum could be read as part of its summand.
        return terms if _is_sum(terms[0]) else sorted(terms, key=_is_sum)
    if len(value.free_symbols) == 1 and value.is_polynomial():
        return terms[::-1] if terms[-1] is positive[-1] else terms
    return [positive[0], *(term for term in terms if term is not positive[0])]


def _is_sum(term: sp.Expr) -> bool:
    return isinstance(term.as_coeff_Mul()[1], sp.Sum)


def _term_rank(term: sp.Expr) -> Key:
    """Constants last; before them by falling degree, then by size and by falling exponent of e."""
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(term) if not factor.is_Number]
    monomial = [(base, power) for base, power in powers if (base.is_Symbol or base.is_Indexed) and power.is_Rational]
    others = [part for part in powers if part not in monomial]
    return (
        bool(term.is_number) + bool(term.is_Rational),
        -sum(max(power, 0) for _, power in monomial),
        sum(
            _node_count(base) + _node_count(power.as_coeff_Mul()[1] if base == sp.E else power)
            for base, power in others
        ),
        -sum(power.as_coeff_Mul()[0] for base, power in others if base == sp.E),
        sorted((structural_key(base), -power) for base, power in monomial),
        structural_key(term),
    )


def _node_count(value: sp.Basic) -> int:
    return 1 + sum(map(_node_count, value.args))


def _alphabetical_place(base: sp.Expr) -> str:
    if isinstance(base, SampleMeanSymbol):
        return str(base.args[0].name.lower())
    if base.is_Dummy and base.name.isupper():
        return str(base.name.lower())
    return _PLACES_AFTER_N.get(base.name, base.name) if base.is_Symbol else ""


def factor_place(factor: tuple[sp.Expr, sp.Expr]) -> Key:
    """Where a base with its exponent stands in a product: numbers first, and large operators last."""
    base, power = factor
    kinds = (
        base.is_number and power.is_number and (base.is_Atom and base != sp.E),
        isinstance(base, sp.binomial),
        base.is_Rational,
        base.is_Symbol or base.is_Indexed or isinstance(base, SampleMeanSymbol),
        base.is_Add or base.is_Mul,
        isinstance(base, sp.factorial | sp.gamma),
        base == sp.E,
        not isinstance(base, sp.log | sp.Sum | sp.Product | sp.Integral),
        isinstance(base, sp.log),
        True,
    )
    return (
        [bool(kind) for kind in kinds].index(True),
        hasattr(base, "written"),
        not power.is_number,
        power.is_Add,
        _alphabetical_place(base),
        structural_key(base),
    )
