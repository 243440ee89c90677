"""Explanations by the rules for complements, unions, intersections and conditions."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import sympy as sp

from symprob.derivation.formula import abridged, listed, product, quotient, show, total
from symprob.derivation.steps import Role, derived_by
from symprob.exact.logic import all_of, compare, conjuncts, negation
from symprob.inference.finite.explanations.abridging import with_gap, written_terms
from symprob.inference.finite.explanations.known_results import (
    KnownProbability,
    Steps,
    given_first,
    in_written_order,
    uses_joint_probability,
)
from symprob.inference.finite.explanations.stated_laws import law_given_evidence, stated_by_model
from symprob.inference.finite.explanations.total_probability import has_long_chain
from symprob.inference.finite.expression_forms import compared_quantities, in_model_order, is_neither
from symprob.inference.rules.model_structure import (
    are_independent,
    exchangeability_key,
    independent_groups,
    parents_in,
    underlying_draws,
)
from symprob.model.variables import variables_in
from symprob.thresholds.finite import (
    MOST_EVENTS_BY_CHAIN_RULE,
    MOST_FACTORS_WRITTEN,
    MOST_PREMISES_EXPLAINED,
    MOST_VARIABLES_BY_CASES,
)


def _premise_steps(premises: Sequence[KnownProbability]) -> Steps:
    """The explanations of the first few premises that are not alike."""
    different = {
        exchangeability_key([premise.event, premise.problem.condition]): premise for premise in reversed(premises)
    }
    first = list(reversed(different.values()))[:MOST_PREMISES_EXPLAINED]
    return [said for premise in first for said in premise.steps()]


def by_dropping_condition(asked: KnownProbability) -> Steps | None:
    """A condition that is independent of the event may be dropped."""
    problem = asked.problem
    if problem.samples or underlying_draws(asked.event) & underlying_draws(problem.condition):
        return None
    alone = asked.subquestion(asked.event, problem.unconditioned)
    before, last = alone.steps(), asked.final_step("finite.irrelevant", alone.head, result=alone.value)
    return [*before, last] if before or not asked.depth else []


def by_conditional_definition(asked: KnownProbability) -> Steps | None:
    """A conditional probability is the joint probability over that of the condition."""
    problem, free = asked.problem, asked.problem.unconditioned
    if problem.samples:
        return None
    outside = all_of([asked.event, negation(problem.condition)])
    is_proper = asked.event != problem.condition and asked.value != 0
    inside = is_proper and replace(asked, problem=free).cheap_probability(outside) == 0
    below = asked.subquestion(problem.condition, free)
    above = asked.subquestion(asked.event, free) if inside else asked.with_condition(asked.event)
    links = quotient(above.head, below.head), quotient(above.value, below.value)
    words = {"event": problem.show(asked.event), "given": problem.show(problem.condition)} if inside else {}
    rule = "inference.event_inside" if inside else "finite.conditional"
    return [*below.steps(), *above.steps(), asked.final_step(rule, *links, role=Role.FROM_JOINT, **words)]


def by_union_rules(asked: KnownProbability) -> Steps | None:
    """By adding exclusive events, by inclusion and exclusion, or as the complement of "none of them"."""
    event = asked.event
    if not isinstance(event, sp.Or) or len(compared_quantities(event)) < 2:
        return None
    if len(event.args) <= MOST_FACTORS_WRITTEN:
        events = in_written_order(asked.problem, event.args)
        parts = [asked.subquestion(part) for part in events]
        if all(asked.subquestion(all_of(pair)).value == 0 for pair in combinations(events, 2)):
            heads, values = total(part.head for part in parts), total(part.value for part in parts)
            return [*_premise_steps(parts), asked.final_step("finite.exclusive", heads, values)]
        if len(parts) == 2 or (len(parts) == 3 and len(independent_groups(event.args)) == 1):
            return _by_inclusion_exclusion(asked, parts)
    none = asked.subquestion(negation(event))
    return [*none.steps(), asked.final_step("finite.complement", show(1) - none.head, show(1) - none.value)]


def by_de_morgan(asked: KnownProbability) -> Steps | None:
    """That a number has neither of two properties is the opposite of a union, which is the real question."""
    if not is_neither(asked.event):
        return None
    some = asked.subquestion(negation(asked.event))
    union = derived_by(some.value, some.explain(replace(some, depth=asked.depth)))
    return [union, asked.final_step("facts.de_morgan", show(1) - some.head, show(1) - some.value)]


def _by_inclusion_exclusion(asked: KnownProbability, parts: list[KnownProbability]) -> Steps:
    """The union of two or three events. Of three, one single event and one pair are worked out."""
    events = [part.event for part in parts]
    pairs = [asked.subquestion(all_of(pair)) for pair in combinations(events, 2)]
    triples = [asked.subquestion(all_of(events))] if events[2:] else []
    heads = total([*(part.head for part in parts), *(-pair.head for pair in pairs), *(t.head for t in triples)])
    values = total([*(part.value for part in parts), *(-show(p.value) for p in pairs), *(t.value for t in triples)])
    last = asked.final_step("finite.inclusion_exclusion" if triples else "finite.addition", heads, values)
    return [*_premise_steps([*(parts[:1] if triples else parts), pairs[0], *triples]), last]


def by_independence(asked: KnownProbability) -> Steps | None:
    """The probabilities of independent events multiply, and those that are alike make a power."""
    groups = [all_of(group) for group in independent_groups(in_model_order(conjuncts(asked.event)))]
    if len(groups) < 2:
        return None
    kinds: dict[object, list[sp.Basic]] = {}
    for group in groups:
        kinds.setdefault(exchangeability_key([group]), []).append(group)
    heads = product(abridged((asked.problem.head("P", group) for group in groups), 4))
    if len(kinds) > MOST_FACTORS_WRITTEN:
        parts = [asked.subquestion(group) for group in written_terms(groups, MOST_FACTORS_WRITTEN)]
        factors = [part.value for part in parts]
        numbers, result = product(with_gap(factors)), product([*factors, asked.cheap_probability(all_of(groups[3:-1]))])
    else:
        parts = [asked.subquestion(alike[0]) for alike in kinds.values()]
        powers = zip(parts, map(len, kinds.values()), strict=True)
        numbers = result = product(show(part.value) ** times if times > 1 else part.value for part, times in powers)
    return [*_premise_steps(parts), asked.final_step("rules.independent_events", heads, numbers, result=result)]


def by_conditional_independence(asked: KnownProbability) -> Steps | None:
    """Events about different variables, each of whose laws the evidence fixes."""
    events = in_model_order(conjuncts(asked.event))
    if not 1 < len(events) <= MOST_FACTORS_WRITTEN or any(len(variables_in(event)) != 1 for event in events):
        return None
    variables = variables_in(*events)
    if len(variables) < len(events) or any(
        v.siblings[1:] or not law_given_evidence(asked.problem, v) for v in variables
    ):
        return None
    parts = [asked.subquestion(event) for event in events]
    parents = sorted(parents_in(variables), key=lambda variable: variable.serial)
    given = listed(parents) if parents else asked.problem.evidence
    links = product(part.head for part in parts), product(part.value for part in parts)
    last = asked.final_step("finite.conditionally_independent", *links, given=given)
    return [*_premise_steps(parts), last]


def _by_multiplication_rule(asked: KnownProbability, *, stated: bool) -> Steps | None:
    """Each event given those before it; of many, the first few and the last. The model may have to state each."""
    events = in_model_order(conjuncts(asked.event))
    factors: list[KnownProbability] = []
    for place in written_terms(range(len(events)), MOST_FACTORS_WRITTEN):
        earlier = asked.subquestion(all_of(events[:place]))
        if earlier.value == 0:
            break
        factors.append(asked.subquestion(events[place], given_first(earlier.problem, earlier.event)))
    # Without evidence, the first factor is no conditional probability, and may have any explanation.
    conditionals = factors if asked.problem.has_evidence else factors[1:]
    if stated and any(factor.value != 0 and stated_by_model(factor) is None for factor in conditionals):
        return None
    heads, numbers = [factor.head for factor in factors], [show(factor.value) for factor in factors]
    result = product(numbers)
    if earlier.value == 0 and factors[-1].value != 0:
        # The factor that is 0 is among those left out.
        return None
    if earlier.value != 0 and len(factors) < len(events):
        result *= asked.subquestion(all_of(events[3:-1]), asked.problem.given(*events[:3])).value
        heads, numbers = with_gap(heads), with_gap(numbers)
    last = asked.final_step("finite.multiplication", product(heads), product(numbers), result=result)
    return [*_premise_steps(factors), last]


def by_stated_factors(asked: KnownProbability) -> Steps | None:
    """The multiplication rule, where the model itself gives each factor."""
    if not isinstance(asked.event, sp.And) or len(compared_quantities(asked.event)) < 2:
        return None
    if any(len(variables_in(part)) > 1 for part in asked.event.args):
        return None
    return _by_multiplication_rule(asked, stated=True)


def by_one_term_and_the_rest(asked: KnownProbability) -> Steps | None:
    """One term of a long independent sum and the total have given values, which fixes the sum of the other terms."""
    parts = conjuncts(asked.event)
    if len(parts) != 2 or not all(isinstance(part, sp.Eq) and part.rhs.is_Rational for part in parts):
        return None
    one, whole = sorted(parts, key=lambda part: len(variables_in(part)))
    terms = sp.Add.make_args(whole.lhs)
    if one.lhs not in terms or len(terms) <= MOST_VARIABLES_BY_CASES or not are_independent(terms):
        return None
    rest = asked.subquestion(compare(whole.lhs - one.lhs, "==", whole.rhs - one.rhs))
    first = asked.subquestion(one)
    links = asked.problem.head("P", first.problem.show(one), rest.problem.show(rest.event)), first.head * rest.head
    last = asked.final_step("rules.independent_events", *links, show(first.value) * rest.value)
    return [*first.steps(), *rest.steps(), last]


def by_explained_factors(asked: KnownProbability) -> Steps | None:
    """The multiplication rule for a few events, whose factors need explanations of their own."""
    event = asked.event
    are_few = isinstance(event, sp.And) and len(event.args) <= MOST_EVENTS_BY_CHAIN_RULE
    if not are_few or len(compared_quantities(event)) < 2:
        return None
    if asked.depth > 1 or has_long_chain(asked.problem.variables(event)):
        return None
    steps = _by_multiplication_rule(asked, stated=False)
    return None if not steps or uses_joint_probability(steps) else steps
