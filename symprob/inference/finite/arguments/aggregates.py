"""The laws of counts, totals, extremes and numbers of different values, as a book derives them."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprob.derivation.formula import (
    Defined,
    Dots,
    Formula,
    Name,
    Operator,
    applied,
    product,
    quotient,
    relation,
    show,
    total,
)
from symprob.derivation.steps import chain, step
from symprob.exact.logic import Choice, Distinct, Ranked, all_of, compare
from symprob.families.discrete import Bernoulli, Binomial, EquallyLikely, Hypergeometric
from symprob.families.tables import Draw
from symprob.inference.finite.arguments.asked import EFFORT, Asked, Steps, added, small_table, subjects
from symprob.inference.finite.arguments.families import K, Term, adding_up, choose, formula_step, term_of
from symprob.inference.finite.engine.values import native, symbolic
from symprob.inference.finite.likeness import in_order, likeness
from symprob.inference.finite.measures import ordered
from symprob.inference.rules.structure import independent_groups
from symprob.model.variables import Variable, variables_in

_MOST_KINDS = 4
_MOST_VALUES = 2_000
Z, J = Name("z"), sp.Symbol("j", integer=True)


class Law(NamedTuple):
    """The steps that give a quantity's law, and how they write the probability of one value."""

    steps: Steps
    term: Term


def _read_off(asked: Asked, quantity: sp.Basic) -> Term:
    found = ordered(asked.problem, [quantity])
    return lambda value: show(found.chance(found.weights[native(value),]))


def event_of(term: sp.Basic) -> sp.Basic | None:
    """The event that a term of a count counts."""
    if isinstance(term, Choice) and (term.then, term.otherwise) == (1, 0):
        return term.condition
    return compare(term, "==", 1) if isinstance(term, Variable) and isinstance(term.law, Bernoulli) else None


def _independent(terms: list[sp.Basic]) -> bool:
    return len(independent_groups(terms)) == len(terms)


def _alike(terms: list[sp.Basic]) -> bool:
    return len({likeness([term]) for term in terms}) == 1


def urn_of(terms: list[sp.Basic]) -> Draw | None:
    """The urn, if the terms are functions of one draw each, all different and all from it."""
    draws = [variables_in(term) for term in terms]
    first = draws[0][0] if all(len(drawn) == 1 for drawn in draws) else None
    if (
        first
        and isinstance(first.law, Draw)
        and not first.parents
        and len({d for (d,) in draws} & set(first.siblings)) == len(terms)
    ):
        return first.law
    return None


def _count(asked: Asked, quantity: sp.Basic, terms: list[sp.Basic]) -> Law | None:
    events = [event_of(term) for term in terms]
    if not quantity.is_Add or None in events:
        return None
    first, urn, trials = asked.about(events[0]), urn_of(terms), len(terms)
    if _alike(terms) and _independent(terms):
        law = Binomial.of(trials, first.value)
        said = formula_step(asked, quantity, law, "finite.binomial", trials=trials, chance=first.value)
        return Law([*first.steps(), *said], term_of(law))
    if urn and _alike(terms):
        words = {"size": urn.size, "successes": urn.size * first.value, "draws": trials}
        drawn = Hypergeometric.of(*words.values())
        return Law(formula_step(asked, quantity, drawn, "finite.hypergeometric", **words), term_of(drawn))
    return _coincidences(asked, quantity, events) if urn and trials > 4 else None


def _coincidences(asked: Asked, quantity: sp.Basic, events: list[sp.Basic]) -> Law:
    """The inclusion-exclusion formula for exactly k of n events."""
    problem, size, found = asked.problem, len(events), ordered(asked.problem, [quantity])
    lines = []
    for j in (1, 2, 3):
        moment, together = found.mean(math.comb(k, j) for (k,) in found.weights), asked.about(all_of(events[:j]))
        same = moment == math.comb(size, j) * together.value
        links = [choose(size, j) * together.head, choose(size, j) * together.value] if same else []
        lines.append(chain(Name("S", show(j)), *links, moment))
    body = show(-1) ** (show(J) - K) * choose(J, K) * Name("S", show(J))
    general = relation(
        problem.head("P", relation(problem.show(quantity), "=", K)),
        "=",
        Operator("sum", body, show(J), show(K), show(size)),
    )

    def term(k: sp.Basic) -> Formula:
        signed = show(-1) ** (J - k) * choose(J, k) if k else show(-1) ** J
        return Operator("sum", signed * Name("S", show(J)), show(J), show(k), show(size))

    return Law(
        [step("finite.joint_sums", *lines, Dots(), size=size, j=J), step("finite.exactly_k", general, k=K)], term
    )


def _monomial(power: sp.Basic, coefficient: object = 1) -> Formula:
    term = Z if power == 1 else Z**power
    return show(coefficient) if power == 0 else term if coefficient == 1 else show(coefficient) * term


