"""What the moments of any variables obey: a square has no negative mean, nor has a quantity that is never negative."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, combinations_with_replacement

import sympy as sp

from symprob.derivation.formula import Formula, Matrix, applied, show
from symprob.errors import Undefined, Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import conjuncts
from symprob.inference.rules.linear_combinations import weighted_terms
from symprob.model.facts import Fact, Query
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import Aggregate, SequenceTerm
from symprob.model.variables import variables_in
from symprob.model.written_out import as_variables
from symprob.thresholds.facts import LARGEST_COVARIANCE_MATRIX, MOST_QUANTITIES_COMPARED

Inequality = tuple[Formula, sp.Expr]
"""An amount that is not negative, as it is written and as a formula in open moments."""


def support_of(fact: Fact) -> sp.Basic | None:
    """The event that a fact such as P(X ≥ 0) = 1 makes certain; None for any other fact."""
    stated = fact.relation
    if not (isinstance(stated, sp.Eq) and isinstance(stated.lhs, Query) and stated.rhs == 1):
        return None
    is_plain = stated.lhs.kind is ProbabilityOf and stated.lhs.condition is sp.true
    return stated.lhs.targets[0] if is_plain else None


def with_terms_as_variables(expression: sp.Basic) -> sp.Basic:
    return expression.xreplace(as_variables(expression.atoms(SequenceTerm))[0])


def moment_inequalities(
    problem: Problem, statements: Sequence[sp.Basic], *, widely: bool = False
) -> Iterator[Inequality]:
    """Inequalities about the quantities that the statements and supports mention; `widely`, more than needed."""
    supports = [part for fact in problem.facts if (event := support_of(fact)) is not None for part in conjuncts(event)]
    queries = sorted(sp.Tuple(*statements).atoms(Query), key=sp.default_sort_key)
    mentioned = [(query.kind is MeanOf, target) for query in queries for target in query.targets]
    mentioned += [(True, part.gts - part.lts) for part in supports if hasattr(part, "gts")]
    usable = [(raw, x) for raw, x in mentioned if isinstance(x, sp.Expr) and not x.has(Aggregate)]
    targets = with_terms_as_variables(sp.Tuple(*(x for _, x in usable)))
    roots = [root for (raw, _), x in zip(usable, targets, strict=True) for root in (_square_roots(x) if raw else [x])]
    quantities = list(dict.fromkeys([*variables_in(*targets), *roots]))[:MOST_QUANTITIES_COMPARED]
    count = sum(hasattr(part, "gts") and not part.has(Aggregate) for part in supports)
    candidates = [*_of_squares(quantities), *_of_supports(targets[len(targets) - count :], quantities)]
    candidates += _of_pairs(variables_in(*targets)[:MOST_QUANTITIES_COMPARED]) if widely else []
    for written, amount in candidates:
        with suppress(Undefined, Unsolved):
            values = {node: problem.solve(asked).value for node, asked in _questions_in(amount).items()}
            if all(map(is_finite_throughout, values.values())):
                yield written, sp.expand(amount.xreplace(values))


def _square_roots(quantity: sp.Expr) -> Iterator[sp.Expr]:
    """The quantities whose products make up the terms of this one, as X and X² do X³."""
    for term in weighted_terms(quantity, multiply=True):
        if term != 1 and (powers := term.as_powers_dict()) and all(p.is_Integer and p > 1 for p in powers.values()):
            yield sp.Mul(*(base ** (power // 2) for base, power in powers.items()))


class _Moment(sp.Expr):
    """The mean of one argument, or the covariance of two."""

    is_commutative = True


def _questions_in(amount: sp.Expr) -> dict[sp.Expr, Question[sp.Expr]]:
    def asked(first: sp.Expr, *second: sp.Expr) -> Question[sp.Expr]:
        return VarianceOf(first) if second == (first,) else CovarianceOf(first, *second) if second else MeanOf(first)

    return {node: asked(*node.args) for node in amount.atoms(_Moment)}


def _of_squares(quantities: list[sp.Expr]) -> Iterator[Inequality]:
    """A covariance matrix has no negative principal minor. For two variables that is Cauchy and Schwarz's bound."""
    for x in quantities:
        yield applied("Var", x), _Moment(x, x)
    for x, y in combinations(quantities, 2):
        written = applied("Var", x) * applied("Var", y) - applied("Cov", x, y) ** 2
        yield written, _Moment(x, x) * _Moment(y, y) - _Moment(x, y) ** 2
    simple = [x for x in quantities if not x.is_Add]
    for size in range(3, LARGEST_COVARIANCE_MATRIX + 1):
        for group in combinations(simple, size):
            entries = [[_Moment(*sorted([x, y], key=group.index)) for y in group] for x in group]
            rows = tuple(tuple(applied("Cov", x, y) for y in group) for x in group)
            yield applied("det", Matrix(rows)), sp.Matrix(entries).det(method="laplace")


def _of_pairs(variables: Sequence[sp.Expr]) -> Iterator[Inequality]:
    """The variances of sums and differences, and Cauchy and Schwarz's bound for E(XY)."""
    for x, y in combinations(variables, 2):
        yield from ((applied("Var", both), _Moment(both, both)) for both in (x - y, x + y))
        written = applied("E", x**2) * applied("E", y**2) - applied("E", x * y) ** 2
        yield written, _Moment(x**2) * _Moment(y**2) - _Moment(x * y) ** 2


def _of_supports(gaps: Sequence[sp.Expr], quantities: list[sp.Expr]) -> Iterator[Inequality]:
    """Each gap is never negative, and so neither is a product of two, or of one and a square."""
    for product in (*gaps, *(first * second for first, second in combinations_with_replacement(gaps, 2))):
        yield applied("E", show(product)), _Moment(product)
    for gap in gaps:
        for x in quantities:
            written = applied("E", gap) * applied("E", gap * x**2) - applied("E", gap * x) ** 2
            yield written, _Moment(gap) * _Moment(gap * x**2) - _Moment(gap * x) ** 2
