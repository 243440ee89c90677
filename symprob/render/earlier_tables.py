"""Reading probabilities and moments from the mass function that an earlier question has tabulated."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from operator import mul

import sympy as sp

from symprob.derivation.formula import (
    Applied,
    Formula,
    Logic,
    Name,
    Relation,
    Spelling,
    Value,
    applied,
    joined_by,
    product,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Chain, Step, chain, step
from symprob.exact.logic import all_of, compare, substituted
from symprob.inference.rules.linear_combinations import written_combination
from symprob.model.law_questions import JointTable
from symprob.model.problem import Problem
from symprob.model.variables import variables_in
from symprob.thresholds.finite import MOST_CASES_WRITTEN

Reading = tuple[list[Chain], Step]
"""The results that a step needs, which the same table gives, and the step."""


@dataclass(frozen=True)
class EarlierTable:
    """The joint `masses` of one or two quantities, as question `number` has found them.

    The methods take expressions in the `letters`, which stand for the quantities.
    """

    problem: Problem
    letters: dict[sp.Expr, sp.Dummy]
    masses: JointTable
    number: int

    def reading(self, result: Chain, meanings: Mapping[Formula, sp.Basic]) -> Reading | None:
        """How the table gives the result, if that is about these quantities alone and the table agrees.

        `meanings` are those of the expressions that the user has written.
        """
        if not isinstance(head := result.head, Applied) or not isinstance(head.name, Name):
            return None
        written = (*head.arguments, head.given or show(sp.true))
        parts = [found for part in written if (found := self._in_letters(part, meanings)) is not None]
        if len(parts) < len(written):
            return None
        match head.name.name, parts:
            case "P", [event, sp.true]:
                found = self._probability(head, event)
            case "P", [event, condition]:
                found = self._conditional(head, event, condition)
            case "E", [quantity, sp.true]:
                found = self._mean(head, quantity)
            case "Var", [quantity, sp.true] if not quantity.is_Symbol:
                found = self._variance_of_combination(head, quantity)
            case "Var", [quantity, sp.true]:
                found = self._covariance(head, quantity, quantity)
            case "Cov", [first, second, sp.true]:
                found = self._covariance(head, first, second)
            case _:
                return None
        line = found[1].lines[-1] if found else None
        return found if isinstance(line, Chain) and line.links[-1] == result.links[-1] else None

    def _in_letters(self, written: Formula, meanings: Mapping[Formula, sp.Basic]) -> sp.Basic | None:
        """What is written, in the letters; None if anything else in it varies."""
        match Value(meanings[written]) if written in meanings else written:
            case Value(value) | Spelling(_, value):
                # One quantity may be a part of the other.
                for quantity in sorted(self.letters, key=sp.count_ops, reverse=True):
                    value = value.xreplace(self._term_in_letter(quantity))
                return value if value.free_symbols <= {*self.letters.values()} else None
            case Relation(sides, ("=",)) if None not in (parts := [self._in_letters(x, meanings) for x in sides]):
                return compare(parts[0], "==", parts[1])
            case Logic("comma" | "and", events) if None not in (
                parts := [self._in_letters(x, meanings) for x in events]
            ):
                return all_of(parts)
        return None

    def _term_in_letter(self, quantity: sp.Expr) -> dict[sp.Expr, sp.Expr]:
        """One of the quantity's terms as its letter less the rest, since a sum is lost within a larger sum."""
        terms, other = quantity.as_coefficients_dict(), sp.Tuple(*(self.letters.keys() - {quantity}))
        term = min(filter(variables_in, terms), key=other.has, default=None)
        return {} if term is None else {term: (self.letters[quantity] - quantity) / terms[term] + term}

    def _written(self, expression: sp.Basic) -> Formula:
        names = {letter: self.problem.show(quantity) for quantity, letter in self.letters.items()}
        quantities = {letter: quantity for quantity, letter in self.letters.items()}
        return Spelling(Value(expression, names), expression.xreplace(quantities))

    def _cells(self, expression: sp.Basic) -> list[tuple[dict[sp.Dummy, sp.Expr], sp.Expr]]:
        """The values of the letters that the expression has, with their probabilities."""
        margin: dict[tuple[tuple[sp.Dummy, sp.Expr], ...], sp.Expr] = {}
        for values, mass in self.masses.items():
            point = tuple(pair for pair in zip(self.letters.values(), values, strict=True) if expression.has(pair[0]))
            margin[point] = margin.get(point, sp.S.Zero) + mass
        return [(dict(point), margin[point]) for point in sorted(margin, key=lambda point: [x for _, x in point])]

    def _chance(self, event: sp.Basic) -> sp.Expr:
        return sp.Add(*(mass for point, mass in self._cells(event) if substituted(event, point) is sp.true))

    def _average(self, quantity: sp.Expr) -> sp.Expr:
        return sp.Add(*(substituted(quantity, point) * mass for point, mass in self._cells(quantity)))

    def _mean_head(self, quantity: sp.Expr) -> Formula:
        return applied("E", self._written(quantity))

    def _probability(self, head: Formula, event: sp.Basic) -> Reading | None:
        cells = [(point, mass) for point, mass in self._cells(event) if substituted(event, point) is sp.true]
        if len(cells) > MOST_CASES_WRITTEN:
            return None
        points = (joined_by("comma", (relation(self._written(x), "=", at[x]) for x in at)) for at, _ in cells)
        heads, masses = total(applied("P", point) for point in points), total(mass for _, mass in cells)
        return [], step("render.from_table", chain(head, heads, masses, self._chance(event)), number=self.number)

    def _conditional(self, head: Applied, event: sp.Basic, condition: sp.Basic) -> Reading | None:
        joint, given = applied("P", joined_by("comma", [*head.arguments, head.given])), applied("P", head.given)
        both, whole = self._chance(all_of([event, condition])), self._chance(condition)
        line = chain(head, joint / given, show(both) / whole, both / whole)
        return ([chain(given, whole), chain(joint, both)], step("finite.conditional", line)) if whole else None

    def _mean(self, head: Formula, quantity: sp.Expr) -> Reading | None:
        value, weights = self._average(quantity), self._weights(quantity)
        if weights and not quantity.is_Symbol:
            heads, means = [*map(self._mean_head, weights)], [*map(self._average, weights)]
            constant = [number for number in quantity.as_coeff_Add()[:1] if number]
            sizes, ones = [*weights.values(), *constant], [None] * len(constant)
            links = (written_combination(sizes, [*parts, *ones]) for parts in (heads, means))
            return [*map(chain, heads, means)], step("rules.linearity", chain(head, *links, value))
        cells = [(at, mass) for at, mass in self._cells(quantity) if len(at) == 1 or substituted(quantity, at) != 0]
        if len(cells) > MOST_CASES_WRITTEN:
            return None
        terms = total(product([*_factors_at(quantity, point), mass]) for point, mass in cells)
        line = chain(head, terms, value)
        return [], step("render.mean_from_table", line, number=self.number, quantity=self._written(quantity))

    def _weights(self, quantity: sp.Expr) -> dict[sp.Dummy, sp.Expr]:
        """The coefficient of each letter in a linear quantity; none if it is not linear."""
        terms = quantity.as_coefficients_dict()
        weights = {x: terms[x] for x in self.letters.values() if x in terms}
        return weights if terms.keys() <= {*weights, sp.S.One} else {}

    def _variance_of_combination(self, head: Formula, quantity: sp.Expr) -> Reading | None:
        if not (weights := self._weights(quantity)):
            return None
        pairs = [*zip(weights, weights, strict=True), *combinations(weights, 2)]
        sizes = [weights[x] * weights[y] * len({x, y}) for x, y in pairs]
        heads = [applied("Var" if x == y else "Cov", *map(self._written, dict.fromkeys((x, y)))) for x, y in pairs]
        moments = [self._average(x * y) - self._average(x) * self._average(y) for x, y in pairs]
        links = (written_combination(sizes, parts) for parts in (heads, moments))
        line = chain(head, *links, sp.Add(*map(mul, sizes, moments)))
        rule = "rules.variance_with_covariances" if pairs[1:] else "rules.variance_of_affine"
        return [*map(chain, heads, moments)], step(rule, line)

    def _covariance(self, head: Formula, first: sp.Expr, second: sp.Expr) -> Reading | None:
        if not (first.is_Symbol and second.is_Symbol):
            return None
        parts = first, second, first * second
        heads, means = [*map(self._mean_head, parts)], [*map(self._average, parts)]
        links = (both - (one**2 if first == second else one * other) for one, other, both in (heads, map(show, means)))
        line = chain(head, *links, means[2] - means[0] * means[1])
        rule = "inference.variance" if first == second else "inference.covariance"
        return [*map(chain, heads, means)], step(rule, line)


def _factors_at(quantity: sp.Expr, point: dict[sp.Dummy, sp.Expr]) -> list[Formula]:
    """A power or a product of the letters with their values in place; any other quantity's value."""
    if quantity.is_Pow and quantity.base in point:
        return [show(point[quantity.base]) ** quantity.exp]
    return [*map(show, point.values() if quantity == sp.Mul(*point) else [substituted(quantity, point)])]
