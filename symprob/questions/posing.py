"""From a user's question and evidence to a claim for the solvers: its variables, its symbols and their ranges."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import sympy as sp

from symprob.derivation.domain import EVERYWHERE, Domain, domain_of
from symprob.derivation.formula import Formula, Logic, Spelling
from symprob.errors import Invalid, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of
from symprob.families.processes import Process
from symprob.inference.solver import RuleSolver
from symprob.inference.transformed_sample import with_samples_of_variables
from symprob.inference.validation import validate_problem
from symprob.inference.validation.unknown_constants import CandidateModel
from symprob.model.data.row_law import RowLaw
from symprob.model.dependence import with_dependence
from symprob.model.estimators.constant_estimates import with_estimators
from symprob.model.evidence import Evidence
from symprob.model.facts import Query
from symprob.model.open_moments import OpenMoment
from symprob.model.opening_steps import user_spellings
from symprob.model.parameter_ranges import branch_laws, integer_symbols, may_be_invalid, validity_conditions
from symprob.model.problem import Claim, Domains, Problem
from symprob.model.process_terms import place_conditions
from symprob.model.quantities import Quantity, joint_domain
from symprob.model.question import Question
from symprob.model.sequence_terms import index_symbols, length_conditions, sequences_in
from symprob.model.variables import Variable, ancestry, descendants, symbols_in, variables_in


def pose(
    kind: type[Question[Any]], targets: Sequence[Quantity], stated: Evidence, points: Sequence[sp.Basic] = ()
) -> list[tuple[Claim, CandidateModel]]:
    """The question with its laws checked and its symbols typed, for each way to fix its unknown constants."""
    stated = with_estimators([], stated)[1]
    condition = all_of(event.expression for event in stated.events)
    names = _users_names(targets, stated, condition)
    problem = Problem(
        RuleSolver(),
        condition,
        stated.samples,
        known=frozenset(stated.known),
        facts=stated.facts,
        names=names,
        taken_letters=stated.taken_letters,
    )
    expressions = (*(target.expression for target in targets), *points)
    relations = [fact.relation for fact in stated.facts]
    mentioned = sp.Tuple(condition, *expressions, *relations)

    involved = problem.variables(*expressions)
    declared = ancestry([*involved, *stated.declared, *variables_in(*relations)])
    children = _children(involved, declared)
    domains = _domains(problem, targets, stated, children)
    # Cancelling may have taken these out of the question.
    hidden = tuple(symbols_in(*domains.expressions()))
    declared = ancestry([*declared, *variables_in(*hidden)]) if hidden else declared

    _check_sample_letters(stated)
    ranges, integers = _ranges_and_integers(stated, declared, mentioned, domains)
    _check_names(expressions, involved)
    symbols = _free_symbols([*mentioned, *hidden, *ranges.conditions], declared, stated)
    problem, parts = with_dependence(problem, (*expressions, *children, *hidden))

    posed = []
    for valid, originals in validate_problem(replace(problem, ranges=ranges), parts, declared, symbols, integers):
        model = with_samples_of_variables(_with_stated_values(valid))
        rest = iter(model.targets)
        asked, at, others = (tuple(islice(rest, len(group))) for group in (targets, points, children))
        typed = domains.substituted({old: new for old, new in zip(hidden, rest, strict=True) if old != new})
        solvable = replace(model.problem, met=model.met)
        posed.append((Claim(kind, asked, at, solvable, originals, model.variables, model.met, others, typed), model))
    return posed


def _users_names(targets: Sequence[Quantity], stated: Evidence, condition: sp.Basic) -> dict[sp.Basic, Formula]:
    """How the user wrote each compound expression, so that the steps can write it so too."""
    spelt = [(part.expression, part.written) for part in (*targets, *stated.events)]
    if len(stated.events) > 1:
        spelt.append((condition, Logic("comma", tuple(event.written for event in stated.events))))
    used = user_spellings([*(written for _, written in spelt), *(fact.written for fact in stated.facts)])[::-1]
    used += [term for node in used for term in node.terms]
    names = {node.value: node.name for node in sorted(used, key=lambda node: node.definition is not None)}
    return {
        expression: written
        for expression, written in (names | dict(spelt)).items()
        if expression.args and not expression.is_number and not _uses_fraction_found(written)
    }


def _ranges_and_integers(
    stated: Evidence, declared: list[Variable], mentioned: sp.Tuple, domains: Domains
) -> tuple[Assumptions, set[sp.Symbol]]:
    """What the assumptions, laws, indices and sample sizes say of the symbols, and which they make integers."""
    laws, sequences = branch_laws(declared), sequences_in(*declared)
    sizes = [data.size for data in stated.samples if data.size is not None]
    counts = [count for data in stated.samples for count in data.symbolic_counts]
    integers = {*stated.integers, *(whole for whole in (*sizes, *counts) if whole.is_Symbol)}
    integers = integers.union(*map(integer_symbols, laws))
    on_indices = []
    if sequences or any(isinstance(law, Process) for law in laws):
        lengths = length_conditions(sequences, mentioned, _unguarded_exclusions(domains, mentioned))
        on_indices = [*lengths, *place_conditions(mentioned)]
        integers |= index_symbols(mentioned)
    ranges = Assumptions().assuming(
        *stated.assumptions,
        *validity_conditions(declared),
        *on_indices,
        *(size >= 1 for size in sizes),
        *(count >= 0 for count in counts),
    )
    return ranges, integers


def _free_symbols(expressions: list[sp.Basic], declared: list[Variable], stated: Evidence) -> set[sp.Symbol]:
    """The symbols of the expressions, the laws and the data. A general sample's xᵢ cannot be one."""
    symbols = symbols_in(*expressions).union(
        *(variable.law.free_symbols for variable in declared), *(data.free_symbols for data in stated.samples)
    )
    if any(isinstance(symbol, sp.Indexed) for symbol in symbols):
        raise Unsolved("model.estimator")
    return {symbol for symbol in symbols if not isinstance(symbol, Variable | OpenMoment)}


