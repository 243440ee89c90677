"""Probabilities in continuous models: by a distribution function, by the conditioning ratio, or by integration."""

from collections.abc import Callable, Iterator
from functools import partial

import sympy as sp

from symprob.derivation.formula import Formula, Logic, Name, applied, function, quotient, show
from symprob.derivation.formula import total as added
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined
from symprob.exact.cases import cases
from symprob.exact.constants import is_infinite
from symprob.exact.logic import all_of, compare, indicator, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.regions.cells import Limits, cells, merged
from symprob.exact.regions.iterated import Term
from symprob.exact.regions.jumps import stretches
from symprob.exact.regions.pieces import Piece, total
from symprob.exact.tails import Quantile
from symprob.families.custom import CDF, ByFormula
from symprob.families.distribution import Distribution, Family
from symprob.families.whole_line import Normal
from symprob.inference.continuous.joint import drawn
from symprob.inference.continuous.naming import letter
from symprob.inference.continuous.parts import Part
from symprob.inference.continuous.stages import case_by_case, total_steps
from symprob.inference.continuous.weighing import weighed
from symprob.inference.continuous.working import against_density, explained
from symprob.inference.question_contents import has_evidence, symbols_used
from symprob.model.facts import Unknown
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.variables import variables_in


def total_mass(law: ByFormula, ranges: Ranges) -> Derived[sp.Expr]:
    """The integral of a user's formula over its support, whether or not that is 1."""
    parts = drawn(Part(sp.S.One, (), (), sp.Tuple()), law, law.variables, ranges)
    found = total([term for part in parts for term in part.integral(ranges)], ranges)
    return Derived(found.value, lambda: total_steps(found, Name("I"), "continuous.total_mass"))


def by_integral(problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol) -> Derived[sp.Expr]:
    """The integral of the joint density over the event. It needs a joint law, and raises `Unsolved` without one."""
    found = weighed(problem, [event], lambda part, ranges, _: part.where(part.values[0], ranges), points)
    rule = "continuous.probability" if problem.condition is sp.true else "continuous.conditional_probability"
    if not any(piece.terms for piece in found.integral.total.pieces):
        rule = "continuous.null"

    def working() -> Iterator[Step]:
        general = [problem.head("P", event)] if points else against_density(found, problem, indicator(event))
        return explained(found, problem, head, rule, *general, event=problem.show(event))

    return Derived(found.value, working)


def by_ratio(problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol) -> Derived[sp.Expr] | None:
    """P(A | B) = P(A, B) / P(B). It needs a condition with no equation in a continuous variable, and no sample."""
    condition, before = problem.condition, problem.unconditioned
    equated = variables_in(*condition.atoms(sp.Eq))
    if condition is sp.true or problem.samples or not all(variable.law.discrete for variable in equated):
        return None
    evidence = before.solve(ProbabilityOf(condition))
    if evidence.value == 0:
        raise Undefined("inference.impossible", condition=problem.show(condition))
    both = before.solve(ProbabilityOf(all_of([event, condition])))
    split = cases(sp.Tuple(both.value, evidence.value), problem.ranges)
    terms = [Term(case, above, divisor=below) for case, (above, below) in split if below]
    value = total(terms, problem.ranges, points, domain=[(term.conditions, term.divisor) for term in terms]).value

    def last() -> Step:
        joined = Logic("comma", (problem.show(event), problem.show(condition)))
        formula = before.head("P", joined) / before.head("P", condition)
        numbers = [] if len(terms) > 1 else [quotient(terms[0].value, terms[0].divisor)]
        return step("continuous.ratio", chain(head, formula, *numbers, value))

    return Derived(value, lambda: [evidence, both, last()])


