"""Random quantities and events, as users combine them: each has an expression and the way it was written."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import sympy as sp

from symprob.derivation.domain import EVERYWHERE, Domain, Exclusion, domain_of
from symprob.derivation.formula import Formula, Logic, Relation, Spelling, Sum, Value, function, listed, show
from symprob.derivation.operators import OperatorMethod
from symprob.display import as_text
from symprob.errors import Invalid, Unsolved, nearest
from symprob.exact.constants import absolute, remainder
from symprob.exact.infinities import is_real
from symprob.exact.logic import FLIPPED, all_of, any_of, compare, indicator, is_condition, negation
from symprob.exact.numbers import Label, check_digits, checked_power
from symprob.exact.pickling import Immutable
from symprob.families.distribution import expression_of
from symprob.families.listed_laws import labels_of, takes_only_labels
from symprob.model import singularities
from symprob.model.formula_domains import formula_with_domain
from symprob.model.process_terms import is_finite_event
from symprob.model.variables import Variable, ancestry, variables_in

_INFINITIES = (sp.oo, -sp.oo)
_Method = OperatorMethod["Quantity"]


def _arithmetic_methods(
    compute: Callable[[Any, Any], Any],
    write: Callable[[Any, Any], Any] | None = None,
    undefined: Callable[..., singularities.Conditions] = singularities.nowhere,
) -> tuple[_Method, _Method]:
    """The method of an operator, and the method for when the quantity is on its right."""

    def method(self: "Quantity", other: Any, reflected: bool = False) -> Any:
        if hasattr(other, "termwise") or (hasattr(other, "derived") and not self.is_random):
            return NotImplemented
        left, right = (quantity(other), self) if reflected else (self, quantity(other))
        return arithmetic_result(compute, write or compute, left, right, undefined=undefined)

    return cast(_Method, method), cast(_Method, lambda self, other: method(self, other, reflected=True))


def _comparison_method(sign: str) -> _Method:
    def method(self: "Quantity", other: Any) -> Any:
        return NotImplemented if hasattr(other, "termwise") else comparison_event([self, other], [sign])

    return cast(_Method, method)


class Quantity(Immutable):
    """A number, a label or an event, which may be random. `&`, `|` and `~` join events."""

    __slots__ = ("domain", "expression", "written")
    # Above sympy's, numpy's and Answer's, so that mixed arithmetic comes here.
    _op_priority = 200.0
    __array_ufunc__ = None

    def __init__(self, expression: sp.Basic, written: Formula, domain: Domain = EVERYWHERE) -> None:
        self.expression, self.written, self.domain = expression, written, domain

    def __repr__(self) -> str:
        return as_text(self.written)

    def __hash__(self) -> int:
        # Python answers `X in {1, 2}` from the hash alone, and so would call it false. An event may be a key.
        if self.is_random and not is_condition(self.expression):
            raise Invalid("model.random_key", value=self.written)
        return hash(self.expression)

    def __bool__(self) -> bool:
        if self.expression in (sp.true, sp.false):
            return bool(self.expression)
        raise Invalid("model.event_in_if", event=self.written).in_worksheets("worksheet.undecided_test")

    @property
    def is_random(self) -> bool:
        return bool(variables_in(self.expression))

    @property
    def number(self) -> sp.Expr:
        """The expression as a term of arithmetic, where an event counts as 0 or 1."""
        if is_condition(self.expression):
            return indicator(self.expression)
        if not isinstance(self.expression, sp.Expr) or labels_of(self.expression):
            raise Invalid("model.not_a_number", value=self.written)
        return self.expression

    @property
    def event(self) -> sp.Basic:
        """The expression, which must be a condition."""
        if not is_condition(self.expression):
            raise Invalid("model.not_an_event", value=self.written)
        return self.expression

    def read(self, value: sp.Basic) -> sp.Basic:
        """The value that a constant compared with this quantity means; a label that it cannot take is an error."""
        if isinstance(self.expression, Variable):
            value = self.expression.law.read(value, self.expression.position)
            if self.expression.law.implicit:
                return value
        if isinstance(value, Label) and value not in (labels := labels_of(self.expression)):
            names = sorted(label.name for label in labels)
            words = {"label": value.name, "quantity": self.written, "known": ", ".join(names[:20])}
            if meant := nearest(value.name, names):
                raise Invalid("model.misspelt_label", meant=meant, **words)
            raise Invalid("model.unknown_label" if names else "model.no_labels", **words)
        if value.is_Number and takes_only_labels(self.expression):
            known = ", ".join(sorted(f'"{label.name}"' for label in labels_of(self.expression))[:20])
            raise Invalid("model.unknown_label", label=value, quantity=self.written, known=known)
        return value

    def isin(self, values: Iterable[Any]) -> "Quantity":
        """The event that the quantity is one of the values."""
        items = [quantity(value) for value in values]
        event = any_of((self == item).expression for item in items)
        return spelt_quantity(event, Relation((self.written, listed(items, "{}")), ("in",)), domain_of([self, *items]))

    def __and__(self, other: Any) -> "Quantity":
        return join_events("and", [self, other]) if _is_operand(other) else NotImplemented

    def __or__(self, other: Any) -> "Quantity":
        return join_events("or", [self, other]) if _is_operand(other) else NotImplemented

    def __rand__(self, other: Any) -> "Quantity":
        return join_events("and", [other, self])

    def __ror__(self, other: Any) -> "Quantity":
        return join_events("or", [other, self])

    def __invert__(self) -> "Quantity":
        return spelt_quantity(negation(self.event), Logic("not", (self.written,)), self.domain)

    def __neg__(self) -> "Quantity":
        return Quantity(-self.number, -self.written, self.domain)

    def __abs__(self) -> "Quantity":
        return Quantity(absolute(self.number), function("abs", self), self.domain)

    __add__, __radd__ = _arithmetic_methods(operator.add)
    __sub__, __rsub__ = _arithmetic_methods(operator.sub)
    __mul__, __rmul__ = _arithmetic_methods(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic_methods(operator.truediv, undefined=singularities.of_quotient)
    __pow__, __rpow__ = _arithmetic_methods(checked_power, operator.pow, singularities.of_power)
    __mod__, __rmod__ = _arithmetic_methods(remainder, operator.mod, singularities.of_quotient)
    __eq__, __ne__ = _comparison_method("=="), _comparison_method("!=")  # type: ignore[assignment]
    __lt__, __le__, __gt__, __ge__ = (
        _comparison_method("<"),
        _comparison_method("<="),
        _comparison_method(">"),
        _comparison_method(">="),
    )


def _is_operand(value: Any) -> bool:
    return isinstance(value, Quantity | sp.Basic | bool)


def quantity(value: Any) -> Quantity:
    """Any single value as a quantity; text is a label."""
    if isinstance(value, Quantity):
        return value
    if hasattr(value, "termwise"):
        raise Invalid("model.sequence_as_value", sequence=value.written)
    if isinstance(value, bool):
        return Quantity(sp.S(value), Value(sp.S(value)))
    if hasattr(value, "derived"):
        if value.bounds is not None:
            raise Invalid("answer.not_arithmetic", operand=value.written)
        if not variables_in(value.derived.value):
            return Quantity(value.derived.value, value.written)
        formula, domain = formula_with_domain(value.derived.value, value.head, value.ranges)
        return Quantity(formula, value.written, domain)
    expression = expression_of(value)
    if isinstance(value, tuple | list):
        return Quantity(expression, show(value), domain_of(value))
    return Quantity(expression, Value(expression))


def spelt_quantity(expression: sp.Basic, written: Formula, domain: Domain = EVERYWHERE) -> Quantity:
    """A quantity that derivations show as it was written, wherever its expression turns up."""
    return Quantity(expression, Spelling(written, expression), domain)


def arithmetic_result(
    compute: Callable[..., sp.Expr],
    write: Callable[..., Formula],
    *operands: Quantity,
    undefined: Callable[..., singularities.Conditions] = singularities.nowhere,
) -> Quantity:
    """The result of arithmetic, which must have a real value; `undefined` says for which operands it has none."""
    numbers = [operand.number for operand in operands]
    value, written = compute(*numbers), write(*(operand.written for operand in operands))
    if not is_real(value):
        raise Invalid("answer.no_value", expression=written)
    if value.is_Mul and value.args[0] in _INFINITIES:
        raise Invalid("model.infinite_term", expression=written)
    check_digits(value)
    conditions = [] if all(number.is_number for number in numbers) else undefined(*numbers)
    excluded = [Exclusion(written, where) for where in conditions if where is not sp.false]
    return Quantity(value, written, domain_of(operands, excluded))


def signed_sum(terms: Sequence[Quantity], signs: Sequence[str]) -> Quantity:
    """The terms with `+` or `-` between them. Adding them one at a time would take quadratic time."""

    def compute(first: sp.Expr, *others: sp.Expr) -> sp.Expr:
        return sp.Add(first, *(other if sign == "+" else -other for sign, other in zip(signs, others, strict=True)))

    def write(first: Formula, *others: Formula) -> Formula:
        signed = (other if sign == "+" else -other for sign, other in zip(signs, others, strict=True))
        return Sum((*(first.terms if isinstance(first, Sum) else [first]), *signed))

    return arithmetic_result(compute, write, *terms)


def join_events(connective: Any, events: Iterable[Any]) -> Quantity:
    """Events joined by `and`, `or` or `comma`."""
    parts = [quantity(event) for event in events]
    if len(parts) == 1:
        return Quantity(parts[0].event, parts[0].written, parts[0].domain)
    operands: list[Formula] = []
    for written in (part.written for part in parts):
        operands += written.operands if isinstance(written, Logic) and written.connective == connective else [written]
    event = (any_of if connective == "or" else all_of)([part.event for part in parts])
    return Quantity(event, Logic(connective, tuple(operands)), joint_domain(connective, parts))


def joint_domain(connective: str, events: Sequence[Quantity]) -> Domain:
    """The domain of joined events, by short circuit: each counts only where the safer ones leave the outcome open."""
    risky = sorted((event for event in events if event.domain is not EVERYWHERE), key=_exclusion_counts)
    if not risky:
        return EVERYWHERE

    def leaves_open(event: Quantity) -> sp.Basic:
        return negation(event.event) if connective == "or" else event.event

    domain = EVERYWHERE
    for event in reversed(risky):
        domain = domain_of([event, domain.only_if(leaves_open(event))])
    return domain.only_if(all_of(leaves_open(event) for event in events if event.domain is EVERYWHERE))


def _exclusion_counts(event: Quantity) -> tuple[int, int]:
    """How many intervals an event excludes, and how much in all: `X/Y > 0` is safer than `log(X/Y) < 1`."""
    conditions = event.domain.conditions()
    return sum(not isinstance(where, sp.Eq) for where in conditions), len(conditions)


def comparison_event(sides: Iterable[Any], signs: list[str]) -> Quantity:
    """The event that a chain of comparisons holds."""
    parts = [quantity(side) for side in sides]
    spelling = tuple("=" if sign == "==" else sign for sign in signs)
    written = Relation(tuple(part.written for part in parts), spelling)
    links = [
        Quantity(_relation(a, sign, b), written, domain_of([a, b]))
        for a, sign, b in zip(parts, signs, parts[1:], strict=False)
    ]
    return spelt_quantity(all_of(link.expression for link in links), written, joint_domain("and", links))


def _relation(left: Quantity, sign: str, right: Quantity) -> sp.Basic:
    """One comparison as a sympy condition. Tuples are compared term by term, and labels only for equality."""
    if isinstance(left.expression, sp.Tuple) and isinstance(right.expression, sp.Tuple) and sign in ("==", "!="):
        if len(left.expression) != len(right.expression):
            raise Invalid("model.lengths", first=len(left.expression), second=len(right.expression))
        pairs = zip(left.expression, right.expression, strict=True)
        equal = all_of([_relation(quantity(a), "==", quantity(b)) for a, b in pairs])
        return equal if sign == "==" else negation(equal)
    for end, other, told in ((left, right, FLIPPED[sign]), (right, left, sign)):
        if end.expression is sp.oo and (finite := is_finite_event(other.expression)) is not None:
            return {"<": finite, "!=": finite, "<=": sp.true, ">": sp.false}.get(told, negation(finite))
        if end.expression in _INFINITIES and _may_be_infinite(other.expression):
            raise Unsolved("model.infinite_value", value=other.written)
    if sign not in ("==", "!="):
        for side in (left, right):
            if labels_of(side.expression):
                raise Invalid("model.labels_unordered", value=side.written)
        return compare(left.number, sign, right.number)
    a, b = (side.expression if isinstance(side.expression, sp.Expr) else side.number for side in (left, right))
    if b.is_Atom and not b.is_Symbol and not a.is_number and variables_in(a):
        b = left.read(b)
    elif a.is_Atom and not a.is_Symbol and variables_in(b):
        a, b = b, right.read(a)
    return compare(a, sign, b)


def _may_be_infinite(expression: sp.Basic) -> bool:
    """Whether infinity is among its values. Comparisons take every variable to be finite."""
    parameters = (part for variable in ancestry(variables_in(expression)) for part in variable.law.parameters)
    return not expression.is_number and any(part.has(*_INFINITIES) for part in (expression, *parameters))
