"""Extremes, order statistics and comparisons of independent variables, without a case for each ordering."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Name, abridged, applied, listed, product, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.cases import cases
from symprob.exact.logic import Ranked, all_of, compare, substituted
from symprob.exact.regions.iterated import Term
from symprob.exact.regions.pieces import total
from symprob.families.custom import CDF, Density
from symprob.families.distribution import Family
from symprob.families.tables import Draw
from symprob.inference import dispatch
from symprob.inference.continuous.densities import throughout
from symprob.inference.continuous.naming import defining, letter_for, stand_ins
from symprob.inference.continuous.working import zero_elsewhere
from symprob.inference.rules.means import each
from symprob.inference.rules.structure import Reduction, independent_groups, likeness, parents_in, sources, without
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, variables_in

_MOST_SHUFFLED = 8


def _nodes(problem: Problem, targets: Sequence[sp.Basic]) -> list[Ranked]:
    return sorted(sp.Tuple(problem.condition, *targets).atoms(Ranked), key=sp.default_sort_key)


def extreme(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The greatest or the least of independent terms that occur nowhere else becomes one variable."""
    for node in _nodes(problem, targets):
        if node.low != node.high or node.low not in (1, len(node.terms)):
            continue
        greatest = node.low > 1
        elsewhere = sources(*(substituted(e, {node: sp.Dummy()}) for e in (problem.condition, *targets)))
        alone = [group[0] for group in independent_groups(node.terms) if len(group) == 1]
        terms = [term for term in alone if variables_in(term) and elsewhere.isdisjoint(sources(term))]
        if len(terms) > 1:
            return _with_extreme(problem, targets, node, terms, greatest)
    return None


def _with_extreme(
    problem: Problem, targets: tuple[sp.Basic, ...], node: Ranked, terms: list[sp.Expr], greatest: bool
) -> Reduction | None:
    def outermost(parts: Sequence[sp.Expr]) -> sp.Expr:
        return Ranked(parts, *[len(parts) if greatest else 1] * 2)

    before, part = problem.unconditioned, outermost(terms)
    (place,) = stand_ins(problem, targets, [part], "MNTW")
    x = letter_for(problem, targets, place[0])
    functions = each(before, lambda p, term: dispatch.cdf(p, term, x), terms)
    distinct = list(dict.fromkeys(functions))
    pieces = []
    for case, heights in cases(sp.Tuple(*(function.value for function in distinct)), problem.ranges):
        factors = (
            (height if greatest else 1 - height) ** functions.count(function)
            for function, height in zip(distinct, heights, strict=True)
        )
        pieces.append(Term(case, sp.Mul(*factors) if greatest else 1 - sp.Mul(*factors)))
    formula = total(pieces, problem.ranges, [x]).value
    (variable,) = draw(CDF(x, formula), [place])
    restated = without(problem, targets, {node: outermost([variable, *(t for t in node.terms if t not in terms)])})

    def working() -> Iterator[Step | Derived[object]]:
        yield from distinct[:4]
        heads = [applied(Name("F", problem.show(term)), x) for term in terms]
        every = product(abridged((head if greatest else show(1) - head for head in heads), 4))
        line = chain(applied(Name("F", show(variable)), x), every if greatest else show(1) - every, formula)
        rule = "continuous.greatest" if greatest else "continuous.least"
        yield step(rule, line, quantity=defining(problem, variable, part), point=x)

    return restated and Reduction(*restated, working)


