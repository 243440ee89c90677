"""A variable whose generating function is no standard one, but is a product or a weighted sum of those."""

import sympy as sp

from symprob.derivation.formula import Formula, Name, WholeSentence, listed, relation
from symprob.exact.logic import compare
from symprob.families.distribution import Distribution
from symprob.families.generating_functions import independent_summands, law_with_mgf, mixed_laws
from symprob.families.listed_laws import Switch, Table
from symprob.model.declarations import declare, name_quantity
from symprob.model.evidence import Evidence
from symprob.model.facts import Unknown
from symprob.model.quantities import Quantity, comparison_event, quantity
from symprob.worksheet.expressions import Reader
from symprob.worksheet.generating_functions import ARGUMENT, read_as_mgf, stated_function
from symprob.worksheet.statements.premises import add_evidence, state_fact
from symprob.worksheet.syntax.parser import Node


def declare_by_parts(read: Reader, name: str, law: Node) -> Formula | None:
    """The sentence that declares it; None if the function is a single law's, or its parts are not known."""
    mgf, equation = read_as_mgf(read, *law.children, owner=Name(name))
    total = mgf.xreplace({ARGUMENT: sp.S.Zero})
    if law_with_mgf(mgf, ARGUMENT) or not (total == 1 or total.has(Unknown)):
        return None
    words = {"names": Name(name), "equation": equation}
    if summed := independent_summands(mgf, ARGUMENT):
        shift, summands = summed
        if law.children[0] == "PGF" and mgf.free_symbols == {ARGUMENT}:
            for _, part in summands:
                part.function_of_sum = Name(name), stated_function(mgf, *law.children[:2])
        parts = [_declared(read, name, index, part) for index, (_, part) in enumerate(summands, 1)]
        value = quantity(sp.Add(shift, *(scale * x.expression for (scale, _), x in zip(summands, parts, strict=True))))
        laws = listed(relation(x, "~", x.expression.law) for x in parts)
        key = "worksheet.generating_sum" if parts[1:] else "worksheet.generating_linear"
        sentence = WholeSentence.of(key, **words, total=relation(Name(name), "=", value), laws=laws)
        read.scope.bind(name, name_quantity((name, None), value))
    elif mixed := mixed_laws(mgf / total, ARGUMENT):
        weights = {index: weight for index, (weight, _) in enumerate(mixed, 1)}
        case, chosen = _declared(read, "J", None, Table(weights)), mixed[-1][1]
        for index, (_, part) in reversed(list(enumerate(mixed[:-1], 1))):
            chosen = Switch(compare(case.expression, "==", index), part, chosen)
        read.scope.bind(name, _declared(read, name, None, chosen))
        cases, given = relation(case, "~", case.expression.law), relation(Name(name), "~", chosen)
        sentence = WholeSentence.of("worksheet.generating_mixture", **words, cases=cases, law=given)
    else:
        return None
    if total == 1:
        return sentence
    state_fact(comparison_event([quantity(total), quantity(1)], ["=="]), read.scope)
    return WholeSentence.of("worksheet.generating_constant", sentence=sentence, total=relation(total, "=", sp.S.One))


def _declared(read: Reader, stem: str, index: int | None, law: Distribution) -> Quantity:
    (variable,) = declare([(stem, index)], law)
    add_evidence(read.scope, Evidence(declared=(variable.expression,)))
    return variable
