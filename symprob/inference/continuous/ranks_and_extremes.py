"""Extremes, order statistics and comparisons of independent variables, without a case for each ordering."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import (
    Formula,
    Name,
    abridged,
    applied,
    joined_by,
    listed,
    name_of,
    product,
    relation,
    show,
)
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.branches import resolve_branches
from symprob.exact.logic import INEQUALITIES, Choice, Ranked, all_of, conjuncts, substituted
from symprob.exact.regions.decomposition import Limits
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.jumps import smooth_intervals
from symprob.exact.regions.piecewise_sums import piecewise_sum
from symprob.exact.tidy import tidy
from symprob.families.by_formula import CDF, Density
from symprob.families.distribution import Family, as_point
from symprob.families.listed_laws import Draw
from symprob.inference.continuous.interval_steps import with_pieces_written
from symprob.inference.continuous.joint.fresh_names import (
    names_for_parts,
    unused_integration_variable,
    written_definition,
)
from symprob.inference.continuous.transformed_densities import density_if_it_exists
from symprob.inference.order_statistics import (
    LawOfTerm,
    OrderStatisticsAt,
    law_on_support,
    order_statistic_cdf,
    points_asked,
)
from symprob.inference.rules.expectation_rules import ask_once_per_copy
from symprob.inference.rules.model_structure import (
    exchangeability_key,
    independent_groups,
    parents_in,
    underlying_draws,
)
from symprob.inference.rules.reductions import Reduction, by_substitution, fixed_steps
from symprob.model.law_questions import CdfOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, draw, variables_in
from symprob.thresholds.sums_and_integrals import MOST_RANKED_VARIABLES, MOST_WORKED


def replace_extreme_by_cdf(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A maximum or minimum becomes one variable, by the product of cdfs. Its terms must be independent of all else."""
    for node in problem.replaceable(targets, Ranked):
        if not node.is_extreme:
            continue
        greatest = node.low > 1
        elsewhere = underlying_draws(*(substituted(e, {node: sp.Dummy()}) for e in (problem.condition, *targets)))
        alone = [group[0] for group in independent_groups(node.terms) if len(group) == 1]
        terms = [term for term in alone if variables_in(term) and elsewhere.isdisjoint(underlying_draws(term))]
        if len(terms) > 1:
            return _replace_extreme(problem, targets, node, terms, greatest)
    return None


def _replace_extreme(
    problem: Problem, targets: tuple[sp.Basic, ...], node: Ranked, terms: list[sp.Expr], greatest: bool
) -> Reduction:
    def extreme_of(parts: Sequence[sp.Expr]) -> sp.Expr:
        rank = len(parts) if greatest else 1
        return Ranked(parts, rank, rank)

    def side(height: Formula) -> Formula:
        """A maximum multiplies the chances of being below a point, and a minimum those of being above it."""
        return height if greatest else show(1) - height

    part = extreme_of(terms)
    (name,) = names_for_parts(problem, targets, [part], "MUW" if greatest else "TVW")
    x = _letter_of_point(problem, targets, name[0].lower())
    letters = {term: _letter_of_term(problem, term) for term in terms}
    cdfs = Counter(ask_once_per_copy(problem.unconditioned, lambda term: CdfOf(term, at=[letters[term]]), terms))
    at_point = sp.Tuple(*(cdf.value for cdf in cdfs)).xreplace(dict.fromkeys(letters.values(), x))
    pieces, written = [], {}
    for case, heights in resolve_branches(at_point, problem.ranges):
        below = [height for height, count in zip(heights, cdfs.values(), strict=True) for _ in range(count)]
        pieces.append(CellIntegral(case, order_statistic_cdf(below, len(terms) if greatest else 1)))
        if not greatest and len(cdfs) <= MOST_WORKED and pieces[-1].value.has(x):
            chances = (show(tidy(1 - height, problem.ranges)) for height in heights)
            powers = (chance if k == 1 else chance**k for chance, k in zip(chances, cdfs.values(), strict=True))
            written[tidy(pieces[-1].value, problem.ranges.assuming(*case))] = side(product(powers))
    formula = piecewise_sum(pieces, problem.ranges, [x]).value
    (variable,) = draw(CDF(x, formula), [name])
    variable.spelling = name_of(problem.names.get(part))

    def working() -> Iterator[Step | Derived[object]]:
        first, is_sample = terms[0], len(cdfs) == 1 and {*problem.variables(*targets)} == {*terms}
        is_quoted = is_sample and first.index and isinstance(first.law, Family) and first.law.cdf(x) is not None
        if is_sample := is_sample and (_has_one_formula(first) or (is_quoted and not first.law.discrete)):
            yield law_on_support(problem.unconditioned, first, first.law, letters[first])
        else:
            yield from list(cdfs)[:MOST_WORKED]
        heads = [applied(Name("F", None if is_sample else problem.show(term)), x) for term in terms]
        every = product(abridged((side(head) for head in heads), MOST_WORKED))
        events = (relation(problem.show(term), "<=" if greatest else ">", x) for term in terms)
        together = applied("P", joined_by("comma", abridged(events, MOST_WORKED)))
        # Terms with one law share the distribution function that was shown for the first.
        factors = side(heads[0]) ** len(terms) if len(cdfs) == 1 else every
        links = side(together), side(factors), with_pieces_written(formula, written), formula
        line = chain(applied(Name("F", show(variable)), x), *links)
        rule = "continuous.greatest" if greatest else "continuous.least"
        yield step(rule, line, quantity=variable.spelling or written_definition(problem, variable, part), point=x)

    others = [term for term in node.terms if term not in terms]
    return by_substitution(problem, targets, {node: extreme_of([variable, *others])}, working)


