"""A sequence that is known by its general term, because its length is a symbol, a variable or a very large number."""

from collections.abc import Callable, Iterable
from typing import Any

import sympy as sp

from symprob.derivation.domain import Domain
from symprob.derivation.formula import (
    Dots,
    Formula,
    Listed,
    Logic,
    Name,
    Operator,
    Spelling,
    StandardSymbol,
    abridged,
    function,
    phrase,
    relation,
    show,
)
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import compare, indicator, negation, substituted
from symprob.families.copies import Copies
from symprob.families.discrete import DiscreteUniform, EquallyLikely
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Draw
from symprob.families.processes import DependentTerms
from symprob.model.quantities import Quantity, quantity, spelt_quantity
from symprob.model.sequence_terms import (
    Aggregate,
    DistinctCount,
    OrderStatistic,
    ProductOfTerms,
    SequenceTerm,
    SumOfTerms,
    loop_index,
    outermost,
)
from symprob.model.sequences.series import INDEX, Series
from symprob.model.variables import draw
from symprob.thresholds.chains import MOST_TERMS_LISTED


class SymbolicSeries(Series):
    """The values of `term` as `index` runs from `low` to `high`. Its aggregates are not written out."""

    def __init__(self, term: Quantity, index: sp.Symbol, low: sp.Expr, high: sp.Expr) -> None:
        self.term = term
        self.index = index
        self.low = low
        self.high = high
        self.general = term.written
        self._typed_ends: tuple[Formula, Formula] | None = None

    @property
    def terms(self) -> tuple[Quantity, ...]:  # type: ignore[override]
        return self.observed_terms(0)

    def observed_terms(self, count: int) -> tuple[Quantity, ...]:
        is_chain = isinstance(getattr(self.term.expression, "copies", None), DependentTerms)
        most = max(MOST_TERMS_LISTED, count if is_chain else 0)
        if not (self.low.is_Integer and self.size.is_Integer and self.size <= most):
            raise Unsolved("sequences.needs_number", sequence=self.written)
        return tuple(self[index] for index in range(self.low, self.high + 1))

    @property
    def first(self) -> int:  # type: ignore[override]
        return int(self.low)

    @property
    def some_terms(self) -> tuple[Quantity, ...]:
        return (self.term,)

    @property
    def size(self) -> sp.Expr:
        return self.high - self.low + 1

    @property
    def _leading_stem(self) -> str | None:
        term = self.term.expression
        leads = self.low == 1 and self.high.is_Symbol and not self.high.is_Dummy
        return term.sequence.stem if leads and isinstance(term, SequenceTerm) and term.index == self.index else None

    @property
    def domain(self) -> Domain:
        """The terms are alike, so they all have values if the first has."""
        return self.term.domain.substituted({self.index: self.low})

    @property
    def written(self) -> Formula:
        return Listed(self._written_ends())

    def _written_ends(self) -> tuple[Formula, ...]:
        if self.high is sp.oo:
            return self[self.low].written, self[self.low + 1].written, Dots()
        return self[self.low].written, Dots(), self[self.high].written

    def apply_termwise(
        self, operation: Callable[..., Any], parts: list[Any], write: Callable[..., Formula]
    ) -> "SymbolicSeries":
        terms = []
        for part in parts:
            if isinstance(part, Series) and part.size != self.size:
                raise Invalid("model.lengths", first=self.size, second=part.size)
            whole = isinstance(part, SymbolicSeries) and not (part.is_part or self.is_part)
            if whole and self.high is sp.oo and part.low != self.low:
                raise Invalid("chains.misaligned", first=self.low, second=part.low)
            terms.append(part._general_term_like(self) if isinstance(part, SymbolicSeries) else quantity(part))
        return self._with_term(operation(*terms))

    def _with_term(self, term: Quantity) -> "SymbolicSeries":
        series = SymbolicSeries(term, self.index, self.low, self.high)
        series._typed_ends = self._typed_ends
        return series

    def _general_term_like(self, other: "SymbolicSeries") -> Quantity:
        """The term that goes with the other's general term."""
        shifted = self[other.index + self.low - other.low]
        return Quantity(shifted.expression, self.term.written, shifted.domain) if self.low == other.low else shifted

    def __getitem__(self, index: Any) -> Quantity:
        place = {self.index: self._checked_index(index)}
        value = substituted(self.term.expression, place)
        written = show(value)
        if isinstance(value, SequenceTerm) and value.index == place[self.index] and value.index.has(Aggregate):
            written = Spelling(Name(value.sequence.stem, show(index)), value)
        match self.term.written:
            case Spelling(Name(stem, general), definition=Formula()) if general == INDEX:
                written = Spelling(Name(stem, show(index)), value, written)
        return Quantity(value, written, self.term.domain.substituted(place))

    def _checked_index(self, index: Any) -> sp.Expr:
        place = quantity(index).number
        outside = compare(place, "<", self.low) is sp.true or compare(place - self.high, ">", 0) is sp.true
        if outside or place.is_integer is False:
            raise Invalid("model.index", index=place, first=self.low, last=self.high)
        return place

    def part(self, first: Any, last: Any) -> "SymbolicSeries":
        end = self.high if quantity(last).number == self.high else self._checked_index(last)
        part = SymbolicSeries(self.term, self.index, self._checked_index(first), end)
        ends = sp.Tuple(part.low, part.high)
        if any(symbol.is_Dummy and symbol.name == self.index.name for symbol in ends.free_symbols):
            # In sum(X[1..i]) the letter i is taken.
            index = loop_index("j")
            part = SymbolicSeries(self[index], index, part.low, part.high)
        if ends.has(Aggregate, sp.Dummy):
            part._typed_ends = show(first), show(last)
        part.is_part = self.is_part or (part.low, part.high) != (self.low, self.high)
        return part

    def isin(self, values: Iterable[Any]) -> "SymbolicSeries":
        return self._with_term(self.term.isin(values))

    def _over_terms(self, kind: type[Aggregate], body: sp.Expr, written: Formula | None, *more: Any) -> Quantity:
        value = kind(body, self.index, self.low, self.high, *more)
        return spelt_quantity(value, written or show(value), self.domain)

    def _written_operator(self, kind: Any, name: str) -> Formula:
        low, high = self._typed_ends or (show(self.low), show(self.high))
        return Operator(kind, self.term.written, Name(self.index.name), low, high)

    def _written_as_typed(self, name: str) -> Formula | None:
        """A count or an extreme whose limits are stopping times or a loop's index, which keep their names."""
        if self._typed_ends is None:
            return None
        if name in ("min", "max"):
            return self._written_operator(name, name)
        span = relation(self._typed_ends[0], "<=", Name(self.index.name), "<=", self._typed_ends[1])
        return function(name, relation(self.term.written, ":", span))

    @property
    def whole_stem(self) -> str | None:
        term = self.term.expression
        whole = isinstance(term, SequenceTerm) and term.index == self.index and self.size == term.copies.length
        return term.sequence.stem if whole else None

    def sum(self) -> Quantity:
        return self._over_terms(SumOfTerms, self.term.number, self._written_operator("sum", "sum"))

    def product(self) -> Quantity:
        return self._over_terms(ProductOfTerms, self.term.number, self._written_operator("product", "product"))

    def mean(self) -> Quantity:
        if self.high is sp.oo:
            raise Unsolved("chains.endless_mean")
        total = self.sum()
        # A random length may be 0.
        domain = (total / self.size).domain if quantity(self.size).is_random else total.domain
        return self._with_bar(spelt_quantity(total.expression / self.size, show(1 / self.size) * total.written, domain))

    def min(self) -> Quantity:
        return self._extreme("min", 1)

    def max(self) -> Quantity:
        return self._extreme("max", self.size)

    def _extreme(self, kind: str, rank: Any) -> Quantity:
        extreme = self._over_terms(OrderStatistic, self.term.number, self._written_as_typed(kind), rank)
        if not self.whole_stem or self._typed_ends:
            return extreme
        symbol = StandardSymbol(extreme.expression.written, extreme.expression, self._written_operator(kind, kind))
        return Quantity(extreme.expression, symbol, extreme.domain)

    def order_statistic(self, rank: Any) -> Quantity:
        return self._over_terms(OrderStatistic, self.term.number, None, rank)

    def count(self) -> Quantity:
        return self._over_terms(SumOfTerms, indicator(self.term.event), self._written_as_typed("count"))

    def any(self) -> Quantity:
        return self._count_event(self.term.event, ">=", 1, "or")

    def all(self) -> Quantity:
        return self._count_event(negation(self.term.event), "==", 0, "and")

    def _count_event(self, counted: sp.Basic, sign: str, count: int, connective: Any) -> Quantity:
        event = compare(SumOfTerms(indicator(counted), self.index, self.low, self.high), sign, count)
        if self.high is sp.oo:
            key, span = (
                "chains.for_some" if connective == "or" else "chains.for_all",
                relation(Name(self.index.name), ">=", self.low),
            )
            return spelt_quantity(event, phrase(key, event=self.term.written, indices=span), self.domain)
        if self._typed_ends is not None and self.size.is_Integer and not self.term.event.has(Aggregate):
            terms = abridged(self[self.low + k].written for k in range(self.size))
            return spelt_quantity(event, Logic(connective, terms), self.domain)
        if self._typed_ends is None and not self.term.event.has(Aggregate):
            return spelt_quantity(event, Logic(connective, self._written_ends()), self.domain)
        general = self.term.written if connective == "or" else Logic("not", (self.term.written,))
        low, high = self._typed_ends or (self.low, self.high)
        span = relation(low, "<=", Name(self.index.name), "<=", high)
        written = relation(function("count", relation(general, ":", span)), sign.replace("==", "="), count)
        return spelt_quantity(event, written, self.domain)

    def distinct(self) -> Quantity:
        value = self.term.expression if isinstance(self.term.expression, sp.Expr) else self.term.number
        return self._over_terms(DistinctCount, value, self._written_as_typed("distinct"))

    def sorted(self) -> "SymbolicSeries":
        rank = loop_index(INDEX.name)
        return SymbolicSeries(self.order_statistic(rank), rank, sp.S.One, self.size)

    def highest(self, count: Any) -> "SymbolicSeries":
        return self.sorted().part(self.size - count + 1, self.size)

    def lowest(self, count: Any) -> "SymbolicSeries":
        return self.sorted().part(1, count)


