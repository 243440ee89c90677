"""Tails and quantiles of a binomial variable whose table would be too long, from the ratio of successive terms."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq, fmpz

from symprob.derivation.formula import Name, Numeral, Operator, function, product, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.digits import decimal
from symprob.exact.logic import conjuncts
from symprob.exact.numbers import from_flint
from symprob.families.discrete import Binomial
from symprob.inference.finite.engine.kernels import binomial_rows
from symprob.inference.finite.engine.tally import windows
from symprob.model.problem import Problem
from symprob.model.variables import Variable

_LONG = 2_000


def long_binomial(quantity: sp.Basic) -> Binomial | None:
    """The law of a variable that counts the successes in very many trials."""
    law = quantity.law if isinstance(quantity, Variable) else None
    if isinstance(law, Binomial) and law.n.is_Integer and law.p.is_Rational and law.n > _LONG and 0 < law.p < 1:
        return law
    return None


def span_of(event: sp.Basic) -> tuple[Binomial, range] | None:
    """The law and the values, if the event only puts bounds on such a variable."""
    bounded = list(windows(event).items())
    if len(bounded) != 1 or not all(windows(part) and not isinstance(part, sp.Ne) for part in conjuncts(event)):
        return None
    ((variable, (low, high)),) = bounded
    law = long_binomial(variable)
    return (law, range(int(max(low, 0)), int(min(high, int(law.n))) + 1)) if law else None


@lru_cache(maxsize=8)
def span_chance(law: Binomial, values: range) -> sp.Rational:
    """The terms are added in halves, so that long numbers are multiplied only a few times."""
    trials, success, failure = int(law.n), law.p.p, law.p.q - law.p.p

    def joined(start: int, stop: int) -> tuple[Any, Any, Any]:
        """a, b and c such that the term at `stop` is a/b times the first, and those before it total c/b times that."""
        if stop - start == 1:
            return fmpz((trials - start) * success), stop * failure, stop * failure
        (a, b, c), (d, e, f) = joined(start, (start + stop) // 2), joined((start + stop) // 2, stop)
        return a * d, fmpz(b) * e, fmpz(c) * e + a * f

    if not values:
        return sp.S.Zero
    first = binomial_rows(trials, success, law.p.q, (values.start, values.start))
    _, below, above = joined(values.start, values.stop)
    return from_flint(fmpq(fmpz(first.weights[0]) * above // below, first.denominator))


def span_quantile(problem: Problem, quantity: sp.Expr, law: Binomial, level: sp.Rational) -> Derived[sp.Expr]:
    """The running total is enclosed, and is found exactly only where that is too near the level to decide."""
    trials, place = int(law.n), 0
    with ctx.workprec(128):
        chance, goal = arb(law.p.p) / law.p.q, arb(level.p) / level.q
        odds, term = chance / (1 - chance), (1 - chance) ** trials
        before, height = arb(0), term
        while height < goal or not (height > goal or span_chance(law, range(place + 1)) >= level):
            term, place = term * odds * (trials - place) / (place + 1), place + 1
            before, height = height, height + term

    def working() -> Iterator[Step]:
        k, name = sp.Symbol("k", integer=True), problem.show(quantity)
        lines = [
            relation(
                problem.head("P", relation(name, "<=", end)),
                "=",
                Operator("sum", problem.head("P", relation(name, "=", k)), show(k), show(0), show(end)),
                "approx",
                Numeral(decimal(sp.Rational(total.mid().str(30, radius=False)), 6), rounded=True),
                sign,
                level,
            )
            for end, total, sign in ((place - 1, before, "<"), (place, height, ">="))
            if end >= 0
        ]
        term_of_law = product([function("binomial", law.n, k), show(law.p) ** k, show(1 - law.p) ** (law.n - k)])
        formula = relation(problem.head("P", relation(name, "=", k)), "=", term_of_law)
        yield step("finite.family_formula", formula, variable=name)
        yield step("finite.quantile", *lines, chain(Name("x", show(level)), place), level=level)

    return Derived(sp.Integer(place), working)
