"""What is said of the model just before a question: independence, conventions and standard symbols, each once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Applied, Name, Relation
from symprob.derivation.steps import Role, Step, step
from symprob.families.half_line import Exponential
from symprob.model.named_answers import answers_in
from symprob.model.opening_steps import convention_steps, independence_steps
from symprob.model.parameter_ranges import branch_laws
from symprob.model.problem import Claim
from symprob.render.document import Block, Premise, Result


def has_premises(earlier: Sequence[Block]) -> bool:
    """Whether the question is part of a worksheet, whose own lines state its model."""
    return any(isinstance(block, Premise) for block in earlier)


def model_statement(answer: Answer | None, earlier: Sequence[Block], *, with_working: bool) -> list[Step]:
    """The model as far as it has not been stated. Only `with_working` are the steps searched for remarks on it."""
    answers = [block.answer for block in earlier if isinstance(block, Result)]
    if has_premises(earlier):
        said = list(_beyond_declarations(earlier))
        if with_working and _has_unexplained_rate(answer) and not any(map(_has_unexplained_rate, answers)):
            said.append(step(Exponential.convention))
    else:
        said = [] if answers and _setting(answers[-1]) == _setting(answer) else _setting(answer)
    remarks = _remarks(answer, with_working)
    known = [*said, *(old for other in answers for old in _remarks(other, with_working))] if remarks else []
    return said + list(_joined(remark for remark in remarks if remark not in known))


def _has_unexplained_rate(answer: Answer | None) -> bool:
    """Whether the working has an exponential law by its rate, though the model has them only by their means."""
    if answer is None or not isinstance(claim := answer.claim, Claim):
        return False
    laws = [law for law in branch_laws(claim.problem.variables(*claim.targets)) if isinstance(law, Exponential)]
    if not laws or not all(law.spelt for law in laws):
        return False
    nodes = (node for said in answer.derived.steps for formula in said.formulas for node in formula.walk())
    written = (node for node in nodes if isinstance(node, Applied) and node.name == Name("Exponential"))
    return any(not isinstance(law.arguments[0], Relation) for law in written)


def _joined(remarks: Iterable[Step]) -> Iterator[Step]:
    """The remarks, with successive formulas that have the same sentence under one copy of it."""
    for opening, run in groupby(remarks, lambda remark: replace(remark, lines=())):
        yield replace(opening, lines=tuple(line for remark in run for line in remark.lines))


def _setting(answer: Answer | None) -> list[Step]:
    return [] if answer is None else list(answer.setting())


def _remarks(answer: Answer | None, with_working: bool) -> list[Step]:
    steps = answer.steps if answer is not None and with_working else _setting(answer)
    return [said for said in steps if said.role is Role.REMARK]


def _beyond_declarations(earlier: Sequence[Block]) -> Iterator[Step]:
    """What the declarations since the last question leave unsaid."""
    asked = max((place for place, block in enumerate(earlier) if isinstance(block, Result)), default=0)
    before, now = (
        next((block for block in reversed(blocks) if isinstance(block, Premise)), Premise("", None))
        for blocks in (earlier[:asked], earlier)
    )
    if len(now.variables) > len(before.variables):
        known = _unsaid(before)
        yield from (said for said in _unsaid(now) if said not in known)


def _unsaid(premise: Premise) -> list[Step]:
    """The independence of the variables that have been declared, if it matters, and their laws' conventions."""
    variables = premise.variables
    # A count of trials whose chance is an earlier answer is the next part of a story, not a separate variable.
    separate = variables[:-1] if answers_in(filter(None, (v.law.written for v in variables[-1:]))) else variables
    return [*(() if premise.apart else independence_steps(separate)), *convention_steps(variables)]
