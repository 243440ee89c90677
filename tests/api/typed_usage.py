"""What an editor sees. mypy checks this file, and fails if a mistake that is marked here goes unnoticed."""

from typing import assert_type

from symprob import Answer, Beta, Binomial, ChiSquared, Die, Exponential, Gamma, Normal, P, Uniform, rv
from symprob.derivation.answer import Decimals
from symprob.model.quantities import Quantity


def right_calls() -> None:
    X, Y = rv("X Y", Die(6))
    assert_type(X, Quantity)
    assert_type(P(X > Y), Answer)
    assert_type(P(X > Y).decimal(), Decimals)
    assert_type(round(P(X > Y), 2), float)
    assert_type(X + Y, Quantity)
    assert_type(2 * X / 3 == 1, Quantity)
    assert_type(1 - P(X > Y), Answer)
    assert_type(P(X > Y) * X, Quantity)
    dice = rv("D", Die(6), size=3)
    assert_type((X + dice).sum(), Quantity)
    assert_type((dice > X).count(), Quantity)
    print(Beta(a=1, b=2), ChiSquared(3), Uniform(0, 1), Exponential(mean=2), Normal(0, variance=2), Gamma(1, rate=2))


def mistakes() -> None:
    Binomial(10)  # type: ignore[call-arg]
    Beta(1, c=2)  # type: ignore[call-arg]
    Normal(0)  # type: ignore[call-overload]
    Gamma(1, 2)  # type: ignore[call-overload]
    rv("X", Die(6)).sum()  # type: ignore[attr-defined]
