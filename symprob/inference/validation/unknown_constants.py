"""Solving for unknown constants, such as the c in a density c x^2, from total probability and from facts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, assignments, listed, relation, rounded_decimal, show
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import disjoint_conjunctions, resolve_branches
from symprob.exact.constants import floor, is_clearly_below, is_number
from symprob.exact.equations import Solution, real_solutions
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import all_of, compare, conjuncts, substituted
from symprob.exact.regions.piecewise_rows import without_implied_bounds
from symprob.exact.tidy import tidy, tidy_constant
from symprob.families.by_formula import Density
from symprob.families.copies import Copies
from symprob.families.distribution import Distribution, Family
from symprob.inference.equation_steps import eliminate, table_decimal
from symprob.inference.query_values import answered, states_independence
from symprob.inference.validation.custom_laws import law_requirements, needs_checking, within_supports
from symprob.inference.validation.identities import for_every_parameter
from symprob.inference.validation.normalisation import RequiredValue, seems_identically_zero
from symprob.model.facts import Query, Unknown, is_about_bare_events
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.open_moments import MomentsLeftOpen, is_about_moments, open_moments
from symprob.model.parameter_ranges import branch_laws, law_conditions
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in


@dataclass(frozen=True)
class CandidateModel:
    """A problem and its targets, with one choice of values for the unknown constants `found` so far put in.

    The laws of `variables` are to be checked, and the relations in `met` are the facts that the values satisfy.
    The `totals` are left to be solved together with the facts.
    """

    problem: Problem
    targets: tuple[sp.Basic, ...]
    variables: tuple[Variable, ...]
    found: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    working: tuple[Derived[Any], ...] = ()
    met: tuple[sp.Basic, ...] = ()
    totals: tuple[RequiredValue, ...] = ()

    def substituted(self, values: Solution, laws: Any = None) -> "CandidateModel":
        relations = [*self.met, *(fact.relation for fact in self.problem.facts)]
        problem, parts = self.problem.substituted(values, *self.targets, *self.variables, *relations, laws=laws)
        targets_end, variables_end = len(self.targets), len(self.targets) + len(self.variables)
        found = tuple((unknown, value.xreplace(values)) for unknown, value in self.found)
        met = parts[variables_end : variables_end + len(self.met)]
        return CandidateModel(problem, parts[:targets_end], parts[targets_end:variables_end], found, self.working, met)

    def assuming(self, *conditions: sp.Basic) -> "CandidateModel":
        return replace(self, problem=self.problem.assuming(*conditions))


def _unknowns(*expressions: sp.Basic) -> list[sp.Symbol]:
    """The unknown constants: integers first, since no formula may stand for one, and then by name."""
    found = {symbol for part in expressions for symbol in part.free_symbols if isinstance(symbol, Unknown)}
    return sorted(found, key=lambda unknown: (not unknown.is_integer, unknown.name))


def normalise_laws(candidate: CandidateModel) -> list[CandidateModel]:
    """The candidates in which every law totals 1 and is nowhere negative."""
    for law in filter(needs_checking, branch_laws(candidate.variables)):
        ranges = candidate.problem.ranges
        needed = law_requirements(law, ranges if law.free_symbols else Assumptions(), _null_points(candidate, law))
        candidate = candidate.assuming(*(c for c in needed.conditions if not variables_in(c)))
        ranges = within_supports(law, candidate.problem.ranges).assuming(*needed.conditions)
        pending = [total for total in needed.totals if not seems_identically_zero(total.value - total.wanted, ranges)]
        for total in pending:
            if not _unknowns(total.value):
                symbols = sorted(total.value.free_symbols - set(variables_in(total.value)), key=str)
                if symbols:
                    raise Invalid("constants.total_pins", total=total.value, wanted=total.wanted, symbol=symbols[0])
                raise Invalid(total.complaint, total=total.value, wanted=total.wanted)
        if pending and _is_solved_with_facts(candidate, law, pending):
            return [replace(candidate, totals=tuple(pending))]
        if pending:
            equations = all_of(compare(total.value, "==", total.wanted) for total in pending)
            return _solve_for_constants(
                candidate, equations, Derived(None, partial(tuple, [total.stated for total in pending]))
            )
    return [candidate]


def _null_points(candidate: CandidateModel, law: Distribution) -> tuple[sp.Expr, ...]:
    """The values of a variable with this law that have probability 0 by the facts."""
    equations = (
        part for fact in candidate.problem.facts for part in conjuncts(fact.relation) if isinstance(part, sp.Eq)
    )
    queries = (equation.lhs for equation in equations if isinstance(equation.lhs, Query) and equation.rhs == 0)
    events = (query.targets[0] for query in queries if query.kind is ProbabilityOf and query.condition is sp.true)
    sides = (event.args for event in events if isinstance(event, sp.Eq))
    return tuple(value for variable, value in sides if isinstance(variable, Variable) and variable.law == law)


def _is_solved_with_facts(candidate: CandidateModel, law: Distribution, totals: list[RequiredValue]) -> bool:
    """Whether a density's total is one of several simultaneous equations, of which plain integrals give the rest."""
    facts = sp.Tuple(*(fact.relation for fact in candidate.problem.facts if not _is_left_to_rules(fact.relation)))
    queries = facts.atoms(Query)
    are_integrals = all(query.kind in (MeanOf, ProbabilityOf) and query.condition is sp.true for query in queries)
    is_alone = {variable.law for variable in candidate.problem.variables(facts)} == {law}
    is_open = len(_unknowns(*(total.value for total in totals))) > len(totals)
    return isinstance(law, Density) and is_open and is_alone and are_integrals


