"""The distribution function of a quantity such as X + Y with X finite, by total probability, and its density."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import Formula, applied, product, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import absolute, is_nonzero, is_number, is_positive
from symprob.exact.logic import substituted
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.piecewise_sums import piecewise_sum
from symprob.families.by_formula import Density
from symprob.families.distribution import Family
from symprob.inference.continuous.iterated_steps import case_by_case
from symprob.inference.continuous.joint.fresh_names import unused_integration_variable
from symprob.inference.rules.finite_part import finite_part_cases
from symprob.inference.rules.total_probability import average_over_cases
from symprob.model.law_questions import CdfOf, DensityOf
from symprob.model.problem import Problem
from symprob.thresholds.sums_and_integrals import MOST_WORKED


def law_with_finite_part(problem: Problem, question: CdfOf | DensityOf) -> Derived[sp.Expr] | None:
    """It needs a quantity that is aY + b in each of a few cases of the finite part, for one continuous Y.

    Y must be independent of the finite part, and there must be no evidence.
    """
    quantity, z = question.targets[0], question.points[0]
    continuous = [variable for variable in problem.variables(quantity) if not variable.law.discrete]
    if len(question.targets) > 1 or problem.has_evidence or len(continuous) != 1 or continuous[0].parents:
        return None
    is_cdf = isinstance(question, CdfOf)
    if is_cdf and not (z.is_Symbol and isinstance(continuous[0].law, Family | Density)):
        return None
    (variable,) = continuous
    if not (cases := finite_part_cases(problem, question.parts)) or len(cases) > MOST_WORKED:
        return None
    slopes = [case.targets[0].diff(variable) for case in cases]
    if not all(is_number(slope) and is_nonzero(slope) for slope in slopes):
        return None
    shifts = [sp.expand(case.targets[0] - slope * variable) for case, slope in zip(cases, slopes, strict=True)]
    if problem.variables(*shifts) or (found := average_over_cases(problem, question)) is None:
        return None

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        y = unused_integration_variable(problem, question.parts, variable.stem)
        yield (own := problem.solve(type(question)(variable, at=[y])))
        given, apart, cdfs, densities, terms = [], [], [], [], []
        for case, slope, shift in zip(cases, slopes, shifts, strict=True):
            end, cause = (z - shift) / slope, applied("P", case.event)
            height = CdfOf(variable, at=[end]).head(problem)
            given.append(cause * applied("P", relation(problem.show(quantity), "<=", z), given=case.event))
            apart.append(cause * applied("P", relation(case.targets[0], "<=", z)))
            cdfs.append(product([case.prior, height if is_positive(slope) else show(1) - height]))
            there = substituted(own.value if is_positive(slope) else 1 - own.value, {y: end})
            terms.append(case.prior * there)
            densities.append(product([case.prior / absolute(slope), DensityOf(variable, at=[end]).head(problem)]))
        cdf = CdfOf(quantity, at=[z]).head(problem)
        links = total(given), total(apart), total(cdfs)
        if not is_cdf:
            yield step("continuous.cdf_by_cases", chain(cdf, *links))
            line = chain(question.head(problem), total(densities), found.value)
            yield step("continuous.differentiate", line, point=z)
        elif own.value.has(sp.Piecewise):
            yield step("continuous.by_finite_part", chain(cdf, *links))
            yield from _added_in_each_range(problem, terms, z, cdf)
        else:
            yield step("continuous.by_finite_part", chain(cdf, *links, total(terms), found.value))

    return Derived(found.value, working)


def _added_in_each_range(problem: Problem, terms: list[sp.Expr], z: sp.Symbol, head: Formula) -> Iterator[Step]:
    """A sum of functions in pieces, between each two points at which one of them changes its formula."""
    branches = (branch for term in terms for branch in resolve_branches(term, problem.ranges))
    added = piecewise_sum([CellIntegral(case, value) for case, value in branches if value != 0], problem.ranges, [z])
    pieces = (piece for piece in added.pieces if piece.terms)
    lines = [(piece, chain(head, total(term.value for term in piece.terms), piece.value)) for piece in pieces]
    return case_by_case(added, head, lines)
