"""Ball arithmetic: sympy values as Arb balls, intervals that certainly contain them."""

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import Any, ClassVar, Protocol, runtime_checkable

import mpmath
import sympy as sp
from flint import arb, ctx, fmpq, fmpz_poly

from symprob.exact.incomplete_gamma_beta import incomplete_beta, lower_gamma, upper_gamma
from symprob.exact.precision import working_precision

Point = Mapping[sp.Basic, Any]
"""A real or complex ball for each symbol."""
BallFunction = Callable[[Sequence[arb]], arb]
NO_BALL = arb("nan")
BINDING_OPERATORS: dict[type, Callable[[Any, Point], Any]] = {}
"""How an integral or a sum is enclosed, given balls for its free symbols. The package's `__init__` fills it."""
_MOST_GUARD_BITS = 200
# Far beyond this, Arb's own erfc gives no digits at any precision.
_FAR_ERFC = 10_000

# Each works on real and complex balls alike, except where flint has only the real function.
BALL_FUNCTIONS: dict[type, Callable[..., Any]] = {
    sp.exp: lambda x: x.exp(),
    sp.log: lambda x: x.log(),
    sp.sin: lambda x: x.sin(),
    sp.cos: lambda x: x.cos(),
    sp.tan: lambda x: x.tan(),
    sp.cot: lambda x: x.cot(),
    sp.asin: lambda x: x.asin(),
    sp.acos: lambda x: x.acos(),
    sp.atan: lambda x: x.atan(),
    sp.sinh: lambda x: x.sinh(),
    sp.cosh: lambda x: x.cosh(),
    sp.tanh: lambda x: x.tanh(),
    sp.asinh: lambda x: x.asinh(),
    sp.acosh: lambda x: x.acosh(),
    sp.atanh: lambda x: x.atanh(),
    sp.erf: lambda x: x.erf(),
    sp.erfc: lambda x: upper_gamma(arb(0.5), x * x) if isinstance(x, arb) and x > _FAR_ERFC else x.erfc(),
    sp.erfi: lambda x: x.erfi(),
    sp.erfinv: lambda x: x.erfinv(),
    sp.erfcinv: lambda x: x.erfcinv(),
    sp.gamma: lambda x: x.gamma(),
    sp.loggamma: lambda x: x.lgamma(),
    sp.factorial: lambda x: (x + 1).gamma(),
    sp.binomial: lambda n, k: (n - k + 1).rising(k) * (k + 1).rgamma(),
    sp.beta: lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
    sp.RisingFactorial: lambda x, n: x.rising(n),
    sp.FallingFactorial: lambda x, n: (x - n + 1).rising(n),
    sp.polygamma: lambda n, x: x.digamma() if n == 0 else (-1) ** (n + 1) * (n + 1).gamma() * (n + 1).zeta(x),
    sp.harmonic: lambda n, m=1: (n + 1).digamma() + arb.const_euler() if m == 1 else m.zeta() - m.zeta(n + 1),
    sp.zeta: lambda s, a=1: s.zeta(a),
    sp.polylog: lambda s, x: x.polylog(s),
    sp.lowergamma: lambda s, x: lower_gamma(s, x) * s.gamma() if _are_positive(s, x) else x.gamma_lower(s),
    sp.uppergamma: lambda s, x: upper_gamma(s, x) * s.gamma() if _are_positive(s, x) else x.gamma_upper(s),
    sp.betainc_regularized: lambda a, b, x, y: _regularised_beta(a, b, y) - _regularised_beta(a, b, x),
    sp.betainc: lambda a, b, x, y: y.beta_lower(a, b) - x.beta_lower(a, b),
    sp.Ei: lambda x: x.ei(),
    sp.expint: lambda s, x: x.expint(s),
    sp.Si: lambda x: x.si(),
    sp.Ci: lambda x: x.ci(),
    sp.besseli: lambda n, x: x.bessel_i(n),
    sp.besselj: lambda n, x: x.bessel_j(n),
    sp.besselk: lambda n, x: x.bessel_k(n),
    sp.LambertW: lambda x, branch=0: x.lambertw(-1 if branch == -1 else 0),
    sp.UnevaluatedExpr: lambda x: x,
    sp.Abs: abs,
    sp.sign: lambda x: x.sgn(),
    sp.floor: lambda x: x.floor(),
    sp.ceiling: lambda x: x.ceil(),
    sp.Min: lambda *xs: reduce(arb.min, xs),
    sp.Max: lambda *xs: reduce(arb.max, xs),
}

_CONSTANTS: dict[sp.Basic, Callable[[], arb]] = {
    sp.pi: arb.pi,
    sp.E: arb.const_e,
    sp.EulerGamma: arb.const_euler,
    sp.Catalan: arb.const_catalan,
    sp.oo: arb.pos_inf,
    -sp.oo: arb.neg_inf,
}


@runtime_checkable
class SelfEnclosing(Protocol):
    """A sympy constant that knows its own ball, such as the root of an equation."""

    def enclosure(self) -> arb: ...


class NamedFunction(sp.Function):
    """A real function that sympy never multiplies out, and whose digits come only from `enclose`."""

    is_real = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        BALL_FUNCTIONS[cls] = lambda *balls: cls.enclose(*balls) if all(isinstance(b, arb) for b in balls) else NO_BALL

    enclose: ClassVar[Callable[..., arb]]
    """The function of real balls."""

    def definition(self) -> sp.Expr:
        """The same value in plain sympy, in a form that is quick to build and to read back."""
        raise NotImplementedError

    def _eval_evalf(self, precision: int) -> sp.Expr | None:
        return ball_as_float(lambda: ball(self), precision) if self.is_number else None


