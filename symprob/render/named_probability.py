"""A trial's probability that is read from the normal table, which a book calls p and does not carry along whole."""

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Applied, Formula, Name, Value, filled_in, rounded_decimal, with_node_replaced
from symprob.derivation.steps import Chain, Line, Role, Step, chain, step, therefore
from symprob.render.result_names import names_in

_P = sp.Symbol("p")
_LAWS_OF_TRIALS = (Name("Binomial"), Name("Geometric"), Name("NegativeBinomial"))


def with_probability_named(steps: Sequence[Step], answer: Answer, digits: int) -> list[Step]:
    """The steps, in terms of p from the first that has a law of trials with such a probability."""
    place, chance = next(((place, x) for place, said in enumerate(steps) for x in _chances(said)), (0, None))
    if chance is None or _P.name in names_in([answer.head, *(part for said in steps for part in said.formulas)]):
        return list(steps)
    decimal = rounded_decimal(chance, digits)
    lines = (line for said in steps[:place] for line in said.lines if isinstance(line, Chain))
    meaning = next((line.head for line in lines if line.links[-1:] == (Value(chance),)), chance)
    naming = step("render.name_probability", chain(_P, meaning, decimal), role=Role.NOTATION)
    named = [*steps[:place], naming, *(_step_in_terms_of(chance, said) for said in steps[place:])]
    before, last = named[:-1], named[-1]
    value = answer.derived.value
    match steps[-1].lines[-1:], last.lines[-1:]:
        case (Chain(_, (*_, Value(whole))),), (Chain(head, (*links, Value(short) as end)),):
            if whole == value and short.free_symbols == {_P}:
                result = rounded_decimal(value, digits)
                line = chain(head, *links, end, filled_in(short, {_P: decimal}), result)
                conclusion = replace(therefore(chain(head, result)), role=Role.ANSWER)
                return [*before, replace(last, lines=(*last.lines[:-1], line)), conclusion]
    return named


def _chances(said: Step) -> list[sp.Expr]:
    """The probabilities, in the step's laws of trials, that are sums of values of Φ."""
    nodes = (node for formula in said.formulas for node in formula.walk())
    parameters = (node.arguments[-1] for node in nodes if isinstance(node, Applied) and node.name in _LAWS_OF_TRIALS)
    numbers = (part.value for part in parameters if isinstance(part, Value) and part.value.is_number)
    return [x for x in numbers if x.has(sp.erf) and all(map(x.coeff, x.atoms(sp.erf))) and not x.has(sp.erfinv)]


def _step_in_terms_of(chance: sp.Expr, said: Step) -> Step:
    def rewritten(line: Line) -> Line:
        if isinstance(line, Chain):
            return Chain(line.head, tuple(_in_terms_of(chance, link) for link in line.links))
        return _in_terms_of(chance, line) if isinstance(line, Formula) else line

    words = {name: _in_terms_of(chance, word) for name, word in said.words.items()}
    return replace(said, lines=tuple(map(rewritten, said.lines)), words=words)


def _in_terms_of(chance: sp.Expr, formula: Formula) -> Formula:
    """One value of Φ is put as p less the rest, wherever that leaves no other."""
    height = next(sp.ordered(chance.atoms(sp.erf)))
    for node in formula.walk():
        if isinstance(node, Value) and node.value.has(height) and not node.names:
            short = node.value.xreplace({height: height + (_P - chance) / chance.coeff(height)})
            if not short.has(sp.erf):
                formula = with_node_replaced(formula, node, Value(sp.factor_terms(short)))
    return formula
