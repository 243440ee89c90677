"""The steps for a value that facts fix, or for the bounds that they allow."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import sympy as sp

from symprob.derivation.formula import (
    Applied,
    Formula,
    Relation,
    Spelling,
    Value,
    abridged,
    listed,
    name_of,
    phrase,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Derived, Role, Step, chain, grid, step
from symprob.exact.constants import is_negative
from symprob.exact.equations import Solution, rational_normal_form
from symprob.exact.logic import conjuncts
from symprob.exact.tidy import tidy
from symprob.inference.equation_steps import eliminate
from symprob.inference.facts.argument_search import ArgumentSearch
from symprob.inference.facts.bounds import Extremum, ValueRange, numerator_and_denominator, value_ranges
from symprob.inference.facts.fact_system import Constraint, EventGiven, FactSolution, FactSystem
from symprob.inference.facts.region_bounds import RegionExtremum
from symprob.thresholds.facts import MOST_FACT_ROWS


def fixed_value_steps(
    system: FactSystem, cases: list[FactSolution], target: sp.Expr, head: Formula, value: sp.Expr
) -> Iterator[Step | Derived[sp.Expr]]:
    """A teacher's argument if there is a short one, and otherwise the facts solved as equations."""
    space, found = system.space, cases[0]

    def value_of(chance: EventGiven) -> sp.Expr:
        event, given = chance
        return tidy(found.of(space.chance(event & given) / space.chance(given)), system.ranges)

    if wanted := system.chance_of(target):
        letter = _name_of_condition(head, is_simple=space.is_simple(wanted[1]))
        search = ArgumentSearch(system, value_of, {wanted[1]: letter} if letter else {})
        argument = search.steps(wanted, head)
        is_compound = len(cases) == 1 and len(space.axes(wanted[0]) | space.axes(wanted[1])) > 1
        # The equations are solved for one event after another, until an argument can go on from those.
        for unknown in space.unknowns[: len(space.variables)] if is_compound else ():
            chance = space.intersections[unknown], space.whole
            if argument is None and chance not in search.found and (number := found.of(unknown)).is_number:
                search.take_as_solved(chance, Derived(number, partial(_equation_steps, system, cases, unknown)))
                argument = search.steps(wanted, head)
        if argument is not None:
            yield from argument or [step("facts.stated", chain(head, value), role=Role.STATED_FACT)]
            return
    formula = system.in_coordinates(target)
    yield from _equation_steps(system, cases, formula)
    if formula.is_Symbol:
        yield step("inference.evaluated", chain(head, value), role=Role.SUMMARY)
        return
    numbers = {x: system.shown(tidy(found.solution[x])) for x in formula.free_symbols & found.solution.keys()}
    substituted = Value(formula, {**space.names, **numbers})
    yield step("facts.in_intersections", chain(head, system.shown(formula), substituted, value))


def _name_of_condition(head: Formula, *, is_simple: bool) -> Formula | None:
    """The condition as the question writes it, if that is a letter, or a relation that stands for a long union."""
    given = head.given if isinstance(head, Applied) else None
    written = given.name if isinstance(given, Spelling) else given
    return name_of(given) or (given if isinstance(written, Relation) and not is_simple else None)


def _equation_steps(system: FactSystem, cases: list[FactSolution], target: sp.Expr) -> Iterator[Step]:
    if not cases[0].solution:
        return
    stated = [part for fact in system.facts for part in conjuncts(fact.relation) if isinstance(part, sp.Eq)]
    products = _products_by_independence(system)
    equations = {part: system.in_coordinates(part).xreplace(products) for part in stated}
    equations = {part: equation for part, equation in equations.items() if _is_news(equation, equations.values())}
    if products:
        equations = {part: sp.Eq(*map(_in_factors, equation.args)) for part, equation in equations.items()}
    # An equation in the target alone makes the others needless.
    equations = {part: alone for part, alone in equations.items() if alone.free_symbols == {target}} or equations
    restated = sp.Tuple(*map(system.in_coordinates, equations))
    by_complements = restated.has(*products) and any(map(_multiplies_complement, equations.values()))
    needed = target if by_complements else sp.Tuple(target, restated)
    if used := [x for x in system.space.unknowns if x in products and needed.has(x)]:
        factorised = (relation(system.shown(x), "=", system.shown(products[x])) for x in used)
        yield step("facts.independence", *abridged(factorised, MOST_FACT_ROWS))
    lines = (_as_equation(system, part, equation) for part, equation in equations.items())
    rule = "facts.independent_equations" if by_complements else "facts.equations"
    yield step(rule, *abridged(lines, MOST_FACT_ROWS))
    yield from _solution_steps(system, cases, list(equations.values()), target)


