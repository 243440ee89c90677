"""Declaring a variable by its generating function: `X ~ MGF(t, formula)` or `X ~ PGF(s, formula)`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Listed,
    Name,
    Relation,
    WholeSentence,
    abridged,
    applied,
    listed,
    relation,
    total,
)
from symprob.derivation.steps import Role, step
from symprob.errors import Invalid, Unsolved
from symprob.exact.names import unused_name
from symprob.families.distribution import USUAL_LETTERS, Distribution, Family, GeneratingFunction
from symprob.families.generating_functions import law_with_mgf
from symprob.families.listed_laws import Table
from symprob.model.quantities import quantity
from symprob.thresholds.families import MOST_ENTRIES_SHOWN
from symprob.worksheet.arguments import local_symbols
from symprob.worksheet.syntax.parser import Node

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

GENERATING_FUNCTIONS = {"MGF": "M", "PGF": "G"}
"""The letter of each kind."""
ARGUMENT = sp.Dummy("t", real=True)


def is_generating_function(law: Node) -> bool:
    return bool(law.data == "law" and law.children[0] in GENERATING_FUNCTIONS)


def read_as_mgf(read: "Reader", name: str, *arguments: Node, owner: Formula | None = None) -> tuple[sp.Expr, Formula]:
    """The moment generating function in `ARGUMENT`, and its equation as typed, named after its `owner`."""
    if len(arguments) != 2 or arguments[0].data != "word":
        raise Invalid("families.usage", forms=f"{name}(t, formula)")
    inner = replace(read, symbols=True).with_locals(local_symbols([arguments[0]]))
    point, function = (quantity(inner.operand(argument)) for argument in arguments)
    mgf = function.number.xreplace({point.expression: sp.exp(ARGUMENT) if name == "PGF" else ARGUMENT})
    equation = relation(applied(Name(GENERATING_FUNCTIONS[name], owner), point), "=", function)
    if (at_zero := mgf.xreplace({ARGUMENT: sp.S.Zero})).is_Rational and at_zero != 1:
        raise Invalid("worksheet.generating_total", equation=equation, total=at_zero)
    return mgf, equation


def read_generating_function(
    read: "Reader", name: str, *arguments: Node, owner: Formula | None = None
) -> tuple[Distribution, Formula]:
    """The law, and the equation that gives its function."""
    mgf, equation = read_as_mgf(read, name, *arguments, owner=owner)
    if (law := law_with_mgf(mgf, ARGUMENT)) is None:
        raise Unsolved("worksheet.generating_unknown", equation=equation)
    if name == "PGF" or not isinstance(law, Family):
        law.generating_function = stated_function(mgf, name, arguments[0])
    else:
        standard = _standard_form(law, name, *local_symbols([arguments[0]]))
        rule = "worksheet.mgf_by_comparison" if standard else "worksheet.mgf_of_family"
        law.recognition = step(rule, role=Role.REFERENCE, **standard)
    return law, equation


def stated_function(mgf: sp.Expr, name: str, letter: Node) -> GeneratingFunction:
    """The function of the kind, and in the letter, that was typed."""
    point = sp.Dummy(*local_symbols([letter]), real=True)
    formula = mgf.xreplace({ARGUMENT: sp.log(point) if name == "PGF" else point})
    return GeneratingFunction(GENERATING_FUNCTIONS[name], point, formula)


def identification(read: "Reader", node: Node, names: Listed) -> Formula:
    """The sentence that states the function, and says which law it belongs to."""
    name = node.children[0]
    law, equation = read_generating_function(read, *node.children, owner=None if names.items[1:] else names)
    if isinstance(law, Table) and (stated := law.generating_function):
        return _expansion(law, stated, names, equation)
    if law.recognition:
        return WholeSentence.of("worksheet.mgf_stated", names=names, equation=equation)
    standard = _standard_form(law, name, *local_symbols([node.children[1]]))
    key = "worksheet.pgf_by_comparison" if standard else "worksheet.pgf_of_family"
    key = "worksheet.mgf_of_mass" if name == "MGF" else key
    return WholeSentence.of(key, names=names, equation=equation, law=relation(names, "~", law), **standard)


def _expansion(law: Table, stated: GeneratingFunction, names: Listed, equation: Formula) -> Formula:
    """The sentence that reads a table off the coefficients of its function."""
    is_pgf, point = stated.letter == "G", stated.point
    terms = [chance * (point**x if is_pgf else sp.exp(x * point)) for x, chance in law.outcomes()]
    if sp.Add(*terms) != stated.formula:
        assert isinstance(equation, Relation)
        equation = Relation((*equation.sides, total(abridged(terms, MOST_ENTRIES_SHOWN))), ("=", "="))
    if not is_pgf:
        return WholeSentence.of("worksheet.mgf_of_table", names=names, equation=equation)
    r = sp.Symbol(unused_name("rjn", {symbol.name for symbol in stated.formula.free_symbols}))
    return WholeSentence.of("worksheet.pgf_of_table", names=names, equation=equation, value=r, power=point**r)


def _standard_form(law: Distribution, name: str, letter: str) -> dict[str, Any]:
    """The law's family in letters, its function, and the values that the letters have here."""
    # A law in letters of its own is already in the standard form.
    if not isinstance(law, Family) or law.free_symbols or law.mgf(ARGUMENT) is None:
        return {}
    general = law.of(*(sp.Symbol(USUAL_LETTERS[parameter.name], positive=True) for parameter in law.declared))
    point = sp.Symbol(letter, positive=True)
    function = sp.S(general.mgf(sp.log(point) if name == "PGF" else point))
    near_zero = function.args[0].expr if isinstance(function, sp.Piecewise) else function
    values = (relation(a, "=", b) for a, b in zip(general.parameters, law.parameters, strict=True))
    return {"family": general, "form": near_zero, "values": listed(values)}
