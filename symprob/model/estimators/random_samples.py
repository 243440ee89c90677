"""Random samples X₁ … Xₙ, and turning an estimate in symbolic data x₁ … xₙ (a general sample) into a statistic."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.constants import absolute
from symprob.exact.logic import Ranked, compare, indicator, pieces_as_choices, substituted
from symprob.families.copies import Copies
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Draw
from symprob.families.processes import Process
from symprob.model.data.samples import Sample
from symprob.model.observed_values import observed_values
from symprob.model.problem import Problem
from symprob.model.sequence_terms import OrderStatistic, ProductOfTerms, SequenceTerm, SumOfTerms, loop_index
from symprob.model.variables import Variable, draw, variables_in


@dataclass(frozen=True)
class RandomSample:
    """Draws that each have the law of `typical`, independently. `members` are its terms, or one whole sequence."""

    typical: Variable
    members: tuple[Variable, ...]

    @property
    def law(self) -> Distribution:
        return self.typical.law

    @property
    def is_listed(self) -> bool:
        return not isinstance(self.members[0].law, Copies)

    @property
    def size(self) -> sp.Expr:
        law = self.members[0].law
        return law.length if isinstance(law, Copies) else sp.Integer(len(self.members))

    def at(self, function: sp.Expr, index: Any) -> sp.Expr:
        """A function of the typical draw, at one term."""
        if self.is_listed:
            terms = self.members[index - 1].siblings
        else:
            terms = tuple(SequenceTerm(sequence, index) for sequence in self.members[0].siblings)
        return substituted(function, dict(zip(self.typical.siblings, terms, strict=True)))

    def _each(self, function: sp.Expr) -> list[sp.Expr]:
        return [self.at(function, index + 1) for index in range(len(self.members))]

    def total(self, function: sp.Expr) -> sp.Expr:
        """The sum over the sample of a function of the typical draw."""
        if self.is_listed:
            return sp.Add(*self._each(function))
        index = loop_index("i")
        return SumOfTerms(self.at(function, index), index, 1, self.size)

    def product(self, function: sp.Expr) -> sp.Expr:
        if self.is_listed:
            return sp.Mul(*self._each(function))
        if not function.has(*self.typical.siblings):
            return function**self.size
        index = loop_index("i")
        return ProductOfTerms(self.at(function, index), index, 1, self.size)

    def order_statistic(self, function: sp.Expr, rank: Any) -> sp.Expr:
        if self.is_listed:
            return Ranked(self._each(function), rank, rank)
        index = loop_index("i")
        return OrderStatistic(self.at(function, index), index, 1, self.size, rank)


def random_samples(variables: Iterable[Variable]) -> list[RandomSample]:
    """The variables grouped into samples: each sequence, each set X₁, X₂, … with one law, and any other draw alone."""
    groups: dict[object, list[Variable]] = {}
    for first in dict.fromkeys(variable.siblings[0] for variable in variables):
        groups.setdefault(first if first.index is None else (first.stem, first.law), []).append(first)
    samples = []
    for members in groups.values():
        law = members[0].law
        if isinstance(law, Copies) and not law.replacement:
            raise Unsolved("sequences.no_method")
        places = [(part.stem, None if members[1:] else part.index) for part in members[0].siblings]
        typical = draw(law.law if isinstance(law, Copies) else law, places)[0]
        samples.append(RandomSample(typical, tuple(members)))
    return samples


def sample_before_observing(general: Sample) -> RandomSample:
    """The random sample of which a general sample x₁ … xₙ is the outcome."""
    assert general.size is not None
    stems = [(part.stem, None) for part in general.variable.siblings]
    return RandomSample(general.variable.siblings[0], draw(Copies(general.variable.law, general.size), stems)[:1])


def as_statistic(formula: sp.Basic, samples: Sequence[tuple[Sample, RandomSample]]) -> sp.Basic:
    """The formula with each symbolic observation xᵢ replaced by the random variable Xᵢ of the paired sample."""
    observed: dict[str, tuple[RandomSample, sp.Expr]] = {}
    for general, random in samples:
        if general.function is None:
            observed |= {x: (random, part) for x, part in zip(general.letters, random.typical.siblings, strict=True)}
        else:
            observed[general.name.lower()] = random, general.function
    return _SampleLetters(observed).convert(formula) if formula.has(sp.Indexed) else formula


@dataclass(frozen=True)
class _SampleLetters:
    """For each letter of a general sample, its random sample and what it is of a typical draw."""

    observed: dict[str, tuple[RandomSample, sp.Expr]]

    def source(self, term: sp.Indexed) -> tuple[RandomSample, sp.Expr]:
        if (letter := term.base.name.removesuffix("_sorted")) not in self.observed:
            raise Unsolved("model.estimator")
        return self.observed[letter]

    def over_sample(self, node: sp.Sum | sp.Product) -> sp.Expr:
        index, low, high = node.limits[-1]
        body = node.func(node.function, *node.limits[:-1]) if node.limits[1:] else node.function
        terms = [term for term in body.atoms(sp.Indexed) if term.indices == (index,)]
        owners = {self.source(term)[0] for term in terms}
        if len(owners) != 1 or any(term.base.name.endswith("_sorted") for term in terms):
            raise Unsolved("model.estimator")
        (random,), marks = owners, {term: sp.Dummy(real=True) for term in terms}
        # The inner sums go first, since they are over the same typical draw.
        summand = substituted(
            self.convert(body.xreplace(marks)), {mark: self.source(term)[1] for term, mark in marks.items()}
        )
        if (low, high) != (1, random.size) or index in summand.free_symbols:
            raise Unsolved("model.estimator")
        return random.total(summand) if isinstance(node, sp.Sum) else random.product(summand)

    def _greatest_modulus(self, node: sp.Max) -> sp.Expr | None:
        """max(x₍ₙ₎, −x₍₁₎) as the greatest of the |Xᵢ|, whose law is that of one extreme."""
        for term in (part for part in node.args if part.is_Indexed and part.base.name.endswith("_sorted")):
            random, value = self.source(term)
            if term.indices == (random.size,) and -term.base[1] in node.args:
                return random.order_statistic(absolute(value), random.size)
        return None

    def convert(self, node: sp.Basic) -> sp.Basic:
        if not node.args or isinstance(node, sp.CRootOf):
            return node
        if isinstance(node, sp.Indexed):
            random, value = self.source(node)
            if random.is_listed and not node.indices[0].is_Integer:
                raise Unsolved("model.estimator")
            place = random.order_statistic if node.base.name.endswith("_sorted") else random.at
            return place(value, node.indices[0])
        if isinstance(node, sp.Max) and len(node.args) == 2 and (modulus := self._greatest_modulus(node)) is not None:
            return modulus
        if isinstance(node, sp.Sum | sp.Product) and node.has(sp.Indexed):
            return self.over_sample(node)
        if isinstance(node, sp.Piecewise):
            return pieces_as_choices(*((self.convert(value), self.convert(test)) for value, test in node.args))
        if isinstance(node, sp.Heaviside) and node.args[1] in (0, 1):
            return indicator(compare(self.convert(node.args[0]), ">=" if node.args[1] == 1 else ">", 0))
        if isinstance(node, sp.KroneckerDelta):
            return indicator(compare(self.convert(node.args[0]), "==", self.convert(node.args[1])))
        return substituted(node, {part: self.convert(part) for part in node.args if part.has(sp.Indexed)})


def whole_sample(problem: Problem, declared: Sequence[Variable]) -> list[tuple[Variable, sp.Expr]]:
    """A typical draw and a size for each part of the data or, with no data, for each sample that was declared."""
    if not problem.has_evidence:
        return [(each.typical, each.size) for each in declared_samples(declared)]
    values, events = observed_values(problem.condition)
    incomplete = any(part not in values for variable in values for part in variable.siblings)
    if incomplete or any(map(variables_in, events)) or any(data.censored for data in problem.samples):
        raise Unsolved("estimators.incomplete_data")
    observed = [(each.typical, each.size) for each in random_samples(values)]
    return [*((data.variable.siblings[0], data.total) for data in problem.samples), *observed]


def declared_samples(declared: Sequence[Variable]) -> list[RandomSample]:
    """The sequences among the variables or, if there are none, each variable as a sample of one."""
    sequences = [variable for variable in declared if isinstance(variable.law, Copies) or variable.index is not None]
    return random_samples(sequences or declared)


def require_independent_draws(draws: Iterable[Variable], sizes: Iterable[sp.Expr]) -> None:
    """Raise `Unsolved` unless the likelihood is the product of the draws' own densities."""
    if variables_in(*sizes) or any(v.parents or v.law.implicit or isinstance(v.law, Draw | Process) for v in draws):
        raise Unsolved("estimators.dependent_draws")


def linked_to(
    target: sp.Basic, parts: Sequence[tuple[Variable, sp.Expr]], known: Iterable[sp.Symbol]
) -> tuple[list[sp.Symbol], list[tuple[Variable, sp.Expr]]]:
    """The unknown parameters linked to the target's by a chain of shared laws, and the `parts` with those laws.

    A part is a typical draw with its sample size, as `whole_sample` gives it. An integer, such as a number of trials,
    is taken as known unless the target is a function of nothing else.
    """
    in_laws = set().union(*(variable.law.free_symbols for variable, _ in parts)).difference(known)
    unknown = {symbol for symbol in in_laws if not symbol.is_integer}
    symbols = target.free_symbols & unknown or target.free_symbols & in_laws
    for _ in parts:
        laws = [variable.law for variable, _ in parts if variable.law.free_symbols & symbols]
        symbols = symbols.union(*(law.free_symbols & unknown for law in laws))
    return [*sp.ordered(symbols)], [part for part in parts if part[0].law.free_symbols & symbols]
