"""Probabilities in continuous models: by a distribution function, by the conditioning ratio, or by integration."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Name, applied, relation, show, with_condition
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import is_infinite
from symprob.exact.logic import all_of, compare, indicator, substituted
from symprob.exact.regions.decomposition import Limits, merge_adjacent_cells, region_cells
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.jumps import smooth_intervals
from symprob.exact.regions.piecewise_sums import PieceOfSum, piecewise_sum
from symprob.exact.tails import Quantile
from symprob.families.by_formula import CDF, ByFormula
from symprob.families.distribution import Distribution, Family
from symprob.families.whole_line import Normal
from symprob.inference.conditioning_ratio import conditioning_ratio
from symprob.inference.continuous.conditional_integrals import conditional_integral
from symprob.inference.continuous.fresh_names import integration_variable
from symprob.inference.continuous.given_value_steps import steps_by_conditional_density
from symprob.inference.continuous.interval_steps import (
    cdf_differences,
    merged_intervals,
    normal_table_steps,
    solved_on_the_line,
    standard_score,
    standardised_links,
    written_intervals,
)
from symprob.inference.continuous.iterated_steps import case_by_case, iterated_integral_steps
from symprob.inference.continuous.joint_law import extend_by_draw
from symprob.inference.continuous.joint_law_steps import conditional_integral_steps, written_general_integral
from symprob.inference.continuous.weighted_region import WeightedRegion
from symprob.inference.integral_steps import written_iterated
from symprob.model.facts import Unknown
from symprob.model.law_questions import DensityOf
from symprob.model.problem import Problem
from symprob.model.variables import variables_in


def total_of_density(law: ByFormula, ranges: Assumptions) -> Derived[sp.Expr]:
    """The integral of a user's formula over its support, whether or not that is 1."""
    parts = extend_by_draw(WeightedRegion(sp.S.One, (), (), sp.Tuple()), law, law.variables, ranges)
    found = piecewise_sum([term for part in parts for term in part.integral(ranges)], ranges)
    return Derived(found.value, lambda: iterated_integral_steps(found, Name("I"), "continuous.total_mass"))


def probability_by_integral(problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol) -> Derived[sp.Expr]:
    """The integral of the joint density over the event. It needs a joint law, and raises `Unsolved` without one."""
    found = conditional_integral(problem, [event], lambda part, ranges, _: part.where(part.values[0], ranges), points)
    rule = "continuous.probability" if problem.condition is sp.true else "continuous.conditional_probability"
    if not any(piece.terms for piece in found.integral.total.pieces):
        rule = "continuous.null"

    def working() -> Iterable[Step | Derived[sp.Expr]]:
        if steps := steps_by_conditional_density(problem, event, head, found.value):
            return steps
        general = [problem.head("P", event)] if points else written_general_integral(found, problem, indicator(event))
        letters = found.integral.law.letters
        if (
            points
            and len(letters) == 1
            and not problem.has_evidence
            and event == compare(next(iter(letters)), "<=", points[0])
        ):
            ((variable, t),) = letters.items()
            general.append(written_iterated(DensityOf(variable, at=[t]).head(problem), [(t, -sp.oo, points[0])]))
            return conditional_integral_steps(found, problem, head, "continuous.cdf_by_integral", *general)
        return conditional_integral_steps(found, problem, head, rule, *general, event=problem.show(event))

    return Derived(found.value, working)


def probability_by_ratio(
    problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol
) -> Derived[sp.Expr] | None:
    """P(A | B) = P(A, B) / P(B). It needs a condition with no equation in a continuous variable, and no sample."""
    equated = variables_in(*problem.condition.atoms(sp.Eq))
    if problem.condition is sp.true or problem.samples or not all(variable.law.discrete for variable in equated):
        return None

    def divide_in_pieces(both: sp.Expr, evidence: sp.Expr) -> sp.Expr:
        split = resolve_branches(sp.Tuple(both, evidence), problem.ranges)
        terms = [CellIntegral(case, above, divisor=below) for case, (above, below) in split if below]
        domain = [(term.conditions, term.divisor) for term in terms]
        return piecewise_sum(terms, problem.ranges, points, domain=domain).value

    return conditioning_ratio(problem, event, head, divide_in_pieces)


