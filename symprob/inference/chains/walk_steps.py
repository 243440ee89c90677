"""The working for a random walk's wait: the first-step equation for one unit, and Wald's identity."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, function, listed, quotient, relation, show, total
from symprob.derivation.steps import Step, chain, step, therefore
from symprob.inference.chains.state_names import linear_sum
from symprob.inference.chains.walks import Corridor, KnownWait, Passage


def wait_steps(wait: KnownWait, unknown: Formula) -> Iterator[Step]:
    if isinstance(wait, Passage):
        yield from _passage_steps(wait, unknown)
    elif isinstance(wait, Corridor):
        yield from _corridor_steps(wait, unknown)
    else:
        j = sp.Symbol("j")

        def over_waits(term: sp.Expr) -> Formula:
            return Operator("sum", show(term), show(j), show(wait.fewest), show(wait.most))

        yield step("chains.collecting", chance=j / wait.size, most=wait.most, fewest=wait.fewest)
        yield step(
            "chains.geometric_means",
            relation(unknown if wait.power == 1 else Name("mu"), "=", over_waits(wait.size / j), "=", wait.mean),
        )
        if wait.power == 2:
            yield step(
                "chains.geometric_variances",
                relation(unknown, "=", over_waits((wait.size / j) ** 2 - wait.size / j) + Name("mu") ** 2),
            )


def _corridor_steps(walk: Corridor, unknown: Formula) -> Iterator[Step]:
    """The gambler's ruin, by its difference equations."""
    k, width = sp.Symbol("k"), walk.above + walk.below
    is_fair_wait = walk.is_fair and walk.payoffs is None
    letter, constant = ("v", [1]) if is_fair_wait else ("u", [])
    moves = ((walk.up, 1), (1 - walk.up - walk.down, 0), (walk.down, -1))
    terms = [*constant, *(show(chance) * Name(letter, show(k + size)) for chance, size in moves if chance != 0)]
    ends = [relation(Name(letter, show(0)), "=", 0), relation(Name(letter, show(width)), "=", int(not is_fair_wait))]
    key = "chains.ruin_wait" if is_fair_wait else "chains.ruin"
    yield step(key, relation(Name(letter, show(k)), "=", total(terms)), listed(ends), unknown=Name(letter, show(k)))
    here = Name(letter, show(walk.below))
    if is_fair_wait:
        yield step("chains.ruin_quadratic", chain(unknown, here, walk.value))
        return
    odds = quotient(walk.down, walk.up)
    yield (
        step("chains.ruin_linear", chain(here, walk.chance))
        if walk.is_fair
        else step("chains.ruin_geometric", chain(here, walk.chance), odds=odds)
    )
    if walk.payoffs is None:
        yield step("chains.wald", chain(unknown, quotient(show(width) * here - walk.below, walk.up - walk.down)))
    else:
        yield therefore(chain(unknown, linear_sum(dict(zip((here, show(1) - here), walk.payoffs, strict=True)), show)))


def _passage_steps(passage: Passage, unknown: Formula) -> Iterator[Step]:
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
