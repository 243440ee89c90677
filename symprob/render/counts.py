"""Letters for the counts, waits and long events in a question, and the sentences that introduce them."""

import itertools
from collections.abc import Sequence

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Step, step
from symprob.model.opening_steps import user_spellings
from symprob.render.document import Block, RenderOptions, Result, stated_formulas
from symprob.render.result_names import names_in
from symprob.render.step_filter import shown_steps
from symprob.render.text import inline
from symprob.thresholds.render import LONGEST_EVENT_REPEATED

_LETTERS = "XRLJGQ"
"""Those that the working does not choose for quantities of its own."""
_JOINT_LETTERS = "XYZRLJGQ"
"""For counts that are first asked about together."""
_EVENT_LETTERS = "ABDHW"
_TOTAL_LETTERS = "TU"


def count_in_words(name: Formula, count: Formula) -> Step | None:
    """The sentence that gives a name to a count over a range of terms; None for any other formula."""
    while isinstance(count, f.Spelling):
        count = count.name
    match count:
        case f.Function("count" | "distinct" as kind, (f.Relation((body, f.Relation((low, index, high))), (":",)),)):
            span = f.relation(low, "<=", index, "<=", high)
        case _:
            return None
    if kind == "distinct":
        return step("render.declare_distinct", name=name, term=body, span=span)
    return step("render.declare_count", name=name, event=body, span=span)


def definition_in_words(name: Formula, meaning: Formula) -> Step | None:
    """The sentence that gives a name to a count or an event; None for any other definition."""
    match meaning:
        case f.Listed((inner,), "()") | f.Spelling(inner):
            return definition_in_words(name, inner)
        case f.Relation() | f.Logic() if any(isinstance(node, f.Relation) for node in meaning.walk()):
            return step("render.declare_event", name=name, event=meaning)
    return count_in_words(name, meaning)


def letters_for_question(answer: Answer, earlier: Sequence[Block]) -> tuple[dict[Formula, f.Name], list[Step]]:
    """A letter for each count, wait, given total or long event asked about so far, and sentences for the new ones."""
    letters: dict[Formula, f.Name] = {}
    results = ((block.answer, place) for place, block in enumerate(earlier) if isinstance(block, Result))
    asked = [*((other, place) for other, place in results if other is not None), (answer, len(earlier))]
    others = (_counts_in, _long_events_in, _given_totals)
    if not (_waits_of(answer, earlier) or any(parts_in(answer.head) for parts_in in others)):
        return letters, []
    stated = stated_formulas(earlier) or [formula for said in answer.setting() for formula in said.formulas]
    taken = names_in([*stated, *(other.head for other, _ in asked)])
    first_counts = next(filter(None, (_counts_in(other.head) for other, _ in asked)), [])
    spare = (f.Name(letter) for letter in (_JOINT_LETTERS if first_counts[1:] else _LETTERS) if letter not in taken)
    for_events = (f.Name(letter) for letter in _EVENT_LETTERS if letter not in taken)
    for_totals = (f.Name(letter) for letter in _TOTAL_LETTERS if letter not in taken)
    tau = "nu" if "tau" in taken else "tau"
    numbered = (f.Name(tau, f.show(number)) for number in itertools.count(1) if tau not in taken)
    for other, place in asked:
        new = dict(zip((count for count in _counts_in(other.head) if count not in letters), spare, strict=False))
        new |= zip((event for event in _long_events_in(other.head) if event not in letters), for_events, strict=False)
        waits = [wait for wait in _waits_of(other, earlier[:place]) if wait not in letters]
        is_only_wait = len(waits) == 1 and tau not in taken and f.Name(tau) not in letters.values()
        new |= zip(waits, [f.Name(tau)] if is_only_wait else numbered, strict=False)
        new |= zip((total for total in _given_totals(other.head) if total not in letters), for_totals, strict=False)
        letters |= new
    # A sentence writes "and" for the commas of an event.
    events = [event for event in letters if isinstance(event, f.Logic) and event.connective == "comma"]
    letters |= {f.Logic("and", event.operands): letters[event] for event in events}
    return letters, [_introduction(name, long) for long, name in new.items()]


def _introduction(name: f.Name, long: Formula) -> Step:
    if isinstance(long, f.Operator):
        definition = f.relation(name, "=", long)
        is_total = long.kind == "sum"
        return step("model.definitions", definition) if is_total else step("render.declare_wait", definition=definition)
    return count_in_words(name, long) or step("render.declare_event", name=name, event=long)


def _waits_of(answer: Answer, earlier: Sequence[Block]) -> list[Formula]:
    """The waits in the question, and those in the definitions of its names to which the working gives a law."""
    definitions = filter(None, (spelling.definition for spelling in user_spellings([answer.head])))
    defined = [wait for definition in definitions for wait in _waits_in(definition)]
    steps = shown_steps(answer, RenderOptions(), earlier) if defined else []
    lines = (line for said in steps for line in said.lines)
    with_laws = {inline(line.sides[0]) for line in lines if isinstance(line, f.Relation) and line.signs == ("~",)}
    return list(dict.fromkeys([*_waits_in(answer.head), *(wait for wait in defined if inline(wait) in with_laws)]))


def _waits_in(question: Formula) -> list[Formula]:
    """Each min{i ≥ 1: ...} of a question, less those inside another operator, which may depend on its index."""
    operators = [node for node in question.walk() if isinstance(node, f.Operator)]
    inner = {part for node in operators for part in node.body.walk()}
    return list(dict.fromkeys(node for node in operators if _is_wait(node) and node not in inner))


def _is_wait(node: f.Operator) -> bool:
    """Whether it is the least index in a range, unlike the least integer min{n: ...} that meets a demand."""
    match node:
        case f.Operator("min", f.Listed((f.Relation((f.Relation(), _), (":",)),)), None):
            return True
    return False


def _given_totals(question: Formula) -> list[Formula]:
    """The sum that a conditional mean is a function of, if it has no name."""
    given = question.given if isinstance(question, f.Applied) else None
    while isinstance(given, f.Spelling):
        given = given.name
    return [given] if isinstance(given, f.Operator) and given.kind == "sum" else []


def _long_events_in(question: Formula) -> list[Formula]:
    """The event of a probability, if it is a combination of relations that is too long to repeat."""
    match question:
        case f.Applied(f.Name("P"), (event,)):
            while isinstance(event, f.Spelling):
                event = event.name
            nodes = list(event.walk())
            is_compound = isinstance(event, f.Logic) and any(isinstance(node, f.Relation) for node in nodes)
            if is_compound and not any(isinstance(node, f.Function) for node in nodes):
                return [event] if len(inline(event)) > LONGEST_EVENT_REPEATED else []
    return []


def _counts_in(question: Formula) -> list[Formula]:
    """The counts in a question, less those inside a sum or a set, which may depend on its index."""
    nodes = list(question.walk())
    binding = (node for node in nodes if isinstance(node, f.Operator) or getattr(node, "brackets", "") == "{}")
    bound = {part for node in binding for part in node.walk() if isinstance(part, f.Function)}
    functions = dict.fromkeys(node for node in nodes if isinstance(node, f.Function) and node not in bound)
    return [node for node in functions if count_in_words(node, node)]
