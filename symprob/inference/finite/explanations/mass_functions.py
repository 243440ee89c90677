"""Explaining an event about one quantity, by adding up the terms of its mass function."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation import formula
from symprob.derivation.formula import (
    ClosedForm,
    Dots,
    Formula,
    Listed,
    Name,
    Operator,
    function,
    product,
    quotient,
    relation,
    show,
    written_sum,
)
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import conjuncts, negation
from symprob.families.discrete import Bernoulli, BetaBinomial, Binomial, EquallyLikely, Hypergeometric
from symprob.families.distribution import Distribution, components_of
from symprob.families.listed_laws import Table
from symprob.families.vectors import Multinomial
from symprob.inference.finite.binomial_tails import binomial_span, long_binomial_law
from symprob.inference.finite.engine.circuit import Circuit
from symprob.inference.finite.engine.joint_weights import joint_weights
from symprob.inference.finite.engine.native_values import to_native, to_sympy
from symprob.inference.finite.explanations.abridging import (
    abridged_sum,
    is_long_fraction,
    rounded_if_long,
    written_point,
    written_terms,
)
from symprob.inference.finite.explanations.agreement import evaluate_formula
from symprob.inference.finite.explanations.item_wording import can_be_listed
from symprob.inference.finite.explanations.known_results import KnownProbability, Steps
from symprob.inference.finite.expression_forms import event_of_values
from symprob.inference.finite.joint_tables import event_probability, has_shorter_complement, sorted_weights
from symprob.inference.mass_formula import mass_formula_step, values_of_count
from symprob.inference.tails import written_density
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.finite import MOST_FACTORS_WRITTEN, MOST_UNIFORM_VALUES_WRITTEN, MOST_VALUES_WRITTEN

J, K, Z = sp.Symbol("j", integer=True), sp.Symbol("k", integer=True), Name("z")
MassTerm = Callable[[sp.Basic], Formula]
"""The probability of a value, as it is written."""


class MassFunction(NamedTuple):
    """The steps that give a quantity's mass function, and its `term` as they write it.

    `arithmetic` is the term with nothing left out, or None if the steps give a method but no formula to work out.
    `in_symbols` is the term as a difference of the probabilities that the steps give, if they give no mass.
    """

    steps: Sequence[Step | Derived[Any]]
    term: MassTerm
    arithmetic: MassTerm | None
    in_symbols: MassTerm | None = None


def mass_from_table(problem: Problem, quantity: sp.Basic, steps: Sequence[Step]) -> MassFunction:
    """A mass function whose terms are read from the engine's table."""
    found = sorted_weights(problem, [quantity])
    return MassFunction(steps, lambda value: show(found.chance(found.weights[to_native(value),])), None)


def choose(items: object, chosen: object) -> Formula:
    return function("binomial", items, chosen)


def alternating_sum(factors: Callable[[sp.Expr], list[Formula]], last: sp.Basic) -> Formula:
    """The sum of (−1)ʲ times some factors, for j from 0 to `last`; term by term if those are few."""
    if not last.is_Integer or last >= MOST_FACTORS_WRITTEN:
        return written_sum(product([show(-1) ** J, *factors(J)]), J, 0, last)
    sizes = (product(factors(sp.Integer(j))) for j in range(last + 1))
    return formula.total(-size if j % 2 else size for j, size in enumerate(sizes))


def probability_that(problem: Problem, quantity: object, sign: str, value: object) -> Formula:
    """P(quantity sign value), with the evidence after its bar. A point is given coordinate by coordinate."""
    if sign == "=" and isinstance(quantity, Listed) and isinstance(value, Listed) and Dots() not in value.items:
        equations = (relation(name, "=", own) for name, own in zip(quantity.items, value.items, strict=True))
        return problem.head("P", formula.joined_by("comma", equations))
    return problem.head("P", relation(problem.show(quantity), sign, value))


def mass_term(problem: Problem, law: Distribution) -> MassTerm:
    """The law's formula, with a value in the place of its variable."""

    def term(k: sp.Basic) -> Formula:
        if isinstance(law, Binomial):
            return product([choose(law.n, k), show(law.p) ** k, show(1 - law.p) ** (law.n - k)])
        if isinstance(law, Hypergeometric):
            ways = choose(law.successes, k) * choose(law.population - law.successes, law.draws - k)
            return ways / choose(law.population, law.draws)
        if isinstance(law, BetaBinomial):
            return written_density(law, k)
        if isinstance(law, Multinomial):
            orders = quotient(function("factorial", law.n), product(function("factorial", count) for count in k))
            return product([orders, *(show(p) ** count for p, count in zip(law.chances, k, strict=True))])
        return show(Circuit(problem.ranges).mass(law, k) if isinstance(law, Table) else law.density(k))

    return term


