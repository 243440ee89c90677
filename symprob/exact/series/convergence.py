"""Whether a series converges absolutely, by the ratio test and the p-test on the growth of its terms."""

from dataclasses import dataclass
from functools import reduce

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of, any_of, compare
from symprob.exact.series.general_term import BOUNDED, INCOMPLETE, GeneralTerm, exact_degree, terms_of
from symprob.exact.series.vanishing_tails import tail_bound

# Faster than any power of a factorial that a problem will hold.
_SUPERFACTORIAL = 10**6


@dataclass(frozen=True)
class Growth:
    """A rate of growth: terms no larger than k!^order |base|^k k^power, but for logarithms.

    With a `lead` they are no smaller either, and in the end have the sign of lead * base^k.
    """

    order: sp.Expr = sp.S.Zero
    base: sp.Expr = sp.S.One
    power: sp.Expr = sp.S.Zero
    lead: sp.Expr | None = sp.S.One

    def __mul__(self, other: "Growth") -> "Growth":
        lead = None if self.lead is None or other.lead is None else self.lead * other.lead
        return Growth(self.order + other.order, self.base * other.base, self.power + other.power, lead)

    def exceeds(self, other: "Growth", ranges: Assumptions) -> bool:
        """Whether it is proved to grow faster."""
        if min(abs(self.order), abs(other.order)) > sp.sqrt(_SUPERFACTORIAL):
            return bool(self.order > 0 > other.order)
        mine, theirs = (ranges.refined(abs(growth.base)) for growth in (self, other))
        gaps = self.order - other.order, mine - theirs, self.power - other.power
        return next((sign for gap in gaps if (sign := ranges.sign(gap)) != 0), 0) == 1

    def typical(self, k: sp.Symbol) -> sp.Expr:
        """A simple term of this size."""
        return sp.factorial(k) if self.order > 0 else abs(self.base) ** k * k**self.power

    def converges(self, ranges: Assumptions) -> sp.Basic:
        """The condition on the symbols under which terms of this size have a finite sum."""
        if self.order < 0:
            return sp.true
        if self.order > 0:
            return ranges.reduced(compare(self.base, "==", 0))
        size, decays = ranges.refined(abs(self.base)), ranges.reduced(compare(sp.expand(-self.power), ">", 1))
        if decays in (sp.true, sp.false):
            return ranges.reduced(compare(size, "<=" if decays else "<", 1))
        return ranges.reduced(any_of([compare(size, "<", 1), all_of([compare(size, "<=", 1), decays])]))


def growth_of(term: GeneralTerm, within: Assumptions) -> Growth | None:
    """How the term grows, or None if that cannot be told."""
    k, rest = term.k, term.rest
    bounds = {f: sp.gamma(f.args[0]) for f in term.multipliers if isinstance(f, INCOMPLETE)}
    bounds |= {f: tail.size for f in term.multipliers if (tail := tail_bound(f, k, within))}
    if bounds:
        bound = _growth_of_sum(term.enlarged(bounds), k, within)
        return bound and bound * Growth(lead=None)
    z, uppers, lowers = term.ratio
    top, bottom = (sp.Poly(side, k).LC() for side in (term.numerator, term.denominator))
    power = exact_degree(term.numerator, k) - exact_degree(term.denominator, k) + sp.Add(*uppers) - sp.Add(*lowers)
    signed = [(base, exponent) for base, exponent in term.powers if -1 in within.signs(base)]
    offsets = sp.Mul(*(base ** exponent.xreplace({k: sp.S.Zero}) for base, exponent in signed))
    sharp = within.sign(top) and all(argument.diff(k) > 0 for argument, _ in term.gammas)
    if not within.sign(bottom):
        return None
    lead = term.coefficient * offsets * top / bottom if sharp else None
    own = Growth(sp.S(len(uppers) - len(lowers)), z, power, lead)
    exponentials, factors = sp.sift(sp.Mul.make_args(rest), lambda f: f.as_base_exp()[1].has(k), binary=True)
    pairs = [factor.as_base_exp() for factor in exponentials]
    others = [_growth_of_factor(factor, k, within) for factor in factors if factor != 1]
    if pairs:
        if not all(within.sign(base) == 1 for base, _ in pairs):
            return None
        exponent = sp.Add(*(e * sp.log(b) for b, e in pairs))
        others.append(_growth_of_exponential(exponent, k, within))
    known = [other for other in others if other]
    # Two factors beyond every factorial cannot be compared by their orders.
    if len(known) < len(others) or sum(bool(abs(other.order) > sp.sqrt(_SUPERFACTORIAL)) for other in known) > 1:
        return None
    return reduce(Growth.__mul__, known, own)


