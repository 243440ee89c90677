"""A claim about bare events, in the probabilities that the facts leave free."""

from collections.abc import Iterator
from itertools import groupby

import sympy as sp

from symprob.derivation.formula import Formula, Phrase, Relation, Value, phrase, relation, show
from symprob.derivation.steps import Step, grid, step
from symprob.errors import Unsolved
from symprob.exact.constants import is_number, number_sign
from symprob.exact.equations import Solution
from symprob.exact.logic import all_of, compare, conjuncts, substituted
from symprob.exact.tidy import tidy
from symprob.inference.facts.fact_system import FactSolution, FactSystem, system_for
from symprob.inference.implication.certificates import KnownSign, find_certificate
from symprob.inference.implication.decision import Setting, holds_at, known_signs
from symprob.inference.implication.statements import example_values, queries_in, symbol_ranges
from symprob.model.facts import Query
from symprob.model.problem import Problem
from symprob.model.variables import symbols_in, variables_in
from symprob.thresholds.facts import (
    MOST_FACT_ROWS,
    MOST_REGIONS_IN_PROOF,
)


def event_settings(problem: Problem, claim: sp.Basic) -> Iterator[Setting]:
    relations = [fact.relation for fact in problem.facts]
    # Symbols can tie together facts that share no event.
    system = system_for(problem, claim, *(r for r in relations if symbols_in(r) - set(variables_in(r))))
    if len(system.space.digits) > MOST_REGIONS_IN_PROOF:
        raise Unsolved("facts.too_many", regions=len(system.space.digits), limit=MOST_REGIONS_IN_PROOF)
    is_in_words = any(isinstance(node, Phrase) for node in problem.show(claim).walk())
    for found in system.possibilities:
        if all(found.of(divisor) != 0 for divisor in system.divisors(claim)):
            yield _EventCase(system, found, claim).setting(is_in_words=is_in_words)


