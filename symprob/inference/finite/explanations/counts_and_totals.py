"""The mass functions of counts and totals: binomial, hypergeometric, by inclusion-exclusion or generating functions."""

import math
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
from symprob.derivation.steps import chain, step
from symprob.exact.constants import floor
from symprob.exact.logic import all_of
from symprob.families.discrete import Binomial, EquallyLikely, Hypergeometric
from symprob.families.distribution import Family
from symprob.inference.finite.engine.joint_weights import JointWeights
from symprob.inference.finite.engine.native_values import to_sympy
from symprob.inference.finite.explanations.abridging import abridged_sum, with_gap
from symprob.inference.finite.explanations.known_results import KnownResult, small_table
from symprob.inference.finite.explanations.mass_functions import (
    J,
    K,
    MassFunction,
    Z,
    choose,
    formula_step,
    general_term,
    mass_from_table,
    mass_term,
    probability_that,
)
from symprob.inference.finite.expression_forms import common_urn, indicated_event
from symprob.inference.finite.joint_tables import sorted_weights
from symprob.inference.rules.model_structure import (
    are_exchangeable,
    are_independent,
    exchangeability_key,
    independent_groups,
)
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds import finite as thresholds


def count_mass(known: KnownResult, quantity: sp.Basic, terms: list[sp.Basic]) -> MassFunction | None:
    """The number of events that happen, among independent trials or draws from an urn."""
    events = [indicated_event(term) for term in terms]
    if not quantity.is_Add or None in events:
        return None
    problem, first, urn, trials = known.problem, known.subquestion(events[0]), common_urn(terms), len(terms)
    if trials > thresholds.MOST_EVENTS_BY_CASES and are_matches(terms):
        return _exactly_k_matches(problem, quantity, trials)
    if not are_exchangeable(terms):
        return _exactly_k_events(known, quantity, events) if urn and trials > thresholds.MOST_EVENTS_BY_CASES else None
    if are_independent(terms):
        law: Family = Binomial.of(trials, first.value)
        said = formula_step(problem, quantity, law, "finite.binomial", trials=trials, chance=first.value)
        steps = [*first.steps(), said]
    elif urn:
        words = {"size": urn.size, "successes": urn.size * first.value, "draws": trials}
        law = Hypergeometric.of(*words.values())
        steps = [formula_step(problem, quantity, law, "finite.hypergeometric", **words)]
    else:
        return None
    return MassFunction(steps, mass_term(problem, law), mass_term(problem, law))


def are_matches(terms: Sequence[sp.Basic]) -> bool:
    """Whether this is the matching problem: an urn is emptied, and each term tests its draw for a different item."""
    urn, events = common_urn(terms), [indicated_event(term) for term in terms]
    places = {event.rhs for event in events if isinstance(event, sp.Eq) and isinstance(event.lhs, Variable)}
    return urn is not None and urn.size == len(terms) == len(places) and places == set(urn.values)


def _exactly_k_matches(problem: Problem, quantity: sp.Basic, size: int) -> MassFunction:
    """The matching problem, in which the binomial moment S_j is 1/j!."""
    moment, reciprocal = Name("S", show(J)), quotient(1, function("factorial", J))
    orders = function("factorial", show(size) - J) / function("factorial", size)

    def term(k: sp.Basic) -> Formula:
        series = written_sum(show(-1) ** J / function("factorial", J), J, 0, size - k)
        if k.is_Integer and 0 < size - k <= thresholds.MOST_CASES_WRITTEN:
            sizes = (quotient(1, function("factorial", j)) for j in range(1, size - k + 1))
            series = total([1, *(part if place % 2 else -part for place, part in enumerate(sizes))])
        return series if k == 0 else quotient(1, function("factorial", k)) * series

    general = written_sum(show(-1) ** (show(J) - K) * choose(J, K) * moment, J, K, size)
    steps = [
        step("finite.matches", chain(moment, choose(size, J) * orders, reciprocal), size=size, j=J, chance=orders),
        step("finite.exactly_k", chain(probability_that(problem, quantity, "=", K), general, term(K)), k=K),
    ]
    return MassFunction(steps, term, term)


def _exactly_k_events(known: KnownResult, quantity: sp.Basic, events: list[sp.Basic]) -> MassFunction:
    """The inclusion-exclusion formula in the binomial moments S_j, which come from the engine's table."""
    size, found = len(events), sorted_weights(known.problem, [quantity])
    lines = []
    for j in (1, 2, 3):
        moment, together = found.mean(math.comb(k, j) for (k,) in found.weights), known.subquestion(all_of(events[:j]))
        symmetric = moment == math.comb(size, j) * together.value
        links = [choose(size, j) * together.head, choose(size, j) * together.value] if symmetric else []
        lines.append(chain(Name("S", show(j)), *links, moment))

    def term(k: sp.Basic) -> Formula:
        exponent = show(J) - K if k is K else J - k
        signed = show(-1) ** J if k == 0 else show(-1) ** exponent * choose(J, k)
        return written_sum(signed * Name("S", show(J)), J, k, size)

    moments = step("finite.joint_sums", *lines, Dots(), size=size, j=J)
    return MassFunction(
        [moments, step("finite.exactly_k", general_term(known.problem, quantity, term), k=K)], term, None
    )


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
        body = show(-1) ** J * choose(size, J) * choose(k - least - faces * J + size - 1, size - 1)
        ways = written_sum(body, J, 0, floor((k - least) / faces))
        return quotient(1, show(faces) ** size) * ways

    return MassFunction([*steps, step("finite.dice_coefficient", general_term(problem, quantity, term))], term, term)
