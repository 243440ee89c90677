"""The terms of a sequence of any length, and their sums, products and order statistics, as sympy expressions."""

from collections.abc import Callable
from typing import Any, ClassVar

import sympy as sp

from symprob.derivation.formula import Formula, Listed, Name, Operator, Value, function, relation, show, show_each
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import Choice, Distinct, Ranked, as_step_functions, compare, substituted
from symprob.families.copies import Copies
from symprob.families.processes import DependentTerms
from symprob.model.variables import Variable, variables_in

_INDEX_NAMES = "ijkl"
_INDICES = tuple(sp.Dummy(name, integer=True, positive=True) for name in _INDEX_NAMES)
_PRINTED_INDEX = sp.Dummy("i", integer=True, positive=True)


def loop_index(name: str) -> sp.Dummy:
    """A new index, to write a general term with."""
    return sp.Dummy(name, integer=True)


class SequenceTerm(sp.Expr):
    """X[index], where the variable X stands for the whole sequence."""

    is_commutative = True
    is_number = False
    is_real = True

    def __new__(cls, sequence: sp.Basic, index: Any) -> sp.Expr:
        if not (isinstance(sequence, Variable) and isinstance(sequence.law, Copies | DependentTerms)):
            raise Unsolved("sequences.no_method")
        return super().__new__(cls, sequence, sp.S(index))

    sequence = property(lambda self: self.args[0])
    index = property(lambda self: self.args[1])
    last_index = index
    copies = property(lambda self: self.args[0].law)
    labels = property(lambda self: self.args[0].labels)
    written = property(lambda self: Name(self.sequence.stem, show(self.index)))

    def in_plain_sympy(self, plain: Callable[[sp.Basic], sp.Basic]) -> sp.Expr:
        return sp.IndexedBase(self.sequence.stem, real=True)[plain(self.index)]

    def _eval_is_integer(self) -> bool | None:
        return True if self.sequence.is_integer else None


class Aggregate(sp.Expr):
    """A function of the values of `body` as `index` runs from `low` to `high`.

    The index is chosen by the depth of nesting, so that aggregates which differ only in its name are equal.
    """

    is_commutative = True
    is_number = False
    is_real = True
    operator: ClassVar[Any]

    def __new__(cls, body: sp.Expr, index: sp.Symbol, low: Any, high: Any, *more: Any) -> sp.Expr:
        body = sp.S(body)
        if not body.has(SequenceTerm):
            return cls.of_constants(body, index, sp.S(low), sp.S(high))
        depth = max((_INDICES.index(inner.index) + 1 for inner in body.atoms(Aggregate)), default=0)
        taken = body.free_symbols - {index}
        own = next((candidate for candidate in _INDICES[depth:] if candidate not in taken), None)
        if own is None:
            raise Unsolved("sequences.nested", limit=len(_INDICES))
        return super().__new__(cls, substituted(body, {index: own}), own, sp.S(low), sp.S(high), *map(sp.S, more))

    body = property(lambda self: self.args[0])
    index = property(lambda self: self.args[1])
    low = property(lambda self: self.args[2])
    high = property(lambda self: self.args[3])
    last_index = high
    size = property(lambda self: self.high - self.low + 1)
    bound_symbols = property(lambda self: [self.index])

    @classmethod
    def of_constants(cls, body: sp.Expr, index: sp.Symbol, low: Any, high: Any) -> sp.Expr:
        """The value where the body holds no term of a sequence."""
        raise Unsolved("sequences.no_method")

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(self.body.free_symbols - {self.index}).union(*(part.free_symbols for part in self.args[2:]))

    @property
    def written(self) -> Formula:
        return Operator(self.operator, Value(self.body), show(self.index), show(self.low), show(self.high))

    @property
    def lone_term(self) -> SequenceTerm | None:
        """The body, if it is just the term at the index."""
        return self.body if isinstance(self.body, SequenceTerm) and self.body.index == self.index else None

    @property
    def is_termwise(self) -> bool:
        """Whether the body has no aggregate, and no term but those at the index."""
        return all(isinstance(term, SequenceTerm) and term.index == self.index for term in outermost(self.body))

    @property
    def is_weighted(self) -> bool:
        """Whether the body uses the index for more than to name terms."""
        return (
            self.index in self.body.xreplace({term: sp.Dummy() for term in self.body.atoms(SequenceTerm)}).free_symbols
        )

    def at(self, index: Any) -> sp.Expr:
        """The body at one index."""
        return substituted(self.body, {self.index: sp.S(index)})

    def in_plain_sympy(self, plain: Callable[[sp.Basic], sp.Basic]) -> sp.Expr:
        """A `Sum` or a `Product`, with `plain` of each part."""
        operator = sp.Sum if isinstance(self, SumOfTerms) else sp.Product
        if not isinstance(self, SumOfTerms | ProductOfTerms):
            return sp.Function(type(self).__name__)(*map(plain, self.args))
        # Sympy would pull pieces out of a sum that stands in a condition, and the index with them.
        body = plain(self.body).replace(sp.Piecewise, as_step_functions)
        return operator(body, (self.index, plain(self.low), plain(self.high)))

    def of_values(self, values: list[sp.Expr]) -> sp.Expr:
        """The same function of a list of values; `nan` if it has none."""
        raise NotImplementedError

    def _eval_is_integer(self) -> bool | None:
        return True if self.body.is_integer else None


