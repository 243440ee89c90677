"""Formulas as written: an inert tree that nothing reorders or simplifies.

Operators build nodes, so `quotient(9, 15) * quotient(2, 6)` stays a product of unreduced fractions. Put a formula on
the left of an operator, or wrap the left side in `show`. Brackets that precedence needs are the renderer's job.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import sympy as sp

from symprob.exact.digits import decimal
from symprob.exact.numbers import exact
from symprob.exact.pickling import Immutable
from symprob.thresholds.render import DIGITS_KEPT


@dataclass(frozen=True)
class Formula(Immutable):
    """A node of a written formula."""

    def __add__(self, other: Any) -> "Formula":
        return Sum((*(self.terms if isinstance(self, Sum) else (self,)), show(other)))

    def __sub__(self, other: Any) -> "Formula":
        return self + Negative(show(other))

    def __mul__(self, other: Any) -> "Formula":
        return Product((*(self.factors if isinstance(self, Product) else (self,)), show(other)))

    def __truediv__(self, other: Any) -> "Formula":
        return Quotient(self, show(other))

    def __pow__(self, other: Any) -> "Formula":
        return Power(self, show(other))

    def __mod__(self, other: Any) -> "Formula":
        return Function("mod", (self, show(other)))

    def __neg__(self) -> "Formula":
        return Negative(self)

    def walk(self) -> Iterator["Formula"]:
        """This node and every node below it."""
        yield self
        pending = [getattr(self, part.name) for part in reversed(fields(self)) if part.compare]
        while pending:
            part = pending.pop()
            if isinstance(part, Formula):
                yield from part.walk()
            elif isinstance(part, tuple):
                pending.extend(reversed(part))


@dataclass(frozen=True)
class Value(Formula):
    """A computed sympy value, laid out as a book would when it is printed; `names` stand for their subexpressions."""

    value: sp.Basic
    names: Mapping[sp.Basic, Formula] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Numeral(Formula):
    """A number with fixed spelling, such as `0.25`, `20%` or `2.5e-3`; `rounded` if it only approximates."""

    text: str
    rounded: bool = False


QuestionNotation = Literal["", "inverse", "estimate", "mode"]
"""How books write a question in place of its name: F⁻¹, a hat on what is estimated, or that hat given only data."""


@dataclass(frozen=True)
class Name(Formula):
    """A symbol; `theta` prints as θ and `X1` with a subscript."""

    name: str
    index: Formula | None = None
    accent: Literal["", "hat", "bar", "prime", "double_prime"] = ""
    notation: QuestionNotation = ""


@dataclass(frozen=True)
class Text(Formula):
    """A user's label, which stays text in every format."""

    text: str


@dataclass(frozen=True)
class Phrase(Formula):
    """Catalogue words inside a formula or a sentence."""

    key: str
    words: tuple[tuple[str, Formula], ...] = ()

    @classmethod
    def of(cls, key: str, /, **words: Any) -> Formula:
        return cls(key, tuple((name, show(word)) for name, word in words.items()))


class WholeSentence(Phrase):
    """A premise in words, which needs no sentence to lead it. The items of its word `displayed` go under it."""


class WithClauses(Phrase):
    """A `formula`, followed by the `clauses` that define its letters."""


@dataclass(frozen=True)
class Dots(Formula):
    """Terms left out."""


@dataclass(frozen=True)
class Sum(Formula):
    """Terms added in order; a `Negative` term is subtracted."""

    terms: tuple[Formula, ...]


@dataclass(frozen=True)
class Negative(Formula):
    operand: Formula


@dataclass(frozen=True)
class Product(Formula):
    factors: tuple[Formula, ...]


class Weighted(Product):
    """A probability times an unknown. Unlike other coefficients, it is a decimal where the problem's numbers are."""


@dataclass(frozen=True)
class Quotient(Formula):
    numerator: Formula
    denominator: Formula


@dataclass(frozen=True)
class Power(Formula):
    base: Formula
    exponent: Formula


@dataclass(frozen=True)
class Function(Formula):
    """A function with a fixed meaning, by its worksheet name: `sqrt`, `abs`, `log`, `binomial`, `factorial`, `mod`."""

    name: str
    arguments: tuple[Formula, ...]


