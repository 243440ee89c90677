"""The mass functions of counts and totals: binomial, hypergeometric, by inclusion-exclusion or generating functions."""

from collections import Counter
from collections.abc import Sequence

import sympy as sp

from symprob.derivation.formula import (
    Dots,
    Formula,
    Name,
    applied,
    function,
    product,
    quotient,
    relation,
    show,
    total,
    written_sum,
)
from symprob.derivation.steps import Step, chain, step
from symprob.exact.constants import floor
from symprob.exact.logic import all_of
from symprob.families.discrete import Binomial, EquallyLikely, Hypergeometric
from symprob.families.distribution import Family
from symprob.families.vectors import Multinomial
from symprob.inference.finite.engine.joint_weights import JointWeights
from symprob.inference.finite.engine.native_values import to_sympy
from symprob.inference.finite.explanations.abridging import abridged_sum, with_gap
from symprob.inference.finite.explanations.known_results import KnownProbability, KnownResult, Steps, small_table
from symprob.inference.finite.explanations.mass_functions import (
    J,
    K,
    MassFunction,
    Z,
    alternating_sum,
    by_adding_masses,
    choose,
    formula_step,
    general_term,
    mass_from_table,
    mass_term,
    probability_that,
)
from symprob.inference.finite.expression_forms import common_urn, compared_quantities, in_model_order, indicated_event
from symprob.inference.finite.joint_tables import event_probability, sorted_weights
from symprob.inference.mass_formula import mass_formula_step
from symprob.inference.rules.model_structure import (
    are_exchangeable,
    are_independent,
    exchangeability_key,
    independent_groups,
)
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds import finite as thresholds


def law_of_count(problem: Problem, quantity: sp.Basic) -> tuple[Family, Step] | None:
    """The law of the number of like events among independent trials or draws, and the step that gives its reason."""
    terms = in_model_order(quantity.args)
    if not quantity.is_Add or None in map(indicated_event, terms) or not are_exchangeable(terms):
        return None
    chance = event_probability(problem, indicated_event(terms[0]), thresholds.PREMISE_EFFORT)
    if are_independent(terms):
        return Binomial.of(len(terms), chance), step("finite.binomial", trials=len(terms), chance=chance)
    if not (urn := common_urn(terms)):
        return None
    words = {"size": urn.size, "successes": urn.size * chance, "draws": len(terms)}
    return Hypergeometric.of(*words.values()), step("finite.hypergeometric", **words)


def _disjoint_outcomes(free: Problem, first: sp.Basic, second: sp.Basic) -> tuple[sp.Expr, ...] | None:
    """The number of independent like trials and the chances of two disjoint outcomes, if the quantities count them."""
    if any(variable.parents for variable in variables_in(first, second)):
        return None
    if isinstance(first, Variable) and isinstance(law := first.law, Multinomial):
        is_other = second != first and second in first.siblings
        return (law.n, law.chances[first.position], law.chances[second.position]) if is_other else None
    if not first.is_Add or not second.is_Add or len(first.args) != len(second.args):
        return None
    trials = list(zip(in_model_order(first.args), in_model_order(second.args), strict=True))
    if any(len(variables_in(*trial)) != 1 or None in map(indicated_event, trial) for trial in trials):
        return None
    if not (are_independent(first.args) and are_exchangeable(first.args) and are_exchangeable(second.args)):
        return None
    events = list(map(indicated_event, trials[0]))
    both, *chances = (event_probability(free, event) for event in (all_of(events), *events))
    return (sp.Integer(len(trials)), *chances) if both == 0 else None


def law_given_other_count(problem: Problem, count: sp.Basic) -> tuple[Binomial, Step] | None:
    """The binomial law of a count among the trials that the given count of a disjoint outcome leaves, and its step."""
    given = problem.condition
    if problem.samples or not isinstance(given, sp.Eq) or not given.rhs.is_Integer:
        return None
    found = _disjoint_outcomes(problem.unconditioned, count, given.lhs)
    if found is None or not all(number.is_Rational and number > 0 for number in found):
        return None
    trials, own, other = found
    if own + other >= 1 or not 0 <= given.rhs < trials - 1:
        return None
    law, name = Binomial.of(trials - given.rhs, own / (1 - other)), problem.show(count)
    share = chain(quotient(own, show(1) - other), law.p)
    words = {"count": name, "other": problem.show(given.lhs), "own": own, "chance": other, "left": law.n}
    named = relation(name, "|", problem.evidence, "~", law.written)
    return law, step("finite.other_trials", share, named, evidence=problem.show(given), trials=trials, **words)


def by_law_given_other_count(asked: KnownProbability) -> Steps | None:
    problem, counts = asked.problem, compared_quantities(asked.event)
    if len(counts) != 1 or (found := law_given_other_count(problem, *counts)) is None:
        return None
    (count,), (law, reason) = counts, found
    name, term = problem.show(count), mass_term(problem, law)
    formula = mass_formula_step(relation(name, "|", problem.evidence), law, K, general_term(problem, name, term))
    return by_adding_masses(asked, count, MassFunction([reason, formula], term, term))


