"""Conditions and choices that sympy leaves as they were built.

Its own `Piecewise`, `Max` and `And` try to simplify when they are made, which is slow and loses structure.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cmp_to_key, lru_cache, reduce
from typing import Any, TypeGuard, TypeVar

import sympy as sp
from sympy.core.relational import Relational

from symprob.exact.constants import ascending, is_infinite, number_sign, order, with_arguments
from symprob.exact.numbers import Label
from symprob.thresholds.exact import FEW_SERIES_TERMS, MANY_CONDITIONS

T = TypeVar("T")
SIGNS = {"==": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
FLIPPED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""The sign that says the same with the sides exchanged."""
INEQUALITIES = (sp.Lt, sp.Le, sp.Gt, sp.Ge)
RELATION_OF_SIGN = {1: ">", -1: "<", 0: "=="}


class Choice(sp.Expr):
    """`if condition then a else b`; an event's indicator is `Choice(event, 1, 0)`."""

    is_commutative = True

    def __new__(cls, condition: sp.Basic, then: Any, otherwise: Any) -> sp.Expr:
        then, otherwise = sp.S(then), sp.S(otherwise)
        if condition is sp.false:
            return otherwise
        if condition is sp.true or then == otherwise:
            return then
        return super().__new__(cls, condition, then, otherwise)

    condition = property(lambda self: self.args[0])
    then = property(lambda self: self.args[1])
    otherwise = property(lambda self: self.args[2])
    is_number = False

    def _eval_is_extended_real(self) -> bool | None:
        return True if self.then.is_extended_real and self.otherwise.is_extended_real else None

    def _eval_is_integer(self) -> bool | None:
        return True if self.then.is_integer and self.otherwise.is_integer else None

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return Choice(self.condition, self.then.diff(symbol), self.otherwise.diff(symbol))


class Ranked(sp.Expr):
    """A sum of order statistics, those of ranks `low` to `high` from 1 upward: a minimum, or the best three."""

    is_commutative = True
    is_number = False
    is_real = True

    def __new__(cls, terms: Any, low: Any, high: Any) -> sp.Expr:
        terms = terms if isinstance(terms, sp.Tuple) else sp.Tuple(*terms, sympify=False)
        low, high = int(low), int(high)
        if high - low + 1 == len(terms):
            return sp.Add(*terms)
        if all(term.is_number for term in terms):
            return sp.Add(*ascending(terms)[low - 1 : high])
        return super().__new__(cls, terms, sp.Integer(low), sp.Integer(high))

    terms = property(lambda self: self.args[0])
    low = property(lambda self: int(self.args[1]))
    high = property(lambda self: int(self.args[2]))
    is_least = property(lambda self: self.high == 1)
    is_greatest = property(lambda self: self.low == len(self.terms))
    is_extreme = property(lambda self: self.is_least or self.is_greatest)


class Distinct(sp.Expr):
    """How many different values the terms take."""

    is_commutative = True
    is_number = False
    is_integer = True

    def __new__(cls, terms: Iterable[sp.Expr]) -> sp.Expr:
        terms = sp.Tuple(*terms, sympify=False)
        if all(term.is_Rational or isinstance(term, Label) for term in terms):
            return sp.Integer(len(set(terms)))
        return super().__new__(cls, terms)

    terms = property(lambda self: self.args[0])


def indicator(condition: sp.Basic) -> sp.Expr:
    return Choice(condition, 1, 0)


def is_indicator(value: sp.Basic | None) -> TypeGuard[Choice]:
    return isinstance(value, Choice) and (value.then, value.otherwise) == (1, 0)


def compare(left: Any, sign: str, right: Any) -> sp.Basic:
    """The relation as given, decided only when both sides are constants."""
    left, right = sp.S(left), sp.S(right)
    if not (left.is_Symbol or right.is_Symbol or left.free_symbols or right.free_symbols):
        if left.is_Rational and right.is_Rational:
            return sp.S(order(left, right) in SIGNS[sign])
        if isinstance(left, Label) or isinstance(right, Label):
            return sp.S((left == right) == (sign == "=="))
        if left.has(sp.zoo, sp.nan) or right.has(sp.zoo, sp.nan):
            return _unevaluated_relation(left, sign, right)
        if is_infinite(left) or is_infinite(right):
            return sp.S(order(left, right) in SIGNS[sign])
        if (found := number_sign(left - right)) is not None:
            return sp.S(found in SIGNS[sign])
    if right is sp.oo or right is sp.S.NegativeInfinity:
        return sp.S((-1 if right > 0 else 1) in SIGNS[sign])
    if left is sp.oo or left is sp.S.NegativeInfinity:
        return sp.S((1 if left > 0 else -1) in SIGNS[sign])
    return _unevaluated_relation(left, sign, right)


