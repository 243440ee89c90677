"""Finite sequences of random quantities, with termwise arithmetic, sums, counts, extremes and order statistics."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import sympy as sp

from symprob.derivation.domain import Domain, domain_of
from symprob.derivation.formula import (
    Formula,
    Listed,
    Logic,
    Name,
    Operator,
    Spelling,
    StandardSymbol,
    abridged,
    applied,
    function,
    name_of,
    phrase,
    relation,
    show,
    written_sum,
)
from symprob.errors import Invalid
from symprob.exact.logic import Distinct, Ranked, all_of, any_of, indicator
from symprob.exact.numbers import check_digits
from symprob.exact.pickling import Immutable
from symprob.model.quantities import Quantity, joint_domain, quantity, spelt_quantity
from symprob.thresholds.model import MOST_TERMS_SEARCHED_FOR_NAMES

INDEX = Name("i")


def _termwise_method(
    operation: Callable[..., Any], write: Any = None, *, reflected: bool = False
) -> Callable[..., "Series"]:
    def method(self: "Series", *others: Any) -> "Series":
        operands = (*others, self) if reflected else (self, *others)
        return Series.termwise(operation, *operands, write=write or operation)

    return method


def _series_or_quantity(value: Any) -> "Series | Quantity":
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1:
        return Series(value)
    return value if isinstance(value, Series) else quantity(value)


def _comparison(operation: Callable[..., Any], sign: str) -> Callable[..., "Series"]:
    return _termwise_method(operation, lambda left, right: relation(left, sign, right))


class Series(Immutable):
    """Quantities numbered from `first`, which is 1 unless told. Arithmetic and comparisons are termwise.

    `general` is how term i is written, if the terms share a form.

    >>> from symprob import Die, E, rv
    >>> dice = Series(rv(f"D[{i}]", Die(i)) for i in range(1, 4))
    >>> E(dice.sum()).value
    9/2
    """

    is_random = True
    is_part = False
    _op_priority = 300.0
    __array_ufunc__ = None

    def __init__(self, terms: Iterable[Any], first: int = 1, general: Formula | None = None) -> None:
        self.terms = tuple(map(quantity, terms))
        self.first, self.general = first, general
        if not self.terms:
            raise Invalid("model.empty_sequence")

    @staticmethod
    def termwise(operation: Callable[..., Any], *operands: Any, write: Callable[..., Formula]) -> "Series":
        """The operation on corresponding terms; a single value goes with every term."""
        parts = list(map(_series_or_quantity, operands))
        return next(part for part in parts if isinstance(part, Series)).apply_termwise(operation, parts, write)

    def apply_termwise(
        self, operation: Callable[..., Any], parts: list[Any], write: Callable[..., Formula]
    ) -> "Series":
        """The operation on sequences as long as this one, and on single quantities."""
        others = [part for part in parts if isinstance(part, Series)]
        for other in others:
            if other.size != self.size:
                raise Invalid("model.lengths", first=self.size, second=other.size)
        columns = [part.terms if isinstance(part, Series) else [part] * len(self) for part in parts]
        forms = [part.general if isinstance(part, Series) else part.written for part in parts]
        shared = None not in forms and all(other.first == self.first for other in others)
        series = Series(map(operation, *columns), self.first, write(*forms) if shared else None)
        series.is_part = any(other.is_part for other in others)
        return series

    def observed_terms(self, count: int) -> tuple[Quantity, ...]:
        """The terms, for a list of so many observations."""
        return self.terms

    @property
    def some_terms(self) -> tuple[Quantity, ...]:
        """Terms that show what kind of values all of them take."""
        return self.terms

    @property
    def size(self) -> sp.Expr:
        return sp.Integer(len(self))

    @property
    def whole_stem(self) -> str | None:
        """The X of X[1], X[2] and so on, if those are its terms."""
        return self.general.name if isinstance(self.general, Name) and self.general.index == INDEX else None

    @property
    def last(self) -> int:
        return self.first + len(self) - 1

    @property
    def domain(self) -> Domain:
        return domain_of(self.terms)

    @property
    def written(self) -> Formula:
        return Listed(abridged(self.terms, 4))

    def _written_ends(self) -> tuple[Formula, ...]:
        return abridged(self.terms, 2)

    def __repr__(self) -> str:
        return repr(Quantity(sp.true, self.written))

    def __len__(self) -> int:
        return len(self.terms)

    def __iter__(self) -> Iterator[Quantity]:
        return iter(self.terms)

    def __bool__(self) -> bool:
        raise Invalid("model.event_in_if", event=self.written).in_worksheets("worksheet.undecided_test")

    def __getitem__(self, index: Any) -> Quantity:
        if not hasattr(index, "__index__") or not self.first <= operator.index(index) <= self.last:
            raise Invalid("model.index", index=str(index), first=self.first, last=self.last)
        return self.terms[operator.index(index) - self.first]

    def part(self, first: int, last: int) -> "Series":
        """Terms `first` to `last`, both included, which keep their numbers."""
        part = Series((self[index] for index in range(first, last + 1)), first, self.general)
        part.is_part = self.is_part or len(part) < len(self)
        return part

    def isin(self, values: Iterable[Any]) -> "Series":
        """Whether each term is one of the values."""
        items = list(values)
        general = self.general and relation(self.general, "in", Listed(abridged(items, 12), "{}"))
        return Series((term.isin(items) for term in self), self.first, general)

    def _written_operator(self, kind: Any, name: str) -> Formula:
        if self.general is None:
            return function(name, *abridged(self.terms))
        return Operator(kind, self.general, INDEX, show(self.first), show(self.last))

    def _written_count(self, name: str) -> Formula:
        if self.general is None:
            return function(name, *abridged(self.terms))
        return function(name, relation(self.general, ":", relation(self.first, "<=", INDEX, "<=", self.last)))

    def _aggregate(self, value: sp.Basic, written: Formula, domain: Domain | None = None) -> Quantity:
        """An aggregate of the terms, which needs all their values unless it has its own `domain`."""
        nodes = (node for term in self.terms[:MOST_TERMS_SEARCHED_FOR_NAMES] for node in term.written.walk())
        named = tuple(node for node in nodes if isinstance(node, Spelling) and node.definition)
        return Quantity(value, Spelling(written, value, terms=named), domain or self.domain)

    def sum(self) -> Quantity:
        """The total of the terms."""
        written = self.terms[0].written if self.size == 1 else self._written_operator("sum", "sum")
        return self._aggregate(sp.Add(*(term.number for term in self)), written)

    def product(self) -> Quantity:
        """The product of the terms."""
        coefficient, factors = sp.S.One, []
        for times, factor in (term.number.as_coeff_Mul() for term in self):
            coefficient *= times
            check_digits(coefficient)
            factors.append(factor)
        return self._aggregate(sp.Mul(coefficient, *factors), self._written_operator("product", "product"))

    def mean(self) -> Quantity:
        """The average of the terms."""
        average = sp.Add(*(term.number / len(self) for term in self))
        mean = self._aggregate(average, show(sp.Rational(1, len(self))) * self._written_operator("sum", "sum"))
        return self._with_bar(mean)

    def _with_bar(self, mean: Quantity) -> Quantity:
        """The mean as X̄, if it is that of a whole sequence X, or as X̄ₙ for its first n terms."""
        if not (stem := self._leading_stem if self.is_part else self.whole_stem):
            return mean
        name = Name(stem, show(self.size) if self.is_part else None, accent="bar")
        return Quantity(mean.expression, StandardSymbol(name, mean.expression, mean.written), mean.domain)

    @property
    def _leading_stem(self) -> str | None:
        """The X of X₁, …, Xₙ, if those are its terms and n is a letter."""
        return None

    def sample_variance(self) -> Quantity:
        """The sum of squared deviations from the mean, over one less than the number of terms."""
        if self.size == 1:
            raise Invalid("sequences.one_term", sequence=self.written)
        centre = self.mean().expression if self._holds_numbers else self.mean()
        squares = ((self - centre) ** 2).sum()
        definition = show(1 / (self.size - 1)) * squares.written
        value = squares / (self.size - 1)
        return Quantity(
            value.expression, StandardSymbol(self._written_deviation() ** 2, value.expression, definition), value.domain
        )

    def sample_sd(self) -> Quantity:
        """The square root of the sample variance."""
        variance = self.sample_variance()
        value = sp.sqrt(variance.expression)
        definition = function("sqrt", variance.written)
        return Quantity(value, StandardSymbol(self._written_deviation(), value, definition), variance.domain)

    def _written_deviation(self) -> Formula:
        """S, with a subscript that tells it from that of another sequence, or of another part of this one."""
        if self._holds_numbers:
            return Name("s")
        if self.is_part and self._leading_stem == "X":
            return Name("S", show(self.size))
        if self.is_part or not self.general:
            return Name("S", Listed(self._written_ends()))
        if self.whole_stem == "X":
            return Name("S")
        return Name("S", Name(self.whole_stem) if self.whole_stem else self.general)

    @property
    def _holds_numbers(self) -> bool:
        return all(term.expression.is_number for term in self.some_terms)

    def median(self) -> Quantity:
        """The middle term in order of size, or the mean of the two middle terms."""
        ordered, odd = self.sorted(), (self.size - 1) / 2
        if odd.is_integer or (odd.is_polynomial() and all(c.is_Integer for c in odd.as_coefficients_dict().values())):
            middle: Quantity = ordered[odd + 1]
        else:
            middle = (ordered[len(self) // 2] + ordered[len(self) // 2 + 1]) / 2
        if self.whole_stem and self._holds_numbers:
            return self._aggregate(middle.expression, applied(phrase("descriptive.median"), Name(self.whole_stem)))
        is_one_term = isinstance(middle.written, Spelling) and name_of(middle.written) is not None
        return self._in_order(middle, applied(phrase("descriptive.median"), self.written)) if is_one_term else middle

    def _in_order(self, statistic: Quantity, definition: Formula) -> Quantity:
        """An order statistic as X₍ₖ₎, which the solution defines."""
        symbol = StandardSymbol(name_of(statistic.written) or statistic.written, statistic.expression, definition)
        return Quantity(statistic.expression, symbol, statistic.domain)

    def _extreme(self, kind: str, rank: int) -> Quantity:
        """The least or the greatest term, which is called an order statistic in a sample with a density."""
        written = self._written_operator(kind, kind)
        law = getattr(self.terms[0].expression, "law", None)
        if self.whole_stem and not self.is_part and len(self) > 2 and law is not None and not law.discrete:
            return self._in_order(self.sorted()[rank], written)
        return self._aggregate(self._sum_of_ranks(rank, rank), written)

    def min(self) -> Quantity:
        """The least term."""
        return self._extreme("min", 1)

    def max(self) -> Quantity:
        """The greatest term."""
        return self._extreme("max", len(self))

    def count(self) -> Quantity:
        """How many of the events happen."""
        return self._aggregate(sp.Add(*(indicator(term.event) for term in self)), self._written_count("count"))

    def any(self) -> Quantity:
        """The event that at least one of the events happens."""
        return self._joined_events("or", any_of([term.event for term in self]))

    def all(self) -> Quantity:
        """The event that all the events happen."""
        return self._joined_events("and", all_of([term.event for term in self]))

    def _joined_events(self, connective: Any, event: sp.Basic) -> Quantity:
        return self._aggregate(event, Logic(connective, abridged(self.terms, 3)), joint_domain(connective, self.terms))

    def distinct(self) -> Quantity:
        """How many different values the terms take."""
        values = (term.expression if isinstance(term.expression, sp.Expr) else term.number for term in self)
        return self._aggregate(Distinct(values), self._written_count("distinct"))

    def _sum_of_ranks(self, low: int, high: int) -> sp.Expr:
        return Ranked((term.number for term in self), low, high)

    def sorted(self) -> "Series":
        """The terms in increasing order."""
        return _OrderStatistics(self, range(1, len(self) + 1))

    def highest(self, count: int) -> "Series":
        """The greatest `count` terms, in increasing order."""
        return _OrderStatistics(self, range(len(self) - self._checked_count(count) + 1, len(self) + 1))

    def lowest(self, count: int) -> "Series":
        """The least `count` terms, in increasing order."""
        return _OrderStatistics(self, range(1, self._checked_count(count) + 1))

    def _checked_count(self, count: int) -> int:
        if not hasattr(count, "__index__") or not 1 <= count <= len(self):
            raise Invalid("model.kept", count=str(count), size=len(self))
        return int(count)

    __add__, __radd__ = _termwise_method(operator.add), _termwise_method(operator.add, reflected=True)
    __sub__, __rsub__ = _termwise_method(operator.sub), _termwise_method(operator.sub, reflected=True)
    __mul__, __rmul__ = _termwise_method(operator.mul), _termwise_method(operator.mul, reflected=True)
    __truediv__, __rtruediv__ = _termwise_method(operator.truediv), _termwise_method(operator.truediv, reflected=True)
    __pow__, __rpow__ = _termwise_method(operator.pow), _termwise_method(operator.pow, reflected=True)
    __mod__, __rmod__ = _termwise_method(operator.mod), _termwise_method(operator.mod, reflected=True)
    __neg__, __abs__ = _termwise_method(operator.neg), _termwise_method(abs, lambda a: function("abs", a))
    __and__ = _termwise_method(operator.and_, lambda *events: Logic("and", events))
    __or__ = _termwise_method(operator.or_, lambda *events: Logic("or", events))
    __invert__ = _termwise_method(operator.invert, lambda *events: Logic("not", events))
    __eq__, __ne__ = _comparison(operator.eq, "="), _comparison(operator.ne, "!=")  # type: ignore[assignment]
    __lt__, __le__ = _comparison(operator.lt, "<"), _comparison(operator.le, "<=")
    __gt__, __ge__ = _comparison(operator.gt, ">"), _comparison(operator.ge, ">=")
    __hash__ = object.__hash__


class _OrderStatistics(Series):
    """Consecutive order statistics of a sequence, whose total is one `Ranked`."""

    def __init__(self, source: Series, places: range, first: int = 1) -> None:
        self.source, self.places = source, places
        numbers, domain = sp.Tuple(*(term.number for term in source)), source.domain
        terms = (
            spelt_quantity(Ranked(numbers, place, place), self._written_statistic(show(place)), domain)
            for place in places
        )
        super().__init__(terms, first, self._written_statistic(INDEX) if places[0] == first else None)

    def _written_statistic(self, place: Formula) -> Formula:
        general = self.source.general
        if isinstance(general, Name) and general.index == INDEX:
            return Name(general.name, Listed((place,), "()"))
        return function("order_statistic", self.source.written, place)

    def part(self, first: int, last: int) -> Series:
        super().part(first, last)
        return _OrderStatistics(self.source, self.places[first - self.first : last - self.first + 1], first)

    def sum(self) -> Quantity:
        low, high = self.places[0], self.places[-1]
        written = written_sum(self._written_statistic(INDEX), INDEX, low, high)
        return spelt_quantity(self.source._sum_of_ranks(low, high), written, self.domain)
