"""Exact tails of a binomial variable whose table would be too long, from the ratio of successive terms."""

from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpz

from symprob.exact.logic import conjuncts
from symprob.exact.numbers import from_flint
from symprob.families.discrete import Binomial
from symprob.inference.finite.engine.conditional_tables import binomial_rows
from symprob.inference.finite.engine.joint_weights import variable_windows
from symprob.model.variables import Variable
from symprob.thresholds import finite as thresholds


class BinomialSpan(NamedTuple):
    """Consecutive values of a binomial law."""

    law: Binomial
    values: range


def long_binomial_law(quantity: sp.Basic) -> Binomial | None:
    """The law of a variable that counts the successes in very many trials."""
    law = quantity.law if isinstance(quantity, Variable) else None
    if not (isinstance(law, Binomial) and law.n.is_Integer and law.p.is_Rational):
        return None
    return law if law.n > thresholds.MOST_TRIALS_TABULATED and 0 < law.p < 1 else None


def binomial_span(event: sp.Basic) -> BinomialSpan | None:
    """The law and the values, if the event only puts bounds on such a variable."""
    bounded = list(variable_windows(event).items())
    if len(bounded) != 1 or not all(
        variable_windows(part) and not isinstance(part, sp.Ne) for part in conjuncts(event)
    ):
        return None
    ((variable, (low, high)),) = bounded
    law = long_binomial_law(variable)
    return BinomialSpan(law, range(int(max(low, 0)), int(min(high, int(law.n))) + 1)) if law else None


@lru_cache(maxsize=8)
def span_probability(law: Binomial, values: range) -> sp.Rational:
    """The probability of the values, by binary splitting, so that long numbers are multiplied only a few times."""
    trials, success, failure = int(law.n), law.p.p, law.p.q - law.p.p

    def partial_sum(start: int, stop: int) -> tuple[Any, Any, Any]:
        """a, b and c such that the term at `stop` is a/b times the first, and those before it total c/b times that."""
        if stop - start == 1:
            return fmpz((trials - start) * success), stop * failure, stop * failure
        (a, b, c), (d, e, f) = partial_sum(start, (start + stop) // 2), partial_sum((start + stop) // 2, stop)
        return a * d, fmpz(b) * e, fmpz(c) * e + a * f

    if not values:
        return sp.S.Zero
    first = binomial_rows(trials, success, law.p.q, (values.start, values.start))
    _, below, above = partial_sum(values.start, values.stop)
    return from_flint(fmpq(fmpz(first.weights[0]) * above // below, first.denominator))
