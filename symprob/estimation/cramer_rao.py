"""The Cramér-Rao bound for a function g of the parameters: ∇gᵀ I⁻¹ ∇g, where I is the whole sample's information."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, Operator, abridged, applied, quotient, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Invalid, Unsolved
from symprob.estimation.fisher_information import information_in_draw, information_matrix
from symprob.exact.assumptions import Assumptions
from symprob.exact.derivative import derivative
from symprob.exact.logic import strictly
from symprob.exact.tidy import tidy
from symprob.model.estimators.random_samples import linked_to, require_independent_draws, whole_sample
from symprob.model.problem import Claim, Problem
from symprob.model.variables import variables_in
from symprob.thresholds.estimation import MOST_INFORMATIONS_SHOWN


def cramer_rao_bound(claim: Claim) -> Derived[sp.Expr]:
    problem, (target,) = claim.problem, claim.targets
    if variables_in(target):
        raise Unsolved("estimators.dependent_draws")
    everything = whole_sample(problem, claim.points)
    symbols, parts = linked_to(target, everything, problem.known)
    if not symbols:
        raise Invalid("estimation.not_a_parameter", target=target)
    require_independent_draws((variable for variable, _ in everything), (size for _, size in parts))
    if ties := [tie for tie in problem.ranges.about(*symbols) if isinstance(tie, sp.Eq) and len(tie.free_symbols) > 1]:
        raise Unsolved("estimation.tied", equation=ties[0])
    ranges = Assumptions(tuple(strictly(c) if c.has(*symbols) else c for c in problem.ranges.conditions))
    shares = [(information_in_draw(variable, symbols, ranges), size) for variable, size in parts]
    matrices = [information_matrix(share.value, symbols) for share, _ in shares]
    weighted = (size * matrix for matrix, (_, size) in zip(matrices, shares, strict=True))
    information = sum(weighted, sp.zeros(len(symbols))).applyfunc(lambda entry: tidy(sp.factor(entry), ranges))
    determinant = sp.factor(information.det())
    points = ranges.points(determinant.free_symbols, 1)
    if information.has(sp.oo, sp.nan, sp.Piecewise) or not any(ranges.sign(determinant.xreplace(at)) for at in points):
        raise Unsolved("estimators.singular_information")

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (share for share, _ in shares[:MOST_INFORMATIONS_SHOWN])
        terms = (show(size) * matrix[0] for matrix, (_, size) in zip(matrices, shares, strict=True))
        links = [sp.ImmutableMatrix(information)] if symbols[1:] else [total(abridged(terms)), information[0]]
        yield step("estimators.whole_information", chain(applied(Name("I", Name("n")), *symbols), *links))

    return bound_from_information(problem, target, symbols, Derived(information, working), ranges)


def bound_from_information(
    problem: Problem, target: sp.Expr, symbols: Sequence[sp.Symbol], found: Derived[Any], ranges: Assumptions
) -> Derived[sp.Expr]:
    """The bound, from the whole sample's information matrix, which must not be singular."""
    information = found.value
    gradient = sp.ImmutableMatrix([derivative(target, symbol) for symbol in symbols])
    value = tidy(sp.factor((gradient.T * information.adjugate() * gradient)[0] / sp.factor(information.det())), ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield found
        whole, head = applied(Name("I", Name("n")), *symbols), applied("CRLB", problem.show(target))
        if symbols[1:] and information.is_diagonal():
            quotients = (
                quotient(1 if slope == 1 else show(slope) ** 2, information[k, k])
                for k, slope in enumerate(gradient)
                if slope != 0
            )
            yield step("estimators.bound_diagonal", chain(head, total(quotients), value), target=problem.show(target))
        elif symbols[1:]:
            general = show(sp.ImmutableMatrix(gradient.T)) * whole ** show(-1) * gradient
            yield step("estimators.bound_with_others", chain(head, general, value), target=problem.show(target))
        elif target == symbols[0]:
            yield step("estimators.bound", chain(head, quotient(1, whole), value), target=problem.show(target))
        else:
            slope = Operator("derivative", show(target), show(symbols[0]))
            links = quotient(slope**2, whole), quotient(show(gradient[0]) ** 2, information[0])
            yield step("estimators.bound", chain(head, *links, value), target=problem.show(target))

    return Derived(value, working)
