"""The working for a random walk's wait: the first-step equation for one unit, and Wald's identity."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import Formula, Name, function, quotient, relation, show, total
from symprob.derivation.steps import Step, chain, step
from symprob.inference.chains.walks import Passage


def passage_steps(passage: Passage, unknown: Formula) -> Iterator[Step]:
    """The probability that a walk reaches its level, and the moments of the wait."""
    mu, d, h = Name("mu"), passage.distance, Name("rho")
    drift = total(show(size) * chance for size, chance in passage.steps.items() if size)
    yield step("chains.walk", chain(mu, drift, passage.drift), distance=d)
    powers = (chance * sp.Symbol("rho") ** (1 - size) for size, chance in passage.steps.items())
    equation = relation(h, "=", total(powers))
    if passage.trend >= 0:
        yield step("chains.walk_certain", equation, rho=h, drift=relation(mu, ">=", 0))
    elif passage.power and passage.if_missed:
        yield step("chains.walk_may_miss", chain(unknown, passage.value), drift=relation(mu, "<", 0))
        return
    else:
        root = quotient(passage.steps.get(1, 0), passage.steps[-1])
        yield step("chains.walk_uncertain", equation, chain(h**d, root**d, passage.chance), rho=h)
    if passage.power and passage.if_reached:
        if passage.trend == 0:
            yield step("chains.walk_fair", chain(unknown, passage.value), distance=d)
            return
        speed = show(passage.trend * passage.drift)
        moment = quotient(d, speed)
        if passage.power == 2:
            moment = moment**2 + quotient(show(d) * passage.variance, speed**3)
        link = moment if passage.trend > 0 else show(passage.chance) * moment
        yield from [step("chains.walk_mirrored", speed=function("abs", mu))] if passage.trend < 0 else ()
        yield step("chains.wald" if passage.power == 1 else "chains.wald_square", chain(unknown, link, passage.value))
