"""Choosing the steps to show: none that restates a premise, repeats another, or opened an earlier answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Listed, Name, Relation
from symprob.derivation.steps import Chain, Line, Role, Step, step
from symprob.render.displays import is_rounded
from symprob.render.document import Block, Premise, RenderOptions, Result
from symprob.render.elements import Paragraph
from symprob.render.text import paragraph_text
from symprob.render.wording import independence
from symprob.thresholds.render import FEWEST_STEPS_RECALLED, QUESTIONS_REMEMBERED

# Steps that only restate a worksheet's premises.
_RESTATING = {Role.PREMISE, Role.WITHOUT_REPLACEMENT}
# Words that name the case in which a step's lines hold.
_CASE_WORDS = {"case", "condition", "domain", "interval", "support"}
_STATING_SIGNS = ("=", "~", "approx", "|")


def shown_steps(answer: Answer, options: RenderOptions, earlier: Sequence[Block] = ()) -> list[Step]:
    """The steps, without the model if premises have stated it, and without an opening that is another answer's."""
    steps = list(answer.steps)
    if any(isinstance(block, Premise) for block in earlier):
        results = enumerate((block for block in earlier if isinstance(block, Result)), 1)
        answers = [(number, result.answer) for number, result in results if result.answer is not None]
        previous = dict(answers[-QUESTIONS_REMEMBERED:])
        said = [shown for before in previous.values() for shown in _beyond_premises(before.setting())]
        setting = [shown for shown in _beyond_premises(answer.setting()) if shown not in said]
        steps = [*setting, *_with_opening_recalled(_working(answer), previous)]
    steps = _merge_neighbours(steps)
    if options.steps == "brief":
        kept = (shown for shown in steps if not shown.detail or shown is steps[-1])
        return [replace(shown, lines=tuple(_shortened_chain(line, 1) for line in shown.lines)) for shown in kept]
    return steps


def _merge_neighbours(steps: Sequence[Step]) -> list[Step]:
    """The steps, with neighbours that give the same reason as one."""
    merged: list[Step] = []
    for said in steps:
        last = merged[-1] if merged else Step("")
        same_reason = (last.rule, last.words) == (said.rule, said.words)
        if same_reason and _are_formulas(last.lines) and _are_formulas(said.lines):
            merged[-1] = replace(last, lines=last.lines + said.lines)
        else:
            merged.append(said)
    return merged


def is_redundant(said: Step, shown: Paragraph, before: Sequence[Paragraph]) -> bool:
    """Whether a step reads just like an earlier one, or only shows again what the last one showed."""
    if said.role is Role.SUMMARY and before:
        this, last = (paragraph_text(replace(paragraph, runs=()), RenderOptions()) for paragraph in (shown, before[-1]))
        return this == last or shown in before
    return shown in before


def _working(answer: Answer) -> list[Step]:
    return [shown for shown in answer.derived.steps if shown.role not in _RESTATING] or list(answer.derived.steps)


def _beyond_premises(setting: Sequence[Step]) -> Iterator[Step]:
    """What the model's steps say that its declarations do not."""
    for said in setting:
        if said.role is Role.INDEPENDENT_VARIABLES:
            yield independence(said.lines, drawn=any(other.role is Role.WITHOUT_REPLACEMENT for other in setting))
        elif said.role not in _RESTATING:
            yield said


def _with_opening_recalled(steps: list[Step], previous: dict[int, Answer]) -> list[Step]:
    """The steps, with one in place of those that open the answer to an earlier question too."""

    def shared_steps(other: Answer) -> int:
        same = takewhile(lambda pair: pair[0] == pair[1], zip(steps[:-1], _working(other), strict=False))
        return max((count for count, (said, _) in enumerate(same, 1) if _stands_alone(said)), default=0)

    count, number = max(((shared_steps(other), -number) for number, other in previous.items()), default=(0, 0))
    if count < FEWEST_STEPS_RECALLED:
        return steps
    # A bare letter may have been defined by its chain's first link.
    lines = filter(_is_equation, steps[count - 1].lines)
    results = (_shortened_chain(line, int(isinstance(line, Chain) and isinstance(line.head, Name))) for line in lines)
    return [step("render.as_before", *results, number=-number), *steps[count:]]


def _stands_alone(said: Step) -> bool:
    """Whether the step's lines stand without its sentence."""
    leans = said.role is Role.TABLE_TOTAL or not _CASE_WORDS.isdisjoint(said.words)
    return not leans and any(map(_is_equation, said.lines[-1:]))


def _are_formulas(lines: Sequence[Line]) -> bool:
    return bool(lines) and all(isinstance(line, Chain | Relation) for line in lines)


def _is_equation(line: Line) -> bool:
    if isinstance(line, Listed):
        return all(map(_is_equation, line.items))
    return isinstance(line, Chain) or (isinstance(line, Relation) and line.signs[0] in _STATING_SIGNS)


def _shortened_chain(line: Line, opening: int) -> Line:
    """A chain with only its `opening` links and its last."""
    if not isinstance(line, Chain) or any(map(is_rounded, line.links[:-1])):
        return line
    return Chain(line.head, (*line.links[:opening], *line.links[opening:][-1:]))
