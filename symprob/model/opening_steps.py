"""The opening steps of a derivation, which state the model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import sympy as sp

from symprob.derivation.formula import (
    Applied,
    Dots,
    Formula,
    Listed,
    Name,
    Spelling,
    StandardSymbol,
    abridged,
    joined_by,
    listed,
    relation,
    show,
)
from symprob.derivation.steps import Role, Step, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of, substituted
from symprob.families.copies import Copies
from symprob.families.differing_terms import DifferingTerms, KnownTerms, UnlikeTerms
from symprob.families.distribution import Distribution, Family
from symprob.families.half_line import Exponential
from symprob.families.listed_laws import Determined, Draw
from symprob.families.processes import PoissonProcess, Process
from symprob.families.vectors import MultivariateNormal
from symprob.model.data.row_law import RowLaw
from symprob.model.facts import BareEventLaw
from symprob.model.parameter_ranges import branch_laws
from symprob.model.problem import Problem
from symprob.model.process_terms import written_arrival
from symprob.model.quantities import Quantity
from symprob.model.variables import Variable, symbols_in
from symprob.thresholds.model import MOST_LAWS_SEARCHED_FOR_NAMES, MOST_OPENING_LINES


def user_spellings(formulas: Iterable[Formula]) -> list[Spelling]:
    """The user's spellings in the formulas and in the definitions that they use, each after those it uses."""
    found: dict[int, Spelling] = {}
    pending = [(node, False) for formula in formulas for node in formula.walk()][::-1]
    while pending:
        node, is_ready = pending.pop()
        if not isinstance(node, Spelling) or node.answer is not None or id(node) in found:
            continue
        if is_ready or not node.definition:
            found[id(node)] = node
        else:
            pending += [(node, True), *((used, False) for used in list(node.definition.walk())[::-1])]
    return list(found.values())


def opening_steps(problem: Problem, variables: list[Variable], written: Iterable[Formula]) -> tuple[Step, ...]:
    """The declarations, conventions, definitions, ranges and data that a question depends on."""
    modelled, written = _modelled(variables), list(written)
    steps = []
    if modelled:
        steps.append(_declaration_step(modelled))
        if any(isinstance(law, Draw) for law in branch_laws(v for v in modelled if v.siblings[1:])):
            steps.append(step("model.without_replacement", role=Role.PREMISE))
        steps += convention_steps(modelled)
    steps += _arrival_steps(variables, written)
    spelt = user_spellings([*written, *(variable.law.written for variable in modelled[:MOST_LAWS_SEARCHED_FOR_NAMES])])
    definitions = [
        relation(node.name, "=", node.definition) for node in spelt if node.definition and type(node) is Spelling
    ]
    if definitions:
        steps.append(step("model.definitions", *abridged(definitions, 2 * MOST_OPENING_LINES), role=Role.PREMISE))
    for symbol in dict.fromkeys(node for node in spelt if isinstance(node, StandardSymbol)):
        steps.append(step("model.definitions", relation(symbol.name, "=", symbol.definition), role=Role.REMARK))
    if conditions := _irredundant_conditions(problem.ranges):
        steps.append(step("model.ranges", show(all_of(conditions)), detail=True, role=Role.PREMISE))
    if problem.facts:
        steps.append(
            step(
                "facts.given",
                *abridged((fact.written for fact in problem.facts), 4 * MOST_OPENING_LINES),
                role=Role.PREMISE,
            )
        )
    for data in problem.samples:
        steps.append(step("model.sample", data.written, variable=data.variable.point, role=Role.PREMISE))
        if data.gaps:
            steps.append(
                step("model.gaps", count=len(data.gaps), rows=Listed(abridged(data.gaps, 8)), role=Role.REMARK)
            )
    return tuple(steps)


def supposition_steps(supposed: Sequence[Quantity], declared: Sequence[Variable], used: list[Variable]) -> list[Step]:
    """The laws that change when a question gives values to some symbols. The variables `used` have those values."""
    equations = [each for each in supposed if isinstance(each.expression, sp.Eq) and each.expression.rhs.is_number]
    fixed = {equation.expression.lhs for equation in equations}
    names = {variable.name for variable in declared if not fixed.isdisjoint(variable.law.free_symbols)}
    return laws_at_values([variable for variable in used if variable.name in names], equations)


