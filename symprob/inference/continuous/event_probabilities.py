"""Probabilities in continuous models: by a distribution function, by the conditioning ratio, or by integration."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Value, applied, listed, relation, show, with_condition
from symprob.derivation.steps import Derived, Line, Step, chain, step, therefore
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import is_infinite
from symprob.exact.logic import Choice, all_of, compare, conjuncts, substituted
from symprob.exact.regions.decomposition import Limits, merge_adjacent_cells, region_cells
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.jumps import smooth_intervals
from symprob.exact.regions.piecewise_sums import PieceOfSum, PiecewiseSum, piecewise_sum
from symprob.exact.tails import Quantile
from symprob.families.bounded import Uniform
from symprob.families.by_formula import CDF, ByFormula, UniformOn
from symprob.families.distribution import Distribution, Family
from symprob.families.half_line import Exponential
from symprob.families.whole_line import Normal
from symprob.inference.conditioning_ratio import conditioning_ratio
from symprob.inference.continuous.areas import size_steps, steps_by_areas
from symprob.inference.continuous.conditional_integrals import ConditionalIntegral, conditional_integral
from symprob.inference.continuous.given_value_steps import steps_by_conditional_density
from symprob.inference.continuous.interval_steps import (
    cdf_differences,
    merged_intervals,
    normal_table_steps,
    quadratic_steps,
    solved_on_the_line,
    standard_score,
    standardised_links,
    written_at,
    written_cdf,
    written_intervals,
)
from symprob.inference.continuous.iterated_steps import case_by_case, iterated_integral_steps
from symprob.inference.continuous.joint.fresh_names import by_names, integration_variable
from symprob.inference.continuous.joint.joint_law import JointLaw, extend_by_draw
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.inference.continuous.joint_cdf_steps import joint_cdf_shortcuts, steps_by_joint_cdf
from symprob.inference.continuous.joint_law_steps import conditional_integral_steps, joint_density_head, joint_law_steps
from symprob.inference.continuous.jump_steps import steps_by_jumps
from symprob.inference.integral_steps import written_iterated
from symprob.inference.mass_formula import values_of_count
from symprob.model.facts import Unknown
from symprob.model.law_questions import CdfOf, DensityOf, ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, are_discrete, variables_in


def total_of_density(law: ByFormula, ranges: Assumptions) -> Derived[sp.Expr]:
    """The integral of a user's formula over its support, whether or not that is 1."""
    parts = extend_by_draw(WeightedRegion(sp.S.One, (), (), sp.Tuple()), law, law.variables, ranges)
    found = piecewise_sum([term for part in parts for term in part.integral(ranges)], ranges)

    def working() -> Iterable[Step]:
        if isinstance(law, UniformOn):
            return size_steps(found, law.measure)
        head = written_iterated(applied("f", *law.variables), [(x, -sp.oo, sp.oo) for x in law.variables[::-1]])
        return iterated_integral_steps(found, head, "continuous.total_mass")

    return Derived(found.value, working)


def probability_by_integral(problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol) -> Derived[sp.Expr]:
    """The integral of the joint density over the event. It needs a joint law, and raises `Unsolved` without one."""
    found = conditional_integral(problem, [event], lambda part, ranges, _: part.where(part.values[0], ranges), points)

    def working() -> Iterable[Step | Derived[sp.Expr]]:
        return (
            steps_by_conditional_density(problem, event, head, found.value)
            or steps_by_joint_cdf(problem, event, head, found.value)
            or steps_by_jumps(problem, event, head, found.value)
            or steps_by_areas(problem, event, head, found.integral)
            or _integral_steps(problem, event, head, found)
        )

    return Derived(found.value, working, partial(joint_cdf_shortcuts, problem, event, head, found.value))


