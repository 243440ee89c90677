"""Calling a long quantity by its letter in a subscript or a moment, once the problem or the working has given one."""

from collections.abc import Iterable, Iterator, Sequence

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Chain, Role, Step, step
from symprob.render.document import Block, Premise, RenderOptions, recent_answers, stated_formulas
from symprob.render.result_names import letters_defined, letters_given, names_in
from symprob.render.step_filter import shown_steps
from symprob.render.text import inline
from symprob.render.text_math import box_text
from symprob.render.typeset.boxes import Box
from symprob.render.typeset.typesetter import Typesetter, plain_box
from symprob.thresholds.render import LONGEST_EVENT_REPEATED, LONGEST_SUBSCRIPT

_SPARE_LETTERS = "ZWVUTY"
Letters = dict[Box, f.Name]
"""The letter of each quantity, by its plain box."""


def with_quantities_named(
    steps: Sequence[Step], answer: Answer, earlier: Sequence[Block]
) -> Iterator[tuple[Step, Letters]]:
    """Each step with the letters known by then. A long subscript is given one first."""
    known = {meaning: name for block in earlier for meaning, name in _defined(block)}
    own, letters = _own_letters(answer), _subscript_letters(steps, answer, earlier)
    asked = {meaning: long for meaning, long in long_subscripts([answer.head]).items() if meaning not in own}
    in_use = _subscripts_in_use(steps) if own else set()
    twice_named = {meaning for meaning, name in own.items() if {meaning, plain_box(name)} <= in_use}
    for said in steps:
        given = {meaning: own[meaning] for _, meaning in letters_given(said) if meaning in own}
        used = asked | long_subscripts(said.formulas) if letters else {}
        if new := {meaning: letters[meaning] for meaning in used if meaning in letters.keys() - {*known, *given}}:
            definitions = (f.relation(name, "=", used[meaning]) for meaning, name in new.items())
            yield step("model.definitions", *definitions, role=Role.NOTATION), known
        known = (
            known
            | new
            | {meaning: name for meaning, name in given.items() if _is_long(meaning) or meaning in twice_named}
        )
        yield said, known


def short_definition(said: Step) -> Formula | None:
    """The one definition that is all that a step says, if it fits into a sentence."""
    match said:
        case Step(lines=(f.Relation() as definition,), role=Role.NOTATION):
            return definition if len(inline(definition)) <= LONGEST_EVENT_REPEATED else None
    return None


def subscripts_named(answer: Answer, options: RenderOptions, earlier: Sequence[Block]) -> Letters:
    """The letters that the working gives to the question's long subscripts."""
    wanted = long_subscripts([answer.head])
    if not wanted or options.steps == "none" or not (steps := shown_steps(answer, options, earlier)):
        return {}
    *_, (_, known) = with_quantities_named(steps, answer, earlier)
    return {meaning: name for meaning, name in known.items() if meaning in wanted}


def long_subscripts(formulas: Iterable[Formula]) -> dict[Box, Formula]:
    """The quantities that are too long to stand under the f of a density, or the like, by their plain boxes."""
    items = dict.fromkeys(item for call in _functions(formulas) for item in _subscripts(call))
    return {box: item for item in items if _is_long(box := plain_box(item))}


def _is_long(quantity: Box) -> bool:
    return len(box_text(quantity).strip()) > LONGEST_SUBSCRIPT


def _subscripts_in_use(steps: Sequence[Step]) -> set[Box]:
    """The subscripts of functions, except in lines that equate two names of one function."""
    lines = (line for said in steps for line in said.lines if isinstance(line, Chain))
    formulas = (x for line in lines if not _is_renaming(line) for x in (line.head, *line.links))
    return {plain_box(item) for call in _functions(formulas) for item in _subscripts(call)}


def _is_renaming(line: Chain) -> bool:
    heads = [x for x in (line.head, *line.links[:1]) if isinstance(x, f.Applied) and len(_subscripts(x)) == 1]
    return len(heads) == 2


def _functions(formulas: Iterable[Formula]) -> list[f.Applied]:
    return [node for formula in formulas for node in formula.walk() if isinstance(node, f.Applied)]


def _subscripts(call: f.Applied) -> tuple[Formula, ...]:
    match call.name:
        case f.Name("f" | "F" | "M" | "G", Formula() as index):
            return index.items if isinstance(index, f.Listed) else (index,)
    return ()


def _own_letters(answer: Answer) -> Letters:
    return {meaning: f.Name(letter) for letter, meaning in letters_defined(answer.derived).items()}


def _defined(block: Block) -> Iterator[tuple[Box, f.Name]]:
    """The user's name for a sum or an extreme. Any other definition is put in the place of its name on purpose."""
    match block:
        case Premise(_, f.Relation((left, meaning), ("=",)), kind="define") if name := f.name_of(left):
            if isinstance(Typesetter().resolved(meaning), f.Operator):
                yield plain_box(meaning), name


def _subscript_letters(steps: Sequence[Step], answer: Answer, earlier: Sequence[Block]) -> Letters:
    """A free letter for each long subscript, the same in each question. That of f(z) is Z if it can be."""
    if not long_subscripts(formula for said in steps for formula in said.formulas):
        return {}
    answers = [*recent_answers(earlier), answer]
    formulas = [formula for each in answers for said in each.steps for formula in said.formulas]
    taken = names_in([*stated_formulas(earlier), *formulas, *(each.head for each in answers)])
    letters: dict[Box, str] = {}
    for call in _functions(formulas):
        for meaning in (meaning for meaning in long_subscripts([call]) if meaning not in letters):
            wishes = [x for x in _SPARE_LETTERS if x.lower() in map(inline, call.arguments)] + [*_SPARE_LETTERS]
            letters[meaning] = next((x for x in wishes if x not in {*taken, *letters.values()}), "")
    return {meaning: f.Name(letter) for meaning, letter in letters.items() if letter} | _own_letters(answer)
