"""Declaring known constants x₁ … xₙ and variables whose laws hold them, and standing letters for those constants."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, Spelling, show
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import substituted
from symprob.families.differing_terms import DifferingTerms, KnownTerms, UnlikeTerms
from symprob.families.distribution import Distribution, Family
from symprob.model.quantities import Quantity, quantity
from symprob.model.sequence_terms import Aggregate, SequenceTerm, loop_index, outermost
from symprob.model.sequences.series import INDEX
from symprob.model.sequences.symbolic_series import SymbolicSeries, declare_copies
from symprob.model.variables import ancestry, draw, variables_in


def _declared(stem: str, law: UnlikeTerms) -> SymbolicSeries:
    if law.length.is_number or variables_in(law.length):
        raise Invalid("differing.length", length=law.length)
    index, (sequence,) = loop_index(INDEX.name), draw(law, [(stem, None)])
    return SymbolicSeries(Quantity(SequenceTerm(sequence, index), Name(stem, INDEX)), index, sp.S.One, law.length)


def known_sequence(name: str, size: Any) -> SymbolicSeries:
    """Known constants x₁ … xₙ for a symbol n, such as the regressors in a linear model.

    >>> from sympy import symbols
    >>> from symprob import E, Poisson, rv
    >>> rate, n = symbols("rate n")
    >>> t = known_sequence("t", n)
    >>> Y = rv("Y", lambda i: Poisson(rate * t[i]), n)
    >>> E(Y.sum() / t.sum()).value
    rate
    """
    return _declared(name, KnownTerms(quantity(size).number))


def declare_differing(stem: str, law_at: Callable[[Quantity], Distribution], length: sp.Expr) -> SymbolicSeries:
    """Independent terms with the law that `law_at` gives for each index; copies, if it gives one law for all."""
    index = loop_index(INDEX.name)
    law = law_at(quantity(index))
    parameters = sp.Tuple(*law.parameters)
    if index not in law.free_symbols and not parameters.has(SequenceTerm):
        return declare_copies([stem], law, length)[0]
    terms = [node for node in outermost(parameters) if isinstance(node, SequenceTerm) and node.has(index)]
    is_aligned = all(term.index == index and term.copies.length == length for term in terms)
    if not isinstance(law, Family) or not is_aligned or has_random_part(parameters):
        raise Unsolved("differing.law", law=law.written)
    return _declared(stem, DifferingTerms(law, index, length))


def has_random_part(expression: sp.Basic) -> bool:
    """Whether it holds a variable other than a known sequence."""
    return not all(isinstance(variable.law, KnownTerms) for variable in variables_in(expression))


def in_users_sequences(value: sp.Basic, asked: Iterable[sp.Basic]) -> sp.Basic:
    """An answer in the sequences that were asked about, not in the solver's copies, so that it can be used again."""
    if not value.has(SequenceTerm):
        return value
    own = {variable.stem: variable for variable in ancestry(variables_in(*asked))}
    return value.xreplace({x: own.get(x.stem, x) for x in variables_in(value) if isinstance(x.law, UnlikeTerms)})


class KnownLetter(sp.Dummy):
    """A symbol for a known term or a sum of them, which prints as that does."""

    __slots__ = ("written",)


@dataclass
class KnownLetters:
    """Symbols in place of known terms and their aggregates, so that other methods take them for constants."""

    letters: dict[sp.Expr, sp.Symbol] = field(default_factory=dict)

    def letter(self, meaning: sp.Expr, **kind: bool) -> sp.Symbol:
        if meaning not in self.letters:
            self.letters[meaning] = KnownLetter(f"k{len(self.letters)}", real=True, **kind)
            self.letters[meaning].written = Spelling(show(meaning), self.letters[meaning])
        return self.letters[meaning]

    def masked(self, expression: sp.Basic) -> sp.Basic:
        """The expression with a letter for each known part that is not summed over within it."""
        bound = {node.index for node in expression.atoms(Aggregate)}
        nodes = sp.ordered(expression.atoms(Aggregate, SequenceTerm))
        known = (node for node in nodes if not has_random_part(node) and bound.isdisjoint(node.free_symbols))
        return substituted(expression, {node: self.letter(node) for node in known})

    def masked_law(self, law: Distribution) -> Distribution:
        return law.with_parameters(tuple(map(self.masked, law.parameters)))

    @property
    def meanings(self) -> dict[sp.Basic, sp.Basic]:
        return {letter: meaning for meaning, letter in self.letters.items()}

    def restored(self, expression: sp.Basic) -> sp.Basic:
        return substituted(expression, self.meanings)
