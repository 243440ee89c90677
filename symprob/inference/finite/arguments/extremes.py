"""The laws of order statistics and of the number of different values, as a book derives them."""

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Name, Operator, applied, product, quotient, relation, show
from symprob.derivation.steps import step
from symprob.exact.logic import Distinct, Ranked, compare
from symprob.inference.finite.arguments.asked import Asked, subjects
from symprob.inference.finite.arguments.families import J, K, Law, Z, choose, read_off
from symprob.inference.finite.measures import ordered
from symprob.inference.finite.terms import are_alike, are_independent, urn_of


def extreme(asked: Asked, quantity: sp.Basic, terms: list[sp.Basic]) -> Law | None:
    """An order statistic of independent copies, or the least or greatest of draws from an urn."""
    if not isinstance(quantity, Ranked) or not are_alike(terms):
        return None
    problem, size, place, urn = asked.problem, len(terms), quantity.low, urn_of(terms)
    outermost = place == quantity.high in (1, size)
    if not (are_independent(terms) or (urn and outermost)):
        return None
    if place != quantity.high:
        return _kept(asked, quantity, terms) if place == 1 or quantity.high == size else None
    within, beyond = (">=", ">") if place == 1 else ("<=", "<")
    one, bounded = (relation(problem.show(subject), within, K) for subject in (terms[0], quantity))
    head, single = problem.head("P", bounded), problem.head("P", one)

    def term(k: sp.Basic) -> Formula:
        now, before = (asked.about(compare(terms[0], sign, k)).value for sign in (within, beyond))
        if urn:
            return (choose(urn.size * now, size) - choose(urn.size * before, size)) / choose(urn.size, size)
        return show(now) ** size - show(before) ** size if before else show(now) ** size

    if urn:
        held = Name("m", show(K))
        line = relation(head, "=", choose(held, size) / choose(urn.size, size))
        return Law([step("finite.extreme_draw", line, event=bounded, size=size, held=held, one=one)], term)
    if outermost:
        rule = "finite.least" if place == 1 else "finite.greatest"
        return Law([step(rule, relation(head, "=", single**size), k=K)], term)
    exactly = choose(size, J) * single**J * (show(1) - single) ** (size - J)
    line = relation(head, "=", Operator("sum", exactly, show(J), show(place), show(size)))
    return Law([step("finite.order_statistic", line, place=place, k=K)], read_off(asked, quantity))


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
    return Law([said], read_off(asked, quantity))


def different(asked: Asked, quantity: sp.Basic, terms: list[sp.Basic]) -> Law | None:
    if not isinstance(quantity, Distinct) or not (are_independent(terms) and are_alike(terms)):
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
