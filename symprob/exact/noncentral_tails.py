"""The upper tails of the noncentral t, chi-squared and F distributions, which are Poisson mixtures of central ones."""

from collections.abc import Iterator
from itertools import count

import sympy as sp
from flint import arb, ctx

from symprob.exact.balls import NO_BALL, NamedFunction
from symprob.exact.incomplete_gamma_beta import beta_at_odds, upper_gamma
from symprob.thresholds.exact import MOST_MIXTURE_TERMS

_J, _V = sp.Dummy("j", integer=True, nonnegative=True), sp.Dummy("v", positive=True)


class NoncentralTail(NamedFunction):
    """The probability above a point, as a function of the degrees of freedom, the noncentrality and that point."""


class NoncentralStudentTail(NoncentralTail):
    """P((Z + δ)/√(V/k) > x), for a standard normal Z and an independent V that is χ²(k)."""

    @staticmethod
    def enclose(k: arb, shift: arb, x: arb) -> arb:
        if x < 0:
            return 1 - NoncentralStudentTail.enclose(k, -shift, -x)
        if not x > 0:
            return (-shift / arb(2).sqrt()).erfc() / 2 if x == 0 else NO_BALL
        rate, odds = shift * shift / 2, k / (x * x)
        even = _poisson_mixture(_beta_tails(k / 2, arb(0.5), odds), rate, arb(0))
        odd = _poisson_mixture(_beta_tails(k / 2, arb(1), odds), rate, arb(0.5))
        return (even + shift / arb(2).sqrt() * odd) / 2

    def definition(self) -> sp.Expr:
        k, shift, x = self.args
        above = sp.erfc((x * sp.sqrt(_V / k) - shift) / sp.sqrt(2)) / 2
        density = _V ** (k / 2 - 1) * sp.exp(-_V / 2) / (2 ** (k / 2) * sp.gamma(k / 2, evaluate=False))
        return sp.Integral(above * density, (_V, 0, sp.oo))


class NoncentralChiSquaredTail(NoncentralTail):
    """The tail of a sum of k squares of independent normal variables, whose squared means add up to λ."""

    @staticmethod
    def enclose(k: arb, noncentrality: arb, x: arb) -> arb:
        return _poisson_mixture(_gamma_tails(k / 2, x / 2), noncentrality / 2, arb(0))

    def definition(self) -> sp.Expr:
        k, noncentrality, x = self.args
        return _poisson_sum(sp.uppergamma(k / 2 + _J, x / 2) / sp.gamma(k / 2 + _J), noncentrality / 2)


class NoncentralFTail(NoncentralTail):
    """The tail of an F ratio whose numerator is noncentral."""

    @staticmethod
    def enclose(d1: arb, d2: arb, noncentrality: arb, x: arb) -> arb:
        return _poisson_mixture(_beta_tails(d2 / 2, d1 / 2, d2 / (d1 * x)), noncentrality / 2, arb(0))

    def definition(self) -> sp.Expr:
        d1, d2, noncentrality, x = self.args
        return _poisson_sum(sp.betainc_regularized(d2 / 2, d1 / 2 + _J, 0, d2 / (d2 + d1 * x)), noncentrality / 2)


def _poisson_sum(term: sp.Expr, rate: sp.Expr) -> sp.Expr:
    return sp.Sum(sp.exp(-rate) * rate**_J / sp.factorial(_J) * term, (_J, 0, sp.oo))


def _beta_tails(a: arb, b: arb, odds: arb) -> Iterator[arb]:
    """I_x(a, b), I_x(a, b + 1), ..., where x/(1 - x) is `odds`. Each adds a term to the last."""
    tail = beta_at_odds(a, b, odds)
    term = (a * odds.log() - (a + b) * odds.log1p() + (a + b).lgamma() - a.lgamma() - (b + 1).lgamma()).exp()
    for j in count():
        yield tail
        tail, term = tail + term, term * (a + b + j) / ((b + j + 1) * (1 + odds))


def _gamma_tails(shape: arb, x: arb) -> Iterator[arb]:
    """The upper tails at x of the gamma laws of this shape, of that plus 1, and so on."""
    tail, term = upper_gamma(shape, x), (shape * x.log() - x - (shape + 1).lgamma()).exp()
    for j in count():
        yield tail
        tail, term = tail + term, term * x / (shape + j + 1)


def _poisson_mixture(chances: Iterator[arb], rate: arb, offset: arb) -> arb:
    """The sum over j ≥ 0 of e^(-rate) rate^j/Γ(j + offset + 1) times the jth of some probabilities."""
    total, weight, tolerance = arb(0), (-rate).exp() * (offset + 1).rgamma(), arb(2) ** -ctx.prec
    for j in range(MOST_MIXTURE_TERMS):
        total += weight * next(chances)
        ratio = rate / (j + offset + 1)
        weight *= ratio
        # The ratios fall, so a geometric series bounds the weights that are left.
        if ratio < 1 and weight < tolerance:
            return total.union(total + weight / (1 - ratio))
    return NO_BALL
