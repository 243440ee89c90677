"""Powers, factorials and the like that have too many digits to be multiplied out."""

from collections.abc import Mapping
from typing import ClassVar

import sympy as sp
from flint import arb, fmpq

from symprob.errors import Invalid
from symprob.exact.balls import NamedFunction
from symprob.exact.constants import is_number, number_sign
from symprob.exact.numbers import checked_power, digits_of, from_flint
from symprob.thresholds.exact import MOST_EXPANDED_DIGITS, READABLE_DIGITS

# sympy's `evalf` rounds the argument of a function to about as many bits as it is asked for.
_EXACT_BITS = 90
_ROOT_TWO = sp.sqrt(2)


class Unexpanded(NamedFunction):
    """A power, factorial or the like whose value is too long, left as it is written; `operation` is sympy's."""

    operation: ClassVar[type]

    def definition(self) -> sp.Expr:
        return self.operation(*map(without_expansion, self.args))


class LongPower(Unexpanded):
    """A power of a positive number."""

    operation = sp.Pow
    is_positive = True

    @staticmethod
    def enclose(base: arb, exponent: arb) -> arb:
        return (exponent * base.log()).exp()

    def definition(self) -> sp.Expr:
        base, exponent = self.args
        return (sp.AlgebraicNumber(base) if base.is_Rational else sp.UnevaluatedExpr(base)) ** exponent


class LongFactorial(Unexpanded):
    operation = sp.factorial
    is_positive = True

    @staticmethod
    def enclose(n: arb) -> arb:
        return (n + 1).gamma()


class LongGamma(Unexpanded):
    operation = sp.gamma
    is_positive = True
    enclose = staticmethod(arb.gamma)


class LongBinomial(Unexpanded):
    operation = sp.binomial
    is_positive = True

    @staticmethod
    def enclose(n: arb, k: arb) -> arb:
        return (n + 1).gamma() / ((k + 1).gamma() * (n - k + 1).gamma())


class LongDigamma(Unexpanded):
    enclose = staticmethod(arb.digamma)

    def definition(self) -> sp.Expr:
        return sp.polygamma(0, sp.AlgebraicNumber(self.args[0]))


class KeptFormula(NamedFunction):
    """A positive constant that is worked with as its formula in `Unexpanded` parts, and multiplied out in results."""

    is_positive = True

    @staticmethod
    def enclose(formula: arb) -> arb:
        return formula

    def definition(self) -> sp.Expr:
        return self.args[0].replace(lambda node: isinstance(node, Unexpanded), lambda node: node.operation(*node.args))


def multiplied_out(value: sp.Expr) -> sp.Expr:
    """The value with a number for each kept formula."""
    return value.xreplace({kept: kept.definition() for kept in value.atoms(KeptFormula)})


def with_formulas_opened(constant: sp.Expr) -> sp.Expr:
    """A product with each kept formula written out, unless the fraction beside it is about as long as both."""
    for kept in sp.ordered(constant.atoms(KeptFormula)):
        cancelled = constant.xreplace({kept: kept.definition()})
        is_shorter = fraction_height(cancelled) < fraction_height(constant) ** 2
        constant = cancelled if is_shorter else constant.xreplace({kept: kept.args[0]})
    return constant


def fraction_height(term: sp.Expr) -> int:
    """The greater of the numerator and the denominator of a term's coefficient."""
    number = term.as_coeff_Mul(rational=True)[0]
    return int(max(abs(number.p), number.q))


def without_expansion(number: sp.Expr) -> sp.Expr:
    """The number as a plain sympy object whose factorial is not multiplied out; `evalf` is then right or declines."""
    if not number.is_Rational:
        return number
    exact = number.q <= 2 and number.p.bit_length() <= _EXACT_BITS
    return sp.AlgebraicNumber(number) if exact else sp.UnevaluatedExpr(number)


def is_too_long(formula: sp.Expr, values: Mapping[sp.Basic, sp.Expr]) -> bool:
    """Whether putting the values into the formula would make a number with too many digits."""
    return bool(substitute_up_to(formula, values, MOST_EXPANDED_DIGITS).has(Unexpanded))


def substitute_unexpanded(formula: sp.Expr, values: Mapping[sp.Basic, sp.Expr]) -> sp.Expr:
    """The formula at the values. If one of its numbers would be too long, only the short ones are multiplied out."""
    found = substitute_up_to(formula, values, MOST_EXPANDED_DIGITS)
    return with_powers_joined(substitute_up_to(formula, values, READABLE_DIGITS)) if found.has(Unexpanded) else found


def unexpanded_power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """`base ** exponent`, multiplied out unless that is too long."""
    return _power_up_to(base, exponent, MOST_EXPANDED_DIGITS)


