"""How a declaration, a definition or an observation is put in words."""

from functools import reduce

from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Step, step
from symprob.render.counts import definition_in_words
from symprob.render.probability_tables import (
    conditional_grid,
    recursion_table,
    stated_grid,
)
from symprob.render.text import inline
from symprob.render.typeset.law_notation import keyword_and_value

_FORMULA_LAWS = {
    "Density": "render.declare_density",
    "Mass": "render.declare_mass",
    "CDF": "render.declare_cdf",
    "Improper": "render.declare_improper",
}
_GAMMA_SIZES = {"rate": "render.with_rate", "scale": "render.with_scale"}
_UNNAMED_LAWS = {
    ("mean",): "moment_facts.with_mean",
    ("variance",): "moment_facts.with_variance",
    ("mean", "variance"): "moment_facts.with_both",
}


def call_parts(call: Formula) -> tuple[str, tuple[Formula, ...], Formula | None]:
    """A question's or a law's name, its arguments and its condition."""
    if isinstance(call, f.Applied) and isinstance(call.name, f.Name) and call.arguments:
        return call.name.name, call.arguments, call.given
    return "", (call,), None


def in_words(premise: Formula, *, observed: bool) -> Step | None:
    """A premise as a sentence, unless it is best left as a formula."""
    premise = premise.items[0] if isinstance(premise, f.Listed) and len(premise.items) == 1 else premise
    if isinstance(premise, f.Listed) and (rule := recursion_table(premise)):
        return rule
    if isinstance(premise, f.WholeSentence):
        words = dict(premise.words)
        displayed = words.pop("displayed", None)
        return Step(premise.key, displayed.items if isinstance(displayed, f.Listed) else (), words)
    if isinstance(premise, f.Relation) and premise.signs == (":",) and observed:
        variable, data = premise.sides
        if table := stated_grid(variable, data, f.phrase("render.frequency")):
            return step("render.sample_counts", table, variable=variable)
        return step("render.summary" if isinstance(data, f.Phrase) else "render.sample", variable=variable, data=data)
    if isinstance(premise, f.Relation) and premise.signs == ("=",) and isinstance(premise.sides[0], f.Name):
        return None if observed else _frequencies(*premise.sides) or definition_in_words(*premise.sides)
    if isinstance(premise, f.Relation) and premise.signs == ("|", "~"):
        return _declared_given(*premise.sides)
    return _declared(*premise.sides) if isinstance(premise, f.Relation) and premise.signs == ("~",) else None


def _frequencies(name: Formula, value: Formula) -> Step | None:
    table = stated_grid(name, value, f.phrase("render.frequency"))
    is_counted = table and all(len(row) == 2 and inline(row[1]).isdecimal() for row in table.rows)
    return step("descriptive.frequencies", table, x=name) if table and is_counted else None


def _declared_given(names: Formula, given: Formula, law: Formula) -> Step | None:
    kind, arguments, _ = call_parts(law)
    if kind == "Exponential" and not any(isinstance(node, f.CaseList) for node in law.walk()):
        keyword, mean = keyword_and_value(arguments[0])
        said = step("render.declare_conditional_exponential", names=names, given=given, mean=mean)
        return said if keyword == "mean" else None
    return step("render.declare_conditional_density", law, names=names, given=given) if kind == "Density" else None


def _declared(names: Formula, law: Formula) -> Step | None:
    copies = isinstance(names, f.Listed) and not names.brackets and len(names.items) > 1
    subject = f.phrase("render.each", names=names) if copies else names
    are_several = copies or any(isinstance(node, f.Dots) for node in names.walk())
    if table := stated_grid(f.phrase("render.value") if are_several else names, law, f.Name("P")):
        return step("render.declare_table", table, names=subject)
    if table := conditional_grid(law):
        return step("render.declare_conditional_table", table, names=subject)
    if isinstance(law, f.Listed) and not any(isinstance(item, f.Relation) for item in law.items):
        return step("render.declare_uniform", names=subject, values=law)
    if urn := _urns_by_case(law):
        is_single = not are_several and getattr(names, "index", None) is None
        if isinstance(urn, f.CaseList):
            return step(
                "render.declare_one_draw_by_case" if is_single else "render.declare_drawn_by_case", urn, names=names
            )
        return step("render.declare_one_draw" if is_single else "render.declare_drawn", names=names, urn=urn)
    return _declared_by_name(names, subject, law, copies=copies)


def _declared_by_name(names: Formula, subject: Formula, law: Formula, *, copies: bool) -> Step | None:
    kind, arguments, _ = call_parts(law)
    if kind == "Improper" and not copies and not isinstance(arguments[0], f.Listed):
        # A prior is written in its parameter's own letter.
        law = f.with_node_replaced(law, arguments[0], names)
    if kind == "Any":
        stated = {moment.sides[0].name: moment.sides[1] for moment in arguments}  # type: ignore[attr-defined]
        is_sequence = copies or any(isinstance(node, f.Dots) for node in names.walk())
        owner = f.phrase("moment_facts.alike", names=names) if is_sequence else names
        return step(_UNNAMED_LAWS[tuple(stated)], names=owner, **stated)
    if kind == "Exponential" and (given := keyword_and_value(arguments[0]))[0] == "mean":
        return step("render.declare_exponential", names=subject, mean=given[1])
    if kind == "Gamma" and (named := dict(map(keyword_and_value, arguments))).keys() & _GAMMA_SIZES:
        size = next(f.phrase(key, value=named[word]) for word, key in _GAMMA_SIZES.items() if word in named)
        return step("render.declare_gamma", names=subject, shape=named.get("shape") or named[""], size=size)
    if kind == "Die" and (faces := inline(arguments[0])).isdecimal() and int(faces) > 3:
        values = range(1, int(faces) + 1) if int(faces) < 6 else [1, 2, f.Dots(), *arguments]
        return step("render.declare_uniform", names=subject, values=f.listed(values, "{}"))
    if kind == "Uniform" and isinstance(names, f.Listed) and names.brackets:
        region = f.listed([f.relation(arguments[0], ":", f.Logic("comma", arguments[1:]))], "{}")
        return step("render.declare_region", names=names, region=region)
    return step(_FORMULA_LAWS[kind], law, names=subject) if kind in _FORMULA_LAWS and arguments[1:] else None


def _urns_by_case(law: Formula) -> Formula | None:
    """A choice between urns, with each in words; None for any other law."""
    match law:
        case f.Applied(f.Name("Draw"), (f.Listed() as urn,)):
            return _urn_in_words(urn)
        case f.CaseList(cases):
            urns = [(words, case) for inner, case in cases if (words := _urns_by_case(inner))]
            return f.CaseList(tuple(urns)) if len(urns) == len(cases) else None
    return None


def _urn_in_words(urn: f.Listed) -> Formula:
    """The size and the contents of an urn that is written with a number for each kind; any other as it is."""
    entries = [entry.sides for entry in urn.items if isinstance(entry, f.Relation)]
    counts = [inline(count) for _, count in entries]
    if len(entries) < len(urn.items):
        return urn
    are_labels = any(letter.isalpha() for value, _ in entries for letter in inline(value))
    wording = "render.urn_kind" if are_labels else "render.urn_number"
    kinds = (f.phrase(wording, value=value, count=count) for value, count in entries)
    contents = reduce(lambda others, last: f.phrase("render.urn_kinds", others=others, last=last), kinds)
    if not all(map(str.isdecimal, counts)):
        return f.phrase("render.urn_of_any_size", kinds=contents)
    return f.phrase("render.urn", size=sum(map(int, counts)), kinds=contents)