def _unevaluated_relation(left: sp.Basic, sign: str, right: sp.Basic) -> sp.Basic:
    return sp.Basic.__new__(Relational.ValidRelationOperator[sign], left, right)


def inert_interval(low: sp.Expr, high: sp.Expr, *, open_ends: Iterable[Any] = (False, False)) -> sp.Interval:
    """The interval between ends that are known to be in order, which sympy would be slow to compare again."""
    flags = (sp.S(bool(is_open) or is_infinite(end)) for end, is_open in zip((low, high), open_ends, strict=True))
    return sp.Basic.__new__(sp.Interval, low, high, *flags)


def conjuncts(condition: sp.Basic) -> tuple[sp.Basic, ...]:
    """The conditions that must all hold."""
    if isinstance(condition, sp.And):
        return tuple(condition.args)
    return () if condition is sp.true else (condition,)


def all_of(conditions: Iterable[sp.Basic]) -> sp.Basic:
    return _connective(sp.And, conditions)


def all_equal(quantities: Iterable[sp.Basic], values: Iterable[sp.Basic]) -> sp.Basic:
    """The condition that each quantity has its value."""
    return all_of(compare(quantity, "==", value) for quantity, value in zip(quantities, values, strict=True))


def any_of(conditions: Iterable[sp.Basic]) -> sp.Basic:
    return _connective(sp.Or, conditions)


def map_operands(change: Callable[[sp.Basic], sp.Basic], joined: sp.And | sp.Or) -> sp.Basic:
    """The conjunction or disjunction with each of its operands changed."""
    return _connective(joined.func, map(change, joined.args))


def _connective(kind: Any, conditions: Iterable[sp.Basic]) -> sp.Basic:
    """An `And` or an `Or` of the conditions, flattened and without repeats, but not simplified."""
    parts = frozenset(p for c in conditions for p in (c.args if isinstance(c, kind) else (c,))) - {kind.identity}
    if kind.zero in parts:
        return kind.zero
    if len(parts) < 2:
        return next(iter(parts), kind.identity)
    return _joined(kind, parts)


@lru_cache(maxsize=1024)
def _joined(kind: Any, parts: frozenset[sp.Basic]) -> sp.Basic:
    # Sympy's own order lets these equal the ones that it builds, but it is slow to find for many parts.
    listed = sp.ordered(parts) if len(parts) < MANY_CONDITIONS else sorted(parts, key=cmp_to_key(sp.Basic.compare))
    joined = sp.Basic.__new__(kind, *listed)
    joined._argset = parts
    return joined


def negation(condition: sp.Basic) -> sp.Basic:
    """The opposite condition, with `not` pushed down to the relations."""
    if isinstance(condition, Relational):
        return condition.negated
    if isinstance(condition, sp.And | sp.Or):
        return (any_of if isinstance(condition, sp.And) else all_of)(map(negation, condition.args))
    return sp.Not(condition)


def without_redundant(items: Iterable[T], follows: Callable[[T, list[T]], Any]) -> list[T]:
    """The items less each, in turn, that `follows` from the others that are left."""
    kept = list(items)
    for item in kept[:]:
        if follows(item, [other for other in kept if other is not item]):
            kept.remove(item)
    return kept


def closure(condition: sp.Basic, symbols: list[sp.Symbol] | None = None) -> sp.Basic:
    """The condition with its strict inequalities, or those in the `symbols`, made weak."""
    if isinstance(condition, sp.And | sp.Or):
        return _connective(condition.func, (closure(part, symbols) for part in condition.args))
    weakened = isinstance(condition, sp.Lt | sp.Gt) and (symbols is None or condition.has(*symbols))
    return compare(condition.lhs, condition.rel_op + "=", condition.rhs) if weakened else condition


def strictly(condition: sp.Basic) -> sp.Basic:
    """A weak inequality made strict; any other condition as it is."""
    weak = isinstance(condition, sp.Le | sp.Ge)
    return compare(condition.lhs, condition.rel_op[0], condition.rhs) if weak else condition


def is_condition(value: sp.Basic) -> bool:
    return isinstance(value, sp.logic.boolalg.Boolean) and not isinstance(value, sp.Expr)


