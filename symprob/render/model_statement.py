"""What is said of the model just before a question: independence, conventions and standard symbols, each once."""

from collections.abc import Iterator, Sequence

from symprob.derivation.answer import Answer
from symprob.derivation.steps import Role, Step
from symprob.model.opening_steps import convention_steps, independence_steps
from symprob.render.document import Block, Premise, Result


def has_premises(earlier: Sequence[Block]) -> bool:
    """Whether the question is part of a worksheet, whose own lines state its model."""
    return any(isinstance(block, Premise) for block in earlier)


def model_statement(answer: Answer | None, earlier: Sequence[Block], *, with_working: bool) -> list[Step]:
    """The model as far as it has not been stated. Only `with_working` are the steps searched for remarks on it."""
    if has_premises(earlier):
        said = list(_beyond_declarations(earlier))
    else:
        said = list(answer.setting()) if answer else []
        last = earlier[-1].answer if earlier and isinstance(earlier[-1], Result) else None
        said = [] if last and list(last.setting()) == said else said
    known = [*said]
    for block in earlier:
        known += _remarks(block.answer, with_working) if isinstance(block, Result) and block.answer else []
    return said + [remark for remark in (_remarks(answer, with_working) if answer else []) if remark not in known]


def _remarks(answer: Answer, with_working: bool) -> list[Step]:
    return [said for said in (answer.steps if with_working else answer.setting()) if said.role is Role.REMARK]


def _beyond_declarations(earlier: Sequence[Block]) -> Iterator[Step]:
    """What the declarations since the last question leave unsaid."""
    asked = max((place for place, block in enumerate(earlier) if isinstance(block, Result)), default=0)
    before, now = (
        next((block.variables for block in reversed(blocks) if isinstance(block, Premise)), ())
        for blocks in (earlier[:asked], earlier)
    )
    if len(now) > len(before):
        known = [*independence_steps(before), *convention_steps(before)]
        yield from (said for said in (*independence_steps(now), *convention_steps(now)) if said not in known)
