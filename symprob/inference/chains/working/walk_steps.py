"""The working for a random walk's passage, the gambler's ruin and the coupon collector."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    ClosedForm,
    Formula,
    Name,
    Value,
    applied,
    function,
    listed,
    phrase,
    quotient,
    relation,
    show,
    total,
    written_sum,
)
from symprob.derivation.steps import Role, Step, chain, step, therefore
from symprob.exact.names import unused_name
from symprob.inference.chains.equations.walks import Collection, Corridor, KnownWait, Passage, PassageGenerating
from symprob.inference.chains.working.state_names import linear_sum, numbered
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.thresholds.chains import MOST_STATES_SHOWN
from symprob.thresholds.render import DIGITS_KEPT

_J, _LAMBDA = sp.Dummy("j"), sp.Dummy("lambda")
_C1, _C2 = Name("c", show(1)), Name("c", show(2))


def wait_steps(wait: KnownWait, unknown: Formula) -> Iterator[Step]:
    """The steps that find the `unknown`."""
    if isinstance(wait, Passage):
        yield from _passage_steps(wait, unknown)
    elif isinstance(wait, PassageGenerating):
        yield from _generating_steps(wait, unknown)
    elif isinstance(wait, Corridor):
        yield from _corridor_steps(wait, unknown)
    elif wait.power == 1:
        yield from (_stages(wait), step("chains.geometric_means", chain(unknown, _over_stages(wait, 1), wait.mean)))
    else:
        yield from wait_steps(replace(wait, power=1), Name("mu"))
        yield from collection_variance_steps(wait, Name("sigma") ** 2)
        yield therefore(chain(unknown, Name("sigma") ** 2 + Name("mu") ** 2, wait.value))


def collection_variance_steps(wait: Collection, unknown: Formula) -> Iterator[Step]:
    yield _stages(wait)
    yield step("chains.geometric_variances", chain(unknown, _over_stages(wait, 2), wait.variance))


def _stages(wait: Collection) -> Step:
    stage, waits = Name("W", show(_J)), total(numbered("W", wait.fewest, wait.most))
    chance = quotient(_J, wait.size)
    law = relation(stage, "~", applied("Geometric", chance))
    return step("chains.collecting", law, wait=stage, j=_J, chance=chance, total=waits)


def _over_stages(wait: Collection, order: int) -> Formula:
    """The sum of the means 1/p or of the variances (1 − p)/p² of the geometric waits, where p is j/size."""

    def term(j: sp.Expr) -> Formula:
        return quotient(wait.size, j) if order == 1 else quotient(show(wait.size) * (wait.size - j), show(j) ** 2)

    if wait.most.is_Integer and wait.fewest.is_Integer and wait.most - wait.fewest < MOST_STATES_SHOWN:
        return total(term(sp.Integer(j)) for j in range(wait.fewest, wait.most + 1))
    return written_sum(term(_J), _J, wait.fewest, wait.most)


def _characteristic(walk: Corridor) -> Formula:
    """The characteristic equation of the walk's difference equation, cleared of fractions."""
    up, down = (sp.S.One, sp.S.One) if walk.is_fair else (walk.up, walk.down)
    if up.is_Rational and down.is_Rational:
        up, down = map(sp.Integer, (up / down).as_numer_denom())
    powers = {2: up, 1: lowest_terms(-up - down), 0: down}
    return relation(linear_sum(powers, lambda power: show(_LAMBDA**power)), "=", 0)


def _on_trial(walk: Corridor) -> Formula:
    """The equation for c, when ck (or ck², for a fair walk) is tried as the mean wait."""
    gain, c = lowest_terms(walk.up + walk.down if walk.is_fair else walk.up - walk.down), Name("c")
    if not gain.is_Rational or gain.q == 1:
        return relation(linear_sum({show(1): sp.S.One, c: gain}, show), "=", 0)
    size = quotient(linear_sum({c: sp.Integer(abs(gain.p))}, show), gain.q)
    return relation(total([1, size if gain.p > 0 else -size]), "=", 0)