def _multiplies_complement(equation: sp.Eq) -> bool:
    """Whether some product has a factor 1 − P(A), with either sign."""
    factors = (factor for product in equation.atoms(sp.Mul) for factor in product.args)
    return any((1 - factor).is_Symbol or (1 + factor).is_Symbol for factor in factors)


def _is_news(equation: sp.Basic, stated: Iterable[sp.Basic]) -> bool:
    """Whether an equation says more than the stated values of the unknowns do, as the last of a margin does not."""
    values = {part.lhs: part.rhs for part in stated if isinstance(part, sp.Eq) and part.lhs.is_Symbol}
    numbers = {unknown: value for unknown, value in values.items() if value.is_number}
    return isinstance(equation, sp.Eq) and (equation.lhs in numbers or equation.xreplace(numbers) is not sp.true)


def _products_by_independence(system: FactSystem) -> dict[sp.Expr, sp.Expr]:
    """The intersections that independence makes products of other probabilities."""
    facts = (fact for fact in system.facts if fact.independent)
    parts = (part for fact in facts for part in conjuncts(system.in_coordinates(fact.relation)))
    products = {part.lhs: part.rhs for part in parts if isinstance(part, sp.Eq) and part.lhs.is_Symbol}
    return {x: value for x, value in products.items() if value.is_Mul and not value.has(*products)}


def _in_factors(side: sp.Expr) -> sp.Expr:
    """The shortest of a polynomial, its factors, and 1 less the factors of its complement."""
    return min(side, sp.factor(side), 1 - sp.factor(1 - side), key=sp.count_ops)


def _as_equation(system: FactSystem, fact: sp.Eq, equation: sp.Eq) -> Formula:
    """The equation, after the fact that it restates if that looks different."""
    names = system.written_queries(fact)
    if all(system.in_coordinates(query) in equation.free_symbols for query in names):
        return system.shown(equation)
    return relation(Value(fact, names), "implies", system.shown(equation))


def _solution_steps(
    system: FactSystem, cases: list[FactSolution], equations: list[sp.Eq], target: sp.Expr
) -> Iterator[Step]:
    elimination = eliminate(equations, cases[0].solution, system.shown, target.free_symbols)
    dropped = list(_dropped_roots(system, cases, elimination.roots))
    yield from (*elimination.steps, *dropped)
    rule = "rules.therefore" if dropped else "facts.solution"
    for case in cases:
        order = [*sp.ordered(case.solution.keys() - set(system.space.unknowns)), *system.space.unknowns]
        news = [x for x in order if x in case.solution and all(e.args != (x, case.solution[x]) for e in equations)]
        news = [x for x in news if sp.Tuple(target, *equations).has(x)]
        # Once the target's own equation is solved, the other unknowns are not needed.
        news = [target] if elimination.steps and target in news else news
        lines = (relation(system.shown(x), "=", system.shown(tidy(case.solution[x]))) for x in news)
        yield from [step(rule, *abridged(lines, MOST_FACT_ROWS))] if news else []


def _dropped_roots(system: FactSystem, cases: list[FactSolution], roots: list[Solution]) -> Iterator[Step]:
    solution = cases[0].solution
    for unknown, root in (item for found in roots for item in found.items()):
        if unknown in system.space.unknowns and (is_negative(root) or is_negative(1 - root)):
            yield step("facts.not_probability", root=relation(system.shown(unknown), "=", root))
    for other in system.possibilities:
        differing = [x for x in system.space.unknowns if other.solution.get(x) != solution.get(x)]
        if differing and other not in cases:
            x = differing[0]
            yield step("facts.rejected", root=relation(system.shown(x), "=", system.shown(other.solution.get(x, x))))