def _long_span(problem: Problem, quantity: sp.Basic, event: sp.Basic) -> range | None:
    """The values in the event, if it only puts bounds on a binomial variable that is too long to tabulate."""
    if not long_binomial_law(quantity) or not event.has(quantity) or problem.samples:
        return None
    span = binomial_span(problem.given(event).condition)
    return span and span.values


def _values_in(problem: Problem, quantity: sp.Basic, event: sp.Basic) -> list[sp.Basic]:
    """The values of the quantity at which the event happens."""
    if (span := _long_span(problem, quantity, event)) is not None:
        return list(map(sp.Integer, span))
    parts, within = components_of(quantity), problem.given(event)
    keys = sorted_weights(within, parts).weights if joint_weights(within, parts).weights else ()
    return [to_sympy(key if len(parts) > 1 else key[0]) for key in keys]


def _total_of_terms(
    problem: Problem, quantity: sp.Basic, event: sp.Basic, law: MassFunction, values: list[sp.Basic]
) -> Formula:
    """The sum of the terms for the event's values: the written ones by their formula, the rest by the engine."""
    if _long_span(problem, quantity, event) is not None:
        # The engine's own method here is to add up the formula's terms.
        return show(event_probability(problem, event))
    terms = {value: law.arithmetic(value) for value in written_terms(values, MOST_VALUES_WRITTEN) if law.arithmetic}
    if left_out := [components_of(value) for value in values if value not in terms]:
        joint = sorted_weights(problem.given(event), components_of(quantity)).joint_probability(left_out)
        return formula.total([*terms.values(), quotient(joint, joint_weights(problem).evidence)])
    return formula.total(terms.values())


def _are_consecutive(values: Sequence[sp.Basic]) -> bool:
    return all(value.is_Integer for value in values) and values[-1] - values[0] == len(values) - 1


def _sum_over(problem: Problem, name: Formula, term: MassTerm, values: Sequence[sp.Basic]) -> list[Formula]:
    """The sum of the values' probabilities in symbols and then, unless it would be too long, in numbers."""
    # Dots across the gap between two tails would seem to stand for the values in it.
    cuts = (k for k in range(1, len(values)) if values[k] - values[k - 1] != 1)
    if len(values) > 4 and all(value.is_Integer for value in values) and len(gaps := list(cuts)) == 1:
        tails = (_sum_over(problem, name, term, tail) for tail in (values[: gaps[0]], values[gaps[0] :]))
        return [formula.total(links) for links in zip(*tails, strict=False)]
    if len(values) > 3 and _are_consecutive(values):
        general = probability_that(problem, name, "=", K)
        heads: Formula = written_sum(general, Name("k"), values[0], values[-1])
    else:
        heads = abridged_sum(
            values, 4, lambda value: probability_that(problem, name, "=", written_point(components_of(value)))
        )
    if len(values) > MOST_VALUES_WRITTEN and any(isinstance(node, Operator) for node in term(values[0]).walk()):
        return [heads]
    return [heads, abridged_sum(values, MOST_VALUES_WRITTEN, term)]


def _as_range(problem: Problem, quantity: sp.Basic, event: sp.Basic, values: Sequence[sp.Basic]) -> list[Formula]:
    """The probability of a run of whole values, if the event does not plainly bound the quantity by a fraction."""
    is_plain = quantity in event.args and any(side.is_Rational for side in event.args)
    if not event.is_Relational or is_plain or not values[1:] or not _are_consecutive(values):
        return []
    return [problem.head("P", relation(values[0], "<=", problem.show(quantity), "<=", values[-1]))]


