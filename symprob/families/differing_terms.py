"""Sequences of any length whose terms are not alike: known constants, and variables whose laws depend on the index."""

from collections.abc import Mapping
from functools import cached_property

import sympy as sp

from symprob.derivation.domain import EVERYWHERE
from symprob.derivation.formula import Formula, Name, phrase, relation, show, with_condition
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare, conjuncts, substituted
from symprob.families.copies import Copies
from symprob.families.distribution import Distribution


class UnlikeTerms(Copies, public=False):
    """A sequence with no one law for all its terms, so that no method for copies can be used on it."""

    def __init__(self, length: sp.Expr) -> None:
        self.length, self.replacement, self.domain = length, True, EVERYWHERE
        self.parameters = (length,)

    @property
    def law(self) -> Distribution:  # type: ignore[override]
        raise Unsolved("differing.no_method")

    @property
    def dimension(self) -> int:
        return 1

    def density(self, x: sp.Basic) -> sp.Expr:
        raise Unsolved("differing.no_method")

    def labels(self, position: int = 0) -> frozenset[sp.Basic]:
        return frozenset()

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


class KnownTerms(UnlikeTerms, public=False):
    """Known constants x₁ … xₙ. A formula in them is claimed wherever it has a value and the laws are valid."""

    discrete = False
    written = phrase("differing.known")

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        return frozenset(self.length.free_symbols)

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> Distribution:
        return self if self.free_symbols.isdisjoint(values) else KnownTerms(substituted(self.length, values))

    def requirement(self) -> sp.Basic:
        return compare(self.length, ">=", 1)

    def is_integer(self, position: int = 0) -> bool:
        return False


class DifferingTerms(UnlikeTerms, public=False):
    """Independent terms, of which the one at `index` has the `general` law."""

    def __init__(self, general: Distribution, index: sp.Symbol, length: sp.Expr) -> None:
        super().__init__(length)
        self.general, self.index, self.written = general, index, general.written
        self.parameters = (length, *general.parameters)

    def statement(self, stem: str) -> Formula:
        """The declaration of a sequence with this name."""
        term = relation(Name(stem, show(self.index)), "~", self.written)
        return with_condition(term, relation(1, "<=", self.index, "<=", self.length))

    def at(self, index: sp.Expr) -> Distribution:
        """The law of one term."""
        return self.general.substituted({self.index: index})

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.general.discrete

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        return (self.general.free_symbols - {self.index}) | frozenset(self.length.free_symbols)

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> Distribution:
        if self.free_symbols.isdisjoint(values):
            return self
        return DifferingTerms(self.general.substituted(values), self.index, substituted(self.length, values))

    def requirement(self) -> sp.Basic:
        """What the law requires of the symbols alone. The rest is taken to hold of each term."""
        return all_of([compare(self.length, ">=", 1), *filter(self._is_shared, conjuncts(self.general.requirement()))])

    def whole_parameters(self) -> tuple[sp.Expr, ...]:
        return (self.length, *filter(self._is_shared, self.general.whole_parameters()))

    def _is_shared(self, part: sp.Basic) -> bool:
        return not any(symbol == self.index or hasattr(symbol, "law") for symbol in part.free_symbols)

    def is_integer(self, position: int = 0) -> bool:
        return self.general.is_integer()


def law_of_term(sequence: Distribution, index: sp.Expr) -> Distribution:
    """The law of one term of a sequence, whether or not its terms are alike."""
    assert isinstance(sequence, Copies)
    return sequence.at(index) if isinstance(sequence, DifferingTerms) else sequence.law