def _corridor_steps(walk: Corridor, unknown: Formula) -> Iterator[Step]:
    """The gambler's ruin: a difference equation, its general solution, and the constants that the two ends fix."""
    is_wait, width = walk.payoffs is None, walk.above + walk.below
    top, bottom = walk.payoffs or (sp.S.Zero, sp.S.Zero)
    stay, odds = lowest_terms(1 - walk.up - walk.down), lowest_terms(walk.down / walk.up)
    taken = {symbol.name for symbol in sp.Tuple(width, walk.above, walk.start, walk.up, walk.down).free_symbols}
    index = sp.Dummy(unused_name("kji", taken))

    def term(k: sp.Expr) -> Formula:
        return Name("m" if is_wait else "h", show(k))

    moves = linear_sum({index + 1: walk.up, index: stay, index - 1: walk.down}, term)
    recurrence = relation(term(index), "=", total([1, moves]) if is_wait else moves)
    equation = listed([recurrence, relation(0, "<", index, "<", width)])
    ends = listed([relation(term(sp.S.Zero), "=", bottom), relation(term(width), "=", top)])
    words: dict[str, Any] = {"unknown": term(index), "state": walk.start - walk.below + index}
    words |= {} if is_wait else {"quantity": unknown}
    yield step("chains.ruin_wait" if is_wait else "chains.ruin", equation, ends, role=Role.TO_BE_SOLVED, **words)
    varying = index if walk.is_fair else sp.Pow(odds, index, evaluate=False)
    particular = sp.S.Zero
    if is_wait:
        particular = -(index**2) / (walk.up + walk.down) if walk.is_fair else index / lowest_terms(walk.down - walk.up)
    general = relation(term(index), "=", total([_C1, _C2 * varying, *([particular] if is_wait else [])]))
    if walk.is_fair:
        key = "chains.ruin_double_root_wait" if is_wait else "chains.ruin_double_root"
    else:
        key = "chains.ruin_roots_wait" if is_wait else "chains.ruin_roots"
    words = {"equation": _characteristic(walk), "odds": odds, "particular": particular, "condition": _on_trial(walk)}
    yield step(key, general, role=Role.TO_BE_SOLVED, trial=Name("c") * index ** (2 if walk.is_fair else 1), **words)

    def closed_form(k: sp.Expr, *, multiplied: bool = False) -> Formula:
        if is_wait and walk.is_fair:
            area = show(k) * (show(width) - k)
            return area if stay == 0 else quotient(area, walk.up + walk.down)
        rise = quotient(k, width) if walk.is_fair else (show(1) - show(odds) ** k) / (show(1) - show(odds) ** width)
        if is_wait:
            drift = lowest_terms(walk.up - walk.down)
            terms = [(rise, width / drift), (show(1), -k / drift) if multiplied else (show(k), -1 / drift)]
            return linear_sum(dict(terms[::-1] if drift.could_extract_minus_sign() else terms), show)
        return linear_sum({show(1): bottom, rise: top - bottom}, show)

    at_top = total([_C1, _C2 * (show(width) if walk.is_fair else show(odds) ** width)])
    at_top = at_top + Value(particular.xreplace({index: width})) if is_wait else at_top
    fitted = listed([relation(_C1 if walk.is_fair else _C1 + _C2, "=", bottom), relation(at_top, "=", top)])
    yield step("chains.ruin_ends", fitted, role=Role.TO_BE_SOLVED)
    gap = top - bottom - particular.xreplace({index: width})
    slope = show(lowest_terms(gap / width)) if walk.is_fair else quotient(gap, show(odds) ** width - 1)
    first = show(bottom) if walk.is_fair else -_C2 if bottom == 0 else show(bottom) - _C2
    constants = listed([relation(_C1, "=", first), relation(_C2, "=", slope)])
    yield step("chains.ruin_solved", constants, role=Role.TO_BE_SOLVED)
    yield step("chains.ruin_formula", relation(term(index), "=", closed_form(index)))
    found = closed_form(walk.below)
    is_long = walk.value.is_Rational and min(abs(walk.value.p), walk.value.q) >= 10**DIGITS_KEPT
    end = ClosedForm(closed_form(walk.below, multiplied=True), walk.value) if is_long else walk.value
    yield step("chains.from_start", chain(unknown, term(walk.below), found, end))