def _integral_steps(problem: Problem, event: sp.Basic, head: Formula, found: ConditionalIntegral) -> Iterator[Step]:
    """The density integrated over the event; for a distribution function, from the general formula."""
    law, points, total = found.integral.law, found.integral.points, found.integral.total
    general, shown = (
        [problem.head("P", event if event.has(Choice) else show(event))] if points else [],
        problem.show(event),
    )
    if not any(piece.terms for piece in total.pieces):
        return conditional_integral_steps(found, problem, head, "continuous.null", event=shown)
    if problem.condition is not sp.true:
        return conditional_integral_steps(
            found, problem, head, "continuous.conditional_probability", *general, event=shown
        )
    if averaged := _total_probability_steps(problem, event, head, found):
        return iter(averaged)
    if not law.has_density:
        return conditional_integral_steps(found, problem, head, "continuous.mixed_probability", *general, event=shown)
    bounds = {bound.lts: bound.gts for bound in conjuncts(event) if isinstance(bound, sp.Le | sp.Ge)}
    is_own_cdf = bounds.keys() == law.letters.keys() and len(bounds) == len(conjuncts(event))
    if is_own_cdf and all(bound.is_Symbol and not variables_in(bound) for bound in bounds.values()):
        limits = [(t, -sp.oo, bounds[variable]) for variable, t in reversed(law.letters.items())]
        if len(bounds) > 1:
            head, general = CdfOf(*law.letters, at=[bounds[v] for v in law.letters]).head(problem), [head]
        general.append(written_iterated(joint_density_head(law, problem), limits))
        found = _without_certain_integrals(found) if len(bounds) == 1 and total.pieces[1:] else found
        return conditional_integral_steps(found, problem, head, "continuous.cdf_by_integral", *general)
    if len(total.pieces) == 1:
        rule = "continuous.probability" if len(law.letters) > 1 else "continuous.probability_on_line"
        random_sides = ([side for side in test.args if variables_in(side)] for test in event.atoms(Relational))
        is_plain = all(len(sides) == 1 and sides[0] in law.letters for sides in random_sides)
        if not is_plain and not event.has(sp.floor, sp.ceiling, sp.Mod) and not law.periods:
            general += _solved_event(problem, event, law, total.pieces[0])
        roots = quadratic_steps(event, next(iter(law.letters)), problem.ranges)
        return iter([*roots, *conditional_integral_steps(found, problem, head, rule, *general, event=shown)])
    found = _without_certain_integrals(found)
    solved = partial(_solved_event, problem, event, law)
    return conditional_integral_steps(
        found, problem, head, "continuous.by_cases", *general, opening=solved, event=shown
    )


def _without_certain_integrals(found: ConditionalIntegral) -> ConditionalIntegral:
    """Where the event is certain, there is nothing to integrate."""
    total, certain = found.integral.total, (CellIntegral((), sp.S.One),)
    pieces = tuple(replace(piece, terms=certain) if piece.value == 1 else piece for piece in total.pieces)
    return replace(found, integral=replace(found.integral, total=replace(total, pieces=pieces)))


def _total_probability_steps(
    problem: Problem, event: sp.Basic, head: Formula, found: ConditionalIntegral
) -> list[Step]:
    """∫ P(event | θ) f(θ) dθ; no steps unless the event is about a discrete variable with one, continuous, parent."""
    law = found.integral.law
    if len(law.letters) != 2 or len(variables := variables_in(event)) != 1 or not variables[0].law.discrete:
        return []
    ((parent, x), _), (count,) = law.letters.items(), variables
    if parent.law.discrete or parent not in count.parents or not all(x in part.continuous for part in law.parts):
        return []
    case = listed([relation(parent, "=", x), *problem.supposed])
    chance = applied("P", problem.show(event), given=case)
    general = written_iterated(chance * DensityOf(parent, at=[x]).head(problem), [(x, -sp.oo, sp.oo)])
    is_one_value = isinstance(event, sp.Eq) and event.lhs == count and event.rhs.is_integer
    if not is_one_value or not isinstance(count.law, Family) or found.value == 0 or law.rounded or law.periods:
        return list(conditional_integral_steps(found, problem, head, "continuous.total_probability", general))
    given, k = count.law.substituted({parent: x}), sp.Dummy(integer=True)
    mass = chain(chance, Value(given.density(k), {k: show(event.rhs)}), given.density(event.rhs))
    integrated = iterated_integral_steps(found.integral.total, head, "continuous.total_probability", general)
    words: dict[str, Any] = {"given": case, "law": relation(count, "~", given)}
    if event.rhs.is_Symbol and (values := values_of_count(given, event.rhs)):
        stated = step("continuous.mass_given_parameter", mass, values=values, **words)
    else:
        stated = step("continuous.given_parameter", mass, **words)
    return [*joint_law_steps(replace(law, letters={parent: x}, draws=law.draws[:1]), problem), stated, *integrated]


