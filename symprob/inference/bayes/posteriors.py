"""A posterior by cases: a parameter with finitely many values is weighed value by value, and the rest follow it."""

from collections.abc import Iterator
from math import prod
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, abridged, applied, listed, quotient, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, grid, step
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare
from symprob.exact.tidy import tidy
from symprob.families.distribution import Distribution, Outcomes
from symprob.families.tables import Draw, Switch, Table
from symprob.inference.bayes.belief import Belief, Block, Posterior
from symprob.inference.bayes.factoring import factored
from symprob.inference.rules.structure import drawn_in_turn
from symprob.model.variables import variables_in

_MOST_VALUES = 5000
_MOST_MIXED = 60
_WORKED_CASES = 3
_LISTED_CASES = 12
Case = tuple[sp.Basic, Formula, Posterior]


def posterior(belief: Belief, *, weighed: bool = False) -> Posterior | None:
    """The posterior, or None if the data are impossible. Its weight is right only if it is asked to be `weighed`."""
    if belief.support is sp.false or belief.likelihood == 0:
        return None
    finite = {block: outcomes for block, law in belief.priors.items() if (outcomes := _outcomes(law)) is not None}
    if prod(map(len, finite.values())) > _MOST_VALUES:
        raise Unsolved("bayes.too_many_values", limit=_MOST_VALUES)
    return _by_cases(belief, *next(iter(finite.items()))) if finite else factored(belief, weighed)


def _outcomes(law: Distribution) -> Outcomes | None:
    if isinstance(law, Draw) and law.draws > 1:
        if len(law.values) ** law.draws > _MOST_VALUES:
            raise Unsolved("bayes.too_many_values", limit=_MOST_VALUES)
        outcomes: Outcomes | None = drawn_in_turn(law, law.draws)
    else:
        size = law.bounds()[1] - law.bounds()[0]
        outcomes = None if size.is_Integer and size > _MOST_VALUES else law.outcomes()
    return None if outcomes is None or variables_in(*(point for point, _ in outcomes)) else outcomes


def _by_cases(belief: Belief, block: Block, outcomes: Outcomes) -> Posterior | None:
    name = listed(block, "()") if len(block) > 1 else show(block[0])
    cases: list[Case] = []
    for point, chance in outcomes:
        event = relation(name, "=", point)
        if found := posterior(belief.at(block, point, chance, event), weighed=True):
            cases.append((point, event, found))
    if not cases:
        return None
    first = cases[0][2]
    alike = all(list(found.laws) == list(first.laws) and found.determined == first.determined for *_, found in cases)
    if not alike or any(found.provisos for *_, found in cases) or (first.laws and len(cases) > _MOST_MIXED):
        raise Unsolved("bayes.cases", parameter=name)
    weight = tidy(sp.Add(*(found.weight for *_, found in cases)), belief.ranges)
    chances = [tidy(found.weight / weight, belief.ranges) for *_, found in cases]
    table = Table.__new__(Table).with_parameters((sp.Tuple(*(point for point, *_ in cases)), sp.Tuple(*chances)))
    laws = {block: table} | {other: _switch(block, other, cases) for other in first.laws}

    def working() -> Iterator[Step | Derived[Any]]:
        for _, event, found in cases[:_WORKED_CASES] if first.laws else ():
            yield from (step("bayes.case", case=event), found.working) if found.working.steps else ()
        if len(outcomes) > 1 or belief.priors.keys() != {block}:
            yield from _weighing(belief, name, dict(outcomes), cases, chances, weight)

    return Posterior(laws, weight, Derived(None, working), (), first.determined)


def _weighing(
    belief: Belief,
    name: Formula,
    priors: dict[sp.Basic, sp.Expr],
    cases: list[Case],
    chances: list[sp.Expr],
    whole: sp.Expr,
) -> Iterator[Step]:
    weights = [found.weight for *_, found in cases]
    yield step("bayes.weights", chain(Name("W"), total(abridged(weights)), whole), parameter=name)
    if len(cases) > _LISTED_CASES:
        first = applied("P", cases[0][1], given=belief.given)
        yield step("bayes.table", chain(first, quotient(weights[0], whole), chances[0]))
        return
    plain = not variables_in(*priors.values())
    rows = [
        (point, *([priors[point], tidy(weight / priors[point], belief.ranges)] if plain else []), weight, chance)
        for (point, *_), weight, chance in zip(cases, weights, chances, strict=True)
    ]
    factors = [applied("P", name), applied("L", name)] if plain else []
    yield step("bayes.table", grid([name, *factors, Name("w"), applied("P", name, given=belief.given)], rows))


def _switch(block: Block, other: Block, cases: list[Case]) -> Distribution:
    """The law of a later block, as a choice on the values of this one."""
    law = cases[-1][2].laws[other]
    for point, _, found in reversed(cases[:-1]):
        pairs = zip(block, point if len(block) > 1 else [point], strict=True)
        if found.laws[other] != law:
            law = Switch(all_of(compare(variable, "==", value) for variable, value in pairs), found.laws[other], law)
    return law