def substituted(expression: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """`xreplace` that keeps conditions inert, and does not enter the branch of a choice that is not taken."""
    if expression in values:
        return values[expression]
    if not expression.args or isinstance(expression, sp.CRootOf):
        return expression
    if isinstance(expression, Choice):
        condition = substituted(expression.condition, values)
        if condition in (sp.true, sp.false):
            return substituted(expression.then if condition else expression.otherwise, values)
        return Choice(condition, substituted(expression.then, values), substituted(expression.otherwise, values))
    if isinstance(expression, sp.Piecewise):
        return _substituted_pieces(expression, values)
    if isinstance(expression, sp.Sum):
        return _written_out_if_short(expression.xreplace(values))
    if isinstance(expression, sp.Product | sp.Integral | sp.Dict):
        return expression.xreplace(values)
    arguments = [substituted(argument, values) for argument in expression.args]
    if all(new is old for new, old in zip(arguments, expression.args, strict=True)):
        return expression
    if isinstance(expression, Relational):
        return compare(arguments[0], expression.rel_op, arguments[1])
    if isinstance(expression, sp.And | sp.Or):
        return _connective(expression.func, arguments)
    return with_arguments(expression, arguments)


def _substituted_pieces(pieces: sp.Piecewise, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    for piece, condition in pieces.args:
        if (holds := substituted(condition, values)) is sp.true:
            return substituted(piece, values)
        if holds is not sp.false:
            break
    return pieces.xreplace(values)


def _written_out_if_short(series: sp.Basic) -> sp.Basic:
    """A stated sum, term by term if its limits have become numbers that are close together."""
    if not isinstance(series, sp.Sum) or series.limits[1:]:
        return series
    ((k, low, high),) = series.limits
    if not (low.is_Integer and high.is_Integer and 0 <= high - low < FEW_SERIES_TERMS):
        return series
    return sp.Add(*(substituted(series.function, {k: sp.Integer(value)}) for value in range(low, high + 1)))


def pieces_as_choices(*pieces: tuple[sp.Expr, sp.Basic]) -> sp.Expr:
    """A piecewise formula as nested `Choice`s: the first piece whose condition holds, and `nan` if none does."""
    value = sp.nan
    for piece, condition in reversed(pieces):
        value = Choice(negation(condition), value, piece) if piece is sp.nan else Choice(condition, piece, value)
    return value


def as_choices(formula: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The formula with its pieces, maxima and minima in x as choices."""

    def choice(node: sp.Expr) -> sp.Expr:
        if isinstance(node, sp.Piecewise):
            return reduce(lambda rest, piece: Choice(piece.cond, piece.expr, rest), node.args[::-1], sp.S.Zero)
        sign = "<" if isinstance(node, sp.Min) else ">"
        return reduce(lambda a, b: Choice(compare(a, sign, b), a, b), node.args)

    kinds = sp.Piecewise, sp.Min, sp.Max
    return formula.replace(lambda n: isinstance(n, kinds) and n.has(x), choice) if formula.has(*kinds) else formula


def as_pieces(expression: sp.Basic) -> sp.Basic:
    """The expression with its choices as plain sympy's `Piecewise`."""
    return expression.replace(Choice, lambda test, then, otherwise: sp.Piecewise((then, test), (otherwise, True)))


def formula_and_proviso(value: sp.Basic) -> tuple[sp.Basic, sp.Basic]:
    """The formula of a value that is undefined unless a condition holds, and that condition; true for any other."""
    if isinstance(value, sp.Piecewise) and len(value.args) == 2 and value.args[1].expr is sp.nan:
        return value.args[0].expr, value.args[0].cond
    return value, sp.true


def as_step_functions(first: tuple[sp.Expr, sp.Basic], *others: tuple[sp.Expr, sp.Basic]) -> sp.Expr:
    """A piecewise formula in terms of Heaviside's step function."""
    value, inside = first[0], _heaviside_indicator(first[1])
    return value * inside + ((1 - inside) * as_step_functions(*others) if others else 0)


def _heaviside_indicator(condition: sp.Basic) -> sp.Expr:
    if isinstance(condition, sp.Or | sp.Ne):
        return 1 - _heaviside_indicator(negation(condition))
    if isinstance(condition, sp.Eq):
        return sp.KroneckerDelta(*condition.args)
    if isinstance(condition, Relational):
        return sp.Heaviside(condition.gts - condition.lts, int("=" in condition.rel_op))
    return sp.Mul(*map(_heaviside_indicator, conjuncts(condition)))