class SumOfTerms(Aggregate):
    operator = "sum"

    @property
    def written(self) -> Formula:
        """The sum as in 1/n · Σ(Xᵢ − X̄)²: a divisor n stands in front, and a sample mean uses up no index."""
        inner = self.body.atoms(Aggregate)
        if not inner or not all(isinstance(node, SumOfTerms) and node.is_sample_total for node in inner):
            return super().written
        index = _PRINTED_INDEX if all(not node.free_symbols & {*_INDICES} for node in (self, *inner)) else self.index
        body, is_mean = self.at(index), 1 / self.size in sp.Mul.make_args(self.body)
        total = Operator("sum", Value(body * self.size if is_mean else body), *show_each((index, self.low, self.high)))
        return show(1 / self.size) * total if is_mean else total

    @property
    def is_sample_total(self) -> bool:
        """Whether it adds up all the terms of independent copies, so that over its size it is their mean."""
        term = self.lone_term
        return term is not None and isinstance(term.copies, Copies) and (self.low, self.high) == (1, term.copies.length)

    @classmethod
    def of_constants(cls, body: sp.Expr, index: sp.Symbol, low: Any, high: Any) -> sp.Expr:
        if body.is_polynomial(index) and not any(choice.has(index) for choice in body.atoms(Choice)):
            value = sp.factor(sp.summation(body, (index, low, high)))
        elif variables_in(body) or body.has(Choice):
            raise Unsolved("sequences.no_method")
        else:
            value = sp.Sum(body, (index, low, high))
        # A length is at least 1, so only a sum that starts later can have its limits the wrong way round.
        return Choice(compare(high, ">=", low), value, 0) if low.is_Integer and low.p > 2 else value

    def of_values(self, values: list[sp.Expr]) -> sp.Expr:
        return sp.Add(*values)


class ProductOfTerms(Aggregate):
    operator = "product"

    def of_values(self, values: list[sp.Expr]) -> sp.Expr:
        return sp.Mul(*values)


class OrderStatistic(Aggregate):
    """The value of a given `rank`, counted from 1 upward."""

    rank = property(lambda self: self.args[4])
    is_least = property(lambda self: self.rank == 1)
    is_greatest = property(lambda self: self.rank == self.size)

    @property
    def written(self) -> Formula:
        body = self.body
        if self.lone_term and self.size == body.copies.length:
            return Name(body.sequence.stem, Listed((show(self.rank),), "()"))
        if self.is_least or self.is_greatest:
            kind: Any = "min" if self.is_least else "max"
            return Operator(kind, Value(body), show(self.index), show(self.low), show(self.high))
        return function("order_statistic", _written_range(self), self.rank)

    def in_plain_sympy(self, plain: Callable[[sp.Basic], sp.Basic]) -> sp.Expr:
        if not isinstance(self.written, Name):
            return super().in_plain_sympy(plain)
        return sp.IndexedBase(f"{self.body.sequence.stem}_sorted", real=True)[plain(self.rank)]

    def of_values(self, values: list[sp.Expr]) -> sp.Expr:
        return Ranked(values, self.rank, self.rank) if 1 <= self.rank <= len(values) else sp.nan


