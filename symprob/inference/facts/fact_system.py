"""Facts about bare events as a system of equations and inequalities in probabilities, and its solutions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import permutations

import sympy as sp

from symprob.derivation.formula import Formula, Value
from symprob.errors import NoMethod, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import disjoint_conjunctions
from symprob.exact.constants import is_negative
from symprob.exact.equations import Solution, rational_normal_form, real_solutions
from symprob.exact.linked_groups import linked_groups
from symprob.exact.logic import SIGNS, all_of, compare, conjuncts, substituted
from symprob.inference.facts.venn_diagram import VennDiagram
from symprob.model.facts import BareEventLaw, Fact, Query, Unknown, make_query
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import CorrelationOf, CovarianceOf, DeviationOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in, variables_in
from symprob.thresholds.facts import MOST_RANGED_PROBABILITIES

EventGiven = tuple[int, int]
"""The probability of an event given a condition."""


@dataclass(frozen=True)
class Constraint:
    """An amount that is not negative, or is positive if `strict`; `region` is set if it is a region's probability."""

    amount: sp.Expr
    strict: bool = False
    region: int | None = None


@dataclass(frozen=True)
class FactSolution:
    """One solution of the equations: some unknowns in terms of the `free` ones, which `inequalities` limit."""

    space: VennDiagram
    solution: Solution
    free: tuple[sp.Symbol, ...]
    inequalities: tuple[Constraint, ...]

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        """That no region has a negative probability, and the inequalities."""
        chances = enumerate(self.space.regions(self.solution))
        return (*(Constraint(rational_normal_form(chance), region=1 << i) for i, chance in chances), *self.inequalities)

    def of(self, expression: sp.Expr) -> sp.Expr:
        """The expression in terms of the free unknowns."""
        return rational_normal_form(expression.xreplace(self.solution))


@dataclass(frozen=True)
class FactSystem:
    """The facts that bear on some events."""

    variables: tuple[Variable, ...]
    facts: tuple[Fact, ...]
    ranges: Assumptions

    @cached_property
    def space(self) -> VennDiagram:
        return VennDiagram(self.variables)

    def _query_in_coordinates(self, query: Query) -> sp.Expr:
        space, given = self.space, self.space.mask(query.condition)

        def mean(quantity: sp.Expr) -> sp.Expr:
            where_given = [value * (given >> i & 1) for i, value in enumerate(space.values(quantity))]
            return space.mean(where_given) / space.chance(given)

        def covariance(first: sp.Expr, second: sp.Expr) -> sp.Expr:
            return mean(first * second) - mean(first) * mean(second)

        match query.question, *query.targets:
            case ProbabilityOf(), event:
                return space.chance(space.mask(event) & given) / space.chance(given)
            case MeanOf(), x:
                return mean(x)
            case VarianceOf(), x:
                return covariance(x, x)
            case DeviationOf(), x:
                return sp.sqrt(covariance(x, x))
            case CovarianceOf(), x, y:
                return covariance(x, y)
            case CorrelationOf(), x, y:
                return covariance(x, y) / sp.sqrt(covariance(x, x) * covariance(y, y))
        raise NoMethod()

    def in_coordinates(self, expression: sp.Basic) -> sp.Basic:
        """The expression in the probabilities of the events and of their intersections."""
        return substituted(expression, {query: self._query_in_coordinates(query) for query in expression.atoms(Query)})

    def divisors(self, expression: sp.Basic) -> list[sp.Expr]:
        """Amounts in the coordinates that must be positive for the expression to have a value."""
        queries = sorted(expression.atoms(Query), key=sp.default_sort_key)
        found = [make_query(ProbabilityOf(query.condition)) for query in queries if query.condition is not sp.true]
        found += [make_query(VarianceOf(x), q.condition) for q in queries if q.kind is CorrelationOf for x in q.targets]
        chances = {query: sp.Dummy(nonnegative=True) for query in queries if query.kind is ProbabilityOf}
        unit = self.ranges.assuming(*(compare(chance, "<=", 1) for chance in chances.values()))
        for power in sp.ordered(expression.atoms(sp.Pow)):
            if is_negative(power.exp) and power.base.has(Query):
                found.append(power.base ** (2 if -1 in unit.signs(power.base.xreplace(chances)) else 1))
        return [self.in_coordinates(amount) for amount in found]

    def shown(self, expression: sp.Basic) -> Formula:
        return Value(expression, self.space.names)

    @cached_property
    def possibilities(self) -> list[FactSolution]:
        """Every solution of the equations among the facts, whether or not it meets the constraints."""
        constants = {s for fact in self.facts for s in _events_and_constants(fact.relation) if isinstance(s, Unknown)}
        unknowns = [*sorted(constants, key=str), *self.space.unknowns]
        facts = all_of(fact.relation for fact in self.facts)
        positive = self.divisors(facts)
        stated = all_of([self.in_coordinates(facts), *(self.ranges.about(*constants) if constants else ())])
        ranged = self.space.unknowns[:MOST_RANGED_PROBABILITIES]
        ranges = self.ranges.assuming(
            *(compare(unknown, *bound) for unknown in ranged for bound in ((">=", 0), ("<=", 1)))
        )
        found = []
        for relations in _alternatives(stated):
            equations = [*self._null_regions(), *(r.lhs - r.rhs for r in relations if r.rel_op == "==")]
            for solution in real_solutions(sorted(equations, key=lambda e: len(e.free_symbols)), unknowns, ranges):
                constraints = [Constraint(rational_normal_form(amount.xreplace(solution)), True) for amount in positive]
                constraints += [_constraint(r, solution, positive) for r in relations if r.rel_op != "=="]
                free = tuple(unknown for unknown in unknowns if unknown not in solution)
                found.append(FactSolution(self.space, solution, free, tuple(constraints)))
        return found

    def has_example(self, found: FactSolution, *more: Constraint) -> bool:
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
        for query, value in self._equations_both_ways():
            if (chance := self.chance_of(query)) and not value.has(Query, Unknown):
                yield *chance, value

    def equal_chances(self) -> Iterator[tuple[EventGiven, EventGiven]]:
        """The pairs of probabilities that a fact makes equal, in both orders."""
        pairs = ((self.chance_of(left), self.chance_of(right)) for left, right in self._equations_both_ways())
        return ((left, right) for left, right in pairs if left and right)

    def _equations_both_ways(self) -> Iterator[tuple[sp.Expr, sp.Expr]]:
        for part in conjuncts(all_of(fact.relation for fact in self.facts)):
            yield from permutations(part.args) if isinstance(part, sp.Eq) else ()

    def chance_of(self, query: sp.Basic) -> EventGiven | None:
        """The event and the condition, if this is a probability."""
        if not isinstance(query, Query) or query.kind is not ProbabilityOf:
            return None
        return self.space.mask(query.targets[0]), self.space.mask(query.condition)

    def written_queries(self, *expressions: sp.Basic) -> dict[sp.Basic, Formula]:
        """The probabilities in the expressions, in the user's names."""
        chances = {query: self.chance_of(query) for query in sp.Tuple(*expressions).atoms(Query)}
        return {query: self.space.probability(*chance) for query, chance in chances.items() if chance}

    def _null_regions(self) -> list[sp.Expr]:
        """The regions inside events of probability zero, which no equation alone would show to be zero."""
        null = 0
        for event, given, value in self.given_values():
            if value in (0, 1):
                null |= given & (event if value == 0 else ~event)
        return [self.space.chance(1 << i) for i in range(null.bit_length()) if null >> i & 1]


