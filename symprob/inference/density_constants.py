"""A density's constant left as the family's formula has it, such as 600⁷/Γ(7), where it would be a long number."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import sympy as sp

from symprob.derivation.formula import Formula, Value, product, with_node_replaced
from symprob.derivation.steps import Chain, Line, Step
from symprob.exact.unexpanded import LongPower, Unexpanded, is_too_long, substitute_up_to
from symprob.families.distribution import Distribution, Family
from symprob.inference.tails import POINT, general_density, letter_values
from symprob.thresholds.rules import LONG_DENSITY_CONSTANT

Constant = tuple[sp.Expr, sp.Expr]
"""A number, multiplied out and as it is written."""


def with_constants_kept(steps: Iterable[Step], laws: Iterable[Distribution]) -> Iterator[Step]:
    """The steps with the long constants of these densities as formulas."""
    kept = partial(with_constant_formulas, laws=tuple(laws))

    def in_line(line: Line) -> Line:
        if isinstance(line, Chain):
            return Chain(line.head, tuple(map(kept, line.links)))
        return kept(line) if isinstance(line, Formula) else line

    return (replace(said, lines=tuple(map(in_line, said.lines))) for said in steps)


def with_constant_formulas(formula: Formula, laws: tuple[Distribution, ...]) -> Formula:
    """The formula with each long multiple of these densities' constants written out; a result stays a number."""
    if not (constants := _long_constants(laws)) or (isinstance(formula, Value) and formula.value.is_number):
        return formula
    for node in list(formula.walk()):
        if isinstance(node, Value) and isinstance(node.value, sp.Expr) and not node.value.is_Matrix:
            written = _written(node, constants)
            formula = formula if written is node else with_node_replaced(formula, node, written)
    return formula


@lru_cache
def _long_constants(laws: tuple[Distribution, ...]) -> list[Constant]:
    """Each long constant, their product, and the powers in them, which are left when gamma functions cancel."""
    formulas = [formula for law in laws if (formula := _long_constant(law)) is not None]
    formulas += [sp.Mul(*formulas)] if formulas[1:] else []
    formulas += [power for formula in formulas for power in sp.ordered(formula.atoms(LongPower))]
    return [(_multiplied_out(formula), formula) for formula in formulas]


def _long_constant(law: Distribution) -> sp.Expr | None:
    """The constant factor of a named density with numbers for parameters, as a formula, if it is a long number."""
    if not isinstance(law, Family) or law.discrete or not all(number.is_Rational for number in law.parameters):
        return None
    general = general_density(law).as_independent(POINT, as_Add=False)[0]
    numbers = letter_values(law, POINT)
    if is_too_long(general, numbers) or _height(general.xreplace(numbers)) < LONG_DENSITY_CONSTANT:
        return None
    formula = substitute_up_to(general, numbers, digits=0)
    # Books divide by a power of the scale.
    formula = formula.replace(LongPower, lambda x, n: 1 / LongPower(1 / x, n) if sp.numer(x) == 1 else LongPower(x, n))
    return formula if formula.has(Unexpanded) else None


def _multiplied_out(formula: sp.Expr) -> sp.Expr:
    return formula.replace(lambda node: isinstance(node, Unexpanded), lambda node: node.operation(*node.args))


def _written(shown: Value, constants: Sequence[Constant]) -> Formula:
    """A product led by its constant, unless it is a fraction; or a sum of two terms, each with its constant."""
    terms = sp.Add.make_args(shown.value)
    if terms[2:] or (value := sp.Add(*(_as_multiple(term, constants) for term in terms))) == shown.value:
        return shown
    constant, varying = value.as_independent(*value.free_symbols, as_Add=False)
    is_divided = any(factor.is_Pow and factor.exp.could_extract_minus_sign() for factor in sp.Mul.make_args(varying))
    if 1 in (constant, varying) or is_divided or constant.could_extract_minus_sign():
        return replace(shown, value=value)
    return product([constant, replace(shown, value=varying)])


def _as_multiple(term: sp.Expr, constants: Sequence[Constant]) -> sp.Expr:
    """The term with a constant's formula in it, if that leaves a short factor in the place of a long one."""
    whole = sp.Mul(*(part for x in sp.Mul.make_args(term) for part in (x.primitive() if x.is_Add else [x])))
    if _height(whole) < LONG_DENSITY_CONSTANT:
        return term
    rest, formula = min(((whole / value, formula) for value, formula in constants), key=lambda pair: _height(pair[0]))
    return rest * formula if _height(rest) ** 2 < _height(whole) else term


def _height(term: sp.Expr) -> int:
    """The greater of the numerator and the denominator of a term's coefficient."""
    number = term.as_coeff_Mul(rational=True)[0]
    return int(max(abs(number.p), number.q))
