"""Reading a probability or a mean from the mass function that an earlier question has tabulated."""

from dataclasses import dataclass

import sympy as sp

from symprob.derivation.formula import Applied, Formula, Name, Spelling, Value, applied, relation, show, total
from symprob.derivation.steps import Chain, Grid, Step, chain, grid, step
from symprob.exact.logic import substituted
from symprob.model.variables import variables_in


@dataclass(frozen=True)
class EarlierTable:
    """The `masses` of a quantity, which is written as `name`, as question `number` has found them."""

    quantity: sp.Expr
    name: Formula
    masses: dict[sp.Expr, sp.Expr]
    number: int

    @property
    def written(self) -> Grid:
        return grid([self.name, *self.masses], [[Name("P"), *self.masses.values()]])

    def reading(self, result: Chain) -> Step | None:
        """The step that gets the result from the table, if it is about this quantity alone and the table agrees."""
        match result:
            case Chain(Applied(Name(kind), (Value(target) | Spelling(_, target) as written,), None), (Value(value),)):
                point = sp.Dummy()
                if variables_in(general := target.xreplace({self.quantity: point})):
                    return None
                if kind == "P":
                    values = [x for x in self.masses if substituted(general, {point: x}) is sp.true]
                    return self._probability(result.head, written, values, value)
                if kind == "E" and general.as_base_exp()[0] == point:
                    return self._moment(result.head, written, general.as_base_exp()[1], value)
        return None

    def moments_for_variance(self, result: Chain) -> tuple[Chain, Chain] | None:
        """The quantity's mean and mean square, if the result is its variance and they agree with it."""
        match result:
            case Chain(Applied(Name("Var"), (Value(target) | Spelling(_, target),), None), (Value(value),)):
                mean, square = self._mean_of_power(sp.S.One), self._mean_of_power(sp.Integer(2))
                if target == self.quantity and square - mean**2 == value:
                    power = Spelling(self.name**2, sp.Pow(target, 2, evaluate=False))
                    return chain(applied("E", Spelling(self.name, target)), mean), chain(applied("E", power), square)
        return None

    def _mean_of_power(self, order: sp.Expr) -> sp.Expr:
        return sp.Add(*(x**order * p for x, p in self.masses.items()))

    def _probability(self, head: Formula, event: Formula, values: list[sp.Expr], value: sp.Expr) -> Step | None:
        masses = [self.masses[x] for x in values]
        if not values or sp.Add(*masses) != value:
            return None
        line = chain(head, total(applied("P", relation(self.name, "=", x)) for x in values), total(masses), value)
        return step("finite.some_values", line, quantity=self.name, event=event)

    def _moment(self, head: Formula, power: Formula, order: sp.Expr, value: sp.Expr) -> Step | None:
        if not (order.is_Integer and order > 0) or self._mean_of_power(order) != value:
            return None
        terms = total((show(x) if order == 1 else show(x) ** order) * p for x, p in self.masses.items())
        line = chain(head, terms, value)
        return step("finite.mean", line) if order == 1 else step("finite.mean_of_function", line, quantity=power)
