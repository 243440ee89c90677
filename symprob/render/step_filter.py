"""Choosing the steps to show: none that states the model, repeats another, or was part of an earlier answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import (
    Applied,
    CaseList,
    Formula,
    Listed,
    Logic,
    Name,
    Relation,
    Value,
    phrase,
    show,
)
from symprob.derivation.steps import Chain, Derived, Line, Role, Step, step
from symprob.render.displays import shortened_chain
from symprob.render.document import Block, Premise, RenderOptions, Result
from symprob.render.earlier_results import EarlierResults, Recalled, as_chain, is_law
from symprob.render.elements import Paragraph
from symprob.render.model_statement import has_premises
from symprob.render.rearrangement import are_rearranged
from symprob.render.recall import with_results_recalled
from symprob.render.shown_values import with_values_quoted
from symprob.render.stated_results import builds_on, names_case
from symprob.render.text import inline, paragraph_text
from symprob.render.typeset.law_notation import FORMULA_LAWS
from symprob.render.typeset.typesetter import Typesetter
from symprob.thresholds.render import QUESTIONS_REMEMBERED


def shown_steps(answer: Answer, options: RenderOptions, earlier: Sequence[Block] | None) -> list[Step]:
    """The steps that follow the `earlier` blocks and the statement of the model; with None, they start with it."""
    argument = answer.steps if earlier is None else _without_declared_functions(_steps_after(answer, earlier), earlier)
    steps = _side_by_side(_looked_up_once(_masses_quoted_once(argument)))
    steps = _cases_simplified_once([*map(_without_nested_cases, _merge_neighbours(steps))], answer)
    steps = _with_tables_cited(_entry_read_once(_with_last_answer_named(steps, earlier or ()), answer))
    if options.steps == "brief":
        kept = (shown for shown in steps if not shown.detail or shown is steps[-1])
        return [replace(shown, lines=tuple(shortened_chain(line, 1) for line in shown.lines)) for shown in kept]
    return steps


@dataclass(frozen=True)
class _Asked:
    """Question `number`, which is known by its derivation, since answers compare by value."""

    number: int
    derived: Derived[Any]
    answer: Answer = field(compare=False)


@dataclass(frozen=True, eq=False)
class _Argued:
    """What is `known` after some questions, the `previous` steps of each, and the `argument` for the last."""

    known: EarlierResults
    previous: Mapping[int, Sequence[Step]]
    argument: Sequence[Step | Recalled] = ()


_START = _Argued(EarlierResults(), {})


@lru_cache(maxsize=2 * QUESTIONS_REMEMBERED)
def _argued_after(before: _Argued, asked: _Asked) -> _Argued:
    """Each question is argued once, however many follow it."""
    known = before.known.copy()
    known.add_facts(asked.answer)
    argument = list(with_values_quoted(_argument(asked.answer, known), before.previous))
    steps = [said for said in argument if isinstance(said, Step)]
    known.add_question(asked.answer, steps, asked.number)
    return _Argued(known, {**before.previous, asked.number: steps}, argument)


def _steps_after(answer: Answer, earlier: Sequence[Block]) -> list[Step]:
    """The argument for an answer, in which whatever the earlier blocks have established is recalled."""
    answers = [*(block.answer for block in earlier if isinstance(block, Result)), answer]
    *others, last = (_Asked(number, each.derived, each) for number, each in enumerate(answers, 1) if each is not None)
    # Questions about a table of counts share it without any model.
    is_shared = has_premises(earlier) or not any(each.answer.setting() for each in (*others, last))
    before = reduce(_argued_after, others[-QUESTIONS_REMEMBERED:] if is_shared else (), _START)
    return with_results_recalled(_argued_after(before, last).argument, before.previous, answer.head)


def _masses_quoted_once(steps: Sequence[Step]) -> list[Step]:
    """The steps, without any before the last that only quotes a mass or a density again."""
    shown: list[Step] = []
    for said in steps[:-1]:
        if not _quotes_again(said, shown):
            shown.append(said)
    return [*shown, *steps[-1:]]


def _quotes_again(said: Step, before: Sequence[Step]) -> bool:
    """Whether its mass or density has been derived, or has just been quoted for a variable with the same law."""
    if said.role is Role.MASS_FORMULA:
        recent = [_printed_ends(line) for old in before[-2:] for line in old.lines]
        head, formula = _printed_ends(said.lines[0])
        if head and any(head == other or formula == value for other, value in recent):
            return True
    match said.lines:
        case (Chain(name, (CaseList(),)),):
            return inline(name) in _stated_with_range(before)
    return False


def _stated_with_range(steps: Sequence[Step]) -> set[str]:
    """The densities that these steps give, with their ranges, before naming their laws."""
    lines = (line for said in steps for line in said.lines[:-1] if isinstance(line, Logic) and is_law(said.lines[-1]))
    return {_printed_ends(line.operands[0])[0] for line in lines} - {""}


def _printed_ends(line: Line) -> tuple[str, str]:
    """The two ends of an equation; both are empty for any other line."""
    equation = as_chain(line)
    return (inline(equation.head), inline(equation.links[-1])) if equation else ("", "")


def _looked_up_once(steps: Sequence[Step]) -> list[Step]:
    """The steps, without the entries of a table that an earlier one has read."""
    shown: list[Step] = []
    for said in steps:
        if said.role is Role.LOOK_UP and said.lines:
            read = [line for earlier in shown if earlier.role is Role.LOOK_UP for line in earlier.lines]
            said = replace(said, lines=(*(line for line in said.lines[:-1] if line not in read), said.lines[-1]))
        shown.append(said)
    return shown


def _entry_read_once(steps: list[Step], answer: Answer) -> list[Step]:
    """The steps, without a last line that only copies a table's entry, as the answer is about to do."""
    match steps:
        case [*before, Step(lines=(Chain() as entry, Chain(head, links)), role=Role.LOOK_UP) as said]:
            if set(links) == {entry.links[-1]} and inline(head) == inline(answer.head):
                return [*before, replace(said, lines=(entry,))]
    return steps