def _polynomial(table: list[tuple[sp.Basic, sp.Expr]]) -> Formula:
    if len({chance for _, chance in table}) == 1 and table[0][1].is_Rational:
        return added([k for k, _ in table], 6, _monomial) / len(table)
    return added(table, 5, lambda row: _monomial(*row))


def _total(asked: Asked, quantity: sp.Basic, terms: list[sp.Basic]) -> Law | None:
    problem = asked.problem
    parts = [sp.Add(*group) for group in independent_groups(terms)] if quantity.is_Add else []
    kinds = Counter(likeness([part]) for part in parts)
    if len(parts) < 2 or not (found := ordered(problem, [quantity], EFFORT)).weights:
        return None
    examples = list({likeness([part]): part for part in parts}.items())
    factors: list[Formula] = []
    for kind, part in examples if len(examples) <= _MOST_KINDS else [*examples[:2], examples[-1]]:
        factor = _polynomial([(k, p) for (k,), p in small_table(problem, [part], _MOST_VALUES).items()])
        factors.append(factor ** kinds[kind] if kinds[kind] > 1 else factor)
    factors[-1:-1] = [Dots()] if len(examples) > _MOST_KINDS else []
    keys, whole = list(found.weights), isinstance(found.total, int)
    leading = [
        (found.weights[key] if whole else found.chance(found.weights[key]), symbolic(key[0])) for key in keys[:3]
    ]
    expansion = total([*(_monomial(k, weight) for weight, k in leading), *[Dots()] * (len(keys) > 3)])
    line = relation(applied("G", Z), "=", product(factors), "=", expansion / found.total if whole else expansion)
    steps = [step("finite.generating", line, k=K, power=Z**K, quantity=problem.show(quantity))]
    law = parts[0].law if isinstance(parts[0], Variable) and len(kinds) == 1 else None
    if not isinstance(law, EquallyLikely) or parts[0].parents:
        return Law(steps, _read_off(asked, quantity))
    size, faces, least = len(parts), law.size(), len(parts) * law.bounds()[0]

    def term(k: sp.Basic) -> Formula:
        body = show(-1) ** J * choose(size, J) * choose(k - least - faces * J + size - 1, size - 1)
        return quotient(1, show(faces) ** size) * Operator(
            "sum", body, show(J), show(0), show(sp.floor((k - least) / faces))
        )

    general = relation(problem.head("P", relation(problem.show(quantity), "=", K)), "=", term(K))
    return Law([*steps, step("finite.dice_coefficient", general)], term)


def _extreme(asked: Asked, quantity: sp.Basic, terms: list[sp.Basic]) -> Law | None:
    if not isinstance(quantity, Ranked) or not (_independent(terms) and _alike(terms)):
        return None
    problem, size, place = asked.problem, len(terms), quantity.low
    if place != quantity.high:
        return _kept(asked, quantity, terms) if place == 1 or quantity.high == size else None
    within, beyond = (">=", ">") if place == 1 else ("<=", "<")
    one = problem.head("P", relation(problem.show(terms[0]), within, K))
    bounded = (
        one**size
        if place in (1, size)
        else Operator("sum", choose(size, J) * one**J * (show(1) - one) ** (size - J), show(J), show(place), show(size))
    )
    line = relation(problem.head("P", relation(problem.show(quantity), within, K)), "=", bounded)

    def term(k: sp.Basic) -> Formula:
        now, before = (asked.about(compare(terms[0], sign, k)).value for sign in (within, beyond))
        return show(now) ** size - show(before) ** size if before else show(now) ** size

    if place in (1, size):
        return Law([step("finite.least" if place == 1 else "finite.greatest", line, k=K)], term)
    return Law([step("finite.order_statistic", line, place=place, k=K)], _read_off(asked, quantity))


def _extreme_draw(asked: Asked, quantity: sp.Basic, terms: list[sp.Basic]) -> Law | None:
    size, urn = len(terms), urn_of(terms)
    if not (isinstance(quantity, Ranked) and quantity.low == quantity.high in (1, size) and urn and _alike(terms)):
        return None
    (within, beyond), problem = (">=", ">") if quantity.low == 1 else ("<=", "<"), asked.problem
    held, hands = Name("m", show(K)), choose(urn.size, size)
    bounded = relation(problem.show(quantity), within, K)

    def term(k: sp.Basic) -> Formula:
        now, before = (urn.size * asked.about(compare(terms[0], sign, k)).value for sign in (within, beyond))
        return (choose(now, size) - choose(before, size)) / hands

    line = relation(problem.head("P", bounded), "=", choose(held, size) / hands)
    one = relation(problem.show(terms[0]), within, K)
    return Law([step("finite.extreme_draw", line, event=bounded, size=size, held=held, one=one)], term)


