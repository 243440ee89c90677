"""The laws of the maximum, the minimum and other order statistics of any number of independent terms."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Name, applied, listed, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import all_of, compare, conjuncts, strictly, substituted
from symprob.exact.regions.piecewise_rows import without_implied_bounds
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Density, Mass
from symprob.families.discrete import Geometric
from symprob.families.distribution import Family, as_point
from symprob.families.half_line import Exponential
from symprob.families.listed_laws import Table
from symprob.inference.order_statistics import OrderStatisticsAt
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.model_structure import distributed_as, ranges_with_supports
from symprob.inference.rules.reductions import fixed_steps
from symprob.inference.sequences.block_of_terms import BlockOfTerms, Values, has_weights, law_of_summand, with_one_step
from symprob.inference.sequences.lengths import eventual_order, require_at_least
from symprob.model.law_questions import CdfOf
from symprob.model.sequence_terms import OrderStatistic
from symprob.model.variables import Variable, draw

# The minimum has its own letter, since a question often needs both extremes.
_STEMS, _LEAST_STEMS = "YWM", "VUM"


def order_statistic_variables(block: BlockOfTerms) -> Derived[Values] | None:
    """Order statistics of terms with a density, or one extreme of terms with integer values."""
    body, size, problem = block.bodies[0], block.size, block.problem
    if has_weights(block) or not ranges_with_supports(problem, size).holds(compare(size, ">=", 1)):
        return None
    discrete = bool(body.is_integer)
    x = sp.Dummy("k", integer=True) if discrete else sp.Dummy("x", real=True)
    if (single := law_of_summand(block, body)) is None:
        return None
    law, is_extreme = single.value, not block.nodes[1:] and (block.nodes[0].is_least or block.nodes[0].is_greatest)
    if not isinstance(law, Family | Density | Mass) or law.discrete != discrete:
        return _extreme_of_table(block, single) if isinstance(law, Table) and is_extreme else None
    if isinstance(law, Exponential | Geometric) and is_extreme and block.nodes[0].is_least:
        return _least_of_waits(block, single)
    support = law.support(x)
    inside = block.about_terms.assuming(support)
    function = (
        Derived(law.cdf(x)) if isinstance(law, Family) and law.cdf(x) is not None else inside.solve(CdfOf(body, at=[x]))
    )
    below, height = inside.ranges.refined(function.value), law.density(x)
    if discrete:
        return _discrete_extreme(block, x, below, height, support) if is_extreme else None
    ranks = eventual_order(problem, {node.rank for node in block.nodes})
    for low, high in pairwise(ranks):
        require_at_least(problem, high - low, 1)
    stems = _LEAST_STEMS if block.nodes[0].is_least and len(ranks) == 1 else _STEMS
    own = block.own_letter
    taken = {symbol.name for symbol in (*law.free_symbols, *size.free_symbols)}
    letter = (own if own and own.lower() not in taken else unused_letter(problem, block.parts, stems)).lower()
    points = [
        sp.Dummy(name, real=True)
        for name in ([letter] if len(ranks) == 1 else [f"{letter}{k + 1}" for k in range(len(ranks))])
    ]
    ordered = OrderStatisticsAt(size, ranks, points)
    region = ordered.region(support, x)
    interior = problem.ranges.assuming(*map(strictly, conjuncts(region)))
    formula = _with_powers_joined(ordered.density(height, below, x, as_fractions=True), interior)
    # The last is integrated first, and a lower limit of 0 is the plainest unless there is a tail to infinity.
    starts_at_zero = isinstance(law, Family) and law.bounds()[0] == 0 and law.bounds()[1] != sp.oo
    order = -1 if starts_at_zero and len(ranks) == 2 else 1
    joint = Density(as_point(points[::order]), formula, region)
    variables = draw(joint, [(x.stem, x.subscript) for x in block.new(joint, stems)][::order])[::order]
    values = {node: variables[ranks.index(node.rank)] for node in block.nodes}

    def working() -> Iterator[Step | Derived[Any]]:
        names = [_introduced(block, node, variable) for node, variable in values.items()]
        index = _called(block, block.nodes[0], variables[0]) if len(ranks) == 1 else listed(variables)
        density = chain(applied(Name("f", index), *points), ordered.written_density(), formula)
        bounds = all_of(without_implied_bounds(tuple(conjuncts(region)), problem.ranges))
        node, where = block.nodes[0], _written_range(bounds, points)
        yield from (single, function)
        yield step(
            "sequences.each_term",
            chain(applied("f", x), height),
            chain(applied("F", x), below),
            region=_written_range(support, [x]),
        )
        if is_extreme:
            level = substituted(below, {x: points[0]})
            general, known = (_extreme_cdf(f, node) for f in (applied("F", *points), show(level)))
            rule = "sequences.maximum" if node.is_greatest else "sequences.minimum"
            simplest = (
                level**size if node.is_greatest else 1 - _with_powers_joined(sp.together(1 - level) ** size, interior)
            )
            line = chain(applied(Name("F", index), *points), general, known, simplest)
            yield Derived(simplest, fixed_steps(step(rule, line, name=names[0], point=points[0], region=where)))
            yield step("sequences.differentiate", density)
        else:
            yield step("sequences.order_statistics", density, names=listed(names), region=where)

    return Derived(values, working)


def _called(block: BlockOfTerms, node: OrderStatistic, variable: Variable) -> Formula:
    """What the rest of the solution calls the order statistic."""
    return block.problem.names.get(node, show(variable))


def _introduced(block: BlockOfTerms, node: OrderStatistic, variable: Variable) -> Formula:
    """The order statistic with its letter, unless it is the only one and goes on being called X₍ₙ₎."""
    if node in block.problem.names and not block.nodes[1:] and not block.problem.own_letter(node):
        return block.problem.show(node)
    return relation(variable, "=", node.written)


def _least_of_waits(block: BlockOfTerms, single: Derived[Any]) -> Derived[Values]:
    """The least of exponential or of geometric terms is of their family."""
    (node,), law, size = block.nodes, single.value, block.size
    least = Geometric.of(1 - (1 - law.p) ** size) if law.discrete else Exponential.of(size * law.rate)
    (variable,) = block.new(least, _LEAST_STEMS)
    y = sp.Dummy("k" if law.discrete else variable.stem.lower(), positive=True)

    def working() -> Iterator[Step | Derived[Any]]:
        each = applied("P", relation(block.bodies[0], ">", y))
        tail = (1 - law.p) ** y if law.discrete else sp.exp(-law.rate * y)
        called, name = _called(block, node, variable), _introduced(block, node, variable)
        line = chain(
            applied("P", relation(called, ">", y)), each**size, show(tail) ** size, sp.powdenest(tail**size, force=True)
        )
        region = relation(y, "=", listed([0, 1, 2, Dots()])) if law.discrete else relation(y, ">", 0)
        yield from (single, step("sequences.minimum", line, name=name, point=y, region=region))
        rule = "sequences.geometric_tail" if law.discrete else "sequences.exponential_tail"
        yield step(rule, distributed_as(block.problem, least, called))

    return Derived({node: variable}, working)


def _extreme_cdf(below: Formula, node: OrderStatistic) -> Formula:
    size = show(node.size)
    return below**size if node.is_greatest else show(1) - (show(1) - below) ** size


def _with_powers_joined(formula: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The formula with one power of each positive symbol, as 2n·x^(2n − 1)/θ^(2n)."""
    positive = {s: sp.Dummy(positive=True) for s in formula.free_symbols if not s.is_integer and ranges.sign(s) == 1}
    joined = sp.powsimp(sp.expand_power_base(formula.xreplace(positive)), combine="exp")
    return with_factored_exponents(joined.xreplace({letter: symbol for symbol, letter in positive.items()}))


