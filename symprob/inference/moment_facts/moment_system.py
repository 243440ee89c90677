"""Facts about moments as equations in the means, variances, covariances and higher moments, and their solutions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import sympy as sp

from symprob.derivation.formula import Formula, applied, function, product, relation, show
from symprob.derivation.steps import Chain, Step, chain, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.equations import Solution, rational_normal_form, real_solutions
from symprob.exact.logic import all_of, conjuncts, substituted
from symprob.exact.tidy import tidy
from symprob.families.without_formula import UnnamedLaw
from symprob.inference.moment_facts.comparisons import is_about_comparisons
from symprob.inference.moment_facts.inequalities import moment_inequalities, support_of
from symprob.inference.query_values import answered, states_independence
from symprob.model.facts import Fact, Query
from symprob.model.moment_questions import CorrelationOf, VarianceOf
from symprob.model.open_moments import OpenMoment, is_about_moments, open_moments
from symprob.model.problem import Problem
from symprob.model.variables import variables_in


def where_defined(formula: sp.Basic) -> sp.Basic:
    """The formula less its pieces with no value, such as that of a correlation where a variance is zero."""
    partial = [node for node in formula.atoms(sp.Piecewise) if len(node.args) == 2 and node.args[1].expr is sp.nan]
    return substituted(formula, {node: node.args[0].expr for node in partial})


@dataclass(frozen=True, eq=False)
class MomentSystem:
    """The `facts` that give moments values or bounds. `prior` knows the rest: laws, independence and supports."""

    prior: Problem
    facts: tuple[Fact, ...]

    @cached_property
    def relations(self) -> dict[sp.Basic, sp.Basic]:
        """Each relation among the facts, and the same in open moments."""
        stated = conjuncts(all_of(fact.relation for fact in self.facts))
        try:
            return {part: where_defined(answered(self.prior, part).value) for part in stated}
        except Undefined as error:
            raise Invalid("constants.undefined_fact", cause=error) from None

    @cached_property
    def solutions(self) -> list[Solution]:
        """The solutions of the equations, less those that are proved to be the moments of no variables."""
        return [solution for solution in self._roots([*self.relations.values()]) if self._broken(solution) is None]

    def require_possible(self) -> None:
        if self.facts and not self.solutions:
            raise self._conflict()

    def _roots(self, relations: Sequence[sp.Basic]) -> list[Solution]:
        if sp.false in relations:
            return []
        equations = [part.lhs - part.rhs for part in relations if isinstance(part, sp.Eq)]
        # A moment that is stated outright is put in before the roots of a correlation are met.
        equations.sort(key=lambda equation: len(open_moments(equation)))
        return real_solutions(equations, open_moments(*equations), self.prior.ranges)

    @cached_property
    def inequalities(self) -> list[tuple[Formula, sp.Expr]]:
        """Amounts in the open moments that no variables make negative, as written and as formulas."""
        return list(moment_inequalities(self.prior, list(self.relations)))

    def _broken(self, solution: Solution) -> Formula | None:
        """What cannot hold at a solution, if anything is found."""
        ranges = self.prior.ranges
        for stated, part in self.relations.items():
            if part.is_Relational and (part.lhs - part.rhs).xreplace(solution).has(sp.nan, sp.zoo, sp.I):
                return show(stated)
            if not isinstance(part, sp.Eq) and _is_false(substituted(part, solution), ranges):
                return show(stated)
        for written, amount in self.inequalities:
            if ranges.sign(value := rational_normal_form(amount.xreplace(solution))) == -1:
                return relation(written, "=", value, "<", 0)
        return None

    def _conflict(self) -> Invalid:
        fact, roots = self.facts[-1].written, self._roots(list(self.relations.values()))
        if len(roots) != 1:
            return Invalid("facts.conflict", fact=fact)
        return Invalid("moment_facts.impossible", fact=fact, broken=self._broken(roots[0]))

    def value(self, formula: sp.Expr) -> sp.Expr:
        """The formula with what the facts fix put in. Where they have several solutions, all must agree."""
        if not self.facts:
            return self._at(formula, {})
        self.require_possible()
        first, *others = (self._at(formula, solution) for solution in self.solutions)
        return first if all(other == first for other in others) else formula

    def _at(self, formula: sp.Expr, solution: Solution) -> sp.Expr:
        found = formula.xreplace(solution)
        return tidy(rational_normal_form(found) if open_moments(found) else found, self.prior.ranges)

    def is_stated(self, moment: OpenMoment) -> bool:
        """Whether a fact gives the moment's value outright."""
        return any(_is_outright(part) and part.lhs == moment for part in self.relations.values())

    def steps(self, moment: OpenMoment) -> Iterator[Step]:
        """The equations that the moment's value needs, with the stated moments put in, and the solution."""
        needed = [stated for stated, part in self.relations.items() if isinstance(part, sp.Eq)]
        for stated in needed[::-1]:
            fewer = [other for other in needed if other != stated]
            if self._values(moment, fewer) == self._values(moment, needed):
                needed = fewer
        known = {part.lhs: part.rhs for part in self.relations.values() if _is_outright(part)}
        equations = {stated: self.relations[stated] for stated in needed if not _is_outright(self.relations[stated])}
        if len(equations) == 1 and (line := self._from_correlation(moment, next(iter(equations)), known)):
            yield step("inference.correlation", line)
            return
        if expansions := [_expansion(stated.lhs, part.lhs) for stated, part in equations.items()]:
            yield step("moment_facts.expanded", *expansions)
            yield step("moment_facts.equations", *(show(substituted(part, known)) for part in equations.values()))
        yield step("facts.solution", relation(moment, "=", self.value(moment)))

    def _from_correlation(self, moment: OpenMoment, stated: sp.Basic, known: dict[sp.Expr, sp.Expr]) -> Chain | None:
        """A covariance as a stated correlation times the standard deviations, if laws or facts give the variances."""
        query = stated.lhs
        if not isinstance(query, Query) or query.kind is not CorrelationOf or stated.rhs.has(Query):
            return None
        variances = [self.prior.solve(VarianceOf(target)).value.xreplace(known) for target in query.targets]
        if moment.operator != "Cov" or set(moment.targets) != set(query.targets) or open_moments(*variances):
            return None
        names = function("sqrt", product(applied("Var", target) for target in query.targets))
        numbers = function("sqrt", product(variances))
        return chain(moment, show(query) * names, show(stated.rhs) * numbers, self.value(moment))

    def _values(self, moment: OpenMoment, stated: list[sp.Basic]) -> set[sp.Expr] | None:
        try:
            return {self._at(moment, root) for root in self._roots([self.relations[part] for part in stated])}
        except (Invalid, Unsolved):
            return None