def _uses_fraction_found(written: Formula) -> bool:
    """Whether an answer that is a plain number stands in the formula. The working has that number in its place."""
    return any(
        isinstance(node, Spelling) and node.answer is not None and node.value.is_Rational for node in written.walk()
    )


def _unguarded_exclusions(domains: Domains, mentioned: sp.Basic) -> list[sp.Basic]:
    """Where some part of the question or of a fact has no value, whatever else happens."""
    exclusions = domain_of([domains.asked, domains.given]).exclusions()
    in_facts = (exclusion for query in mentioned.atoms(Query) for exclusion in query.exclusions)
    return [exclusion.event for exclusion in (*exclusions, *in_facts) if not variables_in(exclusion.event)]


def _domains(problem: Problem, targets: Sequence[Quantity], stated: Evidence, children: list[Variable]) -> Domains:
    """The domains of the targets, the evidence and the laws. A child's law matters only if it restricts a prior."""
    domains = Domains(domain_of(targets), joint_domain("and", stated.events))
    doubtful = [child for child in children if child.law.domain is not EVERYWHERE]
    restricting = doubtful if doubtful and problem.restriction(*doubtful) is not sp.true else []
    variables = problem.variables(*(target.expression for target in targets), *domains.expressions(), *restricting)
    laws: dict[Variable, Domain] = {}
    while found := {v: v.law.domain for v in variables if v.law.domain is not EVERYWHERE and v not in laws}:
        laws |= found
        variables = ancestry(variables_in(*domain_of(found.values()).expressions()))
    return replace(domains, laws=laws)


def _with_stated_values(candidate: CandidateModel) -> CandidateModel:
    """The candidate with a number for each symbol that is assumed equal to one."""
    equations = [condition for condition in candidate.problem.ranges.conditions if isinstance(condition, sp.Eq)]
    values = {equation.lhs: equation.rhs for equation in equations if equation.lhs.is_Symbol and equation.rhs.is_number}
    if not values:
        return candidate
    # The user's names, such as X̄, still hold at these values.
    names, count = candidate.problem.names, len(candidate.targets)
    fixed = replace(candidate, targets=(*candidate.targets, *names)).substituted(values)
    named = zip(fixed.targets[count:], names.values(), strict=True)
    kept = {expression: name for expression, name in named if expression.args and variables_in(expression)}
    return replace(fixed, problem=replace(fixed.problem, names=kept), targets=fixed.targets[:count])


def _children(involved: list[Variable], declared: list[Variable]) -> list[Variable]:
    """The other variables whose parameters may restrict the involved ones."""
    reached = set(involved)
    others = [v for v in declared if v not in reached and v.parents and may_be_invalid(v.law)]
    found: list[Variable] = []
    while others:
        touched = {sibling for variable in reached for sibling in variable.siblings}
        linked = descendants(touched, declared)
        if not (near := [variable for variable in others if variable in linked]):
            break
        found, others = found + near, [variable for variable in others if variable not in linked]
        reached.update(ancestry(near))
    return found


def _check_sample_letters(stated: Evidence) -> None:
    letters = [letter for data in stated.samples if data.size is not None for letter in data.letters]
    if repeated := [letter for letter in letters if letters.count(letter) > 1]:
        raise Unsolved("inference.same_letter", letter=repeated[0])


def _check_names(expressions: Sequence[sp.Basic], involved: list[Variable]) -> None:
    """Refuse two different symbols or variables with one name."""
    named = (variable for variable in involved if not isinstance(variable.law, RowLaw))
    symbols = symbols_in(*expressions).union(named, *(variable.law.free_symbols for variable in involved))
    for name, uses in Counter(symbol.name for symbol in symbols if not symbol.is_Dummy).items():
        if uses > 1:
            raise Invalid("inference.same_name", name=name)