@dataclass(frozen=True)
class Applied(Formula):
    """A name applied to arguments, perhaps with a condition: P(A | B), L(θ), f_X(x), Binomial(n, p)."""

    name: Formula
    arguments: tuple[Formula, ...]
    given: Formula | None = None


@dataclass(frozen=True)
class Relation(Formula):
    """A statement such as 0 < x ≤ 1; the signs are `= != < <= > >= ~ approx propto in notin subset to implies :`."""

    sides: tuple[Formula, ...]
    signs: tuple[str, ...]


@dataclass(frozen=True)
class Logic(Formula):
    """Events joined; `comma` is the "and" of P(A, B)."""

    connective: Literal["and", "or", "not", "comma"]
    operands: tuple[Formula, ...]


@dataclass(frozen=True)
class Listed(Formula):
    """Items between commas, inside one of `()`, `[]`, `{}`, `(]`, `[)` or no brackets."""

    items: tuple[Formula, ...]
    brackets: str = ""


@dataclass(frozen=True)
class CaseList(Formula):
    """Values with their conditions; None is "otherwise"."""

    cases: tuple[tuple[Formula, Formula | None], ...]


@dataclass(frozen=True)
class Operator(Formula):
    """A body under a large operator. `evaluated` is [F] between limits; a limit tends to `lower`."""

    kind: Literal[
        "sum",
        "product",
        "integral",
        "evaluated",
        "limit",
        "plim",
        "derivative",
        "partial",
        "argmax",
        "argmin",
        "max",
        "min",
        "sup",
        "inf",
    ]
    body: Formula
    variable: Formula | None = None
    lower: Formula | None = None
    upper: Formula | None = None


@dataclass(frozen=True)
class Matrix(Formula):
    rows: tuple[tuple[Formula, ...], ...]


@dataclass(frozen=True)
class Spelling(Formula):
    """The user's own spelling of an expression, which it prints as. A name has a `definition` too.

    An aggregate keeps the named `terms` that its spelling leaves out, so that steps can call them by name.
    An earlier question that is used as a number keeps its `answer`, so that the checker can test that too.
    """

    name: Formula
    value: sp.Basic = field(compare=False, repr=False)
    definition: Formula | None = field(default=None, compare=False, repr=False)
    terms: tuple["Spelling", ...] = field(default=(), compare=False, repr=False)
    answer: Any = field(default=None, compare=False, repr=False)


class StandardSymbol(Spelling):
    """A book's symbol, such as X̄ for a mean, which the user did not define and the solution has to."""


class ClosedForm(Spelling):
    """A formula that a book leaves as the answer, since its value reads worse when worked out."""


class Approximate(Spelling):
    """A formula for a value that only approximates what stands before it in a chain."""


def show(value: Any) -> Formula:
    """Any value as a formula; text is a label."""
    if isinstance(value, Formula):
        return value
    if isinstance(value, str):
        return Text(value)
    if isinstance(value, tuple | list):
        return listed(value)
    written = getattr(value, "written", None)
    return written if isinstance(written, Formula) else Value(value if isinstance(value, sp.Basic) else exact(value))


def name_of(formula: Formula | None) -> Name | None:
    """The symbol that a formula prints as, if it is a single one."""
    printed = formula.name if isinstance(formula, Spelling) else formula
    return printed if isinstance(printed, Name) else None


def is_rounded(formula: Formula) -> bool:
    """Whether a formula only approximates: it may have a rounded number, even in the place of a value's symbol."""
    if isinstance(formula, Approximate):
        return True
    nodes = list(formula.walk())
    names = (name for node in nodes if isinstance(node, Value) for x, name in node.names.items() if x.is_Dummy)
    return any(isinstance(node, Numeral) and node.rounded for node in nodes) or any(map(is_rounded, names))


def with_node_replaced(formula: Formula, old: Formula, new: Formula) -> Formula:
    """The formula with one node in the place of another, wherever that stands."""

    def changed(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(changed, part))
        return with_node_replaced(part, old, new) if isinstance(part, Formula) else part

    parts = {part.name: changed(getattr(formula, part.name)) for part in fields(formula) if part.compare}
    return new if formula == old else replace(formula, **parts)


