"""Declaring a variable by its generating function: `X ~ MGF(t, formula)` or `X ~ PGF(s, formula)`."""

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from symprob.derivation.formula import Formula, WholeSentence, applied, relation
from symprob.errors import Invalid, Unsolved
from symprob.families.distribution import Distribution
from symprob.families.generating_functions import family_with_mgf, table_with_mgf
from symprob.families.listed_laws import Table
from symprob.model.quantities import quantity
from symprob.worksheet.arguments import local_symbols
from symprob.worksheet.syntax.parser import Node

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

GENERATING_FUNCTIONS = {"MGF": "M", "PGF": "G"}
"""The letter of each kind."""


def is_generating_function(law: Node) -> bool:
    return bool(law.data == "law" and law.children[0] in GENERATING_FUNCTIONS)


def read_generating_function(read: "Reader", name: str, *arguments: Node) -> tuple[Distribution, Formula]:
    """The law, and the equation that gives its function."""
    if len(arguments) != 2 or arguments[0].data != "word":
        raise Invalid("families.usage", forms=f"{name}(t, formula)")
    inner = replace(read, symbols=True).with_locals(local_symbols([arguments[0]]))
    point, function = (quantity(inner.operand(argument)) for argument in arguments)
    t = sp.Dummy(real=True)
    mgf = function.number.xreplace({point.expression: sp.exp(t) if name == "PGF" else t})
    equation = relation(applied(GENERATING_FUNCTIONS[name], point), "=", function)
    if (at_zero := mgf.xreplace({t: 0})).is_Rational and at_zero != 1:
        raise Invalid("worksheet.generating_total", equation=equation, total=at_zero)
    if (law := family_with_mgf(mgf, t) or table_with_mgf(mgf, t)) is None:
        raise Unsolved("worksheet.generating_unknown", equation=equation)
    return law, equation


def identification(read: "Reader", node: Node, names: Formula) -> Formula:
    """The sentence that states the function, and says which law it belongs to."""
    name = node.children[0]
    law, equation = read_generating_function(read, *node.children)
    key = {
        ("MGF", False): "worksheet.mgf_of_family",
        ("MGF", True): "worksheet.mgf_of_table",
        ("PGF", False): "worksheet.pgf_of_family",
        ("PGF", True): "worksheet.pgf_of_table",
    }[name, isinstance(law, Table)]
    return WholeSentence.of(key, names=names, equation=equation, law=relation(names, "~", law))
