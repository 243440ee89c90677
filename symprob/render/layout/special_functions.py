"""Error functions and named tails as books write them: Φ, Φ⁻¹, z_α, incomplete beta functions, integrals and sums."""

import sympy as sp

from symprob.exact.noncentral_tails import NoncentralTail
from symprob.exact.tails import StudentTail, TransformedBeta
from symprob.exact.unexpanded import LongBinomial, LongGamma
from symprob.exact.urn_tails import UrnTail
from symprob.render.layout.term_order import has_unevaluated

ERROR_FUNCTIONS = (sp.erf, sp.erfc, sp.erfinv, sp.erfcinv)
TAILS_WITHOUT_SYMBOL = (TransformedBeta, UrnTail, NoncentralTail)
_PHI, _PROBIT = sp.Function("Phi"), sp.Function("probit")
_UPPER_POINT = sp.Function("NormalPoint")


def in_normal_terms(value: sp.Expr) -> sp.Expr:
    """Arithmetic on error functions as arithmetic on Φ and its inverse."""
    if isinstance(value, sp.erf | sp.erfc):
        below = _PHI(_as_score(_shorter(sp.sqrt(2) * value.args[0])))
        return 2 * below - 1 if isinstance(value, sp.erf) else 2 - 2 * below
    if isinstance(value, sp.erfinv | sp.erfcinv):
        level = (1 + value.args[0]) / 2 if isinstance(value, sp.erfinv) else 1 - value.args[0] / 2
        if not level.is_Rational:
            return _PROBIT(level) / sp.sqrt(2)
        return (-_UPPER_POINT(level) if 2 * level.p < level.q else _UPPER_POINT(1 - level)) / sp.sqrt(2)
    is_linear = value.is_Add or (value.is_Mul and len(value.args) == 2 and value.args[0].is_Rational)
    if not (is_linear or ((value.is_Mul or value.is_Pow) and not has_unevaluated(value))):
        return value
    parts = tuple(map(in_normal_terms, value.args))
    if parts == value.args:
        return value
    # The factors √2 of a sum of percentage points cancel in its square.
    return _shorter(sp.factor_terms(parts[0]) ** parts[1] if value.is_Pow and value.exp == 2 else value.func(*parts))


def _as_score(value: sp.Expr) -> sp.Expr:
    """A linear argument of Φ as a multiple of one bracket: (x − 500)/60 for x/60 − 25/3."""
    letters = value.free_symbols
    is_linear = value.is_Add and len(letters) == 1 and value.is_polynomial() and sp.degree(value, *letters) == 1
    return sp.together(value) if is_linear else value


def _shorter(value: sp.Expr) -> sp.Expr:
    if has_unevaluated(value):
        return value
    if len(value.atoms(_UPPER_POINT)) > 1 and value.has(sp.sqrt(2)):
        # Each point came with a root of 2, which cancels in a ratio.
        value = sp.factor(value)
    return min(sp.Mul(*value.as_content_primitive(clear=False)), value, sp.expand_mul(value), key=sp.count_ops)


def with_tails_written_out(value: sp.Expr) -> sp.Expr:
    """The value with its outermost tails that books have no symbol for as beta functions, integrals or sums."""
    return value.xreplace({tail: _book_form(tail) for tail in value.atoms(*TAILS_WITHOUT_SYMBOL)})


def _book_form(tail: sp.Expr) -> sp.Expr:
    if isinstance(tail, StudentTail) and not tail.args[1].is_number:
        # The beta form depends on the point's sign.
        (k, x), u = tail.args, sp.Dummy("u", real=True)
        scale = LongGamma((k + 1) / 2) / (sp.sqrt(k * sp.pi) * LongGamma(k / 2))
        return scale * sp.Integral((1 + u**2 / k) ** (-(k + 1) / 2), (u, x, sp.oo))
    if isinstance(tail, NoncentralTail):
        return tail.definition()
    if isinstance(tail, TransformedBeta):
        return tail.in_beta_terms()
    return tail.ways() / LongBinomial(*tail.choices())