def _without_nested_cases(said: Step) -> Step:
    """The step, less any link that has cases under a root or among terms, on the way to a value in cases."""
    match said.lines:
        case (Chain(head, (*links, last)),) if _is_in_cases(last):
            plain = (link for link in links if _is_in_cases(link) or not any(map(_is_in_cases, link.walk())))
            return replace(said, lines=(Chain(head, (*plain, last)),))
    return said


def _is_in_cases(formula: Formula) -> bool:
    return isinstance(formula, CaseList) or (isinstance(formula, Value) and isinstance(formula.value, sp.Piecewise))


def is_calculation(said: Step) -> bool:
    """Whether the step only works values out, and its sentence is no more than their reason."""
    are_chains = bool(said.lines) and all(isinstance(line, Chain) for line in said.lines)
    return are_chains and said.role is Role.WORKING and not names_case(said)


def _side_by_side(steps: Sequence[Step]) -> list[Step]:
    """The steps, with E(X²), Var(X), E(Y²), Var(Y) and the like in the order E(X²), E(Y²), Var(X), Var(Y)."""
    shown = list(steps)
    for place in range(len(shown) - 3):
        first, result, second, other = shown[place : place + 4]
        are_parallel = first.rule == second.rule != result.rule and _have_one_reason(result, other)
        if are_parallel and is_calculation(result) and not names_case(second) and not builds_on(second, result):
            shown[place + 1 : place + 3] = second, result
    return shown


def _without_declared_functions(steps: list[Step], earlier: Sequence[Block]) -> list[Step]:
    """The steps, less any that only copies a density or a distribution function from its declaration."""
    declared = set()
    for block in earlier:
        match block:
            case Premise(_, Relation((variable, Applied(Name("Density" | "CDF" as form), (_, body, *_))), ("~",))):
                function = next((node for node in body.walk() if isinstance(node, CaseList)), body)
                declared.add((inline(Name(FORMULA_LAWS[form], variable)), _formulas_of(function)))
    return [said for said in steps[:-1] if not declared or _function_quoted(said) not in declared] + steps[-1:]