def log_factorial(n: sp.Expr) -> sp.Expr:
    """ln n!, with n! multiplied out only if it is short. sympy sorts logarithms as text, which Python limits."""
    return sp.log(LongFactorial(n) if n.is_Integer and _product_digits(n, n) > READABLE_DIGITS else sp.factorial(n))


def answer_power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """A power of a computed value, which is left unexpanded where that of a typed number would be refused."""
    try:
        return checked_power(base, exponent)
    except Invalid:
        if not (is_number(base) and number_sign(base) == 1):
            raise
    return with_powers_joined(base**exponent) if isinstance(base, LongPower) else LongPower(base, exponent)


def with_powers_joined(product: sp.Expr) -> sp.Expr:
    """The product with one long power of each base."""
    exponents: dict[sp.Expr, sp.Expr] = {}
    others = []
    for factor in sp.Mul.make_args(product):
        inner, times = factor.as_base_exp()
        if isinstance(inner, LongPower):
            base, exponent = inner.args
            exponents[base] = exponents.get(base, 0) + exponent * times
        else:
            others.append(factor)
    powers = (_power_up_to(base, exponent, READABLE_DIGITS) for base, exponent in exponents.items())
    return sp.Mul(*others, *powers) if exponents else product


def _power_up_to(base: sp.Expr, exponent: sp.Expr, digits: int) -> sp.Expr:
    # A reciprocal is no longer than the number itself.
    is_long = exponent not in (1, -1) and _power_digits(base, exponent) > digits
    if is_long:
        return LongPower(base, exponent)
    if base.is_Rational and base.p and exponent.is_Integer:
        # sympy's own power first deduces every property of the fraction, which takes far longer.
        return from_flint(fmpq(base.p, base.q) ** exponent.p)
    return base**exponent


def substitute_up_to(node: sp.Expr, values: Mapping[sp.Basic, sp.Expr], digits: int) -> sp.Expr:
    """The formula at the values, with no power or factorial of more than so many digits multiplied out."""
    if not node.args:
        return values.get(node, node)
    parts = [substitute_up_to(part, values, digits) for part in node.args]
    if node.is_Pow and not parts[0].has(Unexpanded):
        return _power_up_to(parts[0], parts[1], digits)
    if isinstance(node, sp.erf):
        return _error_function(parts[0])
    if not all(part.is_Rational and part.p >= 0 for part in parts):
        return node.func(*parts)
    match node:
        case sp.factorial() | sp.gamma() if _product_digits(parts[0], parts[0]) > digits:
            return (LongFactorial if isinstance(node, sp.factorial) else LongGamma)(*parts)
        case sp.binomial() if _binomial_digits(*parts) > digits:
            return LongBinomial(*parts)
        case sp.RisingFactorial() if _product_digits(parts[0] + parts[1], parts[1]) > digits:
            return LongGamma(parts[0] + parts[1]) / LongGamma(parts[0])
        case sp.polygamma() if parts[0] == 0 and parts[1] > 0:
            return LongDigamma(parts[1])
    return node.func(*parts)


def _error_function(z: sp.Expr) -> sp.Expr:
    """`erf`, without sympy's slow search for a special value where z is a multiple of √2, which has none."""
    multiple, rest = z.as_coeff_Mul()
    if rest != _ROOT_TWO or not multiple.is_Rational:
        return sp.erf(z)
    return sp.erf(z, evaluate=False) if multiple.p > 0 else -sp.erf(-z, evaluate=False)


def _power_digits(base: sp.Expr, exponent: sp.Expr) -> int:
    """About how many digits sympy would write for a power of a fraction; a root costs as much as that power."""
    coefficient = base.as_coeff_Mul()[0]
    if not (exponent.is_Rational and base.is_number and coefficient.is_Rational and coefficient.p > 0):
        return 0
    return int(max(abs(exponent.p) // exponent.q, exponent.q) * _thousandths(coefficient) // 1000)


def _thousandths(number: sp.Rational) -> int:
    """The digits of a fraction's longer part, in thousandths, as an integer that no product can overflow."""
    return int(1000 * digits_of(number))


def _product_digits(largest: sp.Rational, factors: sp.Rational) -> int:
    return int(factors.p // factors.q * _thousandths(largest) // 1000)


def _binomial_digits(n: sp.Rational, k: sp.Rational) -> int:
    if not (n.is_Integer and k.is_Integer):
        return _product_digits(n, k)
    fewer = min(k.p, n.p - k.p)
    return int(fewer * _thousandths(sp.Integer(2 * n.p // fewer)) // 1000) if fewer > 0 else 0