def _is_outright(part: sp.Basic) -> bool:
    return isinstance(part, sp.Eq) and isinstance(part.lhs, OpenMoment) and not open_moments(part.rhs)


def _expansion(stated: sp.Expr, formula: sp.Expr) -> Chain:
    if isinstance(stated, Query) and stated.kind is CorrelationOf:
        first, second = (applied("Var", target) for target in stated.targets)
        definition = applied("Cov", *stated.targets) / (function("sqrt", first) * function("sqrt", second))
        return chain(stated, definition, formula)
    return chain(stated, formula)


def _is_false(condition: sp.Basic, ranges: Assumptions) -> bool:
    """Whether the condition is proved false, even where a variance is zero."""
    weak = {m: sp.Dummy(nonnegative=True) for m in open_moments(condition) if m.operator == "Var"}
    return ranges.holds(substituted(condition, weak)) is False


def moment_system(problem: Problem) -> MomentSystem:
    """The system of the problem's facts about moments."""
    return _system(replace(problem.unconditioned, names={}, supposed=(), splits_lengths=False))


@lru_cache(maxsize=16)
def _system(problem: Problem) -> MomentSystem:
    about = [fact for fact in problem.facts if is_about_moments(fact.relation)]
    structure = tuple(fact for fact in about if _is_structure(fact))
    return MomentSystem(replace(problem, facts=structure), tuple(fact for fact in about if fact not in structure))


def check_moments_possible(problem: Problem) -> None:
    """Raise `Invalid` if no variables are found to have the moments that the facts give."""
    system = moment_system(problem)
    if not system.facts:
        # A support or an independence may still contradict what a law states.
        system = replace(system, facts=(replace(problem.facts[-1], relation=sp.true),))
    with suppress(Unsolved):
        system.require_possible()


def with_fixed_moments(problem: Problem, value: sp.Basic) -> sp.Basic:
    """A value with what the facts say of its open moments put in; `Invalid` if they contradict each other."""
    system = moment_system(problem)
    # Facts about comparisons alone give no moment, and are tested as facts about events.
    if not all(is_about_comparisons(fact.relation) for fact in system.facts):
        system.require_possible()
    return (
        system.value(where_defined(value) if _needs_spread(value) else value)
        if isinstance(value, sp.Expr) and open_moments(value)
        else value
    )


def _needs_spread(value: sp.Expr) -> bool:
    """Whether the value is in pieces only because an open variance might be zero, which it is taken not to be."""
    return all(open_moments(node.args[0].cond) for node in value.atoms(sp.Piecewise))


def states_moments(facts: Sequence[Fact], moments: Sequence[OpenMoment]) -> bool:
    """Whether anything is known of moments, so that these open ones are a gap in the facts and no general formula."""
    variables = variables_in(*(target for moment in moments for target in moment.targets))
    has_values = any(isinstance(variable.law, UnnamedLaw) and variable.law.parameters for variable in variables)
    return has_values or any(is_about_moments(fact.relation) and not _is_structure(fact) for fact in facts)


def _is_structure(fact: Fact) -> bool:
    return states_independence(fact.relation) or support_of(fact) is not None