def show_each(values: Iterable[Any]) -> tuple[Formula, ...]:
    """Each value as a formula."""
    return tuple(map(show, values))


def total(terms: Iterable[Any]) -> Formula:
    """The terms added, in order."""
    parts = show_each(terms) or (show(0),)
    return Sum(parts) if len(parts) > 1 else parts[0]


def product(factors: Iterable[Any]) -> Formula:
    """The factors multiplied, in order."""
    parts = show_each(factors) or (show(1),)
    return Product(parts) if len(parts) > 1 else parts[0]


def written_sum(body: Any, index: Any, low: Any, high: Any) -> Formula:
    return Operator("sum", show(body), show(index), show(low), show(high))


def sum_over_sample(body: Any, size: Any) -> Formula:
    """The sum as i runs from 1 to the size."""
    return written_sum(body, Name("i"), 1, size)


def rounded_decimal(number: sp.Expr, digits: int = 6) -> Formula:
    """A constant to so many significant digits."""
    return Numeral(decimal(number, digits), rounded=True)


def short_decimal(value: sp.Basic) -> Formula | None:
    """A fraction as its decimal, if that ends within a few places."""
    if not value.is_Rational or value.q == 1 or 10**DIGITS_KEPT % value.q or not 1 <= abs(value) * 10**5 < 10**11:
        return None
    whole, places = divmod(abs(value.p) * 10**DIGITS_KEPT // value.q, 10**DIGITS_KEPT)
    numeral = Numeral(f"{whole}.{places:0{DIGITS_KEPT}}".rstrip("0"))
    return -numeral if value.p < 0 else numeral


def as_decimal(value: Any) -> Formula:
    """A fraction as its decimal, if that is short; anything else as it is."""
    return (isinstance(value, sp.Basic) and short_decimal(value)) or show(value)


def quotient(numerator: Any, denominator: Any) -> Formula:
    return Quotient(show(numerator), show(denominator))


def function(name: str, *arguments: Any) -> Formula:
    return Function(name, show_each(arguments))


def applied(name: str | Formula, *arguments: Any, given: Any = None) -> Formula:
    """`name(arguments | given)`; a condition that is None or true is left out."""
    condition = None if given is None else show(given)
    if condition == Value(sp.true):
        condition = None
    return Applied(Name(name) if isinstance(name, str) else name, show_each(arguments), condition)


def relation(*parts: Any) -> Formula:
    """Sides and signs in turn: `relation(0, "<", x, "<=", 1)`."""
    return Relation(show_each(parts[::2]), parts[1::2])


def joined_by(connective: Literal["and", "or", "comma"], events: Iterable[Any]) -> Formula:
    """The events with a connective between them; a single event stands alone."""
    parts = show_each(events)
    return Logic(connective, parts) if len(parts) > 1 else parts[0]


def filled_in(expression: sp.Basic, values: Mapping[sp.Symbol, Any]) -> Formula:
    """The expression with values written in the places of its symbols, and no arithmetic done."""
    blanks = {symbol: sp.Dummy(symbol.name, **symbol.assumptions0) for symbol in values}
    return Value(expression.xreplace(blanks), {blanks[symbol]: show(value) for symbol, value in values.items()})


def with_condition(statement: Formula, condition: Any) -> Formula:
    """A formula followed by the range in which it holds, unless that is everywhere."""
    return statement if condition is sp.true else joined_by("comma", [statement, condition])


def listed(items: Iterable[Any], brackets: str = "") -> Formula:
    return Listed(show_each(items), brackets)


def assignments(values: Mapping[Any, Any]) -> Formula:
    """`a = 1, b = 2`, in alphabetical order."""
    return listed(relation(symbol, "=", values[symbol]) for symbol in sorted(values, key=str))


def phrase(key: str, /, **words: Any) -> Formula:
    return Phrase.of(key, **words)


def abridged(items: Iterable[Any], most: int = 6) -> tuple[Formula, ...]:
    """The items or, past `most` of them, the first few, dots and the last."""
    every = list(items)
    return show_each(every if len(every) <= most else [*every[: max(most // 2, 1)], Dots(), every[-1]])