def declare_copies(
    stems: list[str], law: Distribution, length: sp.Expr, *, replacement: bool = True
) -> list[SymbolicSeries]:
    """A sequence of `length` terms for each stem: the components of a joint law, or independent sequences."""
    endless = length is sp.oo and replacement and not isinstance(law, Draw)
    if (length.is_integer is False and not endless) or compare(length, "<", 1) is sp.true:
        raise Invalid("sequences.length", length=length)
    if not (replacement or isinstance(law, EquallyLikely | Draw)):
        raise Invalid("families.bad_urn")
    if isinstance(law, Draw) and _holds_consecutive_integers(law):
        law, replacement = DiscreteUniform(law.values[0], law.values[-1]), False
    if law.dimension not in (1, len(stems)):
        raise Invalid("model.dimension", law=law.written, wanted=law.dimension, given=len(stems))
    copies, index = Copies(law, length, replacement=replacement), loop_index(INDEX.name)
    if any(True for parameter in law.parameters for _ in outermost(parameter)) or (
        stems[1:] and not copies.replacement
    ):
        raise Unsolved("sequences.no_method")
    draws = [stems] if law.dimension > 1 else [[stem] for stem in stems]
    sequences = [variable for names in draws for variable in draw(copies, [(stem, None) for stem in names])]
    terms = (Quantity(SequenceTerm(sequence, index), Name(sequence.stem, INDEX)) for sequence in sequences)
    return [SymbolicSeries(term, index, sp.S.One, length) for term in terms]


def _holds_consecutive_integers(urn: Draw) -> bool:
    first = urn.values[0]
    return first.is_Integer and set(urn.weights) == {1} and list(urn.values) == [*range(first, first + len(urn.values))]