def by_family(
    problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol, inverted: bool = False
) -> Derived[sp.Expr] | None:
    """F(b) − F(a) over the intervals of an event. It needs one variable, whose stated cdf has no jump, and no evidence.

    If the result is to be `inverted`, it is kept in the functions whose inverses have names.
    """
    variables = problem.variables(event)
    if len(variables) != 1 or has_evidence(problem) or event.has(sp.floor, sp.ceiling, sp.Mod):
        return None
    variable, law = variables[0], variables[0].law
    cdf = law.named_cdf if _needs_named_tail(law, event, inverted or event.has(Unknown)) else law.cdf
    if cdf == law.cdf and not _has_smooth_cdf(law, problem.ranges):
        return None
    terms = []
    taken = {symbol.name for symbol in symbols_used(problem, [event]) if symbol != variable}
    x = letter(variable.stem, variable.index, taken)
    whole = Part(sp.S.One, Limits(x, *law.bounds()).relations, (x,), sp.Tuple())
    for part in whole.where(substituted(event, {variable: x}), problem.ranges):
        for cell in merged(list(cells(part.region, [x], problem.ranges))):
            inside = problem.ranges.assuming(*cell.conditions)
            _, low, high = cell.limits[0]
            rise = _cdf_at_limit(law, cdf, high, inside) - _cdf_at_limit(law, cdf, low, inside)
            terms += [Term((*cell.conditions, *more), value, cell.limits) for more, value in cases(rise, inside)]
    if not terms:
        return Derived(sp.S.Zero, lambda: [step("continuous.null", chain(head, 0), event=problem.show(event))])
    found = total(terms, problem.ranges, points)

    def working() -> Iterator[Step]:
        if points and event == compare(variable, "<=", points[0]) and not isinstance(law, Normal):
            yield step("continuous.own_cdf", chain(head, found.value), variable=variable)
            return
        lines = [(piece, chain(head, *_cdf_differences(law, piece))) for piece in found.pieces if piece.terms]
        reason = partial(step, "continuous.rise", variable=variable)
        if isinstance(law, Normal):
            reason = partial(step, "continuous.standardise", variable=variable, score=_standard_score(law, variable))
        elif isinstance(law, Family):
            formula = problem.ranges.assuming(*whole.region).refined(cdf(x))
            yield step("continuous.family_cdf", chain(applied("F", x), formula), law=law)
        if len(found.pieces) == 1:
            yield reason(lines[0][1])
            return
        yield reason(*([chain(head, problem.head("P", event))] if points else []))
        yield from case_by_case(found, head, lines)

    return Derived(found.value, working)


def _needs_named_tail(law: Distribution, event: sp.Basic, inverted: bool) -> bool:
    """Whether the integral would be long, or would hide that the event's bound is a quantile or is to be found."""
    if law.discrete or law.named_cdf(sp.Dummy(positive=True)) is None:
        return False
    if law.is_large() or event.has(Quantile):
        return True
    inverse = law.quantile(sp.Dummy()) if inverted else None
    return inverse is not None and bool(inverse.has(Quantile))


def _has_smooth_cdf(law: Distribution, ranges: Ranges) -> bool:
    if isinstance(law, CDF):
        x = sp.Dummy(real=True)
        return all(stretch.jump == 0 for stretch in stretches(law.cdf(x), x, ranges))
    return not law.discrete and type(law).cdf is not Distribution.cdf


def _cdf_at_limit(law: Distribution, cdf: Callable[[sp.Expr], sp.Expr | None], x: sp.Expr, ranges: Ranges) -> sp.Expr:
    """F(x), which is 0 or 1 at the ends of the support, where its formula may have no value."""
    low, high = law.bounds()
    for end, height in ((low, sp.S.Zero), (high, sp.S.One)):
        if x == end or (not is_infinite(x) and ranges.holds(compare(x, "==", end))):
            return height
    return cdf(x)


def _standard_score(law: Normal, x: sp.Expr) -> Formula:
    centred = show(x) if law.mu == 0 else show(x) - law.mu
    return centred if law.sigma == 1 else centred / law.sigma


def _cdf_differences(law: Distribution, piece: Piece) -> list[Formula]:
    """F(b) − F(a) for each interval, with the numbers put in for a normal variable, and the value."""

    def line(height: Callable[[sp.Expr], Formula]) -> Formula:
        rises = []
        for term in piece.terms:
            _, low, high = term.limits[0]
            top = show(1) if high == law.bounds()[1] else height(high)
            rises.append(top if low == law.bounds()[0] else top - height(low))
        return added(rises)

    if not isinstance(law, Normal):
        return [line(lambda x: applied("F", x)), show(piece.value)]
    scores = (
        line(lambda x: function("Phi", _standard_score(law, x))),
        line(lambda x: function("Phi", (x - law.mu) / law.sigma)),
    )
    return [*scores, show(piece.value)]
