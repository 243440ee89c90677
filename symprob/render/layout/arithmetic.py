"""The order of a sum's terms, and the signs and places of a product's factors."""

from typing import Any

import sympy as sp

Factors = list[tuple[sp.Expr, sp.Expr]]

# Books write 1 − p for these, but n − 1 and x − 1.
_PROBABILITIES = ("p", "q", "theta", "rho")


class Mean(sp.Expr):
    """The mean of a general sample, given by its `IndexedBase`."""

    is_commutative = True
    is_number = False


def is_negated(term: sp.Expr) -> bool:
    """Whether the term starts with a minus sign."""
    coefficient = term.args[0] if term.is_Mul else term
    # Sympy finds the sign of a fraction by evaluating it, which is slow for a long one.
    return bool(coefficient.p < 0 if coefficient.is_Rational else coefficient is -sp.oo)


def ordered_terms(value: sp.Add) -> list[sp.Expr]:
    """Terms in falling powers, except that a positive one comes first: n − k, 1 − θ."""
    ranks = {term: _rank(term) for term in value.args}
    terms = sorted(value.args, key=ranks.__getitem__)
    if terms[-1].is_Rational and terms[-1] > 0 and ranks[terms[0]][1] >= 0 and not terms[0].has(sp.log, sp.Sum):
        terms.insert(0, terms.pop())
    positive = [term for term in terms if not is_negated(term)]
    if not positive or terms[0] is positive[0]:
        return terms
    if len(value.free_symbols) == 1 and value.is_polynomial():
        return terms[::-1] if terms[-1] is positive[-1] else terms
    return [positive[0], *(term for term in terms if term is not positive[0])]


def _rank(term: sp.Expr) -> tuple[Any, ...]:
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(term) if not factor.is_Number]
    monomial = [(base, power) for base, power in powers if (base.is_Symbol or base.is_Indexed) and power.is_Rational]
    others = [part for part in powers if part not in monomial]
    return (
        bool(term.is_number) + bool(term.is_Rational),
        -sum(max(power, 0) for _, power in monomial),
        sum(_size(base) + _size(power) for base, power in others),
        -sum(power.as_coeff_Mul()[0] for base, power in others if base == sp.E),
        sorted((base.sort_key(), -power) for base, power in monomial),
        # Sorting works out the value of every constant, which for a stated sum or integral may never end.
        term.as_coeff_Mul()[1].xreplace(dict.fromkeys(term.atoms(sp.Sum, sp.Integral), sp.Symbol("~"))).sort_key(),
    )


def _size(value: sp.Basic) -> int:
    return 1 + sum(map(_size, value.args))


def factored(value: sp.Expr, *, subtracted: bool) -> tuple[sp.Expr, Factors]:
    """A product's number, and its bases with their exponents in order. Unless `subtracted`, a minus sign is avoided."""
    number, rest = value.as_coeff_mul(rational=False)
    factors = [(sp.E, f.exp) if isinstance(f, sp.exp) else f.args if f.is_Pow else (f, sp.S.One) for f in rest]
    number, factors = _with_signs(number, _with_means(factors), subtracted)
    number, factors = _with_root_of_pi(number, factors)
    return number, sorted(factors, key=_place)


def _with_signs(number: sp.Expr, factors: Factors, subtracted: bool) -> tuple[sp.Expr, Factors]:
    turned, free = list(factors), []
    for place, (base, power) in enumerate(factors):
        if not (base.is_Add and power.is_Integer):
            continue
        if all(map(is_negated, base.args)) or _is_complement(-base) or (power.is_even and _is_deviation(-base)):
            turned[place], number = (-base, power), number * (-1) ** power
        elif power.is_odd and any(map(is_negated, base.args)) and not (_is_complement(base) or base.is_integer):
            free.append(place)
    if number.is_extended_negative and free and not subtracted:
        place = max(free, key=lambda place: factors[place][1])
        turned[place], number = (-factors[place][0], factors[place][1]), -number
    return number, turned


def _is_deviation(value: sp.Expr) -> bool:
    """Whether the value is an observation less a mean."""
    subtracted = [getattr(-term, "name", "") for term in value.args if is_negated(term)]
    return subtracted == ["mu"] and any(symbol.name[0] in "xyzXYZ" for symbol in value.free_symbols)


def _is_complement(value: sp.Expr) -> bool:
    """Whether the value is 1 less something that looks like a probability."""
    one, rest = value.as_coeff_Add()
    if one != 1 or not all(is_negated(term) and term.as_coeff_Mul()[0] == -1 for term in sp.Add.make_args(rest)):
        return False
    if isinstance(-rest, sp.exp):
        return is_negated((-rest).exp)
    bases = [factor.as_base_exp()[0] for term in sp.Add.make_args(-rest) for factor in sp.Mul.make_args(term)]
    return all(base.is_Symbol and base.name.rstrip("_0123456789") in _PROBABILITIES for base in bases)


def _with_means(factors: Factors) -> Factors:
    """The factors with a sample's total over its size as its mean."""
    for base, power in factors:
        if isinstance(base, sp.Sum) and base.function.is_Indexed and len(base.limits) == 1 and power.is_Integer:
            index, first, size = base.limits[0]
            sizes = [factor for factor in factors if factor[0] == size and (factor[1] * power).is_negative]
            if base.function.indices == (index,) and first == 1 and sizes:
                rest = [factor for factor in factors if factor not in (sizes[0], (base, power))]
                left = [(size, sizes[0][1] + power)] if sizes[0][1] + power != 0 else []
                return _with_means([*rest, *left, (Mean(base.function.base), power)])
    return factors


def _with_root_of_pi(number: sp.Expr, factors: Factors) -> tuple[sp.Expr, Factors]:
    """The factors with √(2π) whole again, which sympy splits and rationalises."""
    surds = [factor for factor in factors if factor[0].is_Integer and factor[1] == sp.S.Half]
    halves = [factor for factor in factors if factor[0] == sp.pi and abs(factor[1]) == sp.S.Half]
    if not (surds and halves):
        return number, factors
    (whole, _), (_, power) = surds[0], halves[0]
    letters = [base for base, exponent in factors if base.is_Symbol and exponent == power]
    rest = [factor for factor in factors if factor not in (surds[0], halves[0]) and factor[0] not in letters]
    return number * (whole if power < 0 else 1), [*rest, (sp.Mul(whole, sp.pi, *letters, evaluate=False), power)]


def _place(factor: tuple[sp.Expr, sp.Expr]) -> tuple[Any, ...]:
    base, power = factor
    kinds = (
        base.is_number and power.is_number and (base.is_Atom and base != sp.E),
        isinstance(base, sp.binomial),
        base.is_Rational,
        base.is_Symbol or base.is_Indexed or isinstance(base, Mean),
        base.is_Add or base.is_Mul,
        isinstance(base, sp.factorial | sp.gamma),
        base == sp.E,
        not isinstance(base, sp.log | sp.Sum | sp.Product | sp.Integral),
        isinstance(base, sp.log),
        True,
    )
    return (
        [bool(kind) for kind in kinds].index(True),
        hasattr(base, "law"),
        not power.is_number,
        power.is_Add,
        base.name if base.is_Symbol else "",
        base.sort_key(),
    )