def by_adding_masses(
    asked: KnownProbability, quantity: sp.Basic, law: MassFunction, *, complement: bool = True
) -> Steps:
    """The law's steps, and the sum over the event's values; or 1 less that over the others, if they are far fewer."""
    problem, event, opposite = asked.problem, asked.event, negation(asked.event)
    name = written_point(quantity) if isinstance(quantity, sp.Tuple) else problem.show(quantity)
    by_complement = has_shorter_complement(event)
    values = _values_in(problem, quantity, opposite if by_complement else event)
    may_be_fewer = complement and len(values) > 1 and not isinstance(quantity, sp.Tuple)
    if may_be_fewer and not by_complement and not has_shorter_complement(opposite):
        others = _values_in(problem, quantity, opposite)
        if 0 < 2 * len(others) <= len(values):
            by_complement, values = True, others
    result = _total_of_terms(problem, quantity, opposite if by_complement else event, law, values)
    if not values and not by_complement:
        return [asked.final_step("finite.no_values", result=result, quantity=name, event=asked.event_in_words)]
    if len(values) == 1 and not by_complement:
        last = _one_value_step(asked, quantity, law, values[0], result)
        stated = relation(probability_that(problem, quantity, "=", values[0]), "=", law.term(values[0]))
        if law.steps and isinstance(own := law.steps[-1], Step) and own.lines == (stated,):
            # The law's step is about this very value, and only its arithmetic is left.
            return [*law.steps[:-1], replace(own, lines=last.lines)]
        return [*law.steps, last]
    links = [*_as_range(problem, quantity, event, values), *_sum_over(problem, name, law.term, values)]
    links += _terms_as_numbers(law, values)
    if by_complement:
        links = [show(1) - link for link in links]
        last = asked.final_step("finite.other_values", *links, result=show(1) - result, quantity=name)
    else:
        last = asked.final_step("finite.some_values", *links, result=result, quantity=name, event=asked.event_in_words)
    if is_long_fraction(asked.value):
        last = replace(last, lines=(chain(asked.head, *links, rounded_if_long(asked.value)),))
    elif not by_complement and (unexpanded := _terms_in_symbols(law, values, asked.value)):
        last = replace(last, lines=(chain(asked.head, *links, unexpanded),))
    return [*law.steps, last]


def _terms_in_symbols(law: MassFunction, values: Sequence[sp.Basic], value: sp.Expr) -> Formula | None:
    """The sum of a few terms such as 10p(1 − p)⁹, if adding them up has given a polynomial with more terms."""
    longest = max((len(part.args) for part in value.atoms(sp.Add)), default=0)
    if law.arithmetic is None or not value.free_symbols or not 1 < len(values) <= min(MOST_VALUES_WRITTEN, longest - 2):
        return None
    return ClosedForm(formula.total(evaluate_formula(law.arithmetic(each)) for each in values), value)


def _terms_as_numbers(law: MassFunction, values: Sequence[sp.Basic]) -> list[Formula]:
    """The sum with each term worked out, if there are a few and they are numbers."""
    if law.arithmetic is None or not 1 < len(values) <= MOST_VALUES_WRITTEN:
        return []
    terms = [evaluate_formula(law.arithmetic(value)) for value in values]
    if not all(term.is_Rational for term in terms):
        return []
    return [formula.total(map(rounded_if_long, terms) if is_long_fraction(sp.Add(*terms)) else terms)]


def _one_value_step(
    asked: KnownProbability, quantity: sp.Basic, law: MassFunction, value: sp.Basic, result: Formula
) -> Step:
    """One term of the mass function. An event that is not written as that value is first said to be it."""
    problem, event, term = asked.problem, asked.event, law.term(value)
    if event == event_of_values(components_of(quantity), components_of(value)) or (
        isinstance(event, sp.Eq) and set(event.args) == {quantity, value}
    ):
        if law.in_symbols:
            return asked.final_step("finite.as_difference", law.in_symbols(value), term, result=result)
        return asked.final_step("finite.at_value" if law.steps else "countable.mass", term, result=result)
    name = written_point([problem.show(part) for part in components_of(quantity)])
    words = {"event": asked.event_in_words, "quantity": name, "value": written_point(components_of(value))}
    return asked.final_step("finite.one_value", term, result=result, **words)


def general_term(problem: Problem, quantity: object, term: MassTerm) -> Formula:
    """The line P(quantity = k) = term."""
    return relation(probability_that(problem, quantity, "=", K), "=", term(K))


def formula_step(problem: Problem, quantity: sp.Basic, law: Distribution, rule: str, **words: Any) -> Step:
    """The step that names the quantity's law and gives its formula."""
    given = ["|", problem.evidence] if problem.supposed else []
    named = relation(problem.show(quantity), *given, "~", law.written)
    line, values = general_term(problem, quantity, mass_term(problem, law)), values_of_count(law, K)
    return step(rule, named, formula.listed([line, values]) if values else line, **words)


