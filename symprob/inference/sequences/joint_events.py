"""Probabilities that several terms all do something: tails of extremes and uniform sums, orders, matches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Name,
    applied,
    function,
    product,
    quotient,
    relation,
    rounded_decimal,
    show,
    show_each,
)
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.constants import is_number
from symprob.exact.derivative import linear_slope
from symprob.exact.infinities import by_pieces
from symprob.exact.logic import FLIPPED, all_of, compare, conjuncts, is_indicator, negation, substituted
from symprob.exact.tidy import tidy
from symprob.families.bounded import Uniform
from symprob.families.discrete import EquallyLikely
from symprob.inference.order_statistics import bounds_on_terms, with_factored_exponents
from symprob.inference.rules.model_structure import are_independent, exchangeability_key
from symprob.inference.sequences.symmetry import lone_term, never_ties
from symprob.model.law_questions import CdfOf, EventQuestion, ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import (
    DistinctCount,
    OrderStatistic,
    SequenceTerm,
    SumOfTerms,
    outermost,
    sequences_in,
)
from symprob.model.variables import variables_in
from symprob.model.written_out import as_variables
from symprob.thresholds.rules import MOST_UNIFORM_SUM_PIECES
from symprob.thresholds.sums_and_integrals import MOST_RANKED_VARIABLES, NORMAL_TABLE_DIGITS


def _solved_for_aggregate(problem: Problem, event: sp.Basic) -> tuple[sp.Expr, str, sp.Expr] | None:
    """The event as one aggregate, a sign and a constant, if it is linear in that and has nothing else random."""
    nodes = set(outermost(event))
    if problem.has_evidence or not event.is_Relational or len(nodes) != 1:
        return None
    node, letter = nodes.pop(), sp.Dummy(real=True)
    gap = (event.lhs - event.rhs).xreplace({node: letter})
    if variables_in(gap) or (slope := linear_slope(gap, letter)) is None:
        return None
    if variables_in(node) != sequences_in(node) or any(variable.parents for variable in variables_in(node)):
        return None
    if not (side := problem.ranges.sign(slope)):
        return None
    return node, event.rel_op if side > 0 else FLIPPED[event.rel_op], sp.expand(-gap.xreplace({letter: 0}) / slope)


def _bounds_on_every_term(problem: Problem, event: sp.Basic) -> list[tuple[OrderStatistic, sp.Basic]] | None:
    """Each extreme with its first summand's bound, if the event only caps maxima and puts floors under minima."""
    bounds = []
    for part in conjuncts(event):
        node, sign, bound = _solved_for_aggregate(problem.unconditioned, part) or (sp.nan, "", sp.nan)
        if not isinstance(node, OrderStatistic) or sign[0] not in "<>" or node.is_least == node.is_greatest:
            return None
        if not node.is_termwise or node.is_weighted:
            return None
        if (sign[0] == "<") != node.is_greatest or not all(term.copies.replacement for term in outermost(node.body)):
            return None
        bounds.append((node, compare(node.at(node.low), sign, bound)))
    return bounds


_TermChances = tuple[Problem, dict[EventQuestion, Any]]
"""A problem, and its questions about single terms whose answers multiply, with how often each occurs."""


def _chances_of_listed_terms(problem: Problem, event: sp.Basic) -> _TermChances | None:
    bounds = bounds_on_terms(event)
    if not bounds or problem.has_evidence or not any(map(is_number, event.args)):
        return None
    if not all(map(variables_in, bounds)) or not are_independent(bounds):
        return None
    if any(variable.law.free_symbols for variable in problem.variables(event)):
        return None
    alike = sp.sift(bounds, lambda bound: exchangeability_key([bound])).values()
    times: dict[EventQuestion, Any] = {ProbabilityOf(group[0]): len(group) for group in alike}
    return (problem, times) if len(times) <= MOST_RANKED_VARIABLES else None


def _chances_at_any_length(problem: Problem, event: sp.Basic, question: EventQuestion) -> _TermChances | None:
    asked, given = _bounds_on_every_term(problem, event), _bounds_on_every_term(problem, problem.condition)
    if not asked or given is None or problem.samples or len({node.args[2:4] for node, _ in asked + given}) > 1:
        return None
    node, (one, known) = asked[0][0], (all_of(bound for _, bound in some) for some in (asked, given))
    # A distribution function is found from that of a term.
    by_cdf = isinstance(question, CdfOf) and question.targets[0] == node and not given
    first, _ = as_variables(outermost(sp.Tuple(one, known)), typical=by_cdf)
    term = substituted(node.at(node.low), first)
    each = CdfOf(term, at=question.points) if by_cdf else ProbabilityOf(substituted(one, first))
    return replace(problem, names={}, condition=substituted(known, first)), {each: node.size}


