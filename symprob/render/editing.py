"""Which of an answer's steps a sheet shows, given what it has shown already."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Chain, Line, Step, step
from symprob.render.displays import is_rounded
from symprob.render.document import Block, Options, Premise, Result
from symprob.render.wording import independence

# Steps that only restate a worksheet's premises.
_RESTATING = {"model.variable", "model.variables", "model.definitions", "model.ranges", "model.sample", "facts.given"}
# How many questions back a reader is taken to remember.
_REMEMBERED = 12
_FEWEST_RECALLED = 3


def shown_steps(answer: Answer, options: Options, earlier: Sequence[Block] = ()) -> list[Step]:
    """The steps, without the model if premises have stated it, and without an opening that is another answer's."""
    steps = list(answer.steps)
    if any(isinstance(block, Premise) for block in earlier):
        results = enumerate((block for block in earlier if isinstance(block, Result)), 1)
        previous = [(number, result.answer) for number, result in results if result.answer is not None][-_REMEMBERED:]
        said = [shown for _, before in previous for shown in _beyond_premises(before.setting())]
        setting = [shown for shown in _beyond_premises(answer.setting()) if shown not in said]
        steps = [*setting, *_recalling(_working(answer), [(number, _working(before)) for number, before in previous])]
    if options.steps == "brief":
        kept = (shown for shown in steps if not shown.detail or shown is steps[-1])
        return [replace(shown, lines=tuple(_shortened(line, 1) for line in shown.lines)) for shown in kept]
    return steps


def _working(answer: Answer) -> list[Step]:
    return [shown for shown in answer.derived.steps if shown.rule not in _RESTATING] or list(answer.derived.steps)


def _beyond_premises(setting: Sequence[Step]) -> Iterator[Step]:
    """What the model's steps say that its declarations do not."""
    for said in setting:
        if said.rule == "model.independent_variables":
            yield independence(said.lines, drawn=any(other.rule == "model.without_replacement" for other in setting))
        elif said.rule not in _RESTATING:
            yield said


def _recalling(steps: list[Step], previous: list[tuple[int, list[Step]]]) -> list[Step]:
    """The steps, with one in place of those that open the answer to an earlier question too."""

    def shared(others: list[Step]) -> int:
        same = takewhile(lambda pair: pair[0] == pair[1], zip(steps[:-1], others, strict=False))
        return max((count for count, (said, _) in enumerate(same, 1) if _has_result(said)), default=0)

    count, number = max(((shared(others), -number) for number, others in previous), default=(0, 0))
    if count < _FEWEST_RECALLED:
        return steps
    results = (_shortened(line, 0) for line in steps[count - 1].lines)
    return [step("render.as_before", *results, number=-number), *steps[count:]]


def _has_result(said: Step) -> bool:
    """Whether the step's lines stand without its sentence, which may name the case that they hold in."""
    return bool(said.lines) and not said.words and all(isinstance(line, Chain | Formula) for line in said.lines)


def _shortened(line: Line, opening: int) -> Line:
    """A chain with only its `opening` links and its last."""
    if not isinstance(line, Chain) or any(map(is_rounded, line.links[:-1])):
        return line
    return Chain(line.head, (*line.links[:opening], *line.links[opening:][-1:]))