def _solved_event(problem: Problem, event: sp.Basic, law: JointLaw, piece: PieceOfSum) -> list[Formula]:
    """The probability of the intervals over which a case integrates, if there is one variable."""
    if len(law.letters) > 1 or not all(term.limits for term in piece.terms):
        return []
    (variable,), intervals = law.letters, merged_intervals(piece.terms)
    return [problem.head("P", written_intervals(variable, intervals, is_open=partial(_leaves_out, event, variable)))]


def _leaves_out(event: sp.Basic, variable: Variable, end: sp.Expr) -> bool:
    """Whether an end of an interval is no part of the event."""
    is_strict = all(comparison.rel_op in ("<", ">") for comparison in event.atoms(Relational))
    if (is_strict and not event.has(Choice)) or end in variable.law.bounds():
        return is_strict
    return substituted(event, {variable: end}) is sp.false


def probability_by_ratio(
    problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol
) -> Derived[sp.Expr] | None:
    """P(A | B) = P(A, B) / P(B). It needs a condition with no equation in a continuous variable, and no sample."""
    equated = variables_in(*problem.condition.atoms(sp.Eq))
    if problem.condition is sp.true or problem.samples or not are_discrete(equated):
        return None

    def divide_in_pieces(both: sp.Expr, evidence: sp.Expr) -> sp.Expr:
        split = resolve_branches(sp.Tuple(both, evidence), problem.ranges)
        terms = [CellIntegral(case, above, divisor=below) for case, (above, below) in split if below]
        domain = [(term.conditions, term.divisor) for term in terms]
        return piecewise_sum(terms, problem.ranges, points, domain=domain).value

    return _by_lack_of_memory(problem, event, head) or conditioning_ratio(problem, event, head, divide_in_pieces)


def _by_lack_of_memory(problem: Problem, event: sp.Basic, head: Formula) -> Derived[sp.Expr] | None:
    """P(X > s + t | X > s) = P(X > t), for an exponential variable. In symbols, that is what is to be shown."""
    given = problem.condition
    if not isinstance(given, sp.Gt | sp.Ge) or not isinstance(event, sp.Gt | sp.Ge | sp.Lt | sp.Le):
        return None
    x, start, end = given.lhs, given.rhs, event.rhs
    is_exponential = isinstance(x, Variable) and isinstance(x.law, Exponential) and not x.parents
    if not (is_exponential and event.lhs == x and start.is_Rational and end.is_Rational and 0 < start < end):
        return None
    afresh = compare(x, event.rel_op, end - start)
    found = problem.unconditioned.solve(ProbabilityOf(afresh))
    shifted = problem.unconditioned.head("P", relation(x, event.rel_op, show(end) - start))
    line = chain(head, shifted, problem.unconditioned.head("P", afresh))
    return Derived(
        found.value, lambda: [step("continuous.no_memory", line), found, therefore(chain(head, found.value))]
    )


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
    x = integration_variable(variable.stem, None, taken)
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

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        if points and event == compare(variable, "<=", points[0]) and not isinstance(law, Normal):
            yield _cdf_stated(problem, variable, chain(head, found.value))
            return
        yield from quadratic_steps(event, variable, problem.ranges)
        if isinstance(law, Family) and not isinstance(law, Normal):
            yield _family_cdf(problem, variable, cdf, by_names(x))
        yield from _rise_steps(problem, event, head, cdf, found, is_function=bool(points))

    return Derived(found.value, working)


