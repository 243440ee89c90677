"""Moments that follow from symmetry: of the number of values seen, of records, and of a term given the total."""

from itertools import combinations
from typing import Any

import sympy as sp
from sympy.functions.combinatorial.numbers import stirling

from symprob.derivation.formula import Name, Operator, applied, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import Choice
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Density
from symprob.families.discrete import EquallyLikely
from symprob.families.distribution import Family
from symprob.inference.rules.expectation_rules import nan_if_undefined
from symprob.inference.sequences.power_sums import sum_of_constants
from symprob.model.law_questions import TableOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import Aggregate, DistinctCount, OrderStatistic, SequenceTerm, SumOfTerms
from symprob.model.variables import has_finite_support, variables_in
from symprob.model.written_out import as_variables
from symprob.thresholds.rules import MOST_ORDERED_INDICES, MOST_UNEQUAL_VALUES


def _lone_term(node: Any) -> SequenceTerm | None:
    """The general term, if an aggregate is of one sequence as it was declared, with constant parameters."""
    term = node.body
    return term if isinstance(term, SequenceTerm) and term.index == node.index and not term.sequence.parents else None


def occupancy_moment(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """A power of the number of different values, from the chances that given values are all missed."""
    node, power = quantity.as_base_exp()
    if not isinstance(node, DistinctCount) or problem.has_evidence or power not in range(1, MOST_ORDERED_INDICES + 1):
        return None
    if (term := _lone_term(node)) is None or not term.copies.replacement or not problem.ranges.holds(node.size >= 1):
        return None
    law, orders = term.copies.law, range(int(power) + 1)
    if isinstance(law, EquallyLikely):
        low, high = law.bounds()
        values = high - low + 1
        missed = [sp.ff(values, r) * (1 - r / values) ** node.size for r in orders]
    elif has_finite_support(law):
        chances = list(
            problem.solve(TableOf(*as_variables([SequenceTerm(term.sequence, 1)])[0].values())).value.values()
        )
        if (values := sp.Integer(len(chances))) > MOST_UNEQUAL_VALUES:
            return None
        missed = [
            sp.factorial(r) * sp.Add(*((1 - sum(c)) ** node.size for c in combinations(chances, r))) for r in orders
        ]
    else:
        return None
    # The falling factorial moments of M, the number of values missed, give its powers.
    powers = [sp.Add(*(stirling(k, r) * missed[r] for r in range(k + 1))) for k in orders]
    value = sp.Add(*(sp.binomial(power, k) * values ** (power - k) * (-1) ** k * powers[k] for k in orders))
    value = tidy(value, problem.ranges)

    def working() -> list[Step]:
        unseen = sp.Dummy("M")
        lines = [
            chain(applied("E", sp.ff(unseen, r, evaluate=False).doit() if r > 1 else unseen), missed[r])
            for r in orders[1:]
        ]
        last = chain(problem.head("E", quantity), applied("E", (values - unseen) ** power), value)
        return [step("sequences.missed_values", *lines, count=Name("M")), step("rules.therefore", last)]

    return Derived(value, working)


def mean_of_records(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """How many terms are the greatest, or the least, so far. No two may tie."""
    body = quantity.body if isinstance(quantity, SumOfTerms) and not problem.has_evidence else None
    if not (isinstance(body, Choice) and body.args[1:] == (1, 0) and isinstance(body.condition, sp.Eq)):
        return None
    term, extreme = sorted(body.condition.args, key=lambda side: isinstance(side, OrderStatistic))
    if not isinstance(extreme, OrderStatistic) or _lone_term(extreme) is None or extreme.at(quantity.index) != term:
        return None
    law = term.copies.law
    no_ties = (
        not law.discrete and isinstance(law, Family | Density) if term.copies.replacement else _has_no_repeats(law)
    )
    if (
        not no_ties
        or (extreme.low, extreme.high) != (1, quantity.index)
        or not (extreme.is_least or extreme.is_greatest)
    ):
        return None
    index, low, high = quantity.index, quantity.low, quantity.high
    value = sum_of_constants(1 / index, index, low, high, problem.ranges)
    series = Operator("sum", show(1 / index), show(index), show(low), show(high))
    return Derived(
        value, lambda: [step("sequences.records", chain(problem.head("E", quantity), series, value), index=index)]
    )


def mean_given_total(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of one summand, given that the sum of all has a value that is a symbol."""
    condition, terms = problem.condition, quantity.atoms(SequenceTerm)
    if problem.samples or not isinstance(condition, sp.Eq) or not condition.rhs.is_Symbol or len(terms) != 1:
        return None
    (term,), (scale, total) = terms, condition.lhs.as_independent(SumOfTerms, as_Add=False)
    if not isinstance(total, SumOfTerms) or variables_in(scale, condition.rhs, *total.args[2:], term.index):
        return None
    is_whole = (total.low, total.high) == (1, term.copies.length)
    is_alike = total.index not in total.body.xreplace({SequenceTerm(term.sequence, total.index): term}).free_symbols
    if not (is_whole and is_alike) or total.at(term.index) != quantity or quantity.has(Aggregate):
        return None
    if not is_finite_throughout(nan_if_undefined(problem.unconditioned, MeanOf(quantity)).value):
        return None
    value = condition.rhs / (scale * total.size)
    return Derived(value, lambda: [step("sequences.equal_shares", chain(problem.head("E", quantity), value))])


def _has_no_repeats(law: Any) -> bool:
    return isinstance(law, EquallyLikely) or (not law.free_symbols and all(count == 1 for count in law.weights))
