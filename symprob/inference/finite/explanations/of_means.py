"""Explaining a mean: from a table, as the probability of an event, or as a sum of indicators."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    ClosedForm,
    Formula,
    Name,
    Operator,
    Weighted,
    applied,
    product,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Step, chain, step
from symprob.exact.logic import Choice, Distinct, Ranked, all_of, substituted
from symprob.families.discrete import Binomial
from symprob.inference.finite.engine.joint_weights import JointWeights, NativeValues
from symprob.inference.finite.engine.native_values import to_native, to_sympy
from symprob.inference.finite.explanations.abridging import abridged_sum, is_long_fraction
from symprob.inference.finite.explanations.agreement import confirm_result, unless_inapplicable
from symprob.inference.finite.explanations.known_results import Steps, small_table
from symprob.inference.finite.explanations.mass_functions import choose
from symprob.inference.finite.explanations.of_probabilities import premise_working
from symprob.inference.finite.explanations.of_tables import table_unless_stated
from symprob.inference.finite.explanations.stated_laws import law_given_evidence
from symprob.inference.finite.expression_forms import common_urn, event_of_values, indicated_event
from symprob.inference.finite.joint_tables import event_probability, sorted_weights
from symprob.inference.rules.model_structure import are_exchangeable, are_independent
from symprob.model.moment_questions import in_rising_powers
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in, variables_in
from symprob.thresholds import finite as thresholds


@dataclass(frozen=True)
class _KnownMean:
    """A quantity, and the engine's value for its mean."""

    problem: Problem
    quantity: sp.Expr
    value: sp.Expr

    def final_step(self, rule: str, /, *links: object, result: object, **words: Any) -> Step:
        head = self.problem.head("E", self.quantity)
        confirm_result(self.problem, head, result, self.value)
        return step(rule, chain(head, *links, self.value), **words)


def mean_working(problem: Problem, quantity: sp.Expr, value: sp.Expr) -> Steps:
    known = _KnownMean(problem, quantity, value)
    if not variables_in(quantity):
        return [known.final_step("finite.constant_mean", result=quantity)]
    if (event := _indicated_event(quantity)) is not None:
        last = known.final_step(
            "finite.indicator_mean", problem.head("P", event), result=event_probability(problem, event)
        )
        return [*premise_working(problem, event), last]
    if isinstance(quantity, Distinct) and (steps := _by_indicators_of_values(known, list(quantity.terms))):
        return steps
    with unless_inapplicable():
        if steps := _by_total_expectation(known):
            return steps
    tabulated = _quantities_to_tabulate(problem, quantity)
    with unless_inapplicable():
        return _from_table(known, tabulated, sorted_weights(problem, tabulated))
    return [step("finite.mean_of_cases", chain(problem.head("E", quantity), value))]


def _indicated_event(quantity: sp.Expr) -> sp.Basic | None:
    """The event whose indicator the quantity is: a product of indicators is that of their intersection."""
    factors = [f.base if f.is_Pow and f.exp.is_Integer and f.exp > 0 else f for f in sp.Mul.make_args(quantity)]
    events = [indicated_event(factor) for factor in factors]
    return None if None in events else all_of(events)


def _quantities_to_tabulate(problem: Problem, quantity: sp.Expr) -> list[sp.Basic]:
    """The quantities whose table the mean is best read from: a few variables, or what the outer functions apply to."""
    variables = variables_in(quantity)
    if len(variables) == 1 or (len(variables) == 2 and variables[0].siblings == tuple(variables)):
        with unless_inapplicable():
            small_table(problem, variables, thresholds.MOST_VALUES_LISTED)
            return list(variables)
    factors = list(quantity.args) if quantity.is_Mul else []
    if len(factors) == 2 and set(factors) <= {*problem.names, *variables} and set(factors) != set(variables):
        # The joint table of two quantities that the user has named is the one that a book would use.
        with unless_inapplicable():
            small_table(problem, factors, thresholds.MOST_CASES_WRITTEN)
            return sorted(factors, key=lambda factor: str(problem.show(factor)))
    while not isinstance(quantity, Choice | Ranked | Distinct):
        random = [part for part in quantity.args if variables_in(part)]
        if len(random) != 1:
            break
        quantity = random[0]
    return [quantity] if symbols_in(quantity) <= set(variables) else list(variables)


def _from_table(known: _KnownMean, tabulated: list[sp.Basic], table: JointWeights) -> Steps:
    """The sum, over the table, of the quantity's value times its probability."""
    problem, quantity, keys = known.problem, known.quantity, list(table.weights)

    def at(key: NativeValues, expression: sp.Expr) -> sp.Expr:
        return substituted(expression, dict(zip(tabulated, map(to_sympy, key), strict=True)))

    def term(key: NativeValues) -> Formula:
        if quantity.is_Pow and quantity.base in tabulated:
            factors = [show(at(key, quantity.base)) ** quantity.exp]
        else:
            is_product = quantity.is_Mul and set(quantity.args) == set(tabulated)
            factors = [show(at(key, factor)) for factor in (tabulated if is_product else [quantity])]
        chance = table.chance(table.weights[key])
        is_power_of_symbol = variables_in(quantity.as_base_exp()[1]) and at(key, quantity).free_symbols
        return Weighted((show(chance), *factors)) if is_power_of_symbol else product([*factors, chance])

    steps = table_unless_stated(problem, tabulated)
    nonzero = [key for key in keys if at(key, quantity) != 0] if len(tabulated) == 2 else keys
    numbers = abridged_sum(nonzero or keys, thresholds.MOST_CASES_WRITTEN, term)
    if tabulated == [quantity]:
        return [*steps, known.final_step("finite.mean", numbers, result=table.mean(value for (value,) in keys))]
    short = len(keys) <= thresholds.MOST_TERMS_RECOUNTED
    result = table.mean(to_native(at(key, quantity)) for key in keys) if short else sp.nan
    rule = "finite.mean_of_nonzero" if 0 < len(nonzero) < len(keys) else "finite.mean_of_function"
    last = known.final_step(rule, numbers, result=result, quantity=problem.show(quantity))
    if variables_in(quantity.as_base_exp()[1]) and known.value.free_symbols:
        last = replace(last, lines=(chain(problem.head("E", quantity), numbers, in_rising_powers(known.value)),))
    return [*steps, last]