def tail_of_extreme(problem: Problem, question: EventQuestion) -> Derived[sp.Expr] | None:
    """A maximum of independent terms is below a bound when all of them are, and a minimum above one likewise."""
    for event in (question.event, negation(question.event)):
        if factors := _chances_of_listed_terms(problem, event) or _chances_at_any_length(problem, event, question):
            break
    else:
        return None
    (inner, times), is_every = factors, event == question.event
    singles = [inner.solve(each) for each in times]
    is_turned = not is_every and isinstance(next(iter(times)), CdfOf)

    def combined(chances: Sequence[Any], multiply: Callable[..., Any], one: Any) -> Any:
        own = (one - chance if is_turned else chance for chance in chances)
        every = multiply(chance if k == 1 else chance**k for chance, k in zip(own, times.values(), strict=True))
        return every if is_every else one - every

    def on_piece(chances: list[sp.Expr], _: object) -> sp.Expr:
        found = with_factored_exponents(combined(chances, sp.prod, 1))
        return tidy(found) if sp.Add(*times.values()) in range(MOST_RANKED_VARIABLES + 1) else found

    values = [single.value for single in singles]
    value = by_pieces(on_piece, values, problem.ranges, whole=lambda chance: not chance.has(sp.Piecewise))

    def last() -> Step:
        links = [combined([each.head(inner) for each in times], product, show(1))]
        links += [] if sp.Tuple(*values).has(sp.Piecewise) else [combined(show_each(values), product, show(1))]
        if (solved := _solved_for_aggregate(problem, question.event)) and solved[0] not in question.event.args:
            links.insert(0, problem.head("P", compare(*solved)))
        rule = "continuous.every_term" if is_every else "continuous.some_term"
        rule = "sequences.all_between" if problem.has_evidence or isinstance(event, sp.And) else rule
        bound = _solved_for_aggregate(problem, event)
        said = compare(*bound) if bound and bound[0] not in event.args else event
        links.append(show(value))
        if value.has(sp.erf) and all(map(is_number, (value, *values))):
            chances = [rounded_decimal(chance, NORMAL_TABLE_DIGITS) for chance in values]
            links += [combined(chances, product, show(1)), rounded_decimal(value, NORMAL_TABLE_DIGITS - 1)]
        return step(rule, chain(question.head(problem), *links), event=problem.show(said))

    return Derived(value, lambda: [*singles, last()])


def no_term(problem: Problem, question: EventQuestion) -> Derived[sp.Expr] | None:
    """The chance that an event happens for none of the independent terms, or for all of them, as a power."""
    node, sign, count = _solved_for_aggregate(problem, question.event) or (sp.nan, "", sp.nan)
    if not isinstance(node, SumOfTerms) or not is_indicator(node.body) or sign != "==" or count not in (0, node.size):
        return None
    terms = outermost(node.body)
    if node.is_weighted or not all(isinstance(x, SequenceTerm) and x.index == node.index for x in terms):
        return None
    if not all(x.copies.replacement for x in terms) or not problem.ranges.holds(compare(node.size, ">=", 1)):
        return None
    first = node.at(node.low).condition
    first = negation(first) if count == 0 else first
    each, inner = ProbabilityOf(substituted(first, as_variables(outermost(first))[0])), replace(problem, names={})
    if (found := inner.solve(each)).value.has(sp.Piecewise):
        return None
    value = found.value**node.size
    line = chain(question.head(problem), each.head(inner) ** node.size, value)
    return found.then(value, lambda: step("sequences.every_term_alike", line))