def satisfy_facts(candidate: CandidateModel) -> list[CandidateModel]:
    """The candidates that satisfy the facts about variables, and the equations assumed of the unknowns."""
    problem = candidate.problem
    facts = [fact for fact in problem.facts if not _is_left_to_rules(fact.relation)]
    assumed = [c for c in problem.ranges.conditions if isinstance(c, sp.Eq) and _unknowns(c)]
    if not (facts or assumed):
        return [candidate]
    prior = replace(problem.unconditioned, facts=tuple(fact for fact in problem.facts if fact not in facts))
    stated = _answer_facts(prior, [fact.relation for fact in facts])
    if loose := open_moments(*(derived.value for derived in stated)):
        raise MomentsLeftOpen(loose)

    def working() -> Iterator[Any]:
        yield from (total.stated for total in candidate.totals)
        for fact, derived in zip(facts, stated, strict=True):
            yield derived
            if not states_independence(fact.relation) and not _is_equation_in_pieces(derived.value):
                yield step("constants.fact", show(derived.value), fact=fact.written)

    met = tuple(fact.relation for fact in facts)
    remaining = replace(candidate, problem=replace(problem, facts=prior.facts), met=met, totals=())
    totals = (compare(total.value, "==", total.wanted) for total in candidate.totals)
    condition = all_of([*assumed, *totals, *(derived.value for derived in stated)])
    variables = problem.variables(*(fact.relation for fact in facts))
    if (identities := for_every_parameter(condition, variables, problem.known)) is not None:
        are_more = len(conjuncts(identities)) > len(conjuncts(condition))
        rule = "constants.same_coefficients" if are_more else "constants.every_parameter"
        matched = step(rule, *map(show, conjuncts(identities)))
        try:
            return _solve_for_constants(remaining, identities, Derived(None, lambda: [*working(), matched]))
        except Invalid:
            # Without a sample to estimate them from, a constant may as well depend on the other symbols.
            if any(isinstance(variable.law, Copies) for variable in variables):
                raise
    return _solve_for_constants(remaining, condition, Derived(None, working))


def _is_left_to_rules(fact: sp.Basic) -> bool:
    """Whether the fact is about bare events, or gives moments of unnamed laws and so cannot fix a constant."""
    return is_about_bare_events(fact) or (
        is_about_moments(fact)
        and not fact.has(Unknown)
        and not any(
            isinstance(symbol, Unknown) for variable in variables_in(fact) for symbol in variable.law.free_symbols
        )
    )


def _answer_facts(problem: Problem, facts: Iterable[sp.Basic]) -> list[Derived[sp.Basic]]:
    try:
        return [answered(problem, fact) for fact in facts]
    except Undefined as error:
        raise Invalid("constants.undefined_fact", cause=error) from None


def _solve_for_constants(candidate: CandidateModel, condition: sp.Basic, reasons: Derived[Any]) -> list[CandidateModel]:
    """The candidates that make the condition true and leave every law valid."""
    ranges, unknowns = candidate.problem.ranges, _unknowns(condition)
    free = Assumptions(tuple(c for c in ranges.conditions if not (isinstance(c, sp.Eq) and _unknowns(c))))
    roots: list[tuple[Solution, sp.Basic]] = []
    for held, smooth in resolve_branches(condition, free):
        for relations in disjoint_conjunctions(all_of([*held, smooth]), free):
            equations = [r.lhs - r.rhs for r in relations if isinstance(r, sp.Eq)]
            others = all_of(r for r in relations if not isinstance(r, sp.Eq))
            if all(map(is_finite_throughout, equations)):
                equations = [
                    equation
                    for equation in equations
                    if _unknowns(equation) or not seems_identically_zero(equation, free)
                ]
                roots += [(root, others) for root in real_solutions(equations, unknowns, free)]
    kept: list[tuple[Solution, CandidateModel]] = []
    rejected: list[Solution] = []
    complaint = Invalid("constants.no_solution" if unknowns else "constants.false_fact", condition=condition)
    for root, others in roots:
        values = {unknown: tidy_constant(value, free) for unknown, value in root.items()}
        try:
            kept += [(values, found) for found in _with_admissible_root(replace(candidate, working=()), values, others)]
        except Invalid as error:
            if not (_is_equation_in_pieces(condition) and substituted(others, values) is sp.false):
                rejected.append(values)
            complaint = Invalid("constants.bad_root", root=assignments(values), cause=error) if values else complaint
    if not kept:
        raise complaint
    proper = [(values, found) for values, found in kept if not _is_degenerate(found)] or kept
    degenerate = [values for values, _ in kept if all(values is not chosen for chosen, _ in proper)]
    solved = []
    for values, found in proper:
        # Constants that were found in terms of these now have values too.
        earlier = {unknown for unknown, value in candidate.found if value.has(*values)}
        completed = {unknown: tidy(value, free) for unknown, value in found.found if unknown in earlier}
        alone = len(proper) == 1
        steps = Derived(None, partial(_root_steps, reasons, condition, free, values, rejected, degenerate, alone))
        last = Derived(None, partial(_solution_steps, condition, values, completed, steps))
        solved.append(replace(found, working=(*candidate.working, steps, last, *found.working)))
    return solved