class DistinctCount(Aggregate):
    """How many different values there are."""

    is_integer = True
    written = property(lambda self: function("distinct", _written_range(self)))

    def of_values(self, values: list[sp.Expr]) -> sp.Expr:
        return Distinct(values)


def _written_range(node: Aggregate) -> Formula:
    return relation(Value(node.body), ":", relation(node.low, "<=", node.index, "<=", node.high))


def sequences_in(*expressions: sp.Basic) -> list[Variable]:
    """The sequences whose terms the expressions use."""
    return [variable for variable in variables_in(*expressions) if isinstance(variable.law, Copies)]


def copies_of(sequence: Variable) -> Copies:
    """The law of one of the variables that `sequences_in` finds."""
    assert isinstance(sequence.law, Copies)
    return sequence.law


def outermost(expression: sp.Basic) -> list[sp.Expr]:
    """The terms and aggregates that are not inside an aggregate."""
    if isinstance(expression, SequenceTerm | Aggregate):
        return [expression]
    return [node for part in expression.args for node in outermost(part)]


def length_conditions(sequences: list[Variable], expressions: sp.Basic, excluded: list[sp.Basic]) -> list[sp.Basic]:
    """What the lengths must satisfy for a question to make sense.

    X[3] needs three terms, and a division by n − 1, which has n = 1 among what is `excluded`, needs two.
    """
    found = []
    for length in {copies_of(sequence).length for sequence in sequences}:
        found.append(compare(length, ">=", _shortest_length(length, excluded)))
    for node in outermost(expressions):
        if isinstance(node, SequenceTerm):
            found += [compare(node.index, ">=", node.copies.first), compare(node.index, "<=", node.copies.length)]
            continue
        is_divisor = isinstance(node, SumOfTerms) and (expressions.has(1 / node) or expressions.has(1 / sp.sqrt(node)))
        needs_term = (is_divisor or expressions.has(1 / node.size)) and not expressions.has(Choice)
        if needs_term or not node.low.is_Integer:
            found.append(compare(node.size, ">=", int(needs_term)))
        if isinstance(node, OrderStatistic):
            found += [compare(node.rank, ">=", 1), compare(node.rank, "<=", node.size)]
        for term in outermost(node.body):
            if isinstance(term, SequenceTerm):
                first, last = (substituted(term.index, {node.index: end}) for end in (node.low, node.high))
                if first.is_Integer and first < term.copies.first:
                    raise Invalid("model.index", index=first, first=term.copies.first, last=term.copies.length)
                found += [compare(first, ">=", term.copies.first), compare(last, "<=", term.copies.length)]
    return sorted((condition for condition in found if not variables_in(condition)), key=sp.default_sort_key)


def _shortest_length(length: sp.Expr, excluded: list[sp.Basic]) -> sp.Expr:
    """A bound on a length such as n, n + 1 or 2n that leaves out the first values of n, if they are excluded."""
    symbol = next(iter(length.free_symbols), None)
    slope = length.diff(symbol) if len(length.free_symbols) == 1 else sp.S.Zero
    if not (slope.is_Integer and slope.p > 0):
        return sp.S.One
    possible = (k for k in range(1, 5) if all(substituted(e, {symbol: sp.S(k)}) is not sp.true for e in excluded))
    least = next(possible, 1)
    return length.xreplace({symbol: sp.S(least)}) if least > 1 else sp.S.One


def places_in(expression: sp.Basic) -> list[sp.Expr]:
    """The indices of its outermost terms, and the limits and ranks of its outermost aggregates."""
    return [place for node in outermost(expression) for place in node.args[2 if isinstance(node, Aggregate) else 1 :]]


def index_symbols(expressions: sp.Basic) -> set[sp.Symbol]:
    """The symbols that are used as indices or ranks, and so are integers."""
    return {place for place in places_in(expressions) if place.is_Symbol and not isinstance(place, Variable)}