def laws_at_values(variables: Iterable[Variable], equations: Iterable[Formula | Quantity]) -> list[Step]:
    """The step that states the laws which the variables have when some symbols are given values."""
    changed = _modelled(variables)
    # Putting in the values has given each variable a copy of its law.
    lines = _declaration_lines(changed, lambda law: law if isinstance(law, Family) else id(law))
    return [step("model.at_values", *lines, case=joined_by("and", equations), role=Role.SUPPOSITION)] if changed else []


def _arrival_steps(variables: list[Variable], written: list[Formula]) -> Iterator[Step]:
    """What the symbol for an arrival time means, for each Poisson process whose arrivals are named."""
    stems = [variable.stem for variable in variables if isinstance(variable.law, PoissonProcess)]
    if not stems:
        return
    formulas = [*written, *(spelling.definition for spelling in user_spellings(written) if spelling.definition)]
    calls = [node for formula in formulas for node in formula.walk() if isinstance(node, Applied)]
    numbered = [(call, call.name.index) for call in calls if isinstance(call.name, Name) and call.name.index]
    for stem in stems:
        if any(call == written_arrival(stem, number) for call, number in numbered):
            time = written_arrival(stem, Name("k"))
            yield step("chains.arrival_time", role=Role.REMARK, time=time, process=Name(stem))


def _declaration_step(variables: list[Variable]) -> Step:
    lines = _declaration_lines(variables)
    if any(isinstance(variable.law, Process) for variable in variables):
        independent = variables[1:] and not any(variable.parents for variable in variables)
        return step("chains.independent_model" if independent else "chains.model", *lines, role=Role.PREMISE)
    if len({variable.siblings[0] for variable in variables}) == 1 and not _are_copies(variables):
        return step("model.variable", *lines, role=Role.PREMISE)
    if any(map(_random_parents, variables)):
        return step("model.variables", *lines, role=Role.PREMISE)
    return step("model.independent_variables", *lines, role=Role.PREMISE)


def _are_copies(variables: list[Variable]) -> bool:
    """Whether one of them stands for a sequence of independent terms."""
    return any(isinstance(variable.law, Copies) and variable.law.replacement for variable in variables)


def _modelled(variables: Iterable[Variable]) -> list[Variable]:
    """The variables whose laws are stated, and not known only through facts."""
    stated = [
        v for v in dict.fromkeys(variables) if not isinstance(v.law, BareEventLaw | KnownTerms) and not v.law.implicit
    ]
    if not (columns := [column for v in stated if isinstance(v.law, RowLaw) for column in v.law.columns]):
        return stated
    by_name = {v.name: v for v in (*columns, *stated) if not isinstance(v.law, RowLaw)}
    return sorted(by_name.values(), key=lambda variable: variable.serial)


def recognition_steps(variables: Iterable[Variable]) -> list[Step]:
    """The families of the variables that were stated by their moment generating functions."""
    steps: dict[int, Step] = {}
    for variable in variables:
        law = variable.law
        if isinstance(law, Copies) and not isinstance(law, UnlikeTerms):
            law = law.law
        if law.recognition and id(law) not in steps:
            name = Name(variable.stem, Name("i")) if variable.index or law is not variable.law else variable
            steps[id(law)] = replace(law.recognition, lines=(relation(name, "~", law),))
    return list(steps.values())


def convention_steps(variables: Iterable[Variable]) -> list[Step]:
    """The sentences that say how the laws' parameters are meant, where books disagree and no keyword says so."""
    laws = (law for law in branch_laws(_modelled(variables)) if not (isinstance(law, Exponential) and law.spelt))
    return [step(key, detail=True, role=Role.PREMISE) for key in dict.fromkeys(map(_convention, laws)) if key]


