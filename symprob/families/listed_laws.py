"""Distributions given by listing values: tables, urns, and choices between laws."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import sympy as sp

from symprob.derivation.formula import CaseList, Formula, Value, abridged, applied, listed, relation, show
from symprob.errors import Invalid
from symprob.exact.constants import is_negative
from symprob.exact.logic import Choice, all_equal, all_of, any_of, compare, negation, substituted
from symprob.exact.numbers import Label
from symprob.families.distribution import Distribution, Outcomes, as_point, components_of, expression_of, is_real_term
from symprob.thresholds.families import MOST_ENTRIES_SHOWN


def _same_point(x: sp.Basic, value: sp.Basic) -> sp.Basic:
    return all_equal(x, value) if isinstance(value, sp.Tuple) else compare(x, "==", value)


def _written_entries(pairs: Iterable[tuple[Any, Any]]) -> Formula:
    return listed(abridged((relation(value, ":", weight) for value, weight in pairs), MOST_ENTRIES_SHOWN), "{}")


def _weighted_pairs(entries: Any) -> list[tuple[Any, Any]] | None:
    """The values with their weights; None if only values are given."""
    if isinstance(entries, Mapping):
        return list(entries.items())
    if hasattr(entries, "keys"):
        raise Invalid("families.keyed_column")
    return None


def _zipped_with_weights(values: list[Any], weights: list[Any]) -> list[tuple[Any, Any]]:
    if len(values) != len(weights):
        raise Invalid("model.lengths", first=len(values), second=len(weights))
    return list(zip(values, weights, strict=True))


def labels_of(expression: sp.Basic) -> frozenset[Label]:
    """The labels among the values that an expression can take."""
    if isinstance(expression, Choice):
        return labels_of(expression.then) | labels_of(expression.otherwise)
    if hasattr(expression, "labels"):
        return frozenset(expression.labels)
    return frozenset([expression] if isinstance(expression, Label) else [])


def takes_only_labels(expression: sp.Basic) -> bool:
    """Whether it is plain that an expression is never a number."""
    if isinstance(expression, Choice):
        return takes_only_labels(expression.then) and takes_only_labels(expression.otherwise)
    if isinstance(law := getattr(expression, "law", None), ListedDistribution):
        return all(isinstance(value, Label) for value in law.column(expression.position))
    return isinstance(expression, Label)


class ListedDistribution(Distribution, public=False):
    """A discrete law that lists its values, each with a weight: a probability in a table, a count in an urn."""

    discrete = True

    @property
    def values(self) -> sp.Tuple:
        return self.parameters[0]

    @property
    def weights(self) -> sp.Tuple:
        return self.parameters[1]

    def column(self, position: int) -> list[sp.Basic]:
        """The listed values of one component of a joint law."""
        return [value[position] if isinstance(value, sp.Tuple) else value for value in self.values]

    def is_integer(self, position: int = 0) -> bool:
        return all(value.is_integer for value in self.column(position))

    def labels(self, position: int = 0) -> frozenset[Label]:
        return frozenset().union(*map(labels_of, self.column(position)))


class Table(ListedDistribution):
    """Values with their probabilities, as a dict or two lists, or equally likely values. Tuples make a joint table.

    >>> Table({"heads": 0.4, "tails": 0.6}).outcomes()
    [(heads, 2/5), (tails, 3/5)]
    """

    def __init__(self, entries: Mapping[Any, Any] | Iterable[Any], probabilities: Iterable[Any] | None = None) -> None:
        pairs = (
            _weighted_pairs(entries)
            if probabilities is None
            else _zipped_with_weights(list(entries), list(probabilities))
        )
        weighted = pairs is not None
        if pairs is not None:
            self.written = _written_entries(pairs)
        else:
            items = sorted(entries, key=str) if isinstance(entries, set | frozenset) else list(entries)
            pairs = [(item, sp.Rational(1, len(items))) for item in items]
            self.written = listed(abridged(items, MOST_ENTRIES_SHOWN), "{}")
        merged: dict[sp.Basic, sp.Expr] = {}
        for key, chance in pairs:
            value, weight = expression_of(key), expression_of(chance)
            if weighted and value in merged:
                raise Invalid("families.repeated_value", value=show(key))
            if not is_real_term(weight) or compare(weight, ">=", 0) is sp.false:
                raise Invalid("families.bad_probability", value=show(key), probability=show(chance))
            merged[value] = merged.get(value, 0) + weight
        if len({len(value) if isinstance(value, sp.Tuple) else 0 for value in merged}) != 1:
            raise Invalid("families.uneven_table" if merged else "families.empty_table")
        self.parameters = (sp.Tuple(*merged), sp.Tuple(*merged.values()))
        if compare(total := sp.Add(*self.weights), "==", 1) is sp.false:
            raise Invalid("families.total", total=total)

    @classmethod
    def of_rows(cls, rows: Mapping[tuple[sp.Basic, ...], sp.Expr]) -> "Table":
        """The law of joint values whose probabilities total 1 by construction, which would be slow to confirm."""
        return cls([0]).with_parameters((sp.Tuple(*map(as_point, rows)), sp.Tuple(*rows.values())))

    @classmethod
    def of_values(cls, chances: Mapping[sp.Basic, sp.Expr]) -> "Table":
        """The law of single values whose probabilities total 1 by construction."""
        return cls.of_rows({(value,): chance for value, chance in chances.items()})

    def write(self) -> Formula:
        return _written_entries(zip(self.values, self.weights, strict=True))

    @property
    def dimension(self) -> int:
        return len(self.values[0]) if isinstance(self.values[0], sp.Tuple) else 1

    def requirement(self) -> sp.Basic:
        return all_of(compare(weight, ">=", 0) for weight in self.weights)

    def support(self, x: sp.Basic) -> sp.Basic:
        return any_of(_same_point(x, value) for value in self.values)

    def density(self, x: sp.Basic) -> sp.Expr:
        return sp.Add(*(Choice(_same_point(x, value), weight, 0) for value, weight in self.outcomes()))

    def outcomes(self) -> Outcomes:
        return list(zip(self.values, self.weights, strict=True))


class Draw(ListedDistribution):
    """Successive draws without replacement, from values with their counts or from a list of values.

    It is the joint law of the variables declared with it; `outcomes` are those of any one draw.

    >>> from symprob import P, rv
    >>> X, Y = rv("X Y", Draw({"red": 2, "white": 1}))
    >>> P(X == Y).value
    1/3
    """

    _urns: tuple["Draw", ...] = ()  # Those that `unless` chose between, each of which must hold enough items.

    def __init__(self, urn: Mapping[Any, Any] | Iterable[Any]) -> None:
        if (pairs := _weighted_pairs(urn)) is not None:
            self.written = applied("Draw", _written_entries(pairs))
        else:
            items = list(urn)
            pairs = list(Counter(map(expression_of, items)).items())
            self.written = applied("Draw", listed(abridged(items), "{}"))
        values, counts = (sp.Tuple(*(expression_of(pair[side]) for pair in pairs)) for side in (0, 1))
        for value, count in zip(values, counts, strict=True):
            if not is_real_term(count) or count.is_integer is False or is_negative(count):
                raise Invalid("families.bad_count", value=value, count=count)
        if not values or any(isinstance(value, sp.Tuple) for value in values):
            raise Invalid("families.bad_urn")
        self.parameters = (values, counts, sp.S.One)

    @property
    def draws(self) -> int:
        return int(self.parameters[2])

    @cached_property
    def size(self) -> sp.Expr:
        """How many items the urn holds."""
        return sp.Add(*self.weights)

    def unless(self, condition: sp.Basic, other: "Draw") -> "Draw":
        """Draws from the other urn if the condition holds, and from this one if not."""
        then, otherwise = (dict(zip(urn.values, urn.weights, strict=True)) for urn in (other, self))
        counts = {value: (then.get(value, sp.S.Zero), otherwise.get(value, sp.S.Zero)) for value in then | otherwise}
        law = Draw({value: a if a == b else Choice(condition, a, b) for value, (a, b) in counts.items()})
        law._urns = (other, self)
        return law

    def drawn(self, times: int) -> "Draw":
        """The law of this many draws."""
        for urn in self._urns:
            urn.drawn(times)
        if compare(times, "<=", self.size) is sp.false:
            raise Invalid("families.too_many_draws", draws=times, size=self.size)
        law = self.with_parameters((self.values, self.weights, sp.Integer(times)))
        law.written = self.written
        return law

    def write(self) -> Formula:
        return applied("Draw", _written_entries(zip(self.values, self.weights, strict=True)))

    @property
    def dimension(self) -> int:
        return self.draws

    def requirement(self) -> sp.Basic:
        return all_of([*(compare(count, ">=", 0) for count in self.weights), compare(self.draws, "<=", self.size)])

    def whole_parameters(self) -> tuple[sp.Expr, ...]:
        return tuple(self.weights)

    def support(self, x: sp.Basic) -> sp.Basic:
        return all_of(any_of(_same_point(term, value) for value in self.values) for term in components_of(x))

    def density(self, x: sp.Basic) -> sp.Expr:
        terms, chance = components_of(x), sp.S.One
        for place, term in enumerate(terms):
            held = sp.Add(*(Choice(_same_point(term, v), n, 0) for v, n in zip(self.values, self.weights, strict=True)))
            taken = sp.Add(*(Choice(_same_point(term, earlier), 1, 0) for earlier in terms[:place]))
            chance *= (held - taken) / (self.size - place)
        return chance

    def outcomes(self) -> Outcomes:
        return [(value, count / self.size) for value, count in zip(self.values, self.weights, strict=True)]


class Switch(Distribution, public=False):
    """One law if a condition holds, and another if not."""

    def __init__(self, condition: sp.Basic, then: Distribution, otherwise: Distribution, written: Any = None) -> None:
        if then.dimension != otherwise.dimension or isinstance(then, Draw) or isinstance(otherwise, Draw):
            raise Invalid("families.uneven_choice")
        self.condition, self.then, self.otherwise = condition, then, otherwise
        self.parameters = (condition, *then.parameters, *otherwise.parameters)
        rest = otherwise.written.cases if isinstance(otherwise.written, CaseList) else ((otherwise.written, None),)
        self.written = CaseList(((then.written, written or Value(condition)), *rest))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Switch) and self.branches() == other.branches()

    def __hash__(self) -> int:
        return hash(self.parameters)

    def branches(self) -> list[tuple[sp.Basic, Distribution]]:
        sides = (self.condition, self.then), (negation(self.condition), self.otherwise)
        return [(all_of([condition, more]), leaf) for condition, law in sides for more, leaf in law.branches()]

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.then.discrete and self.otherwise.discrete

    @property
    def dimension(self) -> int:
        return self.then.dimension

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        return frozenset(self.condition.free_symbols) | self.then.free_symbols | self.otherwise.free_symbols

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> Distribution:
        if self.free_symbols.isdisjoint(values):
            return self
        condition = substituted(self.condition, values)
        if condition in (sp.true, sp.false):
            return (self.then if condition else self.otherwise).substituted(values)
        return Switch(condition, self.then.substituted(values), self.otherwise.substituted(values))

    def requirement(self) -> sp.Basic:
        return all_of(any_of([negation(condition), law.requirement()]) for condition, law in self.branches())

    def whole_parameters(self) -> tuple[sp.Expr, ...]:
        return self.then.whole_parameters() + self.otherwise.whole_parameters()

    def is_integer(self, position: int = 0) -> bool:
        return self.then.is_integer(position) and self.otherwise.is_integer(position)

    def labels(self, position: int = 0) -> frozenset[Label]:
        return self.then.labels(position) | self.otherwise.labels(position)

    def support(self, x: sp.Basic) -> sp.Basic:
        # The support of a law on the integers takes it for granted that the point is one.
        possible = ((c, law) for c, law in self.branches() if x.is_integer is not False or not law.is_integer())
        return any_of(all_of([condition, law.support(x)]) for condition, law in possible)

    def density(self, x: sp.Basic) -> sp.Expr:
        return Choice(self.condition, self.then.density(x), self.otherwise.density(x))


def as_distribution(value: Any) -> Distribution:
    """A distribution as it is, and a dict or a set as a table."""
    if isinstance(value, Distribution):
        return value
    if isinstance(value, Mapping | set | frozenset):
        return Table(value)
    raise Invalid("families.not_a_law", value=getattr(value, "written", None) or repr(value)[:60])


class Determined(Table, public=False):
    """The law of a term that earlier terms fix. Making it a variable keeps a long recursion flat."""

    def __init__(self, value: sp.Basic, written: Formula) -> None:
        self.parameters, self.written = (sp.Tuple(value), sp.Tuple(1)), written

    def write(self) -> Formula:
        return show(self.values[0])
