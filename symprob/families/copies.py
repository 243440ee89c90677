"""The law of a sequence whose length is a symbol, a variable, or too large a number to write the terms out."""

from collections.abc import Mapping
from functools import cached_property

import sympy as sp

from symprob.derivation.formula import Dots, applied, listed
from symprob.exact.logic import all_of, compare, substituted
from symprob.exact.numbers import Label
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Draw


class Copies(Distribution, public=False):
    """`length` terms that each have the `law`: independent given its parameters, or drawn without replacement.

    It has no density of its own, so that no method can mistake the sequence for one variable.
    """

    first = 1

    def __init__(self, law: Distribution, length: sp.Expr, *, replacement: bool = True) -> None:
        self.law, self.length, self.replacement = law, length, replacement and not isinstance(law, Draw)
        self.parameters, self.written, self.domain = (length, *law.parameters), law.written, law.domain
        if not (self.replacement or isinstance(law, Draw)):
            low, high = law.bounds()
            self.written = applied("Draw", listed([low, Dots(), high], "{}"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Copies) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[Distribution, sp.Expr, bool]:
        return self.law, self.length, self.replacement

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.law.discrete

    @property
    def dimension(self) -> int:
        return self.law.dimension

    @property
    def population(self) -> sp.Expr:
        """How many items there are to draw from without replacement."""
        low, high = self.law.bounds()
        return self.law.size if isinstance(self.law, Draw) else high - low + 1

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        return self.law.free_symbols | frozenset(self.length.free_symbols)

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> Distribution:
        if self.free_symbols.isdisjoint(values):
            return self
        return Copies(self.law.substituted(values), substituted(self.length, values), replacement=self.replacement)

    def requirement(self) -> sp.Basic:
        enough = sp.true if self.replacement else compare(self.length, "<=", self.population)
        return all_of([self.law.requirement(), compare(self.length, ">=", 0), enough])

    def whole_parameters(self) -> tuple[sp.Expr, ...]:
        return (self.length,)

    def is_integer(self, position: int = 0) -> bool:
        return self.law.is_integer(position)

    def labels(self, position: int = 0) -> frozenset[Label]:
        return self.law.labels(position)

    def support(self, x: sp.Basic) -> sp.Basic:
        return sp.true