def _letter_of_point(problem: Problem, targets: tuple[sp.Basic, ...], otherwise: str) -> sp.Symbol:
    """A function that is asked for is found in the letter of its own point."""
    letter = next((target.name for target in targets if target.is_Symbol and not variables_in(target)), otherwise)
    return unused_integration_variable(problem, [target for target in targets if variables_in(target)], letter)


def _letter_of_term(problem: Problem, term: sp.Expr) -> sp.Symbol:
    """A term's functions have one letter in every question, so that a later one can recall them."""
    return unused_integration_variable(problem, [term], term.stem if isinstance(term, Variable) else "x")


def is_about_sorted_sample(problem: Problem, question: Question[Any]) -> bool:
    """Whether it is only about order statistics, of terms that have a density in one formula."""
    nodes = problem.replaceable(question.parts, Ranked)
    if not nodes or problem.has_evidence or not isinstance(term := nodes[0].terms[0], Variable):
        return False
    is_alone = not variables_in(substituted(sp.Tuple(*question.parts), {node: sp.Dummy() for node in nodes}))
    return is_alone and not term.parents and (isinstance(term.law, Family) or _has_one_formula(term))


def replace_order_statistics(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The order statistics that are used become variables with their joint density.

    It needs three or more independent copies with a density, on which no law depends. Elsewhere in the question they
    may occur only symmetrically.
    """
    nodes = problem.replaceable(targets, Ranked)
    for terms in dict.fromkeys(node.terms for node in nodes):
        variables = variables_in(terms)
        copies = all(len(variables_in(term)) == 1 for term in terms) and all(len(v.siblings) == 1 for v in variables)
        alike = (
            copies and len(variables) == len(terms) > 2 and len({exchangeability_key([term]) for term in terms}) == 1
        )
        own = [node for node in nodes if node.terms == terms]
        leaves = alike and parents_in(problem.variables(*targets)).isdisjoint(variables)
        continuous = leaves and not variables[0].law.discrete
        if continuous and (reduction := _replace_order_statistics(problem, targets, terms, own)):
            return reduction
    return None


def _replace_order_statistics(
    problem: Problem, targets: tuple[sp.Basic, ...], terms: sp.Tuple, nodes: list[Ranked]
) -> Reduction | None:
    size, first = len(terms), terms[0]
    masked = substituted(sp.Tuple(problem.condition, *targets), {node: sp.Dummy() for node in nodes})
    places = sorted({place for node in nodes for place in range(node.low, node.high + 1)})
    if whole_sample := not set(variables_in(terms)).isdisjoint(variables_in(masked)):
        # Anything else that is symmetric in the terms is the same function of their order statistics.
        cycle, swap = (*terms[1:], first), (terms[1], first, *terms[2:])
        shuffles = (dict(zip(terms, order, strict=True)) for order in (cycle, swap))
        if not isinstance(first, Variable) or any(substituted(masked, shuffle) != masked for shuffle in shuffles):
            return None
        places = list(range(1, size + 1))
    x = _letter_of_term(problem, first)
    if (found := _law_of_term(problem, first, x)) is None:
        return None
    ((stem, _),) = names_for_parts(problem, targets, [terms] if places[1:] else nodes, "YVWT")
    single = sorted((node for node in nodes if node.low == node.high), key=lambda node: node.low)
    points = [sp.Dummy(point.name, real=True) for point in points_asked(targets, single)]
    if len(points) != len(places):
        several = [sp.Dummy(f"{stem.lower()}{place}", real=True) for place in places]
        points = several if places[1:] else [_letter_of_point(problem, targets, stem)]
    ordered = OrderStatisticsAt(size, places, points, found.value, problem.ranges)
    joint = Density(as_point(points), ordered.density, ordered.region)
    new = draw(joint, [(stem, place if places[1:] else None) for place in places])
    at = dict(zip(places, new, strict=True))
    values = {node: sp.Add(*(at[place] for place in range(node.low, node.high + 1))) for node in nodes}
    values |= dict(zip(terms, new, strict=True)) if whole_sample else {}

    # An order statistic goes on being called X₍ₖ₎, since a letter would mean another in the next question.
    called = [problem.names[node] for node in single if node in problem.names]
    for variable, name in zip(new, called, strict=True) if len(called) == len(new) else ():
        variable.spelling = name

    def working() -> Iterator[Step | Derived[object]]:
        named = listed(abridged(new)) if places[1:] or called else written_definition(problem, new[0], nodes[0])
        yield found
        yield from ordered.steps(listed(new), named)

    return by_substitution(problem, targets, values, working)


def _law_of_term(problem: Problem, term: sp.Expr, x: sp.Symbol) -> Derived[LawOfTerm] | None:
    """The density and the distribution function of a term given its parents, and a region that holds its values."""
    law = term.law if isinstance(term, Variable) else None
    if (isinstance(law, Family) and law.cdf(x) is not None) or _has_one_formula(term):
        return law_on_support(problem.unconditioned, term, term.law, x)
    if variables_in(term)[0].parents or (density := density_if_it_exists(problem.unconditioned, [term], [x])) is None:
        return None
    cdf = problem.unconditioned.solve(CdfOf(term, at=[x]))
    found = [cdf] if isinstance(law, Density) else [cdf, density]
    runs = smooth_intervals(cdf.value, x, problem.ranges)
    rising, *others = (run for run in runs if run.formula.has(x))
    inside = Limits(x, rising.low, rising.high).relations
    height = problem.ranges.assuming(*inside).refined(density.value)
    in_pieces = others or rising.conditions or height.has(sp.Piecewise)
    formulas = (density.value, cdf.value, sp.true) if in_pieces else (height, rising.formula, all_of(inside))
    return Derived(LawOfTerm(x, *formulas), lambda: [*found, step("continuous.same_for_each_term")])


def _has_one_formula(term: sp.Expr) -> bool:
    """Whether it is a variable whose density was given by one formula on one interval."""
    if not (isinstance(term, Variable) and isinstance(law := term.law, Density)) or term.parents or law.dimension > 1:
        return False
    x = sp.Dummy(real=True)
    is_interval = all(isinstance(bound, INEQUALITIES) and x in bound.args for bound in conjuncts(law.support(x)))
    return is_interval and not law.density(x).has(sp.Piecewise, Choice, sp.Abs)


def replace_by_ranks(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """Variables become their ranks, a random permutation. They must be copies with one density, only compared."""
    variables = problem.variables(*targets)
    if not 2 < len(variables) <= MOST_RANKED_VARIABLES or len({variable.law for variable in variables}) > 1:
        return None
    law = variables[0].law
    if law.discrete or not isinstance(law, Family | Density) or law.dimension > 1:
        return None
    relations = problem.replaceable(targets, Relational)
    comparisons = [one for one in relations if all(map(_is_variable_or_order_statistic, one.args))]
    rest = substituted(sp.Tuple(problem.condition, *targets), {one: sp.Eq(sp.Dummy(), 0) for one in comparisons})
    given_tie = problem.condition.has(sp.Eq) and any(comparison.rel_op == "==" for comparison in comparisons)
    if not comparisons or variables_in(rest) or given_tie:
        return None
    names = [(f"R_{v.stem}" if v.index is None else "R", v.index) for v in variables]
    ranks = draw(Draw(range(1, len(variables) + 1)).drawn(len(variables)), names)
    reason = step("continuous.shuffled", variables=listed(abridged(variables)), ranks=listed(abridged(ranks)))
    return by_substitution(problem, targets, dict(zip(variables, ranks, strict=True)), fixed_steps(reason))


def _is_variable_or_order_statistic(side: sp.Basic) -> bool:
    if isinstance(side, Ranked):
        return side.low == side.high and all(map(_is_variable_or_order_statistic, side.terms))
    return isinstance(side, Variable)