def _family_cdf(
    problem: Problem, variable: Variable, cdf: Callable[[sp.Expr], sp.Expr | None], x: sp.Symbol
) -> Step | Derived[sp.Expr]:
    """The function as a question about it would give it; a named tail, or (x − a)/(b − a), only on the support."""
    law = variable.law
    if cdf == law.cdf and not isinstance(law, Uniform):
        return problem.solve(CdfOf(variable, at=[x]))
    support = all_of(Limits(x, *law.bounds()).relations)
    height = problem.ranges.assuming(support).refined(cdf(x))
    line = relation(written_cdf(problem, variable, x), "=", sp.factor(height) if isinstance(law, Uniform) else height)
    return _cdf_stated(problem, variable, with_condition(line, support))


def _cdf_stated(problem: Problem, variable: Variable, line: Line) -> Step:
    return step("continuous.conditional_cdf" if problem.evidence else "continuous.own_cdf", line, variable=variable)


def _rise_steps(
    problem: Problem,
    event: sp.Basic,
    head: Formula,
    cdf: Callable[[sp.Expr], sp.Expr | None],
    found: PiecewiseSum,
    *,
    is_function: bool,
) -> Iterator[Step]:
    """The differences of F or Φ that give the probability, in each case of the symbols."""
    (variable,) = problem.variables(event)
    law, reason = variable.law, _reason_for_rise(variable, event)
    links = [(piece, _interval_links(problem, event, cdf, piece)) for piece in found.pieces if piece.terms]
    doubtful = [(piece, forms) for piece, forms in links if piece.value != 1]
    if len(found.pieces) == 2 and len(doubtful) == 1 and event.has(Unknown) and isinstance(law, Normal):
        # A constant that would make the event impossible or certain cannot be the one that is sought.
        ((piece, forms),) = doubtful
        words = {"case": all_of(piece.conditions), "score": standard_score(law, variable)}
        yield step("continuous.standardise_in_case", chain(head, *forms, piece.value), **words)
    elif len(found.pieces) > 1:
        if is_function:
            opening = reason if isinstance(law, Normal) else partial(step, "continuous.cdf_definition")
            yield opening(chain(head, applied("P", event)))
        elif isinstance(law, Normal):
            yield step("continuous.standard_in_cases", score=standard_score(law, variable))
        yield from case_by_case(found, head, [(piece, chain(head, *each, piece.value)) for piece, each in links])
    elif isinstance(law, Normal) and event.is_Relational and set(event.args) == {variable, law.mu}:
        yield step("continuous.half", chain(head, found.value), variable=variable, mean=law.mu)
    else:
        intervals = merged_intervals(found.pieces[0].terms)
        table = list(normal_table_steps(law, intervals, head, found.value)) if isinstance(law, Normal) else []
        yield reason(chain(head, *links[0][1], *([] if table else [found.value])))
        yield from table


def _reason_for_rise(variable: Variable, event: sp.Basic) -> Callable[..., Step]:
    if isinstance(variable.law, Normal):
        score = standard_score(variable.law, variable)
        return partial(
            step, "continuous.standard" if score == show(variable) else "continuous.standardise", score=score
        )
    excludes_point = any(test.rel_op in ("<", ">=") and test.lhs == variable for test in event.atoms(Relational))
    needs_continuity = isinstance(variable.law, CDF) and excludes_point
    return partial(step, "continuous.rise_without_jumps" if needs_continuity else "continuous.rise")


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
    written = partial(written_intervals, is_open=partial(_leaves_out, event, variable))
    links = [] if is_solved else [problem.head("P", written(variable, intervals, ends))]
    if not is_solved and ends != (-sp.oo, sp.oo) and (on_line := solved_on_the_line(event, variable, inside)):
        links.insert(0, problem.head("P", written(variable, on_line)))
    if isinstance(law, Normal):
        score = partial(standard_score, law)
        if score(variable) != show(variable):
            links.append(problem.head("P", written(score(variable), intervals, ends, score)))
        return [*links, *standardised_links(law, intervals)]
    general = cdf_differences(intervals, ends, partial(written_cdf, problem, variable))

    def height(stage: int, end: sp.Expr) -> Formula:
        x = sp.Dummy(real=True)
        forms = written_at(law.cdf(x), {x: end}) if isinstance(law, CDF) else []
        return forms[stage] if stage < len(forms) else show(inside.refined(cdf(end)))

    return [*links, general, *(cdf_differences(intervals, ends, partial(height, stage)) for stage in range(3))]