def _growth_of_sum(expression: sp.Expr, k: sp.Symbol, within: Assumptions) -> Growth | None:
    """The growth of a sum, which is that of its largest term."""
    sizes = [growth_of(term, within) for term in terms_of(expression, k, within)]
    known = [size for size in sizes if size]
    for size in known if len(known) == len(sizes) else ():
        if all(size is other or size.exceeds(other, within) for other in known):
            return size if size.lead is not None and within.sign(size.lead) else size * Growth(lead=None)
    return None


def _growth_of_factor(factor: sp.Expr, k: sp.Symbol, within: Assumptions) -> Growth | None:
    """The growth of a power, a bounded function, a logarithm or a partial sum."""
    base, exponent = factor.as_base_exp()
    if exponent != 1:
        inner = _growth_of_factor(base, k, within) if base.is_Function else _growth_of_sum(base, k, within)
        if inner is None or (not exponent.is_number and inner.order != 0):
            return None
        positive = inner.lead is not None and within.sign(inner.lead) == within.sign(inner.base) == 1
        if not positive and within.sign(exponent) != 1:
            return None
        # A logarithm in the denominator may be just enough to make a series converge.
        sharp = positive and not (base.has(sp.log, sp.harmonic) and within.sign(exponent) != 1)
        size = within.refined(abs(inner.base)) ** exponent
        return Growth(inner.order * exponent, size, inner.power * exponent, sp.S.One if sharp else None)
    if isinstance(factor, BOUNDED):
        return Growth(lead=None)
    inner = _growth_of_sum(factor.args[0], k, within) if isinstance(factor, sp.log | sp.harmonic) else None
    if inner and inner.lead is not None:
        if inner.order == 0 and inner.base == 1:
            return Growth(lead=sp.S.One if within.sign(inner.power) == 1 else None)
        if isinstance(factor, sp.log):
            return Growth(power=sp.S.One, lead=sp.S.One if inner.order > 0 else None)
    return _growth_of_partial_sum(factor, k, within) if isinstance(factor, sp.Sum) else None


def _growth_of_partial_sum(inner: sp.Sum, k: sp.Symbol, within: Assumptions) -> Growth | None:
    """The growth of a partial sum, which is bounded if its series converges and does not itself depend on k."""
    j = inner.variables[0]
    if len(inner.limits) > 1 or inner.function.has(k):
        return None
    size = _growth_of_sum(inner.function, j, within.assuming(compare(j, ">=", inner.limits[0][1])))
    return Growth(lead=None) if size and size.converges(within) is sp.true else None


def _growth_of_exponential(exponent: sp.Expr, k: sp.Symbol, within: Assumptions) -> Growth | None:
    """The growth of e^exponent, where the exponent is not linear in k."""
    size = _growth_of_sum(sp.expand(exponent), k, within)
    if size is None:
        return None
    if not size.exceeds(Growth(), within) and size.order == 0 and size.base == 1 and size.power.is_number:
        return None if exponent.has(sp.log, sp.harmonic) else Growth()
    if size.lead is not None and within.sign(size.base) == 1 and size.exceeds(Growth(power=sp.S.One), within):
        return Growth(order=_SUPERFACTORIAL * sp.S(within.sign(size.lead)))
    return None if 1 in within.signs(exponent) else Growth(lead=None)