def count_mass(known: KnownResult, quantity: sp.Basic, terms: list[sp.Basic]) -> MassFunction | None:
    """The number of events that happen, among independent trials or draws from an urn."""
    problem = known.problem
    if (
        quantity.is_Add
        and terms[thresholds.MOST_EVENTS_BY_CASES :]
        and are_matches(terms)
        and (urn := common_urn(terms))
    ):
        return _exactly_k_matches(problem, quantity, len(terms), urn.size)
    if (found := law_of_count(problem, quantity)) is None:
        return None
    law, reason = found
    chance = known.subquestion(indicated_event(terms[0])).steps() if isinstance(law, Binomial) else []
    said = formula_step(problem, quantity, law, reason.rule, **reason.words)
    return MassFunction([*chance, said], mass_term(problem, law), mass_term(problem, law))


def are_matches(terms: Sequence[sp.Basic]) -> bool:
    """Whether this is a matching problem: the items of an urn differ, and each term tests its draw for another one."""
    urn, events = common_urn(terms) if terms else None, [indicated_event(term) for term in terms]
    places = {event.rhs for event in events if isinstance(event, sp.Eq) and isinstance(event.lhs, Variable)}
    return urn is not None and set(urn.weights) == {1} and len(terms) == len(places & set(urn.values))


def _exactly_k_matches(problem: Problem, quantity: sp.Basic, size: int, items: sp.Expr) -> MassFunction:
    """The matching problem. If all the items are drawn, the binomial moment S_j is 1/j!."""
    orders = function("factorial", show(items) - J) / function("factorial", items)
    moment, value = Name("S", show(J)), choose(size, J) * orders

    def term(k: sp.Basic) -> Formula:
        if size < items:
            return written_sum(show(-1) ** (J - k) * choose(J, k) * value, J, k, size)
        series = written_sum(show(-1) ** J / function("factorial", J), J, 0, size - k)
        if k.is_Integer and 0 < size - k <= thresholds.MOST_CASES_WRITTEN:
            sizes = (quotient(1, function("factorial", j)) for j in range(1, size - k + 1))
            series = total([1, *(part if place % 2 else -part for place, part in enumerate(sizes))])
        return series if k == 0 else quotient(1, function("factorial", k)) * series

    general = written_sum(show(-1) ** (show(J) - K) * choose(J, K) * moment, J, K, size)
    line = chain(moment, value, quotient(1, function("factorial", J)) if size == items else value)
    steps = [
        step("finite.matches", line, size=size, j=J, chance=orders),
        step("finite.exactly_k", chain(probability_that(problem, quantity, "=", K), general, term(K)), k=K),
    ]
    return MassFunction(steps, term, term)


def _monomial(power: sp.Basic, coefficient: object = 1) -> Formula:
    if power == 0:
        return show(coefficient)
    term = Z if power == 1 else Z**power
    return term if coefficient == 1 else show(coefficient) * term


def _generating_function(problem: Problem, quantity: sp.Basic) -> Formula:
    table = {k: p for (k,), p in small_table(problem, [quantity], thresholds.MOST_VALUES_IN_FACTOR).items()}
    first, *others = table.values()
    if first.is_Rational and all(other == first for other in others):
        return abridged_sum(list(table), 6, _monomial) / len(table)
    return abridged_sum(list(table), 5, lambda k: _monomial(k, table[k]))


def _leading_terms(found: JointWeights) -> Formula:
    """The start of a table's generating function, over a common denominator if its weights are integers."""
    keys, whole = list(found.weights), isinstance(found.total, int)
    terms = []
    for key in keys[:3]:
        terms.append(_monomial(to_sympy(key[0]), found.weights[key] if whole else found.chance(found.weights[key])))
    expansion = total([*terms, Dots()] if len(keys) > 3 else terms)
    return expansion / found.total if whole else expansion


def independent_sum_mass(known: KnownResult, quantity: sp.Basic, terms: list[sp.Basic]) -> MassFunction | None:
    """A sum of independent parts, whose generating functions multiply; for fair dice the coefficient has a formula."""
    problem = known.problem
    parts = [sp.Add(*group) for group in independent_groups(terms)] if quantity.is_Add else []
    if len(list(filter(variables_in, parts))) < 2:
        return None
    found = sorted_weights(problem, [quantity], thresholds.PREMISE_EFFORT)
    copies, examples = (
        Counter(exchangeability_key([part]) for part in parts),
        {exchangeability_key([part]): part for part in parts},
    )
    kinds, many = list(examples), len(examples) > thresholds.MOST_POLYNOMIALS_WRITTEN
    factors = []
    for kind in [*kinds[:2], kinds[-1]] if many else kinds:
        factor = _generating_function(problem, examples[kind])
        factors.append(factor ** copies[kind] if copies[kind] > 1 else factor)
    line = relation(applied("G", Z), "=", product(with_gap(factors) if many else factors), "=", _leading_terms(found))
    steps = [step("finite.generating", line, k=K, power=Z**K, quantity=problem.show(quantity))]
    die = parts[0].law if isinstance(parts[0], Variable) and len(kinds) == 1 else None
    if not isinstance(die, EquallyLikely) or parts[0].parents:
        return mass_from_table(problem, quantity, steps)
    size, faces, least = len(parts), die.size(), len(parts) * die.bounds()[0]

    def term(k: sp.Basic) -> Formula:
        def ways(j: sp.Expr) -> list[Formula]:
            totals = choose(k - least - faces * j + size - 1, size - 1)
            return [totals] if j == 0 else [choose(size, j), totals]

        return quotient(1, show(faces) ** size) * alternating_sum(ways, floor((k - least) / faces))

    return MassFunction([*steps, step("finite.dice_coefficient", general_term(problem, quantity, term))], term, term)
