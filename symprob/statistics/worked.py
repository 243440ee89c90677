"""A calculation that is written once and read three ways: in random variables, in letters, and with its numbers."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial, reduce
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import (
    Formula,
    Matrix,
    Name,
    Operator,
    Value,
    function,
    is_rounded,
    listed,
    relation,
    show,
)
from symprob.derivation.steps import Chain, chain
from symprob.exact.constants import absolute, is_number


class Reading(Enum):
    RANDOM = auto()  # (X̄ - μ)/(S/√n)
    LETTERS = auto()  # (x̄ - μ)/(s/√n)
    NUMBERS = auto()  # (503.75 - 500)/(6.2/√16)


def _operation(apply: Callable[[Any, Any], Any]) -> Callable[["Worked", Any], "Worked"]:
    def method(self: "Worked", other: Any) -> "Worked":
        second = other if isinstance(other, Worked) else constant(other)
        return Worked(apply(self.value, second.value), lambda way: apply(self.write(way), second.write(way)))

    return method


@dataclass(frozen=True)
class Worked:
    """A value, and how the calculation that gives it is written."""

    value: sp.Expr
    write: Callable[[Reading], Formula]

    __add__, __sub__, __pow__ = _operation(operator.add), _operation(operator.sub), _operation(operator.pow)
    __mul__, __truediv__ = _operation(operator.mul), _operation(operator.truediv)

    def __neg__(self) -> "Worked":
        return Worked(-self.value, lambda way: -self.write(way))

    def __abs__(self) -> "Worked":
        return Worked(absolute(self.value), lambda way: function("abs", self.write(way)))

    def log(self) -> "Worked":
        return Worked(sp.log(self.value), lambda way: function("log", self.write(way)))

    def sqrt(self) -> "Worked":
        return Worked(sp.sqrt(self.value), lambda way: function("sqrt", self.write(way)))

    @property
    def is_unseen(self) -> bool:
        return _is_unseen(self.value)

    @property
    def random(self) -> Formula:
        return self.write(Reading.RANDOM)

    @property
    def letters(self) -> Formula:
        return self.write(Reading.LETTERS)

    @property
    def numbers(self) -> Formula:
        return self.write(Reading.NUMBERS)

    def in_letters(self) -> "Worked":
        """The same value, which keeps its letters where numbers are put in."""
        return Worked(self.value, lambda _: self.letters)

    def with_numbers_of(self, other: "Worked") -> "Worked":
        """The same letters, with the numbers of another calculation that has this value."""
        return Worked(self.value, lambda way: (other if way is Reading.NUMBERS else self).write(way))

    def line(self, *heads: Formula) -> Chain:
        """`head = the formula = its numbers = its value`."""
        links = [*heads, self.letters, self.numbers]
        if is_number(self.value):
            links.append(book_number(self.value, rounded=is_rounded(self.numbers)))
        return chain(*links)


def _is_unseen(value: sp.Expr) -> bool:
    """Whether it depends on data that are only letters."""
    return not value.is_number and value.has(sp.Dummy, sp.Indexed)


def equation(head: Formula, *links: Formula) -> Formula:
    """`head = link ≈ link`, which holds only at the values that were put in, and so is no chain."""
    parts = (part for link in dict.fromkeys(links) for part in ("approx" if is_rounded(link) else "=", link))
    return relation(head, *parts)


def stated_values(*parts: Worked) -> Formula:
    """Letters with their values, on one line: n = 16, x̄ = 503.75."""
    return listed(equation(part.letters, part.numbers) for part in parts)


def book_matrix(matrix: sp.Matrix) -> Formula:
    return Matrix(tuple(tuple(map(book_number, row)) for row in matrix.tolist()))


def constant(value: Any) -> Worked:
    """A number that has no letter."""
    return Worked(sp.S(value), lambda _: book_number(sp.S(value)))


def named(name: Formula, value: sp.Expr, random: Formula | None = None) -> Worked:
    """A letter with its value, and the capital that it has as a random variable. Unseen data keep their letters."""

    def write(way: Reading) -> Formula:
        if way is Reading.NUMBERS and not _is_unseen(value):
            return book_number(value, fractions=random is None)
        return random if way is Reading.RANDOM and random is not None else name

    return Worked(value, write)


def observed(name: Name, value: sp.Expr, *, squared: bool = False) -> Worked:
    """A statistic, whose letter is a capital until it is observed."""
    capital = Name(name.name.capitalize(), name.index, name.accent)
    return named(name**2, value, capital**2) if squared else named(name, value, capital)


def with_decimals(expression: sp.Expr) -> Formula:
    """An expression in the parameters, with its coefficients as the working has them: a + 3.5b."""
    terms = sorted((term.as_coeff_Mul() for term in expression.as_ordered_terms()), key=lambda term: bool(term[0] < 0))
    if all(coefficient.is_Integer for coefficient, _ in terms):
        return show(expression)
    return added(constant(c) if rest == 1 else combination([(c, constant(rest))]) for c, rest in terms).letters


def added(terms: Iterable[Worked]) -> Worked:
    return reduce(operator.add, terms)


def times(first: Worked, second: Worked) -> Worked:
    """The product, as a square if the factors are written alike. Totals such as Σx and Σy go in brackets."""
    if first.letters == second.letters:
        return first**2
    if isinstance(first.letters, Operator):
        first, second = (named(listed([part.letters], "()"), part.value) for part in (first, second))
    return first * second


def combination(terms: Iterable[tuple[sp.Expr, Worked]]) -> Worked:
    """A linear combination, written without the coefficients 0 and 1."""
    parts = []
    for coefficient, term in ((c, term) for c, term in terms if c != 0):
        negative = coefficient.could_extract_minus_sign()
        size = -coefficient if negative else coefficient
        part = term if size == 1 else constant(size) * term
        parts.append(-part if negative else part)
    return added(parts)


def formula_of(expression: sp.Expr, parts: dict[sp.Symbol, Worked]) -> Worked:
    """An expression with a calculation in the place of each of some symbols."""
    value = expression.xreplace({symbol: part.value for symbol, part in parts.items()})
    return Worked(value, partial(_with_names, expression, parts))


def _with_names(expression: sp.Expr, parts: dict[sp.Symbol, Worked], way: Reading) -> Formula:
    if expression in parts:
        return parts[expression].write(way)
    places = {x: sp.Dummy(x.name, **x.assumptions0) for x in parts if expression.has(x)}
    return Value(expression.xreplace(places), {place: parts[x].write(way) for x, place in places.items()})