def _alternatives(condition: sp.Basic) -> Iterator[tuple[sp.Basic, ...]]:
    """The condition as a union of systems of equations and inequalities, with no `or` and no ≠."""
    unequal = {part: (part.lhs < part.rhs) | (part.lhs > part.rhs) for part in condition.atoms(sp.Ne)}
    if unequal or condition.has(sp.Or) or condition is sp.false:
        yield from disjoint_conjunctions(substituted(condition, unequal), Assumptions())
    else:
        yield conjuncts(condition)


def _constraint(relation: sp.Basic, solution: Solution, positive: list[sp.Expr]) -> Constraint:
    """An inequality at a solution, with its `positive` denominators cleared."""
    allowed = SIGNS[relation.rel_op]
    gap = (relation.lhs - relation.rhs) * (1 if 1 in allowed else -1)
    for amount in positive:
        gap = (
            rational_normal_form(gap * amount)
            if sp.denom(rational_normal_form(gap)).free_symbols & amount.free_symbols
            else gap
        )
    return Constraint(rational_normal_form(gap.xreplace(solution)), 0 not in allowed)


@lru_cache(maxsize=256)
def _events_and_constants(expression: sp.Basic) -> frozenset[sp.Symbol]:
    return frozenset(symbol for symbol in symbols_in(expression) if isinstance(symbol, Variable | Unknown))


def system_for(problem: Problem, *expressions: sp.Basic) -> FactSystem:
    """The facts that are linked to the expressions through shared events or constants; no others can matter."""
    statements = (*(fact.relation for fact in problem.facts), *problem.ranges.conditions)
    linked, *_ = linked_groups([sp.Tuple(*expressions), *statements], _events_and_constants)
    reached, bearing = set().union(*map(_events_and_constants, linked)), set(linked[1:])
    facts = tuple(fact for fact in problem.facts if fact.relation in bearing)
    if not all(isinstance(variable.law, BareEventLaw) for variable in variables_in(*reached)):
        raise Unsolved("facts.mixed")
    return _system(tuple(variables_in(*reached)), facts, problem.ranges)


_system = lru_cache(maxsize=8)(FactSystem)
