"""The ways to give probabilities to the regions that agree with the facts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp

from symprob.derivation.formula import Formula, Value
from symprob.errors import Unsolved
from symprob.exact.cases import regions
from symprob.exact.equations import Solution, normal, solutions
from symprob.exact.logic import SIGNS, all_of, conjuncts, substituted
from symprob.exact.ranges import Ranges
from symprob.inference.facts.space import Space
from symprob.model.facts import Fact, Query, Unknown, Unspecified
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in


@dataclass(frozen=True)
class Constraint:
    """An amount that is not negative, or is positive if `strict`; `region` is set if it is a region's probability."""

    amount: sp.Expr
    strict: bool = False
    region: int | None = None


@dataclass(frozen=True)
class Possibility:
    """Some unknowns in terms of the `free` ones, which the constraints limit."""

    solution: Solution
    free: tuple[sp.Symbol, ...]
    constraints: tuple[Constraint, ...]

    def of(self, expression: sp.Expr) -> sp.Expr:
        return normal(expression.xreplace(self.solution))


@dataclass(frozen=True)
class System:
    """The facts that bear on some events."""

    variables: tuple[Variable, ...]
    facts: tuple[Fact, ...]
    ranges: Ranges

    @cached_property
    def space(self) -> Space:
        return Space(self.variables)

    def ratio(self, query: Query) -> tuple[sp.Expr, sp.Expr]:
        """The numerator and denominator of a probability or a mean, in the coordinates."""
        space, given, target = self.space, self.space.mask(query.condition), query.targets[0]
        if query.kind_name == "P":
            return space.chance(space.mask(target) & given), space.chance(given)
        if query.kind_name != "E":
            raise Unsolved("inference.no_method")
        return space.mean([v * (given >> i & 1) for i, v in enumerate(space.values(target))]), space.chance(given)

    def in_coordinates(self, expression: sp.Basic) -> tuple[sp.Basic, list[sp.Expr]]:
        """The expression, and the probabilities of its conditions, which must be positive."""
        ratios = {query: self.ratio(query) for query in expression.atoms(Query)}
        values = {query: above / below for query, (above, below) in ratios.items()}
        return substituted(expression, values), [below for _, below in ratios.values() if below != 1]

    def shown(self, expression: sp.Basic) -> Formula:
        return Value(expression, self.space.names)

    @cached_property
    def possibilities(self) -> list[Possibility]:
        """Every solution of the equations among the facts, whether or not it meets the constraints."""
        constants = {s for fact in self.facts for s in fact.relation.atoms(Unknown)}
        unknowns = [*sorted(constants, key=str), *self.space.unknowns]
        stated, positive = self.in_coordinates(all_of(fact.relation for fact in self.facts))
        stated = all_of([stated, *(self.ranges.about(*constants) if constants else ())])
        ranges = self.ranges.assuming(*(bound for u in self.space.unknowns[:64] for bound in (u >= 0, u <= 1)))
        found = []
        for relations in _alternatives(stated):
            equations = [*self._emptied(), *(r.lhs - r.rhs for r in relations if r.rel_op == "==")]
            for solution in solutions(sorted(equations, key=lambda e: len(e.free_symbols)), unknowns, ranges):
                chances = self.space.regions(solution)
                constraints = [Constraint(normal(chance), region=1 << i) for i, chance in enumerate(chances)]
                constraints += [Constraint(normal(amount.xreplace(solution)), True) for amount in positive]
                constraints += [_constraint(r, solution, positive) for r in relations if r.rel_op != "=="]
                free = tuple(unknown for unknown in unknowns if unknown not in solution)
                found.append(Possibility(solution, free, tuple(constraints)))
        return found

    def has_example(self, found: Possibility, *more: Constraint) -> bool:
        """Whether the constraints are met when the free events are even chances, and independent of the rest."""
        space, point = self.space, Solution()
        for unknown in (unknown for unknown in space.unknowns if unknown in found.free):
            event = space.intersections[unknown]
            parts = [space.chance(part) for slices in space.slices for part in slices if event & ~part == 0]
            even = sp.Rational(event.bit_count(), len(space.digits))
            point[unknown] = sp.Mul(*parts).xreplace(found.solution).xreplace(point) if len(parts) > 1 else even
        amounts = ((c.amount.xreplace(point), c.strict) for c in (*found.constraints, *more))
        return all(amount.is_Rational and (amount > 0 if strict else amount >= 0) for amount, strict in amounts)

    def given_values(self) -> Iterator[tuple[int, int, sp.Expr]]:
        """The event, the condition and the value of each fact that simply states a probability."""
        for part in conjuncts(all_of(fact.relation for fact in self.facts)):
            if isinstance(part, sp.Eq):
                query, value = part.args if isinstance(part.lhs, Query) else part.args[::-1]
                if isinstance(query, Query) and query.kind_name == "P" and not value.has(Query, Unknown):
                    yield self.space.mask(query.targets[0]), self.space.mask(query.condition), value

    def _emptied(self) -> list[sp.Expr]:
        """The regions inside events of probability zero, which no equation alone would show to be zero."""
        null = 0
        for event, given, value in self.given_values():
            null |= given & event if value == 0 else given & ~event if value == 1 else 0
        return [self.space.chance(1 << i) for i in range(null.bit_length()) if null >> i & 1]


def _alternatives(condition: sp.Basic) -> Iterator[tuple[sp.Basic, ...]]:
    unequal = {part: (part.lhs < part.rhs) | (part.lhs > part.rhs) for part in condition.atoms(sp.Ne)}
    if unequal or condition.has(sp.Or) or condition is sp.false:
        yield from regions(substituted(condition, unequal), Ranges())
    else:
        yield conjuncts(condition)


def _constraint(relation: sp.Basic, solution: Solution, positive: list[sp.Expr]) -> Constraint:
    allowed = SIGNS[relation.rel_op]
    gap = (relation.lhs - relation.rhs) * (1 if 1 in allowed else -1)
    for amount in positive:
        gap = normal(gap * amount) if sp.denom(normal(gap)).free_symbols & amount.free_symbols else gap
    return Constraint(normal(gap.xreplace(solution)), 0 not in allowed)


def system_for(problem: Problem, *expressions: sp.Basic) -> System:
    """The facts that are linked to the expressions through shared events or constants; no others can matter."""

    def subjects(expression: sp.Basic) -> set[sp.Symbol]:
        return {*variables_in(expression), *expression.atoms(Unknown)}

    reached, size = set().union(*map(subjects, expressions)), -1
    linked = [subjects(part) for part in (*(fact.relation for fact in problem.facts), *problem.ranges.conditions)]
    while size < (size := len(reached)):
        reached = reached.union(*(symbols for symbols in linked if symbols & reached))
    facts = tuple(fact for fact, symbols in zip(problem.facts, linked, strict=False) if symbols & reached)
    if not all(isinstance(variable.law, Unspecified) for variable in variables_in(*reached)):
        raise Unsolved("facts.mixed")
    return _system(tuple(variables_in(*reached)), facts, problem.ranges)


_system = lru_cache(maxsize=8)(System)