def _kept(asked: Asked, quantity: sp.Basic, terms: list[sp.Basic]) -> Law:
    """The generating function of the total of the highest or lowest terms."""
    problem, size, kept = asked.problem, len(terms), quantity.high - quantity.low + 1
    v, m, x = (sp.Symbol(name, integer=True) for name in "vmx")
    better, worse = ("<", ">") if quantity.low == 1 else (">", "<")
    one = problem.show(terms[0])
    beating = Operator("sum", problem.head("P", relation(one, "=", x)) * Z**x, relation(x, better, v))
    ties = (
        choose(size - J, m)
        * problem.head("P", relation(one, "=", v)) ** m
        * problem.head("P", relation(one, worse, v)) ** (size - J - m)
    )
    body = choose(size, J) * applied(Name("B", show(v)), Z) ** J * Z ** (v * (kept - J)) * Name("w", show((v, J)))
    lines = (
        relation(
            applied("G", Z), "=", Operator("sum", Operator("sum", body, show(J), show(0), show(kept - 1)), show(v))
        ),
        relation(applied(Name("B", show(v)), Z), "=", beating),
        relation(Name("w", show((v, J))), "=", Operator("sum", ties, show(m), show(kept - J), show(size - J))),
    )
    said = step("finite.kept", *lines, size=size, kept=kept, v=v, j=J, m=m, quantity=problem.show(quantity))
    return Law([said], _read_off(asked, quantity))


def _different(asked: Asked, quantity: sp.Basic, terms: list[sp.Basic]) -> Law | None:
    if not isinstance(quantity, Distinct) or not (_independent(terms) and _alike(terms)):
        return None
    problem, size = asked.problem, len(terms)
    weights = list(ordered(problem, terms[:1]).weights.values())
    if any(weight != weights[0] for weight in weights):
        return None
    values = len(weights)

    def term(k: sp.Basic) -> Formula:
        if k == size:
            falling = [values - j for j in range(size)]
            return product(falling if size <= 6 else [*falling[:3], Dots(), falling[-1]]) / show(values) ** size
        onto = Operator("sum", show(-1) ** J * choose(k, J) * (show(k) - J) ** size, show(J), show(0), show(k))
        return quotient(choose(values, k), show(values) ** size) * onto

    general = relation(problem.head("P", relation(problem.show(quantity), "=", K)), "=", term(K))
    if subjects(asked.event) == [quantity] and size <= values:
        inside = ordered(problem, [quantity, asked.event]).weights
        if sum(key[1] == next(reversed(inside))[1] for key in inside) == 1:
            line = relation(problem.head("P", relation(problem.show(quantity), "=", size)), "=", term(sp.Integer(size)))
            return Law([step("finite.all_different", line, size=size, values=values)], term)
    return Law([step("finite.occupancy", general, k=K, size=size, values=values)], term)


_LAWS: tuple[Callable[[Asked, sp.Basic, list[sp.Basic]], Law | None], ...] = (
    _count,
    _total,
    _extreme,
    _extreme_draw,
    _different,
)


def aggregate_law(asked: Asked, quantity: sp.Basic) -> Law | None:
    terms = quantity.args if quantity.is_Add else quantity.terms if isinstance(quantity, Ranked | Distinct) else ()
    if not terms or not (quantity.is_Add or all(map(variables_in, terms))):
        return None
    return next(filter(None, (law(asked, quantity, in_order(terms)) for law in _LAWS)), None)


def lettered(asked: Asked, quantity: sp.Basic) -> tuple[Asked, Steps]:
    """The question with a letter for an aggregate that the user did not name, and the step that says so."""
    problem = asked.problem
    written = problem.show(quantity)
    nodes = [node for formula in (written, *problem.names.values()) for node in formula.walk()]
    if isinstance(written.name if isinstance(written, Defined) else written, Name) or len(variables_in(quantity)) < 3:
        return asked, []
    taken = {node.name for node in nodes if isinstance(node, Name)} | {v.stem for v in problem.variables(quantity)}
    letter = next((Name(name) for name in "TNMWUV" if name not in taken), None)
    if letter is None:
        return asked, []
    names = {**problem.names, asked.event: problem.show(asked.event), quantity: letter}
    return replace(asked, problem=replace(problem, names=names)), [step("finite.write", relation(letter, "=", written))]


def of_aggregate(asked: Asked) -> Steps | None:
    quantity, *others = subjects(asked.event)
    if others and asked.event.is_Relational and (quantity.is_Add or others[0].is_Add):
        quantity, others = quantity - others[0], []
    if others:
        return None
    asked, opening = lettered(asked, quantity) if not asked.depth else (asked, [])
    law = aggregate_law(asked, quantity)
    return law and [*opening, *law.steps, *adding_up(asked, quantity, law.term)]


def is_count(quantity: sp.Basic) -> bool:
    return bool(quantity.is_Add) and None not in map(event_of, quantity.args)


def of_count(asked: Asked) -> Steps | None:
    """A count has a formula, which a book uses however few the trials are."""
    quantity, *others = subjects(asked.event)
    return of_aggregate(asked) if not others and is_count(quantity) else None
