"""The probabilities, distribution function and density of a mixture, or of X + Y with X finite, case by case."""

from collections.abc import Iterable, Iterator
from functools import partial

import sympy as sp

from symprob.derivation.formula import Formula, applied, product, relation, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import absolute, is_nonzero, is_number
from symprob.exact.derivative import linear_slope
from symprob.exact.logic import compare
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.piecewise_sums import piecewise_sum
from symprob.families.by_formula import Density
from symprob.families.distribution import Family
from symprob.inference.continuous.interval_steps import cdf_differences, solved_on_the_line, written_cdf
from symprob.inference.continuous.iterated_steps import case_by_case
from symprob.inference.continuous.joint.fresh_names import unused_integration_variable
from symprob.inference.rules.finite_part import MixtureCase, finite_part_cases
from symprob.inference.rules.total_probability import average_over_cases
from symprob.model.law_questions import CdfOf, DensityOf, ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.sums_and_integrals import MOST_WORKED


def cdf_by_finite_part(problem: Problem, question: CdfOf) -> Derived[sp.Expr] | None:
    """It needs a quantity that in each case is constant, a variable of a named law, or a function of one variable.

    That one must be independent of the finite part.
    """
    cases, z = _few_cases(problem, question), question.points[0]
    apart = [v for v in problem.variables(*question.targets) if isinstance(v.law, Family | Density) and not v.parents]
    for case in cases:
        quantity, variables = case.targets[0], variables_in(*case.targets)
        is_named = isinstance(quantity, Variable) and isinstance(quantity.law, Family) and not quantity.parents
        if variables[1:] or any(v.law.discrete or not (is_named or v in apart) for v in variables):
            return None
    if not cases or not z.is_Symbol or (found := average_over_cases(problem, question)) is None:
        return None

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        heights = [case.problem.solve(question.with_parts(case.targets)).value for case in cases]
        dependent = [case for case in cases if not {*variables_in(*case.targets)} <= {*apart}]
        for case, height in zip(cases, heights, strict=True):
            if case in dependent:
                line, (variable, _) = chain(_chance_in_case(problem, question, case), height), case.targets
                law = relation(variable, "~", variable.law)
                yield step("continuous.given_parameter", line, given=case.event, law=law)
        used = variables_in(*(case.targets[0] for case in cases if case not in dependent))
        for variable in used:
            yield problem.solve(
                CdfOf(variable, at=[unused_integration_variable(problem, question.parts, variable.stem)])
            )
        head, links = question.head(problem), _total_probability(problem, question, cases, dependent)
        rule = "rules.total_probability" if dependent else "continuous.by_finite_part"
        if not sp.Tuple(*heights).has(sp.Piecewise):
            yield step(rule, chain(head, *links, _weighted(cases, heights), found.value))
            return
        yield step(rule, chain(head, *links))
        yield from _added_in_each_range(problem, question, cases, heights, is_solved=bool(dependent or links[2:]))

    return Derived(found.value, working)


