"""The rules for complements, unions, intersections and conditions."""

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Logic, abridged, product, quotient, show, total
from symprob.exact.logic import all_of, conjuncts, negation
from symprob.inference.finite.arguments.asked import Asked, Steps, circular, given, naming, subjects
from symprob.inference.finite.arguments.cases import is_long
from symprob.inference.finite.arguments.stated import law_given, stated_by_model
from symprob.inference.finite.engine.weights import neat
from symprob.inference.finite.measures import has_evidence
from symprob.inference.finite.terms import in_order
from symprob.inference.rules.structure import independent_groups, likeness, sources
from symprob.model.variables import variables_in

_MOST_WRITTEN = 6
_MOST_EXPLAINED = 3


def _explained(parts: list[Asked]) -> Steps:
    """The arguments for the first few of the parts that are not alike."""
    different = {likeness([part.event, part.problem.condition]): part for part in reversed(parts)}
    return [said for part in list(different.values())[::-1][:_MOST_EXPLAINED] for said in part.steps()]


def irrelevant(asked: Asked) -> Steps | None:
    problem = asked.problem
    if problem.samples or sources(asked.event) & sources(problem.condition):
        return None
    alone = asked.about(asked.event, problem.unconditioned)
    before = alone.steps()
    return [*before, asked.ending("finite.irrelevant", alone.head)] if before or not asked.depth else []


def definition(asked: Asked) -> Steps | None:
    problem, free = asked.problem, asked.problem.unconditioned
    if problem.samples:
        return None
    joint = all_of([asked.event, problem.condition])
    if joint not in (asked.event, problem.condition):
        free = naming(free, joint, Logic("comma", (problem.show(asked.event), problem.show(problem.condition))))
    below, above = asked.about(problem.condition, free), asked.about(joint, free)
    links = quotient(above.head, below.head), quotient(above.value, below.value)
    return [*below.steps(), *above.steps(), asked.ending("finite.conditional", *links)]


def union(asked: Asked) -> Steps | None:
    event = asked.event
    if not isinstance(event, sp.Or) or len(subjects(event)) < 2:
        return None
    if len(event.args) <= _MOST_WRITTEN:
        parts = [asked.about(part) for part in in_order(event.args)]
        heads, values = total(part.head for part in parts), total(part.value for part in parts)
        if neat(sp.Add(*(part.value for part in parts)) - asked.value) == 0:
            return [*_explained(parts), asked.ending("finite.exclusive", heads, values)]
        if len(parts) == 2:
            both = asked.about(all_of(event.args))
            last = asked.ending("finite.addition", heads - both.head, values - both.value)
            return [*_explained(parts), *both.steps(), last]
        if len(parts) == 3 and len(independent_groups(event.args)) == 1:
            return _three_events(asked, parts, heads, values)
    none = asked.about(negation(event))
    return [*none.steps(), asked.ending("finite.complement", show(1) - none.head, show(1) - none.value)]


def _three_events(asked: Asked, parts: list[Asked], heads: Formula, values: Formula) -> Steps:
    pairs = [asked.about(all_of([parts[a].event, parts[b].event])) for a, b in ((0, 1), (0, 2), (1, 2))]
    every = asked.about(all_of(part.event for part in parts))
    for pair in pairs:
        heads, values = heads - pair.head, values - pair.value
    last = asked.ending("finite.inclusion_exclusion", heads + every.head, values + every.value)
    return [*_explained([parts[0], pairs[0], every]), last]


def independent_parts(asked: Asked) -> Steps | None:
    groups = [all_of(group) for group in independent_groups(in_order(conjuncts(asked.event)))]
    if len(groups) < 2:
        return None
    kinds: dict[object, list[sp.Basic]] = {}
    for group in groups:
        kinds.setdefault(likeness([group]), []).append(group)
    heads = product(abridged((asked.problem.head("P", group) for group in groups), 4))
    if len(kinds) > _MOST_WRITTEN:
        parts = [asked.about(group) for group in (*groups[:3], groups[-1])]
        numbers = product([*(part.value for part in parts[:3]), Dots(), parts[3].value])
    else:
        parts = [asked.about(alike[0]) for alike in kinds.values()]
        powers = zip(parts, map(len, kinds.values()), strict=True)
        numbers = product(show(part.value) ** times if times > 1 else part.value for part, times in powers)
    return [*_explained(parts), asked.ending("finite.independent_product", heads, numbers)]


def conditionally_independent(asked: Asked) -> Steps | None:
    """Events about different variables, each of whose laws the evidence fixes."""
    events = in_order(conjuncts(asked.event))
    variables = [variables_in(event) for event in events]
    if not 1 < len(events) <= _MOST_WRITTEN or any(len(named) != 1 or named[0].siblings[1:] for named in variables):
        return None
    if len({named[0] for named in variables}) < len(events) or not all(
        law_given(asked.problem, v) for (v,) in variables
    ):
        return None
    parts = [asked.about(event) for event in events]
    links = product(part.head for part in parts), product(part.value for part in parts)
    return [*_explained(parts), asked.ending("finite.conditionally_independent", *links)]


def _factors(asked: Asked) -> tuple[list[Asked], bool]:
    """Each event given those before it, or the first few and the last; and whether any are left out."""
    events = in_order(conjuncts(asked.event))
    places = range(len(events)) if len(events) <= _MOST_WRITTEN else (0, 1, 2, len(events) - 1)
    factors: list[Asked] = []
    for place in places:
        earlier = asked.about(all_of(events[:place]))
        if earlier.value == 0:
            return factors, False
        factors.append(asked.about(events[place], given(earlier.problem, earlier.event)))
    return factors, len(events) > _MOST_WRITTEN


def _multiplied(asked: Asked, factors: list[Asked], gap: bool) -> Steps | None:
    if asked.value == 0 and not any(factor.value == 0 for factor in factors):
        return None
    links = [[factor.head for factor in factors], [show(factor.value) for factor in factors]]
    written = [product([*link[:-1], Dots(), link[-1]] if gap else link) for link in links]
    return [*_explained(factors), asked.ending("finite.multiplication", *written)]


def stage_by_stage(asked: Asked) -> Steps | None:
    """The multiplication rule, where the model itself gives each factor."""
    if not isinstance(asked.event, sp.And) or len(subjects(asked.event)) < 2:
        return None
    if any(len(variables_in(part)) > 1 for part in asked.event.args):
        return None
    factors, gap = _factors(asked)
    first = 0 if has_evidence(asked.problem) else 1
    direct = all(factor.value == 0 or stated_by_model(factor) is not None for factor in factors[first:])
    return _multiplied(asked, factors, gap) if direct else None


def multiplication(asked: Asked) -> Steps | None:
    if not isinstance(asked.event, sp.And) or len(asked.event.args) > 4 or len(subjects(asked.event)) < 2:
        return None
    if asked.depth > 1 or is_long(asked.problem.variables(asked.event)):
        return None
    steps = _multiplied(asked, *_factors(asked))
    return None if not steps or circular(steps) else steps