def _generating_steps(passage: PassageGenerating, unknown: Formula) -> Iterator[Step]:
    """The generating function of the time to get 1 nearer, and its power for the whole distance."""
    g = sp.Symbol("g")
    after = linear_sum(dict(sorted(passage.steps.items(), reverse=True)), lambda size: show(g ** (1 - size)))
    equation = relation(g, "=", show(passage.point) * after)
    yield step("chains.walk_generating", equation, unit=g, point=passage.point, role=Role.TO_BE_SOLVED)
    yield step("chains.walk_generating_root", relation(g, "=", passage.for_one_unit))
    if passage.distance == 1:
        yield therefore(chain(unknown, g, passage.value))
    else:
        line = chain(unknown, g**passage.distance, passage.value)
        yield step("chains.walk_generating_power", line, distance=passage.distance)


def _passage_steps(passage: Passage, unknown: Formula) -> Iterator[Step]:
    """The probability that a walk reaches its level, and the moments of the wait."""
    mu, d, direction = Name("mu"), passage.distance, passage.direction
    if not passage.power and passage.if_reached == 1 and passage.if_missed == 0:
        yield from _reaching_steps(passage, unknown)
        return
    moves = sorted(((direction * size, chance) for size, chance in passage.steps.items() if size), reverse=True)
    drift = chain(mu, total(show(size) * chance for size, chance in moves), direction * passage.drift)
    reached = applied("P", phrase("chains.level_reached"))
    if not passage.power:
        yield step("chains.walk_may_rise" if direction > 0 else "chains.walk_may_fall", drift, distance=d)
        yield from _reaching_steps(passage, reached)
        is_miss = (passage.if_reached, passage.if_missed) == (0, 1)
        yield therefore(chain(unknown, *([show(1) - reached] if is_miss else []), passage.value))
        return
    yield step("chains.walk_rises" if direction > 0 else "chains.walk_falls", drift, distance=d)
    if passage.if_missed and passage.trend < 0:
        away = relation(mu, "<" if direction > 0 else ">", 0)
        yield step("chains.walk_may_miss", chain(unknown, passage.value), drift=away)
        return
    if passage.trend < 0:
        yield from _reaching_steps(passage, reached)
    if not passage.if_reached:
        yield therefore(chain(unknown, passage.value))
    elif passage.trend == 0:
        yield step("chains.walk_fair", chain(unknown, passage.value), distance=d)
    else:
        speed = show(passage.trend * passage.drift)
        moment = quotient(d, speed)
        if passage.power == 2:
            moment = moment**2 + quotient(show(d) * passage.variance, speed**3)
        link = moment if passage.trend > 0 else show(passage.chance) * moment
        yield from [step("chains.walk_mirrored", speed=function("abs", mu))] if passage.trend < 0 else ()
        line, size = chain(unknown, link, passage.value), function("abs", mu)
        variance = quotient(Name("d") * Name("sigma") ** 2, size**3)
        if passage.power == 1:
            yield step("chains.wald", line)
        else:
            yield step("chains.wald_square", line, mean=quotient(Name("d"), size), variance=variance)


def _reaching_steps(passage: Passage, unknown: Formula) -> Iterator[Step]:
    """The probability of ever getting 1 nearer the level, and its power for the whole distance."""
    rho, d, steps = sp.Symbol("rho"), passage.distance, dict(sorted(passage.steps.items(), reverse=True))
    equation = relation(rho, "=", linear_sum(steps, lambda size: show(rho ** (1 - size))))
    key = "chains.walk_up_one" if passage.direction > 0 else "chains.walk_down_one"
    setbacks = [-size for size in steps if size < 1]
    setback = sp.Integer(setbacks[0]) if len(setbacks) == 1 and setbacks[0] else sp.Symbol("j")
    yield step(key, equation, rho=rho, size=setback, count=setback + 1, role=Role.TO_BE_SOLVED)
    least = lowest_terms(steps.get(1, 0) / steps[-1]) if passage.trend < 0 else sp.S.One
    if min(steps) == -1 and not passage.trend:
        yield step("chains.walk_double_root", relation(rho, "=", 1))
    elif min(steps) == -1 and not steps[-1].free_symbols:
        root = lowest_terms(steps.get(1, 0) / steps[-1])
        yield step("chains.walk_roots", relation(rho, "=", least), root=root)
    elif passage.trend < 0:
        yield step("chains.walk_roots", relation(rho, "=", least), root=least)
    else:
        yield step("chains.walk_certain", relation(rho, "=", 1))
    if d == 1:
        yield therefore(chain(unknown, rho, passage.chance))
    else:
        yield step("chains.walk_distance", chain(unknown, show(rho) ** d, show(least) ** d, passage.chance), distance=d)