def _by_total_expectation(known: _KnownMean) -> Steps | None:
    """A case for each of the few values of a binomial variable's one parent."""
    problem, variable = known.problem, known.quantity
    if problem.has_evidence or not isinstance(variable, Variable) or len(variable.parents) != 1:
        return None
    lines, heads, numbers = [], [], []
    for values, probability in small_table(problem, variable.parents, thresholds.MOST_PREMISES_EXPLAINED).items():
        case = problem.given(event_of_values(variable.parents, values))
        if not isinstance(law := law_given_evidence(case, variable), Binomial):
            return None
        lines.append(chain(case.head("E", variable), show(law.n) * law.p, law.mean()))
        heads.append(problem.head("P", case.condition) * case.head("E", variable))
        numbers.append(show(probability) * law.mean())
    return [
        *table_unless_stated(problem, variable.parents),
        step("finite.binomial_means", *lines, variable=variable, parent=variable.parents[0]),
        known.final_step("rules.mean_by_cases", total(heads), total(numbers), result=total(numbers)),
    ]


def _all_among(share: sp.Expr, terms: list[sp.Expr]) -> Formula:
    """The probability that all the trials, or draws from an urn, fall among values that make up this share."""
    urn, size = common_urn(terms), len(terms)
    return choose(urn.size * share, size) / choose(urn.size, size) if urn else show(share) ** size


def variance_of_distinct_count(problem: Problem, count: Distinct, value: sp.Expr) -> Steps | None:
    """The variance of the number of equally likely values that appear, by the indicators of those that do not."""
    terms = list(count.terms)
    if problem.has_evidence or not are_exchangeable(terms) or not (common_urn(terms) or are_independent(terms)):
        return None
    weights = list(sorted_weights(problem, terms[:1]).weights.values())
    if len(set(weights)) > 1 or (size := len(weights)) < 3 or not value.is_Rational:
        return None
    u, v, head = Name("u"), Name("v"), problem.head("Var", count)
    first, second = Name("I", u), Name("I", v)
    one, both = (_all_among(sp.Rational(size - missed, size), terms) for missed in (1, 2))
    pairs = show(size) * (size - 1)
    formula = show(size) * applied("Var", second) + pairs * applied("Cov", first, second)
    numbers = show(size) * (one - one**2) + pairs * (both - one**2)
    square = one**2 if common_urn(terms) else _all_among(sp.Rational(size - 1, size), terms * 2)
    collected = show(size) * one + show(size * (size - 1)) * both - show(size**2) * square
    confirm_result(problem, head, collected, value)
    means = relation(applied("E", second), "=", one), relation(applied("E", first * second), "=", both)
    # A variance has the square of the mean's denominator.
    last = [ClosedForm(collected, value)] if value.q > thresholds.LONGEST_MEAN_DENOMINATOR**2 else []
    by_indicators = relation(problem.show(count), "=", show(size) - Operator("sum", second, v))
    return [
        step("finite.values_missed", by_indicators, v=v, I=second),
        step("finite.pairs_missed", *means, size=len(terms), u=u, v=v),
        step("finite.variance_of_missed", chain(head, formula, numbers, *last, value)),
    ]


def _by_indicators_of_values(known: _KnownMean, terms: list[sp.Expr]) -> Steps | None:
    """A number of different values is the sum, over the values, of the indicator that each appears."""
    problem, urn, size = known.problem, common_urn(terms), len(terms)
    if problem.has_evidence or not are_exchangeable(terms) or not (urn or are_independent(terms)):
        return None
    one_term, v = sorted_weights(problem, terms[:1]), Name("v")
    appearances, chances = [], []
    for p, values in Counter(map(one_term.chance, one_term.weights.values())).items():
        missed = _all_among(1 - p, terms)
        appearances.append(show(values) * (show(1) - missed))
        chances.append(show(1) - missed)
    added = abridged_sum(appearances, 6)
    is_long = not chances[1:] and known.value.is_Rational and known.value.q > thresholds.LONGEST_MEAN_DENOMINATOR
    links = Operator("sum", problem.head("P", Name("A", v)), v), ClosedForm(added, known.value) if is_long else added
    words: dict[str, Any] = {"v": v, "A": Name("A", v)}
    if chances[1:]:
        return [known.final_step("finite.values_seen", *links, result=total(appearances), **words)]
    one = relation(problem.head("P", words["A"]), "=", chances[0])
    last = known.final_step("finite.values_counted", *links, result=total(appearances))
    if is_long and not is_long_fraction(known.value):
        # A longer fraction is printed as a decimal, which is worth keeping.
        last = replace(last, lines=(chain(problem.head("E", known.quantity), *links),))
    return [step("finite.value_drawn" if urn else "finite.value_appears", one, size=size, **words), last]
