"""A random quantity as a linear combination: random terms with constant weights."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from math import comb
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Negative, abridged, product, show, total
from symprob.derivation.steps import Step, chain, step
from symprob.exact.infinities import is_finite_throughout
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.rules import MOST_CORRELATED_TERMS, MOST_EXPANDED_TERMS

Weights = dict[Variable, sp.Expr]


def constant_and_random(term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The constant factor of a product, and the random one."""
    random, constant = sp.sift(sp.Mul.make_args(term), lambda factor: bool(variables_in(factor)), binary=True)
    return sp.Mul(*constant), sp.Mul(*random)


def expanded_size(expression: sp.Expr) -> int:
    """At most how many terms it has when multiplied out."""
    if expression.is_Add:
        return sum(map(expanded_size, expression.args))
    if expression.is_Mul:
        return int(sp.prod(map(expanded_size, expression.args)))
    if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
        return comb(expanded_size(expression.base) + int(expression.exp) - 1, int(expression.exp))
    return 1


def _collect_terms(quantity: sp.Expr, multiply: bool) -> dict[sp.Expr, sp.Expr]:
    terms: dict[sp.Expr, sp.Expr] = {}
    pending = [(sp.S.One, quantity)]
    while pending:
        scale, node = pending.pop()
        weight, core = constant_and_random(node)
        if multiply and not core.is_Add and 1 < expanded_size(core) <= MOST_EXPANDED_TERMS:
            factors = (sp.expand_multinomial(factor, deep=False) for factor in sp.Mul.make_args(core))
            core = sp.expand_mul(sp.Mul(*factors), deep=False)
        if core.is_Add:
            pending += [(scale * weight, term) for term in core.args]
        else:
            terms[core] = terms.get(core, 0) + scale * weight
    return terms


def weighted_terms(quantity: sp.Expr, *, multiply: bool = False) -> dict[sp.Expr, sp.Expr]:
    """The constant weight of each random term, in the order of their variables; a constant is the weight of 1."""
    terms = _collect_terms(quantity, multiply)
    order = sorted(terms, key=lambda t: (t == 1, [v.serial for v in variables_in(t)], -sp.count_ops(t), t.sort_key()))
    return {term: terms[term] for term in order if terms[term] != 0}


def linear_form(expression: sp.Expr) -> tuple[Weights, list[sp.Expr]]:
    """The constant weight of each variable that is a term, and the other terms."""
    terms = _collect_terms(expression, False)
    others = [weight * term for term, weight in terms.items() if not isinstance(term, Variable)]
    return {term: weight for term, weight in terms.items() if isinstance(term, Variable)}, others


def written_combination(weights: Sequence[sp.Expr], parts: Sequence[Any]) -> Formula:
    """The linear combination as it is written; a part that is None stands for 1."""
    terms = []
    for weight, part in zip(weights, parts, strict=True):
        # Books keep (1 − a) whole.
        negative = weight.could_extract_minus_sign() and not (weight.is_Add and weight.as_coeff_Add()[0] > 0)
        size = -weight if negative else weight
        term = show(size)
        if part is not None:
            term = show(part) if size == 1 else term * part
        terms.append(Negative(term) if negative else term)
    return total(abridged(terms))


def multiplied_out(problem: Problem, quantity: sp.Expr, terms: Mapping[sp.Expr, sp.Expr]) -> list[Formula]:
    """The mean with its quantity as these weighted terms, if that was a power or a product and not yet a sum."""
    if len(terms.keys() - {1}) < 2 or constant_and_random(quantity)[1].is_Add:
        return []
    parts = [None if term == 1 else problem.show(term) for term in terms]
    return [problem.head("E", written_combination(list(terms.values()), parts))]


def linearity_step(
    rule: str,
    head: Formula,
    weights: Sequence[sp.Expr],
    moments: Sequence[tuple[Formula, sp.Expr]],
    value: sp.Expr,
    restated: Sequence[Formula] = (),
) -> Step:
    """A moment as a weighted sum of others, first by their names and then, if all is finite, by their values.

    Any weights beyond the last moment are constant terms. The moment may first be `restated`.
    """
    if len(weights) == len(moments) == 2 and [weight.could_extract_minus_sign() for weight in weights] == [True, False]:
        # A difference does not begin with its minus sign.
        weights, moments = weights[::-1], moments[::-1]
    constants = [None] * (len(weights) - len(moments))
    formula = written_combination(weights, [*(name for name, _ in moments), *constants])
    numbers = written_combination(weights, [*(number for _, number in moments), *constants])
    terms = groupby(zip(weights, moments, strict=False), lambda term: (term[0], term[1][1]))
    runs = [(weight, number, [name for _, (name, _) in run]) for (weight, number), run in terms]
    if runs and all(len(names) > 2 for *_, names in runs) and not constants:
        # Like terms are counted, as in a sample's mean and variance.
        shared = [weight for weight, *_ in runs]
        formula = written_combination(shared, [total(abridged(names)) for *_, names in runs])
        numbers = written_combination(shared, [show(len(names)) * number for _, number, names in runs])
    return step(rule, chain(head, *restated, formula, *([numbers] if is_finite_throughout(value) else []), value))


def random_weights(quantity: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """The weight of each term but the constant one."""
    return {term: weight for term, weight in weighted_terms(quantity).items() if term != 1}


def weights_as_written(problem: Problem, quantity: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """The weights of the random terms, in the order in which a short sum of variables is written."""
    weights = random_weights(quantity)
    if len(weights) > MOST_CORRELATED_TERMS or not all(isinstance(term, Variable) for term in weights):
        return weights
    written = problem.show(quantity)
    parts = list((getattr(written, "definition", None) or written).walk())
    if not all(show(term) in parts for term in weights):
        return weights
    return {term: weights[term] for term in sorted(weights, key=lambda term: parts.index(show(term)))}


def with_names_written_out(problem: Problem, quantity: sp.Expr) -> list[Formula]:
    """Var(2U − V) as the variance of the variables that U and V stand for; nothing if no term has such a name."""
    written, terms = problem.show(quantity), weighted_terms(quantity)
    parts = (getattr(written, "definition", None) or written).walk()
    if not any(getattr(part, "definition", None) for part in parts) or not all(term.is_Atom for term in terms):
        return []
    return [problem.head("Var", written_combination([*terms.values()], [None if x == 1 else x for x in terms]))]


def with_squared_coefficients(problem: Problem, quantity: sp.Expr, *, covary: bool) -> list[Formula]:
    """Var(aX + bY) as a² Var X + b² Var Y, and 2ab Cov(X, Y) if they `covary`; nothing for any other form."""
    weights = weights_as_written(problem, quantity)
    if len(weights) != 2 or not all(w.is_Integer for w in weights.values()) or set(weights.values()) <= {1, -1}:
        return []
    variances = [problem.head("Var", term) for term in weights]
    terms = [name if w == 1 else show(w) ** 2 * name for w, name in zip(weights.values(), variances, strict=True)]
    return [total([*terms, product([2, *weights.values(), problem.head("Cov", *weights)])] if covary else terms)]
