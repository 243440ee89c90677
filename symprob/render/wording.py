"""How a question is put, and how its answer is stated."""

from collections.abc import Sequence

import sympy as sp
from sympy.core.function import AppliedUndef

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Chain, Line, Step, step
from symprob.render.grids import answer_grid, stated_grid
from symprob.render.layout.numerals import in_decimals, is_long_fraction

_ASKED = {
    "independent": "render.ask_independent",
    "pmf": "render.ask_pmf",
    "distribution": "render.ask_distribution",
    "posterior": "render.ask_posterior",
    "likelihood": "render.ask_likelihood",
    "loglikelihood": "render.ask_loglikelihood",
    "MLE": "render.ask_MLE",
    "MAP": "render.ask_MAP",
    "MOM": "render.ask_MOM",
    "fisher": "render.ask_fisher",
    "plot": "render.ask_plot",
}


def _parts(question: Formula) -> tuple[str, tuple[Formula, ...], Formula | None]:
    """A question's name, its arguments and its condition."""
    if isinstance(question, f.Applied) and isinstance(question.name, f.Name):
        return question.name.name, question.arguments, question.given
    return "", (question,), None


def _subject(question: Formula) -> Formula:
    kind, arguments, given = _parts(question)
    if given is None or (given == f.phrase("model.data") and kind != "distribution"):
        return _joined(arguments)
    return f.phrase("render.given", subject=_joined(arguments), condition=given)


def _joined(names: Sequence[Formula]) -> Formula:
    """Names as a sentence lists them."""
    return f.phrase("render.list", others=f.listed(names[:-1]), last=names[-1]) if names[1:] else f.listed(names)


def tabled(premise: Formula) -> Step | None:
    """The sentence and the table of a declaration that gives a table."""
    if isinstance(premise, f.Relation) and premise.signs == ("~",) and (table := stated_grid(*premise.sides)):
        return step("render.declare_table", table, names=premise.sides[0])
    return None


def independence(declarations: Sequence[Line], *, drawn: bool) -> Step:
    """The sentence that says what is independent. Variables that are `drawn` from an urn, or joint, are not."""
    sides = [line.sides[0] for line in declarations if isinstance(line, f.Relation) and line.signs == ("~",)]
    if drawn or len(sides) < len(declarations) or not all(isinstance(s, f.Listed) and not s.brackets for s in sides):
        return step("render.independent_parts")
    names = [name for side in sides if isinstance(side, f.Listed) for name in side.items]
    return step("render.independent_variables", names=f.listed(names) if f.Dots() in names else _joined(names))


def asked(question: Formula) -> Step:
    """The sentence that asks a question."""
    kind, _, _ = _parts(question)
    return step(_ASKED[kind], subject=_subject(question)) if kind in _ASKED else step("render.ask", subject=question)


def concluded(answer: Answer, question: Formula, digits: int) -> Line | Step:
    """The line, or the sentence, that states an answer."""
    value, (kind, arguments, given) = answer.derived.value, _parts(question)
    if kind == "independent" and value in (sp.true, sp.false):
        return step("render.are_independent" if value else "render.are_dependent", subject=_subject(question))
    if isinstance(value, sp.Dict) and kind:
        return answer_grid(value, arguments)
    if isinstance(value, AppliedUndef):
        subject = f.listed(arguments, "()" if arguments[1:] else "")
        return f.relation(subject, "~", value) if given is None else f.relation(subject, "|", given, "~", value)
    if kind in ("distribution", "posterior"):
        return step("render.law", f.show(value), subject=_subject(question))
    if isinstance(value, sp.Set):
        return f.relation(answer.head, "in", value)
    exact = f.quotient(value.p, value.q) if is_long_fraction(value) else f.show(value)
    return Chain(answer.head, (exact, *in_decimals(value, digits)))
