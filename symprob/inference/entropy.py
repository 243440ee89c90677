"""The entropy of a table of probabilities, −Σ p ln p."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, Operator, abridged, applied, function, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import compare
from symprob.model.law_questions import JointTable
from symprob.model.problem import Problem
from symprob.thresholds import finite as thresholds


def entropy_of_table(problem: Problem, quantities: tuple[sp.Expr, ...], table: Derived[JointTable]) -> Derived[sp.Expr]:
    """The entropy of the quantities that have this joint table."""
    shares = list(table.value.values())
    terms = [_entropy_term(share) for share in shares]
    # With several symbols, a piece for each way that some probabilities can be 0 would be far longer.
    if len(sp.Tuple(*shares).free_symbols) > 1:
        tests = [problem.ranges.reduced(compare(share, ">", 0)) for share in shares]
        terms = [sp.Piecewise((term, test), (0, True)) for term, test in zip(terms, tests, strict=True)]
    value = sp.Add(*terms)

    def working() -> Iterator[Step | Derived[Any]]:
        yield table
        if shares == [1]:
            yield step("finite.no_entropy", chain(problem.head("H", *quantities), value))
            return
        p = applied("p", Name("x"))
        formula = -Operator("sum", p * function("log", p), Name("x"))
        numbers = -total(abridged((show(share) * function("log", share) for share in shares), 8))
        yield step("finite.entropy", chain(problem.head("H", *quantities), formula, numbers, value))

    return Derived(value, working)


def _entropy_term(chance: sp.Expr) -> sp.Expr:
    """-p ln p, in logarithms of primes so that terms can be collected."""
    if isinstance(folded := sp.piecewise_fold(chance), sp.Piecewise):
        return sp.Piecewise(*((_entropy_term(piece), condition) for piece, condition in folded.args))
    if chance == 0:
        return sp.S.Zero
    if not chance.is_Rational:
        return -chance * (sp.expand_log(sp.log(chance), factor=True) if chance.is_number else sp.log(chance))
    below, above = _small_factors(chance.q), _small_factors(chance.p)
    powers = [*below.items(), *((prime, -times) for prime, times in above.items())]
    return sp.Add(*(chance * times * sp.log(prime) for prime, times in powers))


def _small_factors(number: int) -> dict[int, int]:
    """The number's factors with their powers: all primes, unless it is large."""
    if number.bit_length() >= thresholds.MOST_BITS_FACTORED:
        return {number: 1}
    return dict(
        sp.factorint(
            number, limit=None if number < thresholds.LARGEST_FULLY_FACTORED else thresholds.LARGEST_TRIAL_PRIME
        )
    )