def _with_admissible_root(candidate: CandidateModel, values: Solution, others: sp.Basic) -> list[CandidateModel]:
    """The candidates with a root put in; `Invalid` if that breaks a range, one of the `others`, or a law."""
    for unknown, value in values.items():
        if unknown.is_integer and value.is_integer is False:
            raise Invalid("constants.not_whole", symbol=unknown)
        if unknown.is_integer and is_number(value) and is_clearly_below(floor(value), value):
            raise Unsolved("constants.between_integers", symbol=unknown, value=rounded_decimal(value))
        if unknown.is_integer and not value.is_integer:
            raise Unsolved("constants.equation", equation=compare(unknown, "==", value))
    bounds = [*candidate.problem.ranges.conditions, *conjuncts(others)]
    for bound in bounds:
        if substituted(bound, values) is sp.false:
            raise Invalid("constants.out_of_range", condition=bound)
    found = candidate.assuming(others).substituted(values)
    found = replace(found, found=(*found.found, *values.items()))
    found = found.assuming(*(c for law in branch_laws(found.variables) for c in law_conditions(law)))
    if found.problem.ranges.empty:
        raise Invalid("constants.out_of_range", condition=all_of(bounds))
    # A fact's formula may hold only as a limit where a variable is constant: its condition may be impossible there.
    if values and _is_degenerate(found):
        _answer_facts(found.problem.unconditioned, found.met)
    return normalise_laws(found) if values else [found]


def _is_degenerate(candidate: CandidateModel) -> bool:
    return any(isinstance(law, Family) and law.variance() == 0 for law in branch_laws(candidate.variables))


def _solution_steps(condition: sp.Basic, values: Solution, completed: Solution, before: Derived[Any]) -> Iterator[Step]:
    """The root, with the constants that were found in terms of it, unless the condition itself states it."""
    if (
        not completed
        and any(value.has(sp.erfinv) for value in values.values())
        and all(map(is_number, values.values()))
    ):
        lines = listed(_from_table(x, values[x]) for x in sorted(values, key=str))
        yield step("continuous.hence" if len(values) > 1 else "constants.solved", lines)
    elif completed:
        yield step("constants.substituted_back", assignments({**values, **completed}))
    elif values and list(values.items()) != [condition.args]:
        is_root_dropped = any("root" in said.words for said in before.steps[-1:])
        yield step("rules.therefore" if is_root_dropped else "constants.solved", assignments(values))


def _from_table(unknown: sp.Symbol, value: sp.Expr) -> Formula:
    """A constant in decimals, after its exact form if that has just one point of a table."""
    points = len(value.atoms(sp.erfinv))
    exact = ["=", value] if points <= 1 else []
    return relation(unknown, *exact, *(["approx", table_decimal(value)] if points else []))


def _outside_step(root: Solution, ranges: Assumptions) -> Step:
    """Why a root is dropped, with the range that it misses if the assumptions state one."""
    bounds = all_of(ranges.about(*root))
    if substituted(bounds, root) is sp.false:
        return step("constants.outside_range", root=assignments(root), bounds=bounds)
    return step("constants.outside", root=assignments(root))


def _is_equation_in_pieces(condition: sp.Basic) -> bool:
    """Whether it is one equation in unknowns alone, which takes different forms in different ranges of them."""
    return (
        isinstance(condition, sp.Eq)
        and condition.has(sp.Piecewise)
        and condition.free_symbols == {*_unknowns(condition)}
    )


def _root_steps(
    reasons: Derived[Any],
    condition: sp.Basic,
    ranges: Assumptions,
    values: Solution,
    rejected: list[Solution],
    degenerate: list[Solution],
    alone: bool,
) -> Iterator[Step | Derived[Any]]:
    if values:
        yield reasons
        for case, smooth in resolve_branches(condition, ranges) if _is_equation_in_pieces(condition) else ():
            if substituted(all_of(case), values) is sp.true:
                rule = "constants.only_case" if alone else "constants.in_case"
                yield step(rule, show(smooth), case=all_of(without_implied_bounds(case, ranges)))
                condition = smooth
        elimination = eliminate(conjuncts(condition), values, show)
        yield from elimination.steps
        named = [values, *rejected, *degenerate]
        out_of_range = [root for root in elimination.roots if not any(root.items() <= other.items() for other in named)]
        yield from (_outside_step(root, ranges) for root in out_of_range if alone)
        yield from (step("constants.rejected", root=assignments(root)) for root in rejected if root)
        yield from (step("constants.degenerate", root=assignments(root)) for root in degenerate)
