"""The probability of an event about one quantity, by adding up the terms of its law."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Operator,
    abridged,
    function,
    listed,
    product,
    quotient,
    relation,
    show,
)
from symprob.derivation.steps import step
from symprob.exact.logic import negation
from symprob.families.discrete import Bernoulli, Binomial, EquallyLikely, Hypergeometric
from symprob.families.distribution import Distribution
from symprob.families.tables import Table
from symprob.families.vectors import Multinomial
from symprob.inference.finite.arguments.asked import Asked, Steps, added
from symprob.inference.finite.arguments.grids import point
from symprob.inference.finite.engine.tally import tally
from symprob.inference.finite.engine.values import native, symbolic
from symprob.inference.finite.measures import narrower_opposite, ordered
from symprob.inference.finite.tails import long_binomial, span_of
from symprob.model.variables import Variable

J, K, Z = sp.Symbol("j", integer=True), sp.Symbol("k", integer=True), Name("z")
Term = Callable[[sp.Basic], Formula]
"""The probability of a value, as it is written."""


class Law(NamedTuple):
    """The steps that give a quantity's law, and how they write the probability of one value."""

    steps: Steps
    term: Term


def read_off(asked: Asked, quantity: sp.Basic) -> Term:
    found = ordered(asked.problem, [quantity])
    return lambda value: show(found.chance(found.weights[native(value),]))


def choose(items: object, chosen: object) -> Formula:
    return function("binomial", items, chosen)


def term_of(law: Distribution) -> Term:
    """The law's formula, with a value in the place of its variable."""

    def term(k: sp.Basic) -> Formula:
        if isinstance(law, Binomial):
            return product([choose(law.n, k), show(law.p) ** k, show(1 - law.p) ** (law.n - k)])
        if isinstance(law, Hypergeometric):
            ways = choose(law.successes, k) * choose(law.population - law.successes, law.draws - k)
            return ways / choose(law.population, law.draws)
        if isinstance(law, Multinomial):
            orders = quotient(function("factorial", law.n), product(function("factorial", count) for count in k))
            return product([orders, *(show(p) ** count for p, count in zip(law.chances, k, strict=True))])
        return show(sp.Add(*(p for x, p in law.outcomes() if x == k)) if isinstance(law, Table) else law.density(k))

    return term


def values_in(asked: Asked, quantity: sp.Basic, event: sp.Basic) -> list[sp.Basic]:
    """The values of the quantity at which the event happens."""
    parts, problem = list(quantity) if isinstance(quantity, sp.Tuple) else [quantity], asked.problem.given(event)
    if long_binomial(quantity) and event.has(quantity) and not problem.samples and (span := span_of(problem.condition)):
        return list(map(sp.Integer, span[1]))
    keys = ordered(problem, parts).weights if tally(problem, parts).weights else ()
    return [symbolic(key if len(parts) > 1 else key[0]) for key in keys]


def _written(value: sp.Basic) -> Formula:
    return point(value) if isinstance(value, sp.Tuple) else show(value)


def adding_up(asked: Asked, quantity: sp.Basic, term: Term, *, complement: bool = True) -> Steps:
    """The sum over the values in the event, or 1 less that over the other values if they are much the fewer."""
    problem, opposite = asked.problem, negation(asked.event)
    name = _written(quantity) if isinstance(quantity, sp.Tuple) else problem.show(quantity)

    def summed(values: Sequence[sp.Basic]) -> tuple[Formula, ...]:
        if len(values) > 3 and all(v.is_Integer for v in values) and values[-1] - values[0] == len(values) - 1:
            heads: Formula = Operator(
                "sum", problem.head("P", relation(name, "=", K)), Name("k"), show(values[0]), show(values[-1])
            )
        else:
            heads = added(values, 4, lambda value: problem.head("P", relation(name, "=", _written(value))))
        long = len(values) > 5 and any(isinstance(node, Operator) for node in term(values[0]).walk())
        return (heads,) if long else (heads, added(values, 5, term))

    inside = None if narrower_opposite(asked.event) else values_in(asked, quantity, asked.event)
    if inside is None or (complement and len(inside) > 2 and not narrower_opposite(opposite)):
        outside = values_in(asked, quantity, opposite) if inside is None or not isinstance(quantity, sp.Tuple) else []
        if inside is None or 0 < 2 * len(outside) <= len(inside):
            return [asked.ending("finite.other_values", *(show(1) - link for link in summed(outside)), quantity=name)]
    if not inside:
        return [asked.ending("finite.no_values", quantity=name)]
    if len(inside) == 1:
        return [asked.ending("finite.one_value", term(inside[0]), quantity=name, value=_written(inside[0]))]
    return [asked.ending("finite.some_values", *summed(inside), quantity=name)]


def formula_step(asked: Asked, quantity: sp.Basic, law: Distribution, rule: str, **words: Any) -> Steps:
    """The step that names the quantity's law and gives its formula."""
    name = asked.problem.show(quantity)
    return [step(rule, relation(name, "~", law.written), _general(asked, name, law), **words)]


def family_step(asked: Asked, variable: Variable, law: Distribution) -> Steps:
    """The formula of a variable's own law, whose parameters the evidence may have fixed."""
    if variable.parents:
        return formula_step(asked, variable, law, "finite.family_given", condition=asked.problem.evidence)
    return [step("finite.family_formula", _general(asked, variable.written, law), variable=variable)]


def _general(asked: Asked, name: Formula, law: Distribution) -> Formula:
    return relation(asked.problem.head("P", relation(name, "=", K)), "=", term_of(law)(K))


def by_law(asked: Asked, quantity: sp.Basic, law: Distribution) -> Steps:
    """The argument from a law that has no random parameters."""
    problem = asked.problem
    if isinstance(law, EquallyLikely):
        size, favourable = law.size(), asked.value * law.size()
        if favourable == 0 or (favourable == 1 and asked.depth):
            return [] if asked.depth else [asked.ending("finite.no_values", quantity=problem.show(quantity))]
        words = {"quantity": problem.show(quantity), "size": size, "favourable": favourable}
        if size > 1000:
            return [asked.ending("finite.uniform_count", quotient(favourable, size), **words)]
        values = listed(abridged(values_in(asked, quantity, asked.event), 8), "{}")
        return [asked.ending("finite.uniform", quotient(favourable, size), values=values, **words)]
    if isinstance(law, Table | Bernoulli):
        if len(values_in(asked, quantity, asked.event)) == 1:
            # The model has just been stated, so a larger argument reads such a number from it.
            return [] if asked.depth else [asked.ending("finite.by_model")]
        return adding_up(asked, quantity, term_of(law), complement=False)
    before = [] if isinstance(law, Multinomial) else family_step(asked, quantity, law)
    return [*before, *adding_up(asked, quantity, term_of(law))]
