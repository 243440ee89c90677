"""The laws of the maximum, the minimum and other order statistics of any number of independent terms."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import sympy as sp

from symprob.derivation.formula import Dots, Formula, applied, listed, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import compare, substituted
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Density, Mass
from symprob.families.discrete import Geometric
from symprob.families.distribution import Family, as_point
from symprob.families.half_line import Exponential
from symprob.families.listed_laws import Table
from symprob.inference.order_statistics import LawOfTerm, OrderStatisticsAt, law_on_support, points_asked
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.model_structure import distributed_as, ranges_with_supports
from symprob.inference.sequences.block_of_terms import BlockOfTerms, Values, has_weights, law_of_summand, with_one_step
from symprob.inference.sequences.lengths import eventual_order, require_at_least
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
    each = law_on_support(block.about_terms, body, law, x)
    if discrete:
        return _discrete_extreme(block, each.value) if is_extreme else None
    return _with_joint_density(block, single, each)


def _with_joint_density(block: BlockOfTerms, single: Derived[Any], each: Derived[LawOfTerm]) -> Derived[Values]:
    law, problem, first = single.value, block.problem, block.nodes[0]
    ranks = eventual_order(problem, {node.rank for node in block.nodes})
    for low, high in pairwise(ranks):
        require_at_least(problem, high - low, 1)
    stems = _LEAST_STEMS if first.is_least and len(ranks) == 1 else _STEMS
    nodes = sorted(block.nodes, key=lambda node: ranks.index(node.rank))
    taken, own = {symbol.name for symbol in (*law.free_symbols, *block.size.free_symbols)}, block.own_letter
    letter = (own if own and own.lower() not in taken else unused_letter(problem, block.parts, stems)).lower()
    letters = [point.name for point in points_asked(block.parts, nodes) if point.name not in taken]
    if len(letters) != len(ranks):
        letters = [f"{letter}{k + 1}" for k in range(len(ranks))] if ranks[1:] else [letter]
    points = [sp.Dummy(name, real=True) for name in letters]
    ordered = OrderStatisticsAt(block.size, ranks, points, each.value, problem.ranges)
    # The last is integrated first, and a lower limit of 0 is the plainest unless there is a tail to infinity.
    starts_at_zero = isinstance(law, Family) and law.bounds()[0] == 0 and law.bounds()[1] != sp.oo
    order = -1 if starts_at_zero and len(ranks) == 2 else 1
    joint = Density(as_point(points[::order]), ordered.density, ordered.region)
    variables = draw(joint, [(x.stem, x.subscript) for x in block.new(joint, stems)][::order])[::order]
    values = {node: variables[ranks.index(node.rank)] for node in block.nodes}
    for node, variable in values.items():
        variable.spelling = None if problem.own_letter(node) else problem.names.get(node)

    def working() -> Iterator[Step | Derived[Any]]:
        names = listed(_introduced(block, node, values[node]) for node in nodes)
        yield from (single, each)
        yield from ordered.steps(listed(values[node] for node in nodes), names)

    return Derived(values, working)


def _introduced(block: BlockOfTerms, node: OrderStatistic, variable: Variable) -> Formula:
    """The order statistic with its new letter, unless it already has a name."""
    return block.problem.show(node) if node in block.problem.names else relation(variable, "=", node.written)


def _least_of_waits(block: BlockOfTerms, single: Derived[Any]) -> Derived[Values]:
    """The least of exponential or of geometric terms is of their family."""
    (node,), law, size = block.nodes, single.value, block.size
    least = Geometric.of(1 - (1 - law.p) ** size) if law.discrete else Exponential.of(size * law.rate)
    (variable,) = block.new(least, _LEAST_STEMS)
    letters = [point.name for point in points_asked(block.parts, [node])] or [variable.stem.lower()]
    y = sp.Dummy("k" if law.discrete else letters[0], positive=True)

    def working() -> Iterator[Step | Derived[Any]]:
        each = applied("P", relation(block.bodies[0], ">", y))
        tail = (1 - law.p) ** y if law.discrete else sp.exp(-law.rate * y)
        called, name = block.problem.names.get(node, show(variable)), _introduced(block, node, variable)
        head = applied("P", relation(called, ">", y))
        line = chain(head, each**size, show(tail) ** size, sp.powdenest(tail**size, force=True))
        region = relation(y, "=", listed([0, 1, 2, Dots()])) if law.discrete else relation(y, ">", 0)
        yield from (single, step("sequences.minimum", line, name=name, point=y, region=region))
        rule = "sequences.geometric_tail" if law.discrete else "sequences.exponential_tail"
        yield step(rule, distributed_as(block.problem, least, called))

    return Derived({node: variable}, working)


def _discrete_extreme(block: BlockOfTerms, term: LawOfTerm) -> Derived[Values] | None:
    node, (k, mass, below, support) = block.nodes[0], term
    earlier = substituted(below, {k: k - 1})
    before = earlier if factored_fraction(below - mass - earlier) == 0 else sp.factor(below - mass)
    reached, passed = (below, before) if node.is_greatest else (tidy(1 - before), tidy(1 - below))
    law = Mass(k, reached**block.size - passed**block.size, support)
    (variable,) = block.new(law, _LEAST_STEMS if node.is_least else "MWV")
    line = chain(applied("P", relation(variable, "=", k)), show(reached) ** block.size - show(passed) ** block.size)
    rule = "sequences.discrete_maximum" if node.is_greatest else "sequences.discrete_minimum"
    each = step("sequences.each_count", chain(applied("p", k), mass), chain(applied("F", k), below))
    return Derived({node: variable}, lambda: [each, step(rule, relation(variable, "=", node.written), line)])


def _extreme_of_table(block: BlockOfTerms, single: Derived[Any]) -> Derived[Values] | None:
    node, rows = block.nodes[0], single.value.outcomes()
    if not all(value.is_Rational for value, _ in rows):
        return None
    rows = sorted(rows, key=lambda row: row[0], reverse=bool(node.is_least))
    levels = [0, *(reached**block.size for reached in accumulate(chance for _, chance in rows))]
    law = Table({value: high - low for (value, _), (low, high) in zip(rows, pairwise(levels), strict=True)})
    (variable,) = block.new(law, _LEAST_STEMS if node.is_least else "MWV")
    rule = "sequences.discrete_maximum" if node.is_greatest else "sequences.discrete_minimum"
    line = distributed_as(block.problem, law, variable, "=", node)
    return with_one_step({node: variable}, rule, line, before=[single])
