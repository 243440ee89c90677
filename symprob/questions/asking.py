"""From a user's question to a problem for the solvers, and from their value to an `Answer`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.domain import EVERYWHERE, Domain, domain_of
from symprob.derivation.formula import Formula, Logic, Spelling, listed, relation
from symprob.derivation.steps import Derived, Role, Step
from symprob.errors import Invalid, SymprobError, Undefined, Unsolved, own_error
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of
from symprob.families.processes import Process
from symprob.inference.definedness import solve_where_defined
from symprob.inference.solver import RuleSolver
from symprob.inference.transformed_sample import with_samples_of_variables
from symprob.inference.validation import validate_problem
from symprob.inference.validation.unknown_constants import CandidateModel
from symprob.model.bare_variables import bears_on, split_given
from symprob.model.data.row_law import RowLaw
from symprob.model.data.samples import written_data
from symprob.model.data.summaries import require_recorded
from symprob.model.dependence import with_dependence
from symprob.model.estimators.constant_estimates import with_estimators
from symprob.model.evidence import Evidence
from symprob.model.facts import Query, Unknown
from symprob.model.law_questions import ValueOf
from symprob.model.named_answers import answers_in
from symprob.model.open_moments import MomentsLeftOpen, OpenMoment, is_about_moments, open_moments
from symprob.model.opening_steps import opening_steps, supposition_steps, user_spellings
from symprob.model.parameter_ranges import branch_laws, integer_symbols, may_be_invalid, validity_conditions
from symprob.model.problem import Claim, Domains, Problem
from symprob.model.process_terms import place_conditions
from symprob.model.quantities import Quantity, joint_domain
from symprob.model.question import Question
from symprob.model.sequence_terms import index_symbols, length_conditions, sequences_in
from symprob.model.sequences.known_sequences import in_users_sequences
from symprob.model.variables import Variable, ancestry, descendants, symbols_in, variables_in


def ask(
    kind: type[Question[Any]],
    targets: Sequence[Quantity],
    given: Any,
    solve: Callable[[Claim], Derived[Any]],
    points: Sequence[Quantity] = (),
    head: Callable[[Formula | None], Formula] | None = None,
) -> Answer:
    """The answer that `solve` gives. `head` writes the question."""
    stated, bare = split_given(given)
    if kind is not ValueOf:
        if bears_on(bare, targets, stated):
            raise Invalid("inference.given_variable", variable=bare[0].written)
        targets, stated = with_estimators(targets, stated)
    written = [target.written for target in targets]
    posed = pose(kind, targets, stated, [point.expression for point in points])
    solved = [_solution(claim, _with_tables_filled(claim, candidate, stated), solve) for claim, candidate in posed]
    claim, values = posed[0][0], list(dict.fromkeys(found.value for found in solved))
    asked = [*(part.expression for part in (*targets, *points)), *(fact.relation for fact in stated.facts)]
    values = [value if value is None else in_users_sequences(value, asked) for value in values]
    if len(values) > 1 and kind is not ValueOf:
        roots = (listed((relation(u, "=", v) for u, v in candidate.found), "()") for _, candidate in posed)
        raise Unsolved("constants.several", roots=listed(roots))
    conditions = [*(event.written for event in (*stated.events, *stated.suppositions)), *written_data(stated.samples)]
    after_bar = Logic("comma", tuple(conditions)) if len(conditions) > 1 else next(iter(conditions), None)

    def model() -> tuple[Step, ...]:
        cut = claim.children and any(said.role is Role.RESTRICTED_PRIOR for said in solved[0].steps)
        variables = claim.problem.variables(*claim.targets, *claim.points, *(claim.children if cut else ()))
        return opening_steps(claim.problem, variables, [*written, *conditions])

    def working() -> list[Step | Derived[Any]]:
        laws = filter(None, (variable.law.written for variable in claim.problem.variables(*claim.targets)))
        nested = answers_in([*laws, *written, *conditions, *(point.written for point in points)])
        steps = (said for inner in nested for said in inner.derived.steps)
        supposed = supposition_steps(stated.suppositions, stated.declared, claim.problem.variables(*claim.targets))
        return [*(said for said in steps if said.role is not Role.IDLE_DATA), *supposed, *solved]

    answer = Answer(
        head(after_bar) if head else kind.written(written, points, after_bar),
        Derived(values[0] if len(values) == 1 else sp.FiniteSet(*values), working),
        claim,
        model,
        ranges=claim.problem.ranges.at(claim.symbols),
    )
    require_fixed_moments(answer, stated)
    return answer


def require_fixed_moments(answer: Answer, stated: Evidence) -> None:
    """Refuse a formula in open moments, unless nothing at all was said of the moments."""
    if isinstance(answer.derived.value, sp.Basic) and (loose := open_moments(answer.derived.value)):
        from symprob.inference.moment_facts.moment_system import states_moments

        if states_moments(stated.facts, loose):
            raise MomentsLeftOpen(loose, answer)


def _uses_fraction_found(written: Formula) -> bool:
    """Whether an answer that is a plain number stands in the formula. The working has that number in its place."""
    return any(
        isinstance(node, Spelling) and node.answer is not None and node.value.is_Rational for node in written.walk()
    )


def _with_tables_filled(claim: Claim, candidate: CandidateModel, stated: Evidence) -> CandidateModel:
    """The candidate, whose working ends by showing each table of the question with its unknown constants put in."""
    if not candidate.found:
        return candidate

    def working() -> Iterator[Step | Derived[Any]]:
        from symprob.inference.finite.explanations.of_tables import filled_table

        unknowns = {unknown.name for unknown, _ in candidate.found}
        names = {v.name for v in stated.declared if any(symbol.name in unknowns for symbol in v.law.free_symbols)}
        for variable in claim.problem.variables(*claim.targets):
            yield from filled_table(claim.problem.unconditioned, variable) if variable.name in names else ()

    return replace(candidate, working=(*candidate.working, Derived(None, working)))


def _solution(claim: Claim, candidate: CandidateModel, solve: Callable[[Claim], Derived[Any]]) -> Derived[Any]:
    try:
        derived = solve_where_defined(claim, solve)
    except Undefined as error:
        error.claim = claim
        raise
    except SymprobError:
        raise
    except Exception as fault:
        raise own_error(fault) from fault
    value = derived.value
    if isinstance(value, sp.Basic) and (open_moments(value) or is_about_moments(*claim.targets)):
        from symprob.inference.moment_facts.moment_system import with_fixed_moments

        value = with_fixed_moments(claim.problem, value)
    _require_possible(value, claim.kind)
    if value is not None and claim.problem.samples:
        require_recorded(value)
    if value is not None and claim.symbols:
        if loose := sorted(value.atoms(Unknown), key=str):
            raise Unsolved("constants.not_fixed", symbol=loose[0])
        value = value.xreplace(claim.symbols)
    return Derived(value, lambda: (*candidate.working, derived))


def _require_possible(value: sp.Basic | None, kind: type[Question[Any]]) -> None:
    """Withhold a number that no model can give, such as a probability above 1, whether or not it will be checked."""
    if value is not None and (number := kind.impossible_part(value)) is not None:
        raise Unsolved("inference.impossible_value", value=number)


def pose(
    kind: type[Question[Any]], targets: Sequence[Quantity], stated: Evidence, points: Sequence[sp.Basic] = ()
) -> list[tuple[Claim, CandidateModel]]:
    """The question with its laws checked and its symbols typed, for each way to fix its unknown constants."""
    stated = with_estimators([], stated)[1]
    events = [(event.expression, event.written) for event in stated.events]
    condition = all_of(expression for expression, _ in events)
    spelt = [*((target.expression, target.written) for target in targets), *events]
    if len(events) > 1:
        spelt.append((condition, Logic("comma", tuple(written for _, written in events))))
    used = user_spellings([*(written for _, written in spelt), *(fact.written for fact in stated.facts)])[::-1]
    used += [term for node in used for term in node.terms]
    names = {node.value: node.name for node in sorted(used, key=lambda node: node.definition is not None)}
    names = {e: written for e, written in (names | dict(spelt)).items() if e.args and not e.is_number}
    names = {e: written for e, written in names.items() if not _uses_fraction_found(written)}
    problem = Problem(
        RuleSolver(), condition, stated.samples, Assumptions(), frozenset(stated.known), stated.facts, names
    )
    expressions = (*(target.expression for target in targets), *points)
    involved = problem.variables(*expressions)
    declared = ancestry([*involved, *stated.declared, *variables_in(*(fact.relation for fact in stated.facts))])
    children = _children(involved, declared)
    domains = _domains(problem, targets, stated, children)
    # Cancelling may have taken these out of the question.
    hidden = tuple(symbols_in(*domains.expressions()))
    declared = ancestry([*declared, *variables_in(*hidden)]) if hidden else declared
    laws = branch_laws(declared)
    sizes = [data.size for data in stated.samples if data.size is not None]
    letters = [letter for data in stated.samples if data.size is not None for letter in data.letters]
    if repeated := [letter for letter in letters if letters.count(letter) > 1]:
        raise Unsolved("inference.same_letter", letter=repeated[0])
    counts = [count for data in stated.samples for count in data.symbolic_counts]
    mentioned = sp.Tuple(condition, *expressions, *(fact.relation for fact in stated.facts))
    sequences = sequences_in(*declared)
    indexed = bool(sequences) or any(isinstance(law, Process) for law in laws)
    lengths = length_conditions(sequences, mentioned, _unguarded_exclusions(domains, mentioned)) if indexed else []
    ranges = Assumptions().assuming(
        *stated.assumptions,
        *validity_conditions(declared),
        *lengths,
        *(place_conditions(mentioned) if indexed else ()),
        *(size >= 1 for size in sizes),
        *(count >= 0 for count in counts),
    )
    integers = {*stated.integers, *(whole for whole in (*sizes, *counts) if whole.is_Symbol)}
    integers = integers.union(*map(integer_symbols, laws))
    integers |= index_symbols(mentioned) if indexed else set()
    symbols = symbols_in(
        condition, *expressions, *hidden, *ranges.conditions, *(fact.relation for fact in stated.facts)
    )
    symbols = symbols.union(*(v.law.free_symbols for v in declared), *(data.free_symbols for data in stated.samples))
    named = (variable for variable in involved if not isinstance(variable.law, RowLaw))
    _check_names(symbols_in(*expressions).union(named, *(variable.law.free_symbols for variable in involved)))
    symbols = {symbol for symbol in symbols if not isinstance(symbol, Variable | OpenMoment)}
    if any(isinstance(symbol, sp.Indexed) for symbol in symbols):
        raise Unsolved("model.estimator")
    problem, parts = with_dependence(problem, (*expressions, *children, *hidden))
    posed, size, count, end = [], len(targets), len(expressions), len(expressions) + len(children)
    for ready, originals in validate_problem(replace(problem, ranges=ranges), parts, declared, symbols, integers):
        c = with_samples_of_variables(_with_stated_values(ready))
        asked, at, others = c.targets[:size], c.targets[size:count], c.targets[count:end]
        typed = domains.substituted({old: new for old, new in zip(hidden, c.targets[end:], strict=True) if old != new})
        posed.append((Claim(kind, asked, at, c.problem, originals, c.variables, c.met, others, typed), c))
    return posed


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


def _check_names(symbols: set[sp.Symbol]) -> None:
    for name, uses in Counter(symbol.name for symbol in symbols if not symbol.is_Dummy).items():
        if uses > 1:
            raise Invalid("inference.same_name", name=name)
