"""What was settled while a question was being typed, and so is missing from its claim."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import sympy as sp
from sympy.core.relational import Relational

from symprob.checking.claims import against_model
from symprob.checking.effort import Effort
from symprob.checking.reading import read
from symprob.checking.verdict import Verdict, refuted
from symprob.derivation.answer import Answer, Combination
from symprob.derivation.formula import Defined, Formula, Relation, show
from symprob.exact.logic import all_of
from symprob.model.problem import Problem, Question
from symprob.model.setting import spellings
from symprob.model.variables import ancestry, variables_in


def _spelt(formulas: Iterable[Formula]) -> Iterator[Defined]:
    """The spellings in the formulas and in the definitions that they use, those of answers among them."""
    formulas = list(formulas)
    definitions = [node.definition for node in spellings(formulas) if node.definition]
    return (node for formula in (*formulas, *definitions) for node in formula.walk() if isinstance(node, Defined))


def answers_used(answer: Answer) -> Iterator[Answer]:
    """Each earlier answer that stands in the question, in its laws or among its operands, and those that they use."""
    pending, seen = [answer], {id(answer)}
    while pending:
        user = pending.pop()
        if isinstance(claim := user.claim, Combination):
            formulas = [*map(show, claim.operands)]
        else:
            variables = claim.problem.variables(*claim.targets) if isinstance(claim, Question) else []
            formulas = [user.head, *{id(variable.law): variable.law.written for variable in variables}.values()]
        for node in _spelt(formulas):
            if node.answer is not None and id(node.answer) not in seen:
                seen.add(id(node.answer))
                pending.append(node.answer)
                yield node.answer


def fault_in_comparisons(head: Formula, question: Question, effort: Effort) -> Verdict | None:
    """The refutation of a comparison with a random quantity that was taken to be certain, or to be impossible."""
    for node in _spelt([head]):
        if not (isinstance(node.name, Relation) and node.value in (sp.true, sp.false)):
            continue
        event = _as_typed(node.name)
        variables = ancestry(variables_in(event))
        if variables and event.free_symbols.union(*(v.law.free_symbols for v in variables)) <= set(variables):
            certainty = replace(question, kind="P", targets=(event,), points=(), problem=Problem(), met=(), checked=())
            verdict = against_model(certainty, sp.S.One if node.value else sp.S.Zero, effort)
            if verdict.status == "refuted":
                return refuted("checking.wrong_comparison", event=node.name, reason=verdict.reason)
    return None


def _as_typed(relation: Relation) -> sp.Basic:
    """A chain of inequalities with nothing decided; true if it cannot be read."""
    sides = [*map(read, relation.sides)]
    if None in sides or not set(relation.signs) <= {"<", "<=", ">", ">="}:
        return sp.true
    links = zip(sides, relation.signs, sides[1:], strict=False)
    return all_of(Relational(left, right, sign, evaluate=False) for left, sign, right in links)