def bounds_steps(
    system: FactSystem,
    cases: list[tuple[FactSolution, list[ValueRange]]],
    target: sp.Expr,
    head: Formula,
    value: sp.Set,
) -> Iterator[Step]:
    """The regions in terms of what is not fixed, then why each bound holds and how it is attained."""
    space = system.space
    if steps := _by_one_free_probability(system, cases, target, head, value):
        yield from steps
        return
    for found, spans in cases:
        formula = found.of(system.in_coordinates(target))
        if len(space.digits) <= MOST_FACT_ROWS:
            regions = [c for c in found.constraints if c.region is not None][::-1]
            rows = [(space.event(c.region or 0), _region_probability(system, found, c)) for c in regions]
            table = grid([phrase("facts.region"), phrase("facts.probability")], rows)
            yield step("facts.regions", table, free=listed(map(system.shown, found.free)))
        if not formula.is_Symbol and len(formula.free_symbols) <= MOST_FACT_ROWS:
            yield step("facts.target", relation(head, "=", system.shown(formula)))
        low = min((lower for lower, _ in spans), key=lambda end: end.value)
        high = max((upper for _, upper in spans), key=lambda end: end.value)
        for end, side in ((low, -1), (high, 1)):
            yield from _Bound(system, found, target, head, end, side).steps()
    yield step("facts.interval", relation(head, "in", value))


def _region_probability(system: FactSystem, found: FactSolution, region: Constraint) -> Formula:
    """A region's probability in the free terms; for two events, after its formula."""
    space, amount = system.space, system.shown(region.amount)
    general = space.chance(region.region or 0)
    are_stated = all(found.of(x).is_number for x in general.free_symbols - set(found.free))
    is_worked = general.is_Add and general != region.amount and not region.amount.is_number
    if len(space.digits) != 4 or not is_worked or not are_stated:
        return amount
    signs = general.as_coefficients_dict()
    terms = (system.shown(x) if signs[x] == 1 else -system.shown(x) for x in (sp.S.One, *space.unknowns) if signs[x])
    return relation(total(terms), "=", amount)


def _by_one_free_probability(
    system: FactSystem,
    cases: list[tuple[FactSolution, list[ValueRange]]],
    target: sp.Expr,
    head: Formula,
    value: sp.Set,
) -> list[Step]:
    """The bounds on the one probability that is left free, and from them those on a linear function of it."""
    (found, _), *others = cases
    general = system.in_coordinates(target)
    formula = found.of(general)
    if others or len(found.free) != 1 or system.divisors(target) or formula.is_Symbol or general.is_Symbol:
        return []
    (free,) = found.free
    if free not in system.space.unknowns or not formula.diff(free).is_Rational or not formula.has(free):
        return []
    spans = value_ranges(free, found.free, found.constraints, system.ranges)
    if len(spans) != 1 or not all(end.attained for end in spans[0]):
        return []
    ((low, high),) = spans
    span = sp.Interval(low.value, high.value)
    unions = [(a[1] | b[1], system.space.whole) for a, b in combinations(system.space.slices, 2)]
    rule = "finite.addition" if system.chance_of(target) in unions else "facts.in_free_terms"
    return [
        *bounds_steps(system, [(found, spans)], free, system.shown(free), span),
        step(rule, relation(head, "=", system.shown(general), "=", system.shown(formula))),
        step("facts.linear_bounds", relation(head, "in", value), free=system.shown(free)),
    ]


