"""Letters for the counts that a problem asks about, each introduced in words: "Let X be the number of ..."."""

from collections.abc import Iterable, Sequence

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Step, step
from symprob.render.document import Block, Premise, Result

_LETTERS = "XRLJGQ"
"""Those that the working does not choose for quantities of its own."""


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


def letters_for_counts(answer: Answer, earlier: Sequence[Block]) -> tuple[dict[Formula, f.Name], list[Step]]:
    """A letter for each count that has been asked about so far, and the sentences for those that are new."""
    letters: dict[Formula, f.Name] = {}
    answers = [block.answer for block in earlier if isinstance(block, Result) and block.answer is not None]
    if not _counts_in(answer.head):
        return letters, []
    stated = [block.written for block in earlier if isinstance(block, Premise) and block.written]
    stated = stated or [line for said in answer.setting() for line in said.lines if isinstance(line, Formula)]
    taken = _names_in([*stated, *(other.head for other in (*answers, answer))])
    spare = (f.Name(letter) for letter in _LETTERS if letter not in taken)
    for other in (*answers, answer):
        new = dict(zip((count for count in _counts_in(other.head) if count not in letters), spare, strict=False))
        letters |= new
    return letters, [said for count, name in new.items() if (said := count_in_words(name, count))]


def _counts_in(question: Formula) -> list[Formula]:
    """The counts in a question, less those inside a sum or a set, which may depend on its index."""
    nodes = list(question.walk())
    binding = (node for node in nodes if isinstance(node, f.Operator) or getattr(node, "brackets", "") == "{}")
    bound = {part for node in binding for part in node.walk() if isinstance(part, f.Function)}
    functions = dict.fromkeys(node for node in nodes if isinstance(node, f.Function) and node not in bound)
    return [node for node in functions if count_in_words(node, node)]


def _names_in(formulas: Iterable[Formula]) -> set[str]:
    nodes = [node for formula in formulas for node in formula.walk()]
    symbols = (symbol for node in nodes if isinstance(node, f.Value) for symbol in node.value.free_symbols)
    return {node.name for node in nodes if isinstance(node, f.Name)} | {str(getattr(s, "stem", s)) for s in symbols}