def _function_quoted(said: Step) -> tuple[str, frozenset[str]] | None:
    """The name and the formulas of a function in cases, if the step only states it."""
    match said.lines:
        case (Chain(Applied(name, given=None), (function,)),) if _is_in_cases(function):
            return inline(name), _formulas_of(function)
    return None


def _formulas_of(function: Formula) -> frozenset[str]:
    """The formula of each of its cases as printed, other than 0 and 1."""
    formulas: list[Any] = [function]
    match function:
        case CaseList(cases):
            formulas = [formula for formula, _ in cases]
        case Value(sp.Piecewise() as value):
            formulas = [piece.expr for piece in value.args]
    return frozenset(map(inline, formulas)) - {"0", "1"}


def _with_last_answer_named(steps: list[Step], earlier: Sequence[Block]) -> list[Step]:
    """The steps, which only name a function in cases that stands just above them as the last question's answer."""
    if not earlier or not isinstance(above := earlier[-1], Result) or above.answer is None:
        return steps
    number = show(sum(isinstance(block, Result) for block in earlier))
    shown: list[Step] = []
    for said in steps[:-1]:
        is_recall = said.role is Role.RECALLED and said.words == {"number": number}
        again = [line for line in said.lines if is_recall and isinstance(line, Chain) and _restates(line, above.answer)]
        if not again:
            shown.append(said)
            continue
        if others := tuple(line for line in said.lines if line not in again):
            shown.append(replace(said, lines=others))
        shown.append(step("render.function_before", role=Role.RECALLED, function=again[0].head, number=number))
    return [*shown, *steps[-1:]]


def _restates(line: Chain, answer: Answer) -> bool:
    """Whether the line only gives the function in cases that is this answer."""
    match line.head, answer.head:
        case Applied(Name("f", Formula() as quantity), given=None), Applied(Name("distribution"), (asked,), None):
            has_same_name = inline(quantity) == inline(asked)
        case Applied(Name("pi"), points, Formula()), Applied(Name("posterior"), parameters):
            has_same_name = inline(Listed(points)).lower() == inline(Listed(parameters)).lower()
        case _:
            has_same_name = inline(line.head) == inline(answer.head)
    is_quoted = has_same_name and len(line.links) == 1 and _is_in_cases(line.links[0])
    return is_quoted and _formulas_of(line.links[0]) == _formulas_of(show(answer.derived.value))


def _with_tables_cited(steps: Sequence[Step]) -> list[Step]:
    """The steps, in which a reference to a table or a function opens the step after it, unless that quotes from it."""
    shown: list[Step] = []
    for said in steps:
        if shown and _cites_table(shown[-1]):
            cited = shown.pop()
            is_of_same_question = said.role is Role.RECALLED and said.words.get("number") == cited.words["number"]
            if not is_of_same_question or (not said.lines and "names" in said.words):
                first, second = (phrase(each.rule, **each.words) for each in (cited, said))
                said = replace(said, rule="render.both", words={**said.words, "first": first, "second": second})
        shown.append(said)
    return shown


def _merge_neighbours(steps: Sequence[Step]) -> list[Step]:
    """The steps, with neighbours that give the same reason as one."""
    merged: list[Step] = []
    for said in steps:
        last = merged[-1] if merged else Step("")
        if (_have_one_reason(last, said) or _quote_one_formula(last, said)) and (
            said.role is Role.RECALLED or (_are_formulas(last.lines) and _are_formulas(said.lines))
        ):
            merged[-1] = replace(last, lines=last.lines + said.lines)
        elif _cites_table(last) and merged[1:] and is_calculation(said) and _have_one_reason(merged[-2], said):
            merged[-2:] = [last, replace(said, lines=merged[-2].lines + said.lines)]
        elif said is steps[-1] or not _only_quotes(said, last):
            merged.append(said)
    return merged