def probability_by_finite_part(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """It needs an event that in each case is about one continuous variable, which is independent of the finite part."""
    continuous = [variable for variable in problem.variables(question.event) if not variable.law.discrete]
    if len(continuous) != 1 or continuous[0].parents or question.event.free_symbols != {*variables_in(question.event)}:
        return None
    cases = _few_cases(problem, question)
    if not cases or any(problem.variables(*case.targets) != continuous for case in cases):
        return None
    if (found := average_over_cases(problem, question)) is None or found.value.has(sp.Piecewise, sp.erf):
        return None

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        chances = [problem.solve(ProbabilityOf(case.targets[0])) for case in cases]
        yield from chances
        event = problem.show(question.event)
        general = total(applied("P", case.event) * applied("P", event, given=case.event) for case in cases)
        apart = _weighted(cases, (problem.head("P", case.targets[0]) for case in cases))
        numbers = _weighted(cases, (chance.value for chance in chances))
        yield step("continuous.by_finite_part", chain(question.head(problem), general, apart, numbers, found.value))

    return Derived(found.value, working)


def density_by_finite_part(problem: Problem, question: DensityOf) -> Derived[sp.Expr] | None:
    """It needs a quantity that is aY + b in each case, for one continuous Y that is independent of the finite part."""
    quantity, z = question.targets[0], question.points[0]
    continuous = [variable for variable in problem.variables(quantity) if not variable.law.discrete]
    if len(continuous) != 1 or continuous[0].parents or not (cases := _few_cases(problem, question)):
        return None
    slopes = [linear_slope(case.targets[0], continuous[0]) for case in cases]
    if not all(slope is not None and is_number(slope) and is_nonzero(slope) for slope in slopes):
        return None
    if any(problem.variables(case.targets[0]) != continuous for case in cases):
        return None
    if (found := average_over_cases(problem, question)) is None:
        return None

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        (variable,), cdf, densities = continuous, CdfOf(quantity, at=[z]), []
        yield problem.solve(
            DensityOf(variable, at=[unused_integration_variable(problem, question.parts, variable.stem)])
        )
        yield step("continuous.cdf_by_cases", chain(cdf.head(problem), *_total_probability(problem, cdf, cases, [])))
        for case, slope in zip(cases, slopes, strict=True):
            end = (z - case.targets[0].xreplace({variable: 0})) / slope
            densities.append(product([case.prior / absolute(slope), DensityOf(variable, at=[end]).head(problem)]))
        yield step("continuous.differentiate", chain(question.head(problem), total(densities), found.value), point=z)

    return Derived(found.value, working)


def _few_cases(problem: Problem, question: Question[sp.Expr]) -> list[MixtureCase]:
    """The cases of the finite part; none unless they are few, one quantity is asked about, and nothing is given."""
    cases = None if question.targets[1:] or problem.has_evidence else finite_part_cases(problem, question.parts)
    return cases if cases and len(cases) <= MOST_WORKED else []


def _chance_in_case(problem: Problem, question: CdfOf, case: MixtureCase) -> Formula:
    return applied("P", relation(problem.show(question.targets[0]), "<=", question.points[0]), given=case.event)


def _weighted(cases: list[MixtureCase], chances: Iterable[Formula | sp.Expr]) -> Formula:
    return total(product([case.prior, chance]) for case, chance in zip(cases, chances, strict=True))


def _total_probability(
    problem: Problem, question: CdfOf, cases: list[MixtureCase], dependent: list[MixtureCase]
) -> list[Formula]:
    """The law of total probability; then with the conditions dropped, and in terms of F, as far as that is possible."""
    links = [total(applied("P", case.event) * _chance_in_case(problem, question, case) for case in cases)]
    if dependent:
        return links
    events = (relation(case.targets[0], "<=", question.points[0]) for case in cases)
    links.append(_weighted(cases, (applied("P", event) for event in events)))
    rises = [rise for case in cases if (rise := _in_terms_of_cdf(problem, case))]
    return [*links, _weighted(cases, rises)] if len(rises) == len(cases) else links


def _in_terms_of_cdf(problem: Problem, case: MixtureCase) -> Formula | None:
    """P(g(Y) ≤ z) in terms of the distribution function of Y, if one formula serves throughout the ranges."""
    quantity, z = case.targets
    for variable in variables_in(quantity):
        if intervals := solved_on_the_line(compare(quantity, "<=", z), variable, problem.ranges):
            return cdf_differences(intervals, (-sp.oo, sp.oo), partial(written_cdf, problem, variable))
    return None


def _added_in_each_range(
    problem: Problem, question: CdfOf, cases: list[MixtureCase], heights: list[sp.Expr], *, is_solved: bool
) -> Iterator[Step]:
    """The weighted sum of the cases' functions, between each two points at which one of them changes its formula."""
    terms = [
        CellIntegral(where, case.prior * value)
        for case, height in zip(cases, heights, strict=True)
        for where, value in resolve_branches(height, problem.ranges)
        if value != 0
    ]
    added, head, lines = piecewise_sum(terms, problem.ranges, question.points), question.head(problem), []
    for piece in (piece for piece in added.pieces if piece.terms):
        inside = problem.assuming(*piece.conditions)
        values = [inside.ranges.refined(height) for height in heights]
        rises = (
            value if is_solved or not value.has(*question.points) else _in_terms_of_cdf(inside, case) or value
            for case, value in zip(cases, values, strict=True)
        )
        lines.append((piece, chain(head, _weighted(cases, rises), _weighted(cases, values), piece.value)))
    return case_by_case(added, head, lines)
