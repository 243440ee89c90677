"""The mass functions of order statistics and of the number of different values, as a book derives them."""

import math

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Operator,
    abridged,
    applied,
    product,
    quotient,
    relation,
    show,
    written_sum,
)
from symprob.derivation.steps import chain, step
from symprob.exact.logic import Distinct, Ranked, compare
from symprob.families.discrete import EquallyLikely
from symprob.inference.finite.explanations.agreement import evaluate_formula
from symprob.inference.finite.explanations.known_results import KnownProbability, KnownResult
from symprob.inference.finite.explanations.mass_functions import (
    J,
    K,
    MassFunction,
    MassTerm,
    Z,
    alternating_sum,
    choose,
    general_term,
    mass_from_table,
    probability_that,
)
from symprob.inference.finite.expression_forms import common_urn, compared_quantities
from symprob.inference.finite.joint_tables import sorted_weights
from symprob.inference.rules.model_structure import are_exchangeable, are_independent
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.finite import LARGEST_EXACT_DENOMINATOR, MOST_FACTORS_WRITTEN


def numbered_draws_mass(known: KnownResult, quantity: sp.Basic, terms: list[sp.Basic]) -> MassFunction | None:
    """An order statistic of draws from items that are numbered in a row."""
    if not isinstance(quantity, Ranked) or quantity.low != quantity.high or not (urn := common_urn(terms)):
        return None
    if not all(isinstance(term, Variable) for term in terms) or not all(value.is_Integer for value in urn.values):
        return None
    first, last, size = min(urn.values), max(urn.values), len(terms)
    if set(urn.weights) != {1} or last - first + 1 != len(urn.values):
        return None
    below, above = quantity.low - 1, size - quantity.low

    def term(k: sp.Basic) -> Formula:
        sides = ((k - first, below), (last - k, above))
        return product(choose(items, chosen) for items, chosen in sides if chosen) / choose(urn.size, size)

    rule = "finite.ranked_draw" if below and above else "finite.greatest_draw" if below else "finite.least_draw"
    words = {"k": K, "size": size, "items": urn.size, "below": below, "above": above}
    within = relation(K, "=", show(abridged(range(first + below, last - above + 1), 4)))
    return MassFunction([step(rule, show([general_term(known.problem, quantity, term), within]), **words)], term, term)


def order_statistic_mass(known: KnownResult, quantity: sp.Basic, terms: list[sp.Basic]) -> MassFunction | None:
    """An order statistic of independent copies, or the least or greatest of draws from an urn."""
    if not isinstance(quantity, Ranked) or not are_exchangeable(terms):
        return None
    problem, size, place, urn = known.problem, len(terms), quantity.low, common_urn(terms)
    outermost = place == quantity.high and place in (1, size)
    if not (are_independent(terms) or (urn and outermost)):
        return None
    if place != quantity.high:
        return _total_of_kept_terms(problem, quantity, terms) if place == 1 or quantity.high == size else None
    within, beyond = (">=", ">") if place == 1 else ("<=", "<")
    one, bounded = (relation(problem.show(subject), within, K) for subject in (terms[0], quantity))
    head, single = problem.head("P", bounded), problem.head("P", one)

    def term(k: sp.Basic) -> Formula:
        now, before = (known.subquestion(compare(terms[0], sign, k)).value for sign in (within, beyond))
        if urn:
            return (choose(urn.size * now, size) - choose(urn.size * before, size)) / choose(urn.size, size)
        return share(now) ** size - share(before) ** size if before else share(now) ** size

    def share(chance: sp.Expr) -> Formula:
        """A die's favourable faces over all its faces."""
        law = terms[0].law if isinstance(terms[0], Variable) and not terms[0].parents else None
        faces = law.size() if isinstance(law, EquallyLikely) and not problem.has_evidence else sp.nan
        return quotient(chance * faces, faces) if faces.is_Integer and chance != 1 else show(chance)

    def in_symbols(k: sp.Basic) -> Formula:
        nearest = (within, k + (1 if place == 1 else -1)) if terms[0].is_integer and k.is_Integer else (beyond, k)
        return probability_that(problem, quantity, within, k) - probability_that(problem, quantity, *nearest)

    if urn:
        held = Name("m", show(K))
        line = relation(head, "=", choose(held, size) / choose(urn.size, size))
        return MassFunction(
            [step("finite.extreme_draw", line, event=bounded, size=size, held=held, one=one)], term, term, in_symbols
        )
    if outermost:
        rule = "finite.least" if place == 1 else "finite.greatest"
        return MassFunction([step(rule, relation(head, "=", single**size), k=K)], term, term, in_symbols)
    exactly = choose(size, J) * single**J * (show(1) - single) ** (size - J)
    line = relation(head, "=", written_sum(exactly, J, place, size))
    return mass_from_table(problem, quantity, [step("finite.order_statistic", line, place=place, k=K)])


