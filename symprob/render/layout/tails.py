"""The named tails for which books have no symbol, as the incomplete beta function, an integral or a sum."""

import sympy as sp

from symprob.exact.tails import IncompleteBeta, StudentTail, TransformedBeta
from symprob.exact.unexpanded import LongBinomial, LongGamma
from symprob.exact.urn_tails import UrnTail

SPELT_OUT = (IncompleteBeta, TransformedBeta, UrnTail)


def spelt_out(value: sp.Expr) -> sp.Expr:
    """The value with the outermost of these tails in the books' terms."""
    return value.xreplace({tail: _book_form(tail) for tail in value.atoms(*SPELT_OUT)})


def _book_form(tail: sp.Expr) -> sp.Expr:
    if isinstance(tail, StudentTail) and not tail.args[1].is_number:
        # The beta form depends on the point's sign.
        (k, x), u = tail.args, sp.Dummy("u", real=True)
        scale = LongGamma((k + 1) / 2) / (sp.sqrt(k * sp.pi) * LongGamma(k / 2))
        return scale * sp.Integral((1 + u**2 / k) ** (-(k + 1) / 2), (u, x, sp.oo))
    if isinstance(tail, TransformedBeta):
        return tail.in_beta_terms()
    if isinstance(tail, UrnTail):
        return tail.ways() / LongBinomial(*tail.choices())
    a, b, x = tail.args
    return sp.betainc_regularized(a, b, 0, x)