def tail_of_uniform_sum(problem: Problem, question: EventQuestion) -> Derived[sp.Expr] | None:
    """The Irwin-Hall formula for a sum of uniform terms, where the bound leaves it a known number of summands."""
    node, sign, bound = _solved_for_aggregate(problem, question.event) or (sp.nan, "", sp.nan)
    if not isinstance(node, SumOfTerms) or (term := node.lone_term) is None or sign[0] not in "<>":
        return None
    if not isinstance(law := term.copies.law, Uniform) or not problem.ranges.holds(compare(node.size, ">=", 1)):
        return None
    n, (low, high) = node.size, law.bounds()
    x = sp.factor((bound - n * low) / (high - low))
    spans = (k for k in range(MOST_UNIFORM_SUM_PIECES) if problem.ranges.holds(all_of([k <= x, x <= k + 1])))
    if (last := next(spans, None)) is None:
        return None
    corners = [(-1) ** k * sp.expand_func(sp.binomial(n, k)) * (x - k) ** n for k in range(last + 1)]
    below = sp.Add(*corners) / sp.factorial(n)
    value = below if sign[0] == "<" else 1 - below
    return Derived(value, lambda: [step("sequences.uniform_sum", chain(question.head(problem), value), level=x)])


def terms_in_order(problem: Problem, question: EventQuestion) -> Derived[sp.Expr] | None:
    """The chance that no term rises above the one before it, or that none falls below it."""
    node, sign, count = _solved_for_aggregate(problem, question.event) or (sp.nan, "", sp.nan)
    if (sign, count) != ("==", 0) or not isinstance(node, SumOfTerms) or not is_indicator(node.body):
        return None
    test = node.body.condition
    if not test.is_Relational or test.rel_op[0] not in "<>":
        return None
    one, other = test.args
    if not (isinstance(one, SequenceTerm) and isinstance(other, SequenceTerm) and one.sequence == other.sequence):
        return None
    if abs(one.index - other.index) != 1 or one.index.diff(node.index) != 1 or not never_ties(one.copies):
        return None
    terms = node.size + 1
    value = 1 / sp.factorial(terms)
    return Derived(value, lambda: [step("sequences.in_order", chain(question.head(problem), value), count=terms)])


def all_different(problem: Problem, question: EventQuestion) -> Derived[sp.Expr] | None:
    """The birthday problem: the chance that equally likely values all differ, or that some two agree."""
    node, sign, count = _solved_for_aggregate(problem, question.event) or (sp.nan, "", sp.nan)
    if not isinstance(node, DistinctCount) or count != node.size or sign not in ("==", ">=", "<", "!="):
        return None
    term = lone_term(node)
    if term is None or not term.copies.replacement or not isinstance(term.copies.law, EquallyLikely):
        return None
    values = term.copies.population
    differ = sp.binomial(values, count) * sp.factorial(count) / values**count
    head = problem.head("P", compare(node, "==", count))
    counted = step("sequences.all_different", chain(head, differ), count=count, size=values)
    if sign in ("==", ">="):
        return Derived(differ, lambda: [counted])
    line = chain(question.head(problem), show(1) - head, 1 - differ)
    return Derived(1 - differ, lambda: [counted, step("countable.complement", line)])


def number_of_matches(problem: Problem, question: EventQuestion) -> Derived[sp.Expr] | None:
    """The chance that a random order leaves just k of its items in place, by inclusion and exclusion."""
    node, sign, k = _solved_for_aggregate(problem, question.event) or (sp.nan, "", sp.nan)
    if not isinstance(node, SumOfTerms) or not is_indicator(body := node.body):
        return None
    term, n = SequenceTerm(sequences_in(node)[0], node.index), node.size
    copies, matching = term.copies, isinstance(body.condition, sp.Eq) and {*body.condition.args} == {term, node.index}
    shuffled = isinstance(copies.law, EquallyLikely) and not copies.replacement and copies.law.bounds() == (1, n)
    if not (matching and shuffled and node.low == 1 and k.is_integer):
        return None
    some = (sign, k) in ((">", 0), (">=", 1), ("!=", 0))
    k = sp.S.Zero if some else k
    if not (some or sign == "==") or not problem.ranges.holds(compare(k, ">=", 0)):
        return None
    j = sp.Dummy("j", integer=True)
    exactly = sp.Sum((-1) ** j / sp.factorial(j), (j, 0, n - k)) / sp.factorial(k)
    value = problem.ranges.refined(sp.Piecewise((1 - exactly if some else exactly, compare(k, "<=", n)), (0, True)))

    def working() -> list[Step]:
        ways = function("binomial", n, j) * quotient(function("factorial", n - j), function("factorial", n))
        total = chain(Name("S", show(j)), ways, 1 / sp.factorial(j))
        found = relation(applied("P", relation(problem.show(node), "=", k)), "=", exactly)
        return [
            step("sequences.in_place", total, count=j),
            step("sequences.matches", found, *([chain(question.head(problem), value)] if some else []), count=k),
        ]

    return Derived(value, working)