def _total_of_kept_terms(problem: Problem, quantity: Ranked, terms: list[sp.Basic]) -> MassFunction:
    """The generating function of the total of the highest or lowest terms."""
    size, kept = len(terms), quantity.high - quantity.low + 1
    v, m, x = (sp.Symbol(name, integer=True) for name in "vmx")
    better, worse = ("<", ">") if quantity.low == 1 else (">", "<")
    beating, tying = applied(Name("B", show(v)), Z), Name("w", show((v, J)))
    at_x, at_v, past_v = (probability_that(problem, terms[0], *test) for test in (("=", x), ("=", v), (worse, v)))
    ties = choose(size - J, m) * at_v**m * past_v ** (size - J - m)
    given_j = choose(size, J) * beating**J * Z ** (v * (kept - J)) * tying
    given_v = written_sum(given_j, J, 0, kept - 1)
    lines = (
        relation(applied("G", Z), "=", Operator("sum", given_v, show(v))),
        relation(beating, "=", Operator("sum", at_x * Z**x, relation(x, better, v))),
        relation(tying, "=", written_sum(ties, m, kept - J, size - J)),
    )
    said = step("finite.kept", *lines, size=size, kept=kept, v=v, j=J, m=m, quantity=problem.show(quantity))
    return mass_from_table(problem, quantity, [said])


def _sequences_showing_all(values: sp.Expr, size: int) -> Formula:
    """The number of sequences of some values that leave none of them out, by inclusion and exclusion."""

    def ways(missed: sp.Expr) -> list[Formula]:
        sequences = (show(values - missed) if missed.is_Integer else show(values) - missed) ** size
        return [sequences] if missed == 0 else [choose(values, missed), sequences]

    # No sequence misses every value, so a sum that is written out has no term for that.
    return alternating_sum(ways, values - 1 if values in range(1, MOST_FACTORS_WRITTEN + 1) else values)


def _one_count(problem: Problem, event: sp.Eq, size: int, values: int, general: MassTerm) -> MassFunction | None:
    """That just a few values appear: the ways to choose them, times the sequences that show them all."""
    count = event.rhs
    if count not in range(2, min(size - 1, values, MOST_FACTORS_WRITTEN) + 1):
        return None
    sequences = _sequences_showing_all(count, size)
    if (number := evaluate_formula(sequences)) > LARGEST_EXACT_DENOMINATOR:
        return None
    choices, outcomes = choose(values, count), show(values) ** size

    def term(k: sp.Basic) -> Formula:
        if k != count:
            return general(k)
        return (choices * number if count < values else show(number)) / outcomes

    line = relation(probability_that(problem, event.lhs, "=", count), "=", term(count))
    counted = step("finite.showing_all", chain(sequences, number), size=size, count=count)
    if count == values:
        return MassFunction([counted, step("finite.classical", line)], term, term)
    return MassFunction([counted, step("finite.values_chosen", line, choices=choices, outcomes=outcomes)], term, term)


def distinct_count_mass(known: KnownResult, quantity: sp.Basic, terms: list[sp.Basic]) -> MassFunction | None:
    """The number of different values among fair dice: the birthday and occupancy problems."""
    if not isinstance(quantity, Distinct) or not (are_independent(terms) and are_exchangeable(terms)):
        return None
    problem, size = known.problem, len(terms)
    weights = list(sorted_weights(problem, terms[:1]).weights.values())
    if any(weight != weights[0] for weight in weights):
        return None
    values = len(weights)

    def term(k: sp.Basic) -> Formula:
        if k == size:
            return product(abridged(range(values, values - size, -1))) / show(values) ** size
        return quotient(choose(values, k), show(values) ** size) * _sequences_showing_all(k, size)

    event = known.event if isinstance(known, KnownProbability) else None
    if isinstance(event, sp.Eq) and event.lhs == quantity and (law := _one_count(problem, event, size, values, term)):
        return law
    if size <= values and isinstance(known, KnownProbability) and singles_out_greatest_value(known, quantity):
        line = relation(probability_that(problem, quantity, "=", size), "=", term(sp.Integer(size)))
        said = step("finite.all_different", line, size=size, values=values)
    else:
        said = step("finite.occupancy", general_term(problem, quantity, term), k=K, size=size, values=values)
    return MassFunction([said], term, lambda k: show(math.perm(values, size)) / values**size if k == size else term(k))


def singles_out_greatest_value(asked: KnownProbability, quantity: sp.Basic) -> bool:
    """Whether the event, or its opposite, is that the quantity takes its greatest value."""
    if compared_quantities(asked.event) != [quantity]:
        return False
    *at_others, at_greatest = (holds for _, holds in sorted_weights(asked.problem, [quantity, asked.event]).weights)
    return at_greatest not in at_others