@lru_cache(maxsize=1024)
def _named_constant(node: NamedFunction, precision: int) -> arb:
    # A large argument magnifies the rounding of the others by about its own size.
    sizes = (max(abs(number.p), number.q).bit_length() for number in node.atoms(sp.Rational))
    with working_precision(precision + min(max(sizes, default=0), _MOST_GUARD_BITS)):
        return node.enclose(*map(ball, node.args))


def ball(value: sp.Basic, point: Point | None = None) -> Any:
    """A ball around the value at flint's working precision, with symbols at `point`; not a number if none is known."""
    known = dict(point or {})

    def of(node: sp.Basic) -> Any:
        if node not in known:
            known[node] = _ball_of_node(node, of)
        return known[node]

    return of(value)


def ball_function(formula: sp.Basic, letters: Sequence[sp.Symbol]) -> BallFunction:
    """`ball` of a formula that is enclosed at many points, as a function of a ball for each letter."""
    if formula in letters:
        return operator.itemgetter(letters.index(formula))
    if formula.is_number:
        at_precision = cache(lambda _: ball(formula))
        return lambda _: at_precision(ctx.prec)
    if not (formula.is_Add or formula.is_Mul or formula.is_Pow or formula.func in BALL_FUNCTIONS):
        return lambda balls: ball(formula, dict(zip(letters, balls, strict=True)))
    parts = [ball_function(part, letters) for part in formula.args]
    if formula.is_Add or formula.is_Mul:
        return reduce(_sum_of if formula.is_Add else _product_of, parts)
    if formula.is_Pow:
        return lambda balls: _power(parts[0](balls), formula.exp, lambda _: parts[1](balls))
    function = BALL_FUNCTIONS[formula.func]
    return lambda balls: function(*[part(balls) for part in parts])


def _sum_of(first: BallFunction, second: BallFunction) -> BallFunction:
    return lambda balls: first(balls) + second(balls)


def _product_of(first: BallFunction, second: BallFunction) -> BallFunction:
    return lambda balls: first(balls) * second(balls)


def _ball_of_node(node: sp.Basic, of: Callable[[sp.Basic], Any]) -> Any:
    if node.is_Rational:
        return arb(fmpq(node.p, node.q))
    if node.is_Add:
        return sum(map(of, node.args))
    if node.is_Mul:
        return reduce(lambda a, b: a * b, map(of, node.args))
    if node.is_Pow:
        return _power(of(node.base), node.exp, of)
    if isinstance(node, NamedFunction) and node.is_number:
        return _named_constant(node, ctx.prec)
    if node.func in BALL_FUNCTIONS:
        return BALL_FUNCTIONS[node.func](*map(of, node.args))
    if node in _CONSTANTS:
        return _CONSTANTS[node]()
    if isinstance(node, sp.AlgebraicNumber):
        return of(node.as_expr())
    if isinstance(node, sp.CRootOf):
        return _polynomial_root(node)
    if node.func in BINDING_OPERATORS:
        return BINDING_OPERATORS[node.func](node, {symbol: of(symbol) for symbol in node.free_symbols})
    return node.enclosure() if isinstance(node, SelfEnclosing) else NO_BALL


def _power(base: Any, exponent: sp.Expr, of: Callable[[sp.Basic], Any]) -> Any:
    if not exponent.is_Integer:
        return base ** of(exponent)
    if isinstance(base, arb) and exponent > 0 and base.contains(0) and base.is_finite():
        # flint gives no ball for a power of one that contains zero.
        low, high = base.lower() ** int(exponent), base.upper() ** int(exponent)
        return low.union(high).union(arb(0))
    return base ** int(exponent)


def _are_positive(*balls: Any) -> bool:
    return all(isinstance(each, arb) and each > 0 for each in balls)


def _regularised_beta(a: Any, b: Any, x: Any) -> Any:
    real = _are_positive(a, b) and isinstance(x, arb)
    return incomplete_beta(a, b, x) if real else x.beta_lower(a, b, regularized=1)


def _polynomial_root(root: sp.CRootOf) -> arb:
    polynomial = fmpz_poly([int(c) for c in reversed(root.poly.clear_denoms()[1].all_coeffs())])
    # Both libraries list the real roots first, in increasing order.
    real = [z.real for z, multiplicity in polynomial.complex_roots() for _ in range(multiplicity) if z.imag.is_zero()]
    return sorted(real, key=arb.mid)[root.index] if root.index < len(real) else NO_BALL


def ball_as_float(enclosure: Callable[[], arb], precision: int) -> sp.Expr | None:
    """A ball's centre as the float that sympy's `evalf` asks for when it compares numbers; it never enters a value."""
    with working_precision(precision + 30):
        found = enclosure()
    if not found.is_finite() or found.rel_accuracy_bits() < precision:
        return None
    return sp.Float._new(mpmath.libmp.from_man_exp(*map(int, found.mid().man_exp()), precision), precision)


def ball_centre(point: arb) -> Fraction:
    """The centre of a ball, as an exact fraction."""
    mantissa, exponent = point.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)