def _convention(law: Distribution) -> str | None:
    if law.recognition:
        # To name the family would give the working away.
        return None
    is_typed_pair = isinstance(law.written, Applied) and len(law.written.arguments) == 5
    return "families.normal_pair" if isinstance(law, MultivariateNormal) and is_typed_pair else law.convention


def independence_steps(variables: Iterable[Variable]) -> Iterator[Step]:
    """The independence that separate declarations imply."""
    draws = [v for v in _modelled(variables) if v is v.siblings[0] and not _is_determined(v)]
    children, roots = sp.sift(draws, lambda variable: bool(_random_parents(variable)), binary=True)
    if roots[1:] or _are_copies(roots):
        are_processes = all(isinstance(root.law, Process) for root in roots)
        yield step("chains.are_independent" if are_processes else "model.are_independent", names=_names_of_draws(roots))
    if not children:
        return
    parents = children[0].parents
    used = {parent.siblings[0] for parent in parents}
    if used != set(roots) or any(child.parents != parents for child in children):
        yield step("model.depend_through_parameters")
    elif all(map(_has_only_random_length, children)):
        yield step("model.independent_of_length", names=_names_of_draws(children), length=listed(parents))
    elif children[1:] or _are_copies(children):
        yield step("model.are_independent_given", names=_names_of_draws(children), given=listed(abridged(parents, 4)))


def _has_only_random_length(variable: Variable) -> bool:
    """Whether it is a sequence of independent terms whose parents decide only how many there are."""
    law = variable.law
    return isinstance(law, Copies) and law.replacement and law.law.free_symbols.isdisjoint(variable.parents)


def _random_parents(variable: Variable) -> list[Variable]:
    return [parent for parent in variable.parents if not isinstance(parent.law, KnownTerms)]


def _is_determined(variable: Variable) -> bool:
    return isinstance(getattr(variable.law, "rule", variable.law), Determined)


def _names_of_draws(draws: Sequence[Variable]) -> Formula:
    """The draws in a list, with the components of a joint one in brackets; long runs of one stem are abridged."""
    names = [
        name
        for _, run in groupby(draws, lambda variable: variable.stem)
        for name in abridged(map(_name_of_draw, run), 4)
    ]
    return listed(abridged(names, 4 * MOST_OPENING_LINES))


def _name_of_draw(variable: Variable) -> Formula:
    if not variable.siblings[1:]:
        return variable.written
    if not isinstance(variable.law, Copies):
        return listed(abridged(variable.siblings, 4), "()")
    first, last = (
        listed((Name(v.stem, show(end)) for v in variable.siblings), "()") for end in (1, variable.law.length)
    )
    return Listed((first, Dots(), last))


def _irredundant_conditions(ranges: Assumptions) -> list[sp.Basic]:
    """The conditions that the others do not imply."""
    # The symbols' own assumptions came from these very conditions.
    bare = {s: sp.Symbol(s.name, real=True) for s in symbols_in(*ranges.conditions)}
    return Assumptions().essential(substituted(condition, bare) for condition in ranges.conditions[::-1])[::-1]


def _declaration_lines(variables: list[Variable], law_key: Callable[[Distribution], object] = id) -> Iterator[Formula]:
    """One line `X, Y ~ law` for each run of variables with one law; long runs of one stem are abridged."""
    by_stem: dict[str, list[Formula]] = {}
    for _, run in groupby(variables, lambda variable: law_key(variable.law)):
        members = list(run)
        law = members[0].law
        if isinstance(law, Process):
            for member in members:
                by_stem.setdefault(member.stem, []).extend(law.statement(member.stem))
            continue
        if isinstance(law, DifferingTerms):
            by_stem[members[0].stem] = [law.statement(members[0].stem)]
            continue
        joint = law.dimension > 1 and not isinstance(law, Draw)
        left = _name_of_draw(members[0]) if joint else Listed(abridged((variable.written for variable in members), 4))
        line = relation(left, "=" if isinstance(law, Determined) else "~", law.written)
        by_stem.setdefault(members[0].stem, []).append(line)
    for lines in by_stem.values():
        yield from lines if len(lines) <= MOST_OPENING_LINES else (*lines[:2], Dots(), lines[-1])
