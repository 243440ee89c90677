"""How a question is put, and how its answer is stated."""

from collections.abc import Sequence

import sympy as sp
from sympy.core.function import AppliedUndef

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Chain, Line, Step, chain, step
from symprob.exact.roots import Root
from symprob.families.custom import CDF, ByFormula
from symprob.render.document import Options
from symprob.render.grids import answer_grid, stated_grid
from symprob.render.layout.numerals import by_its_ends, in_decimals, is_long
from symprob.render.layout.values import laid_out
from symprob.render.typeset.laws import FORMULA_LAWS

_NOUNS = {
    "pmf": "render.the_pmf",
    "median": "render.the_median",
    "distribution": "render.the_distribution",
    "posterior": "render.the_posterior",
    "likelihood": "render.the_likelihood",
    "loglikelihood": "render.the_loglikelihood",
    "MLE": "render.the_MLE",
    "MAP": "render.the_MAP",
    "MOM": "render.the_MOM",
    "fisher": "render.the_fisher",
}
_FORMULA_LAWS = {"Density": "render.declare_density", "Mass": "render.declare_mass", "CDF": "render.declare_cdf"}
_FOUND_LAWS = {"Density": "render.has_density", "Mass": "render.has_mass", "CDF": "render.has_cdf"}
_LETTERS = {"likelihood": "L", "loglikelihood": "ell", "fisher": "I"}
_ESTIMATES = ("MLE", "MAP", "MOM")
_LONGEST_EQUATION = 40
_DATA = f.phrase("model.data")


def _parts(question: Formula) -> tuple[str, tuple[Formula, ...], Formula | None]:
    """A question's name, its arguments and its condition."""
    if isinstance(question, f.Applied) and isinstance(question.name, f.Name) and question.arguments:
        return question.name.name, question.arguments, question.given
    return "", (question,), None


def _subject(question: Formula) -> Formula:
    kind, arguments, given = _parts(question)
    if given is None or (given == _DATA and kind not in ("distribution", "pmf", "quantile", "median")):
        return _joined(arguments)
    return f.phrase("render.given", subject=_joined(arguments), condition=given)


def _joined(names: Sequence[Formula]) -> Formula:
    """Names as a sentence lists them."""
    # The inner list is wrapped so that it keeps its commas.
    others = f.listed([f.listed(names[:-1])])
    return f.phrase("render.list", others=others, last=names[-1]) if names[1:] else f.listed(names)


def in_words(premise: Formula, *, observed: bool) -> Step | None:
    """A premise as a sentence, unless it is best left as a formula."""
    premise = premise.items[0] if isinstance(premise, f.Listed) and len(premise.items) == 1 else premise
    if isinstance(premise, f.Phrase) and premise.key.startswith("worksheet."):
        return Step(premise.key, (), dict(premise.words))
    if isinstance(premise, f.Relation) and premise.signs == (":",) and observed:
        variable, data = premise.sides
        if table := stated_grid(variable, data, f.phrase("render.frequency")):
            return step("render.sample_counts", table, variable=variable)
        return step("render.sample", variable=variable, data=data)
    return _declared(*premise.sides) if isinstance(premise, f.Relation) and premise.signs == ("~",) else None


def _declared(names: Formula, law: Formula) -> Step | None:
    copies = isinstance(names, f.Listed) and not names.brackets and len(names.items) > 1
    subject = f.phrase("render.each", names=names) if copies else names
    if table := stated_grid(f.phrase("render.value") if copies else names, law, f.Name("P")):
        return step("render.declare_table", table, names=subject)
    if isinstance(law, f.Listed) and not any(isinstance(item, f.Relation) for item in law.items):
        return step("render.declare_uniform", names=subject, values=law)
    kind, arguments, _ = _parts(law)
    if kind == "Draw" and isinstance(arguments[0], f.Listed):
        return step("render.declare_drawn", names=names, urn=arguments[0])
    if kind == "Uniform" and isinstance(names, f.Listed) and names.brackets:
        region = f.listed([f.relation(arguments[0], ":", f.Logic("comma", arguments[1:]))], "{}")
        return step("render.declare_region", names=names, region=region)
    return step(_FORMULA_LAWS[kind], law, names=subject) if kind in _FORMULA_LAWS and arguments[1:] else None