@dataclass(frozen=True)
class _Bound:
    """One `end` of the target's range at a solution of the facts: the upper if `side` is 1, the lower if it is -1."""

    system: FactSystem
    found: FactSolution
    target: sp.Expr
    head: Formula
    end: Extremum
    side: int

    @property
    def sign(self) -> str:
        return "<=" if self.side > 0 else ">="

    @property
    def written(self) -> Formula:
        return relation(self.head, self.sign if self.end.attained else self.sign[0], self.end.value)

    def steps(self) -> Iterator[Step]:
        """Why the bound holds, and a point that attains it or why none does."""
        system, end = self.system, self.end
        general = system.in_coordinates(self.target)
        formula = self.found.of(general)
        if isinstance(end, RegionExtremum):
            yield from self._by_regions(general, end)
            return
        yield self._by_slack(formula) if end.slack else step("facts.extreme", self.written)
        if end.slack and not end.attained:
            yield self._why_strict()
        if end.point is not None and end.attained and end.point.keys() != {formula}:
            where = abridged((relation(system.shown(x), "=", value) for x, value in end.point.items()), 8)
            yield step("facts.attained", values=listed(where))

    def _by_slack(self, formula: sp.Expr) -> Step:
        """The distance from the bound as a sum of terms that are not negative."""
        system, end = self.system, self.end
        above, below = sp.fraction(formula) if formula.is_Mul else (formula, sp.S.One)
        prices, constraints = zip(*end.slack, strict=True)
        amounts = [system.space.probability(c.region) if c.region else system.shown(c.amount) for c in constraints]
        terms = (amount if price == 1 else show(price) * amount for price, amount in zip(prices, amounts, strict=True))
        gap = system.shown(rational_normal_form(self.side * (end.value * below - above)))
        bound = relation(self.head, self.sign, end.value)
        if amounts == [gap] and end.value == 0 and formula.is_Symbol:
            return step("facts.not_negative", bound)
        is_multiple = len(amounts) == 1 and not constraints[0].region
        reason = relation(*(amounts if is_multiple else [gap, "=", total(abridged(terms, 8))]), ">=", 0)
        stated = [*system.ranges.conditions, *(part for fact in system.facts for part in conjuncts(fact.relation))]
        has_bounds = not all(isinstance(part, sp.Eq) for part in stated)
        uses_bound = has_bounds and any(constraint in self.found.inequalities for constraint in constraints)
        return step("facts.within_bounds" if uses_bound else "facts.not_negative", reason, bound)

    def _why_strict(self) -> Step:
        """The divisor or the strict fact that fails at equality, where every term of the slack is 0."""
        system, found = self.system, self.found
        points = sp.solve([constraint.amount for _, constraint in self.end.slack], found.free, dict=True)
        has_one_cause = sum(c.strict for c in found.inequalities) + len(system.divisors(self.target)) == 1

        def vanishes(amount: sp.Expr) -> bool:
            return has_one_cause or any(sp.expand(found.of(amount).xreplace(point)) == 0 for point in points)

        for statement, written in (*((fact.relation, fact.written) for fact in system.facts), (self.target, self.head)):
            for divisor in filter(vanishes, system.divisors(statement)):
                return step("facts.equality_divides", self.written, divisor=system.shown(divisor), statement=written)
            strict = (part for part in conjuncts(statement) if isinstance(part, sp.Lt | sp.Gt | sp.Ne))
            if any(vanishes(system.in_coordinates(part.lhs - part.rhs)) for part in strict):
                return step("facts.equality_contradicts", self.written, fact=written)
        return step("facts.not_attained", self.written)

    def _by_regions(self, general: sp.Expr, end: RegionExtremum) -> Iterator[Step]:
        """An inequality that holds region by region, as Boole's and Bonferroni's do, and a table that attains it."""
        system, (above, below) = self.system, numerator_and_denominator(self.found.of(general))
        if sp.denom(general).free_symbols:
            left, right = system.shown(above), above + self.side * end.surplus
        else:
            left, right = self.head, general + self.side * end.surplus / below
        yield step("facts.region_by_region", relation(left, self.sign, system.shown(sp.expand(right))))
        yield from [step("facts.bound_from_facts", self.written)] if right.free_symbols else []
        if end.regions:
            rows = [(system.space.event(region), chance) for region, chance in end.regions[::-1]]
            yield step("facts.attained_by", grid([phrase("facts.region"), phrase("facts.probability")], rows))
