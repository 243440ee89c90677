"""Asking a question: it is posed and solved, and its value, steps and claim make an `Answer`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Logic, listed, relation
from symprob.derivation.steps import Derived, Role, Step
from symprob.errors import Invalid, SymprobError, Undefined, Unsolved, own_error
from symprob.families.by_formula import UniformOn
from symprob.inference.definedness import solve_where_defined
from symprob.inference.validation.unknown_constants import CandidateModel
from symprob.model.bare_variables import bears_on, split_given
from symprob.model.data.samples import written_data
from symprob.model.data.summaries import require_recorded
from symprob.model.estimators.constant_estimates import with_estimators
from symprob.model.evidence import Evidence
from symprob.model.facts import Unknown
from symprob.model.law_questions import ValueOf
from symprob.model.named_answers import answers_in
from symprob.model.open_moments import MomentsLeftOpen, is_about_moments, open_moments
from symprob.model.opening_steps import opening_steps, recognition_steps, supposition_steps
from symprob.model.parameter_ranges import branch_laws
from symprob.model.problem import Claim
from symprob.model.quantities import Quantity
from symprob.model.question import Question
from symprob.model.sequences.known_sequences import in_users_sequences
from symprob.model.variables import ancestry, variables_in
from symprob.questions.posing import pose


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
    if not _uses_constants([*targets, *points], stated):
        posed = [
            (claim, replace(candidate, working=()) if candidate.found else candidate) for claim, candidate in posed
        ]
    solved = [
        _solution(claim, _with_tables_filled(claim, candidate, stated), stated, solve) for claim, candidate in posed
    ]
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
        facts = [fact.written for fact in stated.facts] if claim.met else []
        return opening_steps(claim.problem, variables, [*facts, *written, *conditions])

    laws = {id(variable.law): variable.law.written for variable in claim.problem.variables(*claim.targets)}
    nested = answers_in([*filter(None, laws.values()), *written, *conditions, *(point.written for point in points)])

    def working() -> list[Derived[Any]]:
        return [*(inner.derived.without(Role.IDLE_DATA, Role.ASIDE) for inner in nested), *solved]

    answer = Answer(
        head(after_bar) if head else kind.written(written, points, after_bar),
        Derived(values[0] if len(values) == 1 else sp.FiniteSet(*values), working),
        claim,
        model,
        ranges=claim.problem.ranges.at(claim.symbols),
        approximate=not kind.located and any(inner.approximate for inner in nested),
    )
    require_fixed_moments(answer, stated)
    return answer


def require_fixed_moments(answer: Answer, stated: Evidence) -> None:
    """Refuse a formula in open moments, unless nothing at all was said of the moments."""
    if isinstance(answer.derived.value, sp.Basic) and (loose := open_moments(answer.derived.value)):
        from symprob.inference.moment_facts.moment_system import states_moments

        if states_moments(stated.facts, loose):
            raise MomentsLeftOpen(loose, answer)


def _uses_constants(asked: Sequence[Quantity], stated: Evidence) -> bool:
    """Whether the question needs an unknown constant or the size of a region, and so the steps that find them."""
    parts = [part.expression for part in (*asked, *stated.events, *stated.suppositions)]
    laws = list(branch_laws(ancestry(variables_in(*parts))))
    symbols = (symbol for part in (*parts, *laws) for symbol in part.free_symbols)
    is_special = bool(stated.samples) or any(isinstance(law, UniformOn) or law.implicit for law in laws)
    return is_special or not laws or any(isinstance(symbol, Unknown) for symbol in symbols)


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


def _solution(
    claim: Claim, candidate: CandidateModel, stated: Evidence, solve: Callable[[Claim], Derived[Any]]
) -> Derived[Any]:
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

    def working() -> tuple[Step | Derived[Any], ...]:
        variables = claim.problem.variables(*claim.targets)
        supposed = supposition_steps(stated.suppositions, stated.declared, variables)
        families = recognition_steps(variables)
        if families and any(said.role is Role.STATED_FUNCTION for said in derived.steps):
            families = []
        return (*candidate.working, *supposed, *families, derived)

    return Derived(value, working)


def _require_possible(value: sp.Basic | None, kind: type[Question[Any]]) -> None:
    """Withhold a number that no model can give, such as a probability above 1, whether or not it will be checked."""
    if value is not None and (number := kind.impossible_part(value)) is not None:
        raise Unsolved("inference.impossible_value", value=number)