def with_factored_exponents(formula: sp.Expr) -> sp.Expr:
    return formula.replace(lambda part: isinstance(part, sp.exp), lambda part: sp.exp(sp.factor(part.exp)))


def _written_range(region: sp.Basic, points: list[sp.Dummy]) -> Formula:
    return relation(-sp.oo, "<", listed(points), "<", sp.oo) if region is sp.true else show(region)


def _discrete_extreme(
    block: BlockOfTerms, k: sp.Symbol, below: sp.Expr, mass: sp.Expr, support: sp.Basic
) -> Derived[Values] | None:
    node = block.nodes[0]
    earlier = substituted(below, {k: k - 1})
    before = earlier if factored_fraction(below - mass - earlier) == 0 else sp.factor(below - mass)
    reached, passed = (below, before) if node.is_greatest else (tidy(1 - before), tidy(1 - below))
    (variable,) = block.new(Mass(k, reached**block.size - passed**block.size, support), "MWV")
    line = chain(applied("P", relation(variable, "=", k)), show(reached) ** block.size - show(passed) ** block.size)
    rule = "sequences.discrete_maximum" if node.is_greatest else "sequences.discrete_minimum"
    each = step("sequences.each_count", chain(applied("p", k), mass), chain(applied("F", k), below))
    return Derived({node: variable}, lambda: [each, step(rule, relation(variable, "=", node.written), line)])


def _extreme_of_table(block: BlockOfTerms, single: Derived[Any]) -> Derived[Values] | None:
    node, rows = block.nodes[0], single.value.outcomes()
    if not all(value.is_Rational for value, _ in rows):
        return None
    rows = sorted(rows, key=lambda row: row[0], reverse=bool(node.is_least))
    levels = [
        sp.Add(*(chance for _, chance in rows[:count])) ** block.size if count else 0 for count in range(len(rows) + 1)
    ]
    law = Table({value: high - low for (value, _), (low, high) in zip(rows, pairwise(levels), strict=True)})
    (variable,) = block.new(law, "MWV")
    rule = "sequences.discrete_maximum" if node.is_greatest else "sequences.discrete_minimum"
    return with_one_step(
        {node: variable}, rule, distributed_as(block.problem, law, variable, "=", node), before=[single]
    )