def referred(question: Formula, number: int) -> Step:
    """The answer that is the table in a step."""
    return step("render.table_above", subject=_noun(question), number=number)


def independence(declarations: Sequence[Line], *, drawn: bool) -> Step:
    """The sentence that says what is independent. Variables that are `drawn` from an urn, or joint, are not."""
    sides = [line.sides[0] for line in declarations if isinstance(line, f.Relation) and line.signs == ("~",)]
    if drawn or len(sides) < len(declarations) or not all(isinstance(s, f.Listed) and not s.brackets for s in sides):
        return step("render.independent_parts")
    names = [name for side in sides if isinstance(side, f.Listed) for name in side.items]
    return step("render.independent_variables", names=f.listed(names) if f.Dots() in names else _joined(names))


def _noun(question: Formula) -> Formula:
    kind, arguments, given = _parts(question)
    if kind == "quantile" and arguments[1:]:
        subject = _subject(f.applied(kind, arguments[0], given=given))
        return f.phrase("render.the_quantile", subject=subject, level=arguments[1])
    if kind == "pmf" and arguments[1:]:
        return f.phrase("render.the_joint_pmf", subject=_subject(question))
    return f.phrase(_NOUNS[kind], subject=_subject(question)) if kind in _NOUNS else question


def asked(question: Formula) -> Step:
    """The sentence that asks a question."""
    kind, (first, *_), _ = _parts(question)
    if kind == "independent":
        return step("render.ask_independent", subject=_subject(question))
    return (
        step("render.ask_plot", subject=_noun(first)) if kind == "plot" else step("render.ask", subject=_noun(question))
    )


def _head(question: Formula) -> Formula:
    """The left side of an answer, in a book's letters: L(θ), and a hat for an estimate."""
    kind, arguments, given = _parts(question)
    if kind in _LETTERS:
        return f.applied(_LETTERS[kind], *arguments)
    if kind not in _ESTIMATES or (kind == "MAP" and given not in (None, _DATA)):
        return question
    names = [laid_out(argument) if isinstance(argument, f.Value) else argument for argument in arguments]
    hats = [f.Name(name.name, f.Text(kind), "hat") for name in names if isinstance(name, f.Name) and not name.index]
    return f.listed(hats, "()" if hats[1:] else "") if len(hats) == len(names) else f.applied(kind, *arguments)


def concluded(answer: Answer, question: Formula, options: Options) -> Line | Step:
    """The line, or the sentence, that states an answer."""
    value, (kind, arguments, given) = answer.derived.value, _parts(question)
    if kind == "independent" and value in (sp.true, sp.false):
        return step("render.are_independent" if value else "render.are_dependent", subject=_subject(question))
    if kind == "independent":
        return step("render.independent_when", subject=_subject(question), condition=value)
    if isinstance(value, sp.Dict) and kind:
        return answer_grid(value, arguments)
    if isinstance(value, AppliedUndef):
        subject = f.listed(arguments, "()" if arguments[1:] else "")
        law = answer.law.with_parameters(value.args) if answer.law else value
        return f.relation(subject, "~", law) if given is None else f.relation(subject, "|", given, "~", law)
    if isinstance(answer.law, ByFormula):
        form = "CDF" if isinstance(answer.law, CDF) else "Mass" if answer.law.discrete else "Density"
        subject = _subject(f.applied("distribution", *arguments, given=given))
        letter = "pi" if kind == "posterior" and form != "CDF" else FORMULA_LAWS[form]
        head = f.applied(letter, *answer.law.variables, given=given)
        return step(_FOUND_LAWS[form], chain(head, value), subject=subject)
    if isinstance(value, sp.Set):
        return f.relation(_head(question), "in", value)
    exact = by_its_ends(value) if is_long(value) else f.show(value)
    decimals = in_decimals(value, options.digits)
    # The steps have just stated these equations.
    too_long = options.steps != "none" and any(
        sp.count_ops(root.equations) > _LONGEST_EQUATION for root in value.atoms(Root)
    )
    return Chain(_head(question), tuple(decimals) if decimals and too_long else (exact, *decimals))