def probability_by_cdf(
    problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol, inverted: bool = False
) -> Derived[sp.Expr] | None:
    """F(b) − F(a) over the intervals of an event. It needs one variable, whose stated cdf has no jump, and no evidence.

    If the result is to be `inverted`, it is kept in the functions whose inverses have names.
    """
    variables = problem.variables(event)
    if len(variables) != 1 or problem.has_evidence or event.has(sp.floor, sp.ceiling, sp.Mod):
        return None
    variable, law = variables[0], variables[0].law
    cdf = law.named_cdf if _needs_named_tail(law, event, inverted or event.has(Unknown)) else law.cdf
    if cdf == law.cdf and not _has_smooth_cdf(law, problem.ranges):
        return None
    terms = []
    taken = {symbol.name for symbol in problem.symbols_used([event]) if symbol != variable}
    x = integration_variable(variable.stem, variable.index, taken)
    whole = WeightedRegion(sp.S.One, Limits(x, *law.bounds()).relations, (x,), sp.Tuple())
    for part in whole.where(substituted(event, {variable: x}), problem.ranges):
        for cell in merge_adjacent_cells(list(region_cells(part.region, [x], problem.ranges))):
            inside = problem.ranges.assuming(*cell.conditions)
            _, low, high = cell.limits[0]
            rise = _cdf_at_limit(law, cdf, high, inside) - _cdf_at_limit(law, cdf, low, inside)
            terms += [
                CellIntegral((*cell.conditions, *more), value, cell.limits)
                for more, value in resolve_branches(rise, inside)
            ]
    if not terms:
        return Derived(sp.S.Zero, lambda: [step("continuous.null", chain(head, 0), event=problem.show(event))])
    found = piecewise_sum(terms, problem.ranges, points)

    def working() -> Iterator[Step]:
        if points and event == compare(variable, "<=", points[0]) and not isinstance(law, Normal):
            yield step("continuous.own_cdf", chain(head, found.value), variable=variable)
            return
        reason = partial(step, "continuous.rise", variable=variable)
        if isinstance(law, Normal):
            score = standard_score(law, variable)
            rule = "continuous.standard" if score == show(variable) else "continuous.standardise"
            reason = partial(step, rule, score=score)
        elif isinstance(law, Family):
            line = relation(applied("F", x), "=", problem.ranges.assuming(*whole.region).refined(cdf(x)))
            yield step("continuous.family_cdf", with_condition(line, all_of(whole.region)), law=law)
        links = [(piece, _interval_links(problem, event, cdf, piece)) for piece in found.pieces if piece.terms]
        if len(found.pieces) > 1:
            yield reason(*([chain(head, applied("P", event))] if points else []))
            yield from case_by_case(found, head, [(piece, chain(head, *each, piece.value)) for piece, each in links])
            return
        intervals = merged_intervals(found.pieces[0].terms)
        table = list(normal_table_steps(law, intervals, head, found.value)) if isinstance(law, Normal) else []
        yield reason(chain(head, *links[0][1], *([] if table else [found.value])))
        yield from table

    return Derived(found.value, working)


def _needs_named_tail(law: Distribution, event: sp.Basic, inverted: bool) -> bool:
    """Whether the integral would be long, or would hide that the event's bound is a quantile or is to be found."""
    if law.discrete or law.named_cdf(sp.Dummy(positive=True)) is None:
        return False
    if law.is_large() or event.has(Quantile):
        return True
    inverse = law.quantile(sp.Dummy()) if inverted else None
    return inverse is not None and bool(inverse.has(Quantile))


def _has_smooth_cdf(law: Distribution, ranges: Assumptions) -> bool:
    if isinstance(law, CDF):
        x = sp.Dummy(real=True)
        return all(stretch.jump == 0 for stretch in smooth_intervals(law.cdf(x), x, ranges))
    return not law.discrete and type(law).cdf is not Distribution.cdf


def _cdf_at_limit(
    law: Distribution, cdf: Callable[[sp.Expr], sp.Expr | None], x: sp.Expr, ranges: Assumptions
) -> sp.Expr:
    """F(x), which is 0 or 1 at the ends of the support, where its formula may have no value."""
    low, high = law.bounds()
    for end, height in ((low, sp.S.Zero), (high, sp.S.One)):
        if x == end or (not is_infinite(x) and ranges.holds(compare(x, "==", end))):
            return height
    return cdf(x)


def _interval_links(
    problem: Problem, event: sp.Basic, cdf: Callable[[sp.Expr], sp.Expr | None], piece: PieceOfSum
) -> list[Formula]:
    """The event as intervals of its variable, F(b) − F(a) for each, and those with the numbers put in."""
    (variable,) = problem.variables(event)
    law, intervals = variable.law, merged_intervals(piece.terms)
    ends, inside = law.bounds(), problem.ranges.assuming(*piece.conditions)
    if [(low, high) for _, low, high in intervals] == [ends]:
        return []
    is_solved = all(variable in comparison.args for comparison in event.atoms(Relational))
    strict = all(comparison.rel_op in ("<", ">") for comparison in event.atoms(Relational))
    links = [] if is_solved else [problem.head("P", written_intervals(variable, intervals, ends, strict=strict))]
    if not is_solved and ends != (-sp.oo, sp.oo):
        links = [*solved_on_the_line(problem, event, variable, inside, strict=strict), *links]
    if isinstance(law, Normal):
        score = partial(standard_score, law)
        if score(variable) != show(variable):
            links.append(problem.head("P", written_intervals(score(variable), intervals, ends, score, strict=strict)))
        return [*links, *standardised_links(law, intervals)]
    general = cdf_differences(intervals, ends, partial(applied, "F"))
    return [*links, general, cdf_differences(intervals, ends, lambda x: show(inside.refined(cdf(x))))]
