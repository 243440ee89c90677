"""The laws of counts and totals, as a book derives them."""

import math
from collections import Counter

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Name, Operator, applied, product, quotient, relation, show, total
from symprob.derivation.steps import chain, step
from symprob.exact.constants import floor
from symprob.exact.logic import all_of
from symprob.families.discrete import Binomial, EquallyLikely, Hypergeometric
from symprob.inference.finite.arguments.asked import EFFORT, Asked, added, small_table
from symprob.inference.finite.arguments.families import J, K, Law, Z, choose, formula_step, read_off, term_of
from symprob.inference.finite.engine.values import symbolic
from symprob.inference.finite.measures import ordered
from symprob.inference.finite.terms import are_alike, are_independent, event_of, urn_of
from symprob.inference.rules.structure import independent_groups, likeness
from symprob.model.variables import Variable, variables_in

_MOST_KINDS = 4
_MOST_VALUES = 2_000


def count(asked: Asked, quantity: sp.Basic, terms: list[sp.Basic]) -> Law | None:
    events = [event_of(term) for term in terms]
    if not quantity.is_Add or None in events:
        return None
    first, urn, trials = asked.about(events[0]), urn_of(terms), len(terms)
    if are_alike(terms) and are_independent(terms):
        law = Binomial.of(trials, first.value)
        said = formula_step(asked, quantity, law, "finite.binomial", trials=trials, chance=first.value)
        return Law([*first.steps(), *said], term_of(law))
    if urn and are_alike(terms):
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


def total_of(asked: Asked, quantity: sp.Basic, terms: list[sp.Basic]) -> Law | None:
    problem = asked.problem
    parts = [sp.Add(*group) for group in independent_groups(terms)] if quantity.is_Add else []
    kinds = Counter(likeness([part]) for part in parts)
    if len(list(filter(variables_in, parts))) < 2 or not (found := ordered(problem, [quantity], EFFORT)).weights:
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
        return Law(steps, read_off(asked, quantity))
    size, faces, least = len(parts), law.size(), len(parts) * law.bounds()[0]

    def term(k: sp.Basic) -> Formula:
        body = show(-1) ** J * choose(size, J) * choose(k - least - faces * J + size - 1, size - 1)
        return quotient(1, show(faces) ** size) * Operator(
            "sum", body, show(J), show(0), show(floor((k - least) / faces))
        )

    general = relation(problem.head("P", relation(problem.show(quantity), "=", K)), "=", term(K))
    return Law([*steps, step("finite.dice_coefficient", general)], term)