def _cases_simplified_once(steps: list[Step], answer: Answer) -> list[Step]:
    """The steps, without the simplest form of a function in cases where that is about to be stated."""
    match steps:
        case [*before, Step(lines=(Chain(head, (*links, simplest)),)) as said] if links and _is_working(links[-1]):
            value = answer.derived.value
            is_answer = (inline(head), inline(simplest)) == (inline(answer.head), inline(show(value)))
            if isinstance(value, sp.Piecewise) and is_answer and not are_rearranged(links[-1], simplest, Typesetter()):
                return [*before, replace(said, lines=(Chain(head, tuple(links)),))]
        case [
            *_,
            Step(lines=(Chain(_, (*_, Value(sp.Piecewise()), _)) as line,)),
            Step(lines=(again,), role=Role.WORKING),
        ]:
            if _printed_ends(again) == _printed_ends(line):
                return _cases_simplified_once(steps[:-1], answer)
    return steps


def _is_working(link: Formula) -> bool:
    """Whether a link is more than another name for the function, and so is a step of its own before the answer."""
    return not isinstance(link, Applied) or getattr(link.name, "accent", "") == "prime"


def _only_quotes(said: Step, last: Step) -> bool:
    """Whether a step only states values that the last one has worked out."""
    found = [Chain(line.head, line.links[-1:]) for line in last.lines if isinstance(line, Chain) and line.links[1:]]
    return bool(said.lines) and not (names_case(said) or names_case(last)) and all(line in found for line in said.lines)


def is_redundant(said: Step, shown: Paragraph, before: Sequence[Paragraph]) -> bool:
    """Whether a step leads up to nothing, reads just like an earlier one, or only repeats the last one's lines."""
    if not before:
        return False
    if shown in before or (not shown.exhibits and shown.runs and str(shown.runs[-1]).endswith((",", "，"))):
        return True
    if said.role is Role.SUMMARY:
        return _displayed_text(shown) == _displayed_text(before[-1])
    only_shows = said.role is Role.REFERENCE or all(isinstance(line, Chain) for line in said.lines)
    if said.lines and only_shows and not names_case(said) and all(x in before[-1].exhibits for x in shown.exhibits):
        return True
    return _only_names_laws(said) and all(any(law in old.exhibits for old in before) for law in shown.exhibits)


def _displayed_text(paragraph: Paragraph) -> str:
    return paragraph_text(replace(paragraph, runs=()), RenderOptions())


def _only_names_laws(said: Step) -> bool:
    are_laws = all(isinstance(line, Relation) and line.signs == ("~",) for line in said.lines)
    return bool(said.lines) and are_laws and not said.words


def _argument(answer: Answer, known: EarlierResults) -> list[Step | Recalled]:
    """Each step once, without those that state the model unless there are no others."""
    once: dict[object, Step | Recalled] = {}
    for said in known.argument(answer):
        once.setdefault(said.content if isinstance(said, Step) else said, said)
    every, of_model = list(once.values()), (Role.PREMISE, Role.REMARK)
    return [said for said in every if isinstance(said, Recalled) or said.role not in of_model] or every


def _are_formulas(lines: Sequence[Line]) -> bool:
    return bool(lines) and all(isinstance(line, Chain | Relation | Listed) for line in lines)


def _have_one_reason(first: Step, second: Step) -> bool:
    return (first.rule, first.words) == (second.rule, second.words)


def _quote_one_formula(first: Step, second: Step) -> bool:
    """Whether both quote the same formula of one family, each for its own variable."""

    def quoted(said: Step) -> tuple[object, ...] | None:
        match said.words:
            case {"model": Relation((_, family), ("~",)), "formula": Relation((Applied(Name() as moment), formula))}:
                return said.rule, family, moment, formula
        return None

    return quoted(first) is not None and quoted(first) == quoted(second)


def _cites_table(said: Step) -> bool:
    return said.role is Role.RECALLED and not said.lines
