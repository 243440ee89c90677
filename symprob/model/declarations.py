"""Declaring random variables, named quantities, bare events (known only through facts) and unknown constants."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast, overload

import sympy as sp

from symprob import limits
from symprob.derivation.formula import Formula, Name, Spelling, StandardSymbol, show, with_node_replaced
from symprob.errors import Invalid
from symprob.exact.logic import Ranked, compare, is_condition
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Determined, Draw, as_distribution
from symprob.families.processes import MarkovChain, PoissonProcess
from symprob.model.facts import BareEventLaw, Unknown
from symprob.model.open_moments import DependentLaw
from symprob.model.processes import CountingProcess, declare_chain
from symprob.model.quantities import Quantity, quantity, spelt_quantity
from symprob.model.sequence_terms import OrderStatistic
from symprob.model.sequences.known_sequences import declare_differing
from symprob.model.sequences.series import INDEX, Series
from symprob.model.sequences.symbolic_series import SymbolicSeries, declare_copies
from symprob.model.variables import Place, draw, has_finite_support, variables_in

_INDEXED = re.compile(r"(.+)\[(-?\d+)\]")

if TYPE_CHECKING:
    # How many names a text holds is hidden from a type checker, so to it the result is one value that can be unpacked.

    class Quantities(Quantity):
        def __iter__(self) -> Iterator[Quantity]: ...

    class Sequences(Series):
        def __iter__(self) -> Iterator[Any]: ...


def _parse_names(names: str) -> list[Place]:
    words = names.replace(",", " ").split() if isinstance(names, str) else []
    if not words or len(set(words)) < len(words):
        raise Invalid("model.names", names=repr(names))
    matches = [(word, _INDEXED.fullmatch(word)) for word in words]
    return [(match[1], int(match[2])) if match else (word, None) for word, match in matches]


def _one_or_tuple(items: Sequence[Any]) -> Any:
    return items[0] if len(items) == 1 else tuple(items)


def declare(places: Sequence[Place], law: Distribution) -> list[Quantity]:
    """A variable for each stem and index: components of a joint law, successive draws, or independent copies."""
    if isinstance(law, Draw):
        law = law.drawn(len(places))
    if law.dimension == 1:
        variables = [draw(law, [place])[0] for place in places]
    elif law.dimension == len(places):
        variables = list(draw(law, places))
    else:
        raise Invalid("model.dimension", law=law.written, wanted=law.dimension, given=len(places))
    return [Quantity(variable, variable.written) for variable in variables]


def check_length(size: Any) -> None:
    if not hasattr(size, "__index__") or not 1 <= size <= limits.SEQUENCE_TERMS:
        raise Invalid("model.sequence_size", size=size, limit=limits.SEQUENCE_TERMS)


@overload
def rv(names: str, law: Any, size: None = None) -> "Quantities": ...
@overload
def rv(names: str, law: Any, size: Any, *, replacement: bool = True) -> "Sequences": ...
def rv(names: str, law: Any, size: Any = None, *, replacement: bool = True) -> Any:
    """New random variables, one for each name, or a sequence of `size` terms for each. A dict or a set is a table.

    The size may be a symbol, a random variable or `inf`. Without `replacement`, the terms are different values of a
    `Die` or a `DiscreteUniform`. The terms of a `MarkovChain` are numbered from 0 to `size`, or without end.
    For a size that is a symbol, the law may be a function of the index.

    >>> from symprob import Die, P
    >>> X, Y = rv("X Y", Die(6))
    >>> P(X + Y == 7).value
    1/6
    """
    places = _parse_names(names)
    if isinstance(law, MarkovChain):
        last = sp.oo if size is None else quantity(size).number
        return _one_or_tuple([declare_chain(stem, law, sp.S.Zero, last) for stem, _ in places])
    if isinstance(law, PoissonProcess):
        if size is not None:
            raise Invalid("families.usage", forms='rv("N", PoissonProcess(rate))')
        return _one_or_tuple([CountingProcess(*draw(law, [place])) for place in places])
    if callable(law) and size is not None and quantity(size).number.is_Symbol:
        return _one_or_tuple([declare_differing(stem, law, quantity(size).number) for stem, _ in places])
    if size is None and replacement:
        return _one_or_tuple(declare(places, as_distribution(law)))
    if not hasattr(size, "__index__") or size > limits.SEQUENCE_TERMS or not replacement:
        stems = [stem for stem, _ in places]
        return _one_or_tuple(
            declare_copies(stems, as_distribution(law), quantity(size).number, replacement=replacement)
        )
    check_length(size)
    terms = declare([(stem, index) for stem, _ in places for index in range(1, size + 1)], as_distribution(law))
    blocks = zip(places, range(0, len(terms), size), strict=True)
    return _one_or_tuple([Series(terms[start : start + size], 1, Name(stem, INDEX)) for (stem, _), start in blocks])


def define(name: str, value: Any) -> Any:
    """The value under a name that derivations use. Name the terms of a recursion `X[1]`, `X[2]` and so on.

    >>> from symprob import Die, E, rv
    >>> X, Y = rv("X Y", Die(6))
    >>> E(define("S", X + Y))
    E(S) = 7
    """
    return name_quantity(_parse_names(name)[0], value)


def name_quantity(place: Place, value: Any) -> Any:
    """The value under a name. A term of a finite recursion becomes a variable, so that it is never written out."""
    stem, index = place
    if isinstance(value, SymbolicSeries):
        term = value.term
        named = Quantity(term.expression, Spelling(Name(stem, INDEX), term.expression, term.written), term.domain)
        return SymbolicSeries(named, value.index, value.low, value.high)
    if isinstance(value, Series):
        terms = (name_quantity((stem, number), term) for number, term in enumerate(value, value.first))
        return Series(terms, value.first, Name(stem, INDEX))
    defined, name = quantity(value), Name(stem, None if index is None else show(index))
    if index is not None and _mentions_stem(stem, defined.written):
        variables = variables_in(defined.expression)
        if variables and all(has_finite_support(variable.law) for variable in variables):
            event = is_condition(defined.expression)
            (term,) = draw(Determined(defined.number if event else defined.expression, defined.written), [place])
            expression = compare(term, "==", 1) if event else term
            return Quantity(expression, Spelling(name, expression), defined.domain)
    # An order statistic that gets a letter has no need of its other symbol.
    written = defined.written
    if isinstance(written, StandardSymbol) and isinstance(defined.expression, Ranked | OrderStatistic):
        written = written.definition or written
    return Quantity(defined.expression, Spelling(name, defined.expression, written), defined.domain)


def with_extremes_in_full(written: Formula) -> Formula:
    """The formula with max Xᵢ for X₍ₙ₎ and the like, for a premise that is stated before such symbols are defined."""
    for node in written.walk():
        if isinstance(node, StandardSymbol) and node.definition and isinstance(node.value, Ranked | OrderStatistic):
            written = with_node_replaced(written, node, node.definition)
    return written


def _mentions_stem(stem: str, written: Formula) -> bool:
    return any(isinstance(node, Name) and node.name == stem for node in written.walk())


def events(names: str) -> "Quantities":
    """Events that are known only through facts, such as `Probability(A) == 0.5`. `names` are separated by spaces.

    >>> from symprob import P, Probability
    >>> A, B = events("A B")
    >>> P(~A, given=Probability(A) == 0.3).value
    7/10
    """
    found = []
    for stem, index in _parse_names(names):
        (variable,) = draw(BareEventLaw([Name(stem)]), [(stem, index)])
        found.append(spelt_quantity(compare(variable, "==", 1), variable.written))
    return cast("Quantities", _one_or_tuple(found))


def variables(names: str) -> "Quantities":
    """Variables with no law and no assumed independence, known only through facts such as `Variance(X) == 4`.

    >>> from symprob import Var, Variance
    >>> X = variables("X")
    >>> Var(1 - 3 * X, given=Variance(X) == 4).value
    36
    """
    return cast("Quantities", _one_or_tuple([declare([place], DependentLaw())[0] for place in _parse_names(names)]))


def partition(names: str) -> tuple[Quantity, ...]:
    """Events of which exactly one happens, known only through facts. `names` are separated by spaces.

    >>> from symprob import P, Probability
    >>> A, B, C = partition("A B C")
    >>> P(C, given=[Probability(A) == 0.5, Probability(B) == 0.3]).value
    1/5
    """
    places = _parse_names(names)
    if len(places) < 2:
        raise Invalid("model.partition")
    law = BareEventLaw([Name(stem) for stem, _ in places])
    (variable,) = draw(law, [(names, None)])
    return tuple(spelt_quantity(compare(variable, "==", number), name) for number, name in enumerate(law.names, 1))


def unknown(names: str) -> Any:
    """Constants that total probability and facts will fix. `names` are separated by spaces.

    >>> from symprob import P, rv
    >>> a = unknown("a")
    >>> P(rv("X", {0: a, 1: 2 * a}) == 1).value
    2/3
    """
    return _one_or_tuple([Unknown(stem, real=True) for stem, _ in _parse_names(names)])