def family_step(problem: Problem, variable: Variable, law: Distribution) -> Step:
    """The formula of a variable's own law, whose parameters the evidence may have fixed."""
    if variable.parents:
        return formula_step(problem, variable, law, "finite.family_given", condition=problem.evidence)
    return family_formula_step(problem, variable, law)


def family_formula_step(problem: Problem, variable: sp.Basic, law: Distribution) -> Step:
    line = general_term(problem, problem.show(variable), mass_term(problem, law))
    return mass_formula_step(problem.show(variable), law, K, line)


def by_law(asked: KnownProbability, quantity: sp.Basic, law: Distribution) -> Steps:
    """The explanation from a law that has no random parameters."""
    problem, term = asked.problem, mass_term(asked.problem, law)
    if isinstance(law, EquallyLikely):
        return _by_counting_values(asked, quantity, law.size())
    if not isinstance(law, Table | Bernoulli) and not (isinstance(law, Binomial) and law.n == 1):
        event = asked.event
        is_likelihood = asked.depth and isinstance(event, sp.Eq) and event.lhs == quantity and quantity.parents
        if is_likelihood and _values_in(problem, quantity, event) == [event.rhs]:
            return [asked.final_step("finite.at_value_given", term(event.rhs), variable=quantity)]
        steps = [] if isinstance(law, Multinomial) else [family_step(problem, quantity, law)]
        return by_adding_masses(asked, quantity, MassFunction(steps, term, term))
    if len(values := _values_in(problem, quantity, asked.event)) != 1:
        return by_adding_masses(asked, quantity, MassFunction([], term, term), complement=False)
    point = written_point(components_of(values[0]))
    name = written_point(quantity) if isinstance(quantity, sp.Tuple) else quantity
    is_plain = all(isinstance(part, sp.Eq) and part.lhs.is_Symbol for part in conjuncts(asked.event))
    links = [] if is_plain and not asked.is_named else [probability_that(problem, name, "=", point)]
    last = asked.final_step("finite.by_model", *links, result=term(values[0]))
    if (stated := law.generating_function) and stated.letter == "G":
        last = step("finite.coefficient", *last.lines, power=show(stated.point) ** values[0])
    # The model has just been stated, so a larger explanation reads such a number from it.
    is_stated = not asked.is_named and (is_plain or not isinstance(asked.event, sp.And))
    return [] if asked.depth and is_stated else [last]


def _by_counting_values(asked: KnownProbability, quantity: sp.Basic, size: sp.Expr) -> Steps:
    """The share of a variable's equally likely values that are in the event."""
    problem, name = asked.problem, asked.problem.show(quantity)
    if has_shorter_complement(asked.event):
        favourable = size - len(joint_weights(problem.given(negation(asked.event)), [quantity]).weights)
    else:
        favourable = len(joint_weights(problem.given(asked.event), [quantity]).weights)
    if size == favourable == 1 and asked.depth:
        return []
    share, words = quotient(favourable, size), {"quantity": name, "event": asked.event_in_words}
    if favourable == 0:
        last = asked.final_step("finite.no_values", result=share, **words)
    elif size > MOST_UNIFORM_VALUES_WRITTEN:
        last = asked.final_step("finite.uniform_count", share, size=size, favourable=favourable, **words)
    else:
        last = equally_likely_step(asked, quantity, _values_in(problem, quantity, asked.event), size)
    is_obvious = favourable <= 1 and not any(variable.parents for variable in variables_in(quantity))
    return [] if asked.depth and is_obvious and not asked.is_named else [last]


def equally_likely_step(asked: KnownProbability, quantity: sp.Basic, values: Sequence[sp.Basic], size: sp.Expr) -> Step:
    """The step that lists an event's values, among so many that are equally likely, and takes their share."""
    problem, words = asked.problem, {"quantity": asked.problem.show(quantity), "size": size}
    if size == 1:
        return asked.final_step("finite.by_model", result=len(values))
    share, event = quotient(len(values), size), asked.event_in_words
    if not can_be_listed(values, 8):
        return asked.final_step("finite.uniform_count", share, event=event, favourable=len(values), **words)
    listing = ("in", formula.listed(formula.abridged(values, 8), "{}")) if values[1:] else ("=", values[0])
    given = {"evidence": problem.evidence} if problem.has_evidence else {}
    rule = "finite.equally_likely_given" if given else "finite.equally_likely"
    return asked.final_step(rule, probability_that(problem, quantity, *listing), share, **words, **given)