def order_statistics(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The order statistics of a sample that are needed, by their joint density."""
    nodes = _nodes(problem, targets)
    for terms in dict.fromkeys(node.terms for node in nodes):
        variables = variables_in(terms)
        copies = all(len(variables_in(term)) == 1 for term in terms) and all(len(v.siblings) == 1 for v in variables)
        alike = copies and len(variables) == len(terms) > 2 and len({likeness([term]) for term in terms}) == 1
        own = [node for node in nodes if node.terms == terms]
        leaves = alike and parents_in(problem.variables(*targets)).isdisjoint(variables)
        if leaves and not variables[0].law.discrete and (reduction := _in_order(problem, targets, terms, own)):
            return reduction
    return None


def _in_order(
    problem: Problem, targets: tuple[sp.Basic, ...], terms: sp.Tuple, nodes: list[Ranked]
) -> Reduction | None:
    size, first = len(terms), terms[0]
    masked = substituted(sp.Tuple(problem.condition, *targets), {node: sp.Dummy() for node in nodes})
    places = sorted({place for node in nodes for place in range(node.low, node.high + 1)})
    if whole := not set(variables_in(terms)).isdisjoint(variables_in(masked)):
        # Anything else that is symmetric in the terms is the same function of their order statistics.
        shuffles = (
            dict(zip(terms, order, strict=True)) for order in ((*terms[1:], first), (terms[1], first, *terms[2:]))
        )
        if not isinstance(first, Variable) or any(substituted(masked, shuffle) != masked for shuffle in shuffles):
            return None
        places = list(range(1, size + 1))
    x = letter_for(problem, targets, "x")
    if (found := _density_and_function(problem, first, x)) is None:
        return None
    density, function, support = found
    ((stem, _),) = stand_ins(problem, targets, [terms], "YVWT")
    points = [sp.Dummy(f"{stem.lower()}{place}", real=True) for place in places]
    heights = [sp.S.Zero, *(function.value.xreplace({x: point}) for point in points), sp.S.One]
    gaps = [high - low - 1 for low, high in pairwise([0, *places, size + 1])]
    count = sp.factorial(size) / sp.Mul(*map(sp.factorial, gaps))
    formula = count * sp.Mul(
        *((high - low) ** gap for (low, high), gap in zip(pairwise(heights), gaps, strict=True)),
        *(substituted(density.value, {x: point}) for point in points),
    )
    order = all_of(compare(low, "<", high) for low, high in pairwise(points))
    region = all_of([order, *(substituted(support, {x: point}) for point in points)])
    new = draw(Density(tuple(points) if len(points) > 1 else points[0], formula, region), [(stem, p) for p in places])
    at = dict(zip(places, new, strict=True))
    values = {node: sp.Add(*(at[place] for place in range(node.low, node.high + 1))) for node in nodes}
    values |= dict(zip(terms, new, strict=True)) if whole else {}

    def working() -> Iterator[Step | Derived[object]]:
        yield from (function, density)
        levels = [show(0), *(applied("F", point) for point in points), show(1)]
        spans = [high - low if place else high for place, (low, high) in enumerate(pairwise(levels))]
        powers = (span if gap == 1 else span**gap for span, gap in zip(spans, gaps, strict=True) if gap)
        general = product([count, *powers, *abridged(applied("f", point) for point in points)])
        yield step(
            "continuous.order_statistics" if len(places) > 1 else "continuous.order_statistic",
            chain(
                applied(Name("f", listed(new)), *points),
                zero_elsewhere((general, order)),
                zero_elsewhere((formula, region)),
            ),
            statistics=listed(abridged(new)),
            places=listed(abridged(places)),
            size=size,
        )

    simpler = replace(problem, condition=substituted(problem.condition, values))
    return Reduction(simpler, tuple(substituted(target, values) for target in targets), working)


def _density_and_function(
    problem: Problem, term: sp.Expr, x: sp.Symbol
) -> tuple[Derived[sp.Expr], Derived[sp.Expr], sp.Basic] | None:
    """The density and the distribution function of a term given its parents, and a region that holds its values."""
    law = term.law if isinstance(term, Variable) else None
    if isinstance(law, Family) and (function := law.cdf(x)) is not None:
        lines = chain(applied("f", x), law.density(x)), chain(applied("F", x), function)
        stated = Derived(function, lambda: [step("continuous.each_term", *lines, law=law)])
        return Derived(law.density(x)), stated, law.support(x)
    if variables_in(term)[0].parents or (density := throughout(problem.unconditioned, [term], [x])) is None:
        return None
    return density, dispatch.cdf(problem.unconditioned, term, x), sp.true


def shuffled(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A question that only compares copies of one continuous variable is about a random ordering."""
    variables = problem.variables(*targets)
    law = variables[0].law
    if not 2 < len(variables) <= _MOST_SHUFFLED or not isinstance(law, Family | Density) or law.dimension > 1:
        return None
    whole = sp.Tuple(problem.condition, *targets)
    comparisons = [r for r in whole.atoms(Relational) if all(map(_is_a_term, r.args))]
    if any(v.law != law for v in variables) or variables_in(
        substituted(whole, {r: sp.Eq(sp.Dummy(), 0) for r in comparisons})
    ):
        return None
    if problem.condition.has(sp.Eq) and any(r.rel_op == "==" for r in comparisons):
        return None
    ranks = draw(
        Draw(range(1, len(variables) + 1)).drawn(len(variables)),
        [(f"R_{v.stem}" if v.index is None else "R", v.index) for v in variables],
    )
    condition, *asked = substituted(whole, dict(zip(variables, ranks, strict=True)))
    reason = step("continuous.shuffled", variables=listed(abridged(variables)), ranks=listed(abridged(ranks)))
    return Reduction(replace(problem, condition=condition), tuple(asked), lambda: [reason])


def _is_a_term(side: sp.Basic) -> bool:
    if isinstance(side, Ranked):
        return side.low == side.high and all(map(_is_a_term, side.terms))
    return isinstance(side, Variable)
