"""Powers as a problem has them, where sympy has changed them: 0.6^2.5 and not surds, (1 − t)⁴ and not (t − 1)⁴."""

from collections.abc import Iterable
from dataclasses import dataclass

import sympy as sp

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Chain
from symprob.exact.logic import INEQUALITIES, conjuncts
from symprob.exact.numbers import read_decimal
from symprob.thresholds.render import HIGHEST_RADICAL_JOINED


@dataclass(frozen=True)
class TypedPower:
    """A positive number to a decimal exponent, whose value is irrational."""

    base: sp.Rational
    exponent: sp.Rational

    def kept_in(self, value: f.Value) -> f.Value:
        """The value with this power in the place of its surds, and with like exponents as decimals."""
        names = dict(value.names)

        def with_power(term: sp.Expr) -> sp.Expr:
            number, rest = term.as_independent(*term.free_symbols, as_Add=False)
            if (written := self._written(number, alone=rest == 1)) is None:
                return term
            sign, blank = -1 if number.could_extract_minus_sign() else 1, sp.Dummy(positive=True)
            names[blank] = written
            return sign * blank * rest

        terms = (node for node in value.value.atoms(sp.Mul, sp.Pow) if any(map(_is_surd, sp.Mul.make_args(node))))
        whole = value.value.xreplace({term: with_power(term) for term in terms})
        for power in whole.atoms(sp.Pow):
            if power.base.free_symbols and power.exp.is_Rational and (abs(power.exp) - self.exponent).is_Integer:
                names[abs(power.exp)] = f.as_decimal(abs(power.exp))
        return f.Value(whole, names)

    def _written(self, number: sp.Expr, *, alone: bool) -> Formula | None:
        """The number's size as a multiple of this power or, if it stands alone, with another base."""
        size, exponent = -number if number.could_extract_minus_sign() else number, f.as_decimal(self.exponent)
        if alone and (base := _rational_power(size, 1 / self.exponent)) is not None:
            return f.as_decimal(base) ** exponent
        if alone and (ratio := _rational_power(size / self.base, self.exponent)) is not None:
            # A quantile of a Pareto law.
            return f.as_decimal(self.base) * f.as_decimal(ratio) ** f.as_decimal(1 / self.exponent)
        multiple, power = size / self.base**self.exponent, f.as_decimal(self.base) ** exponent
        if not multiple.is_Rational:
            return None
        return power if multiple == 1 else f.as_decimal(multiple) * power


@dataclass(frozen=True)
class TurnedPower:
    """Even powers of a letter less its greatest value, which books write with a base that is positive."""

    letter: str
    greatest: sp.Expr

    def kept_in(self, value: f.Value) -> f.Value:
        """The value with such bases turned round."""
        bases = {x - self.greatest for x in value.value.atoms(sp.Symbol) if x.name == self.letter}
        powers = (power for power in value.value.atoms(sp.Pow) if power.base in bases and power.exp.is_even)
        turned = {power: (-power.base) ** power.exp for power in powers}
        return f.Value(value.value.xreplace(turned), value.names) if turned else value


def turned_powers(answers: Iterable[Answer]) -> tuple[TurnedPower, ...]:
    """The even powers of negative differences in the cases of the answers' working."""
    chains = (line for answer in answers for said in answer.steps for line in said.lines if isinstance(line, Chain))
    ends = (link.value for line in chains for link in line.links[-1:] if isinstance(link, f.Value))
    rows = (row for end in ends if isinstance(end, sp.Piecewise) for row in end.args)
    bounds = (
        (row.expr, bound.lts, bound.gts)
        for row in rows
        for bound in conjuncts(row.cond)
        if isinstance(bound, INEQUALITIES) and bound.lts.is_Symbol and bound.gts.is_Rational and bound.gts > 0
    )
    return tuple({TurnedPower(x.name, end) for formula, x, end in bounds if _has_power(formula, x - end)})


def _has_power(formula: sp.Expr, base: sp.Expr) -> bool:
    return any(power.base == base for power in formula.atoms(sp.Pow)) and not formula.has(sp.exp)


def typed_powers(answer: Answer) -> tuple[TypedPower, ...]:
    """The irrational powers with decimal exponents in the statement of an answer's model."""
    nodes = (
        node for said in answer.setting() for line in said.lines if isinstance(line, Formula) for node in line.walk()
    )
    powers = (node for node in nodes if isinstance(node, f.Power) and isinstance(node.exponent, f.Numeral))
    pairs = dict.fromkeys((_number(power.base), _number(power.exponent)) for power in powers)
    return tuple(
        TypedPower(base, exponent)
        for base, exponent in pairs
        if base > 0 and 1 < exponent.q <= HIGHEST_RADICAL_JOINED and not (base**exponent).is_Rational
    )


def _number(formula: Formula) -> sp.Rational:
    """The number that was typed; 0 for any other formula."""
    if isinstance(formula, f.Numeral):
        return sp.Rational(read_decimal(formula.text) or 0)
    return formula.value if isinstance(formula, f.Value) and formula.value.is_Rational else sp.S.Zero


def _rational_power(number: sp.Expr, exponent: sp.Rational) -> sp.Rational | None:
    """The power of a positive number, if that is rational."""
    whole = number**exponent.p
    root = whole ** sp.Rational(1, exponent.q) if whole.is_Rational else None
    return root if root is not None and root.is_Rational else None


def _is_surd(factor: sp.Expr) -> bool:
    return bool(factor.is_Pow and factor.base.is_Rational and factor.exp.is_Rational)