class _EventCase:
    """A claim at one solution of the equations among the facts."""

    def __init__(self, system: FactSystem, found: FactSolution, claim: sp.Basic) -> None:
        self.system, self.space, self.found, self.claim = system, system.space, found, claim
        self.facts = all_of(fact.relation for fact in system.facts)
        self.ranges = symbol_ranges(system.ranges, claim, self.facts)
        self.names = self.space.names | system.written_queries(self.facts, claim)
        positive = (compare(divisor, ">", 0) for part in (self.facts, claim) for divisor in system.divisors(part))
        self.required = all_of([system.in_coordinates(self.facts), self.ranges, *positive])

    def shown(self, expression: sp.Basic) -> Formula:
        return Value(expression, self.names)

    def setting(self, *, is_in_words: bool) -> Setting:
        claim = substituted(self.system.in_coordinates(self.claim), self.found.solution)
        known = [*self._known_from_facts(), *self._divisors(self.claim)]
        unknowns, free = frozenset(self.space.unknowns), frozenset(self.found.free)
        rule = self.shown(self.claim) if is_in_words and isinstance(self.claim, sp.Eq) else None
        return Setting(claim, known, self.shown, self.example, self.opening, unknowns, free, rule)

    def _divisors(self, statement: sp.Basic) -> list[KnownSign]:
        amounts = dict.fromkeys(map(self.found.of, self.system.divisors(statement)))
        return [KnownSign(amount, True, self.shown(amount)) for amount in amounts]

    def _known_of_region(self, region: int, amount: sp.Expr) -> KnownSign:
        """A region's probability, with the rule that writes it in those of intersections."""
        space = self.space
        written, formula = space.probability(region), space.chance(region)
        if formula.is_Symbol:
            return KnownSign(amount, False, written)
        is_outside_all = formula.as_coeff_Add()[0] == 1
        by_union = [show(1) - space.probability(space.whole ^ region)] if is_outside_all else []
        forms = tuple(dict.fromkeys([written, *by_union[: len(formula.args) - 2], *map(self.shown, (formula, amount))]))
        rule = "implication.outside_union" if is_outside_all else "implication.part_of_event"
        return KnownSign(amount, False, written, forms, rule if formula.args[2:] else "implication.difference_of_two")

    def _known_from_facts(self) -> Iterator[KnownSign]:
        found = self.found
        yield from (self._known_of_region(c.region, c.amount) for c in found.constraints if c.region)
        yield from self._divisors(self.facts)
        for part in conjuncts(self.facts):
            if part.is_Relational and part.rel_op not in ("==", "!="):
                written = self.shown(part.gts) if part.lts == 0 else self.shown(part.gts) - self.shown(part.lts)
                amount = found.of(self.system.in_coordinates(part.gts - part.lts))
                yield KnownSign(amount, "=" not in part.rel_op, written)
        yield from known_signs(substituted(self.ranges, found.solution), self.shown)
        # A case of a fact with `or` has inequalities of its own.
        if self.facts.has(sp.Or, sp.Ne):
            yield from (KnownSign(c.amount, c.strict, self.shown(c.amount)) for c in found.inequalities)

    def example(self, point: Solution) -> list[Step] | None:
        """The probabilities of the regions, if they are possible and satisfy every fact as it was stated."""
        space, values = self.space, point | {x: value.xreplace(point) for x, value in self.found.solution.items()}
        chances = space.regions(values)
        if not all(is_number(p) and number_sign(p) in (0, 1) for p in chances) or not holds_at(self.required, values):
            return None
        rows = [(space.event(1 << region), chance) for region, chance in enumerate(chances)][::-1]
        rows = rows if len(rows) <= MOST_FACT_ROWS else [row for row in rows if row[1] != 0]
        table = step("implication.regions", grid([phrase("facts.region"), phrase("facts.probability")], rows))
        queries = queries_in(self.facts, self.claim)
        numbers = {query: tidy(self.system.in_coordinates(query).xreplace(values)) for query in queries}
        symbols = {x: value for x, value in values.items() if x not in space.unknowns}
        return [table, *example_values(self.facts, self.claim, symbols | numbers, self.shown)]

    def opening(self) -> Iterator[Step]:
        known, solution = list(self._known_from_facts()), self.found.solution
        if any(find_certificate(divisor.amount, True, known, 1) is None for divisor in self._divisors(self.claim)):
            yield step("implication.defined")
        if solution:
            yield step("implication.solved", *(relation(self.shown(x), "=", self.shown(solution[x])) for x in solution))
        formulas = {query: self.system.in_coordinates(query) for query in queries_in(self.claim)}
        compound = [query for query, formula in formulas.items() if not formula.is_Symbol]
        for rule, queries in groupby(compound, self._rule_for):
            yield step(rule, *(self._restated(query, formulas[query]) for query in queries))

    def _rule_for(self, query: Query) -> str:
        """The sentence for the rule that writes a probability in those of intersections."""
        formula = self.system.in_coordinates(query)
        if self._by_de_morgan(query):
            return "implication.by_de_morgan"
        if query.condition is not sp.true:
            return "implication.by_conditioning"
        match sorted(formula.as_coefficients_dict().values()) if self.system.chance_of(query) else []:
            case [-1, 1]:
                return "facts.complement" if formula.as_coeff_Add()[0] else "facts.difference"
            case [-1, 1, 1] if isinstance(query.targets[0], sp.Or) and not formula.as_coeff_Add()[0]:
                return "implication.by_addition"
        return "implication.by_rules"

    def _by_de_morgan(self, query: Query) -> list[Formula]:
        """The probability that none of several events happens, as 1 less that of their union, and that added up."""
        space, formula = self.space, self.system.in_coordinates(query)
        event, given = self.system.chance_of(query) or (0, 0)
        if given != space.whole or formula.as_coeff_Add()[0] != 1 or len(formula.args) != 2 ** len(space.axes(event)):
            return []
        unions = space.probability(space.whole ^ event), self.shown(1 - formula)
        return [show(1) - union for union in unions] if formula.args[2:] else []

    def _restated(self, query: Query, formula: sp.Expr) -> Formula:
        """A probability in those of intersections, then with the facts put in, and in factors if it has any."""
        solved = self.found.of(formula)
        forms = dict.fromkeys([query, formula, solved, sp.factor(solved) if solved != formula else solved])
        sides = list(map(self.shown, forms))
        sides[1:2] = self._by_de_morgan(query) or sides[1:2]
        return Relation(tuple(sides), ("=",) * (len(sides) - 1))
