"""The lower tails of the hypergeometric and beta-binomial distributions, as sums that are not written out."""

from itertools import accumulate
from operator import mul

import sympy as sp
from flint import arb

from symprob.exact.balls import NO_BALL, NamedFunction
from symprob.exact.constants import number_sign
from symprob.exact.incomplete_gamma_beta import falling_series
from symprob.exact.unexpanded import LongBinomial, without_expansion
from symprob.thresholds.exact import MOST_SUMMED_TERMS

_J = sp.Dummy("j", integer=True, nonnegative=True)


class UrnTail(NamedFunction):
    """A distribution function that is a sum of favourable `ways` over a binomial coefficient."""

    is_positive = True

    def ways(self) -> sp.Sum:
        raise NotImplementedError

    def choices(self) -> tuple[sp.Expr, sp.Expr]:
        """The arguments of the binomial coefficient."""
        raise NotImplementedError

    def definition(self) -> sp.Expr:
        return self.ways() / sp.binomial(*map(without_expansion, self.choices()), evaluate=False)


class HypergeometricTail(UrnTail):
    """The probability of at most k successes among draws without replacement, for a k in the support."""

    @classmethod
    def eval(cls, population: sp.Expr, successes: sp.Expr, draws: sp.Expr, k: sp.Expr) -> sp.Expr | None:
        failures = population - successes
        side = number_sign(k + sp.S.Half - draws * successes / population) or number_sign(successes - failures)
        if side == 0:
            return sp.S.Half
        return 1 - cls(population, failures, draws, draws - k - 1) if side == 1 else None

    @staticmethod
    def enclose(population: arb, successes: arb, draws: arb, k: arb) -> arb:
        whole = [number.unique_fmpz() for number in (population, successes, draws, k)]
        if None in whole:
            return NO_BALL
        ways = LongBinomial.enclose(successes, k) * LongBinomial.enclose(population - successes, draws - k)
        total, good, drawn, last = map(int, whole)
        spare = total - good - drawn
        ratios = (arb(j * (spare + j)) / ((good - j + 1) * (drawn - j + 1)) for j in range(last, max(0, -spare), -1))
        return ways / LongBinomial.enclose(population, draws) * falling_series(ratios)

    def ways(self) -> sp.Sum:
        population, successes, draws, k = self.args
        ways = sp.binomial(successes, _J) * sp.binomial(population - successes, draws - _J)
        first = max(0, int(draws + successes - population))
        return sp.Sum(ways, (_J, first, k))

    def choices(self) -> tuple[sp.Expr, sp.Expr]:
        population, _, draws, _ = self.args
        return population, draws


class BetaBinomialTail(UrnTail):
    """The probability of at most k successes in n trials whose common chance is Beta(a, b), for k from 0 to n - 1."""

    @classmethod
    def eval(cls, n: sp.Expr, a: sp.Expr, b: sp.Expr, k: sp.Expr) -> sp.Expr | None:
        side = number_sign(k + sp.S.Half - n * a / (a + b)) or number_sign(a - b)
        if side == 0:
            return sp.S.Half
        return 1 - cls(n, b, a, n - k - 1) if side == 1 else None

    @staticmethod
    def enclose(n: arb, a: arb, b: arb, k: arb) -> arb:
        if n.unique_fmpz() is None or k.unique_fmpz() is None or k > MOST_SUMMED_TERMS:
            return NO_BALL
        trials, last = int(n.unique_fmpz()), int(k.unique_fmpz())
        first = ((b + n).lgamma() + (a + b).lgamma() - b.lgamma() - (a + b + n).lgamma()).exp()
        ratios = ((a + j) * (trials - j) / ((b + (trials - j - 1)) * (j + 1)) for j in range(last))
        return sum(accumulate(ratios, mul, initial=first))

    def ways(self) -> sp.Sum:
        n, a, b, k = self.args
        ways = sp.binomial(a + _J - 1, _J) * sp.binomial(b + n - _J - 1, n - _J)
        return sp.Sum(ways, (_J, 0, k))

    def choices(self) -> tuple[sp.Expr, sp.Expr]:
        n, a, b, _ = self.args
        return a + b + n - 1, n
