"""Identities that give related logarithms, gamma functions and surds one spelling, so that they can cancel."""

from itertools import combinations

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import absolute, is_positive, minimum
from symprob.thresholds.exact import LARGEST_TRIAL_PRIME, LONGEST_RECURRENCE, MOST_SPLIT_LOGARITHM_BITS


def apply_identities(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The value with logarithms and roots split, gamma functions shifted together, and denominators rationalised."""
    if value.has(sp.Sum, sp.Integral, sp.Product):
        return value
    value = value.xreplace({log: _split_logarithm(log.args[0], ranges) for log in value.atoms(sp.log)})
    algebraic = filter(_is_of_inverse_angle, value.atoms(sp.sin, sp.cos))
    value = value.xreplace({wave: sp.expand_trig(wave) for wave in algebraic})
    value = split_fractional_powers(value, ranges)
    value = value.replace(lambda node: node.is_Mul, lambda product: join_conjugate_roots(product, ranges))
    if value.has(sp.gamma, sp.factorial, sp.polygamma):
        value = value.replace(lambda node: node.is_Mul, _binomials_cancelled)
        value = value.xreplace(_gamma_shifts(value, ranges))
    surds = [p for p in value.atoms(sp.Pow) if p.exp.is_Integer and p.exp < 0 and _conjugate(p.base) is not None]
    return value.xreplace({p: (_conjugate(p.base) / sp.expand(p.base * _conjugate(p.base))) ** -p.exp for p in surds})


def join_conjugate_roots(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """A product with √(1 - y²) for √(1 - y) √(1 + y), which holds if one of the bases is not negative."""
    roots = [root for root in sp.Mul.make_args(value) if root.is_Pow and root.base.is_Add and not root.exp.is_Integer]
    for first, second in combinations(roots, 2):
        base = sp.expand_mul(first.base * second.base)
        are_conjugate = first.exp == second.exp and len(sp.Add.make_args(base)) == 2
        if are_conjugate and any(-1 not in ranges.signs(root.base) for root in (first, second)):
            return sp.Mul(base**first.exp, *(factor for factor in value.args if factor not in (first, second)))
    return value


def _binomials_cancelled(product: sp.Expr) -> sp.Expr:
    """The product with C(n, k) k! (n - k)! as n!."""
    factors = {merge_powers(factor): factor for factor in product.args}
    for coefficient in (factor for factor in product.args if isinstance(factor, sp.binomial)):
        n, k = coefficient.args
        if k != n - k and all(sp.factorial(part) in factors for part in (k, n - k)):
            return product * sp.factorial(n) / (coefficient * factors[sp.factorial(k)] * factors[sp.factorial(n - k)])
    return product


def _is_of_inverse_angle(wave: sp.Expr) -> bool:
    """Whether it is the sine or cosine of a small multiple of an inverse function, and so algebraic."""
    times, angle = wave.args[0].as_coeff_Mul()
    return isinstance(angle, sp.atan | sp.asin | sp.acos) and times.is_Integer and abs(times) <= LONGEST_RECURRENCE


def split_fractional_powers(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The value with each fractional power of a product taken factor by factor, where their signs are known."""
    return value.xreplace(
        {p: _split_root(p, ranges) for p in value.atoms(sp.Pow) if not (p.exp.is_Integer or p.base.is_Atom)}
    )


def merge_powers(value: sp.Expr) -> sp.Expr:
    """The value with one power of each base in each product, and factorials for the gamma function of an integer."""
    if isinstance(value, sp.gamma) and value.args[0].is_integer:
        return sp.factorial(value.args[0] - 1)
    if isinstance(value, sp.betainc_regularized) and {*value.args[2:]} <= {0, 1}:
        return value.args[3] - value.args[2]
    if not (value.is_Add or value.is_Mul or value.is_Pow):
        return value
    parts = tuple(map(merge_powers, value.args))
    if value.is_Mul and any(isinstance(part, sp.exp) or (part.is_Pow and not part.exp.is_Rational) for part in parts):
        powers: dict[sp.Expr, sp.Expr] = {}
        constant, rest = sp.Mul(*parts).as_coeff_Mul()
        for part in sp.Mul.make_args(rest):
            base, power = part.args if part.is_Pow else part.as_base_exp()
            powers[base] = sp.expand_mul(powers[base] + power, deep=False) if base in powers else power
        return sp.Mul(constant, *(base**power for base, power in powers.items()))
    return value if parts == value.args else value.func(*parts)


def _conjugate(number: sp.Expr) -> sp.Expr | None:
    """The conjugate a - b√c of a surd a + b√c; None for any other value."""
    if not (number.is_Add and len(number.args) == 2 and all((term**2).is_Rational for term in number.args)):
        return None
    return number.args[0] - number.args[1]


def _split_logarithm(argument: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The logarithm as a sum over primes and positive factors, with one spelling for a surd and its conjugate."""
    if argument.is_Rational and argument > 0 and (argument.p * argument.q).bit_length() < MOST_SPLIT_LOGARITHM_BITS:
        primes = sp.factorrat(argument, limit=LARGEST_TRIAL_PRIME)
        return sp.Add(*(times * sp.log(prime) for prime, times in primes.items()))
    if isinstance(argument, sp.exp | sp.Pow) and ranges.sign(argument.as_base_exp()[0]) == 1:
        base, power = argument.as_base_exp()
        return power * _split_logarithm(base, ranges)
    if argument.is_Mul and all(ranges.sign(factor) == 1 for factor in argument.args):
        return sp.Add(*(_split_logarithm(factor, ranges) for factor in argument.args))
    if _conjugate(argument) is not None and is_positive(argument):
        larger = sp.Add(*map(absolute, argument.args))
        if larger != argument:
            return _split_logarithm(sp.expand(larger * argument), ranges) - _split_logarithm(larger, ranges)
        scale = minimum(*argument.args)
        return _split_logarithm(scale, ranges) + sp.log(sp.expand(argument / scale))
    return sp.log(argument)


def _split_root(power: sp.Expr, ranges: Assumptions) -> sp.Expr:
    base = sp.factor_terms(power.base, fraction=True) if power.base.is_Add and power.exp.is_Rational else power.base
    taken, left = [], []
    for factor in sp.Mul.make_args(base):
        part, times = factor.as_base_exp()
        sides = ranges.signs(part) - {0}
        if sides == {1} or (sides == {-1} and times.is_even):
            taken.append((min(sides) * part) ** (times * power.exp))
        else:
            left.append(factor)
    return sp.Mul(sp.Mul(*left) ** power.exp, *taken)


def _gamma_shifts(value: sp.Expr, ranges: Assumptions) -> dict[sp.Expr, sp.Expr]:
    """Gamma and polygamma functions whose arguments differ by whole numbers, each in terms of one of them."""
    classes: dict[tuple[sp.Expr, ...], dict[sp.Expr, sp.Expr]] = {}
    for node in value.atoms(sp.gamma, sp.factorial, sp.polygamma):
        argument = sp.expand_mul(node.args[-1]) + int(isinstance(node, sp.factorial))
        constant, rest = argument.as_coeff_Add(rational=True)
        classes.setdefault((rest + constant % 1, *node.args[:-1]), {})[node] = argument
    found = {}
    for (start, *order), nodes in classes.items():
        least, *_, most = sorted([*nodes.values()] * 2, key=lambda argument: argument - start)
        if start.is_Rational and start:
            least = start
        # The least argument may be a pole of a gamma function in a denominator.
        anchor = least if ranges.sign(least) == 1 else most
        for node, argument in nodes.items():
            if max(abs(argument - least), most - least) <= LONGEST_RECURRENCE:
                found[node] = _by_recurrence(order, anchor, int(argument - anchor))
    return found


def _by_recurrence(order: list[sp.Expr], anchor: sp.Expr, steps: int) -> sp.Expr:
    """Γ, or the polygamma function of an `order`, at `anchor + steps`, by its recurrence and Euler's reflection."""
    between, side = [anchor + k for k in range(min(steps, 0), max(steps, 0))], 1 if steps > 0 else -1
    if order:
        (n,) = order
        return sp.polygamma(n, anchor) + side * (-1) ** n * sp.factorial(n) * sp.Add(*(u ** (-n - 1) for u in between))
    reflected = anchor.is_Rational and sp.S.Half < anchor < 1 and anchor.q in (3, 4, 6)
    start = sp.pi / (sp.sin(sp.pi * anchor) * sp.gamma(1 - anchor)) if reflected else sp.gamma(anchor)
    return start * sp.Mul(*between) ** side
