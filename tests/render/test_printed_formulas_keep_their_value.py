"""A printed formula, read by the usual rules, has the value of the one that was printed."""

import operator
import re

import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy.parsing.sympy_parser import (
    convert_xor,
    implicit_multiplication,
    parse_expr,
    rationalize,
    standard_transformations,
)

from symprob.derivation.formula import function, show
from symprob.exact.special_functions import standard_normal_cdf
from symprob.render.latex import math
from symprob.render.latex_math import box_latex
from symprob.render.text import inline
from symprob.render.typeset.boxes import row
from symprob.render.typeset.line_breaking import Room, break_lines
from symprob.render.typeset.typesetter import Typesetter

x, p = sp.symbols("x p")
POINT = {x: sp.Rational(7, 5), p: sp.Rational(3, 11)}
NAMES = {"x": x, "p": p, "e": sp.E, "π": sp.pi, "ln": sp.log, "Φ": standard_normal_cdf}
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
FUNCTIONS = {"sqrt": sp.sqrt, "log": sp.log, "exp": sp.exp, "Phi": standard_normal_cdf}


def read_text(text):
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda power: f"^({power[0].translate(SUPERSCRIPTS)})", text)
    text = re.sub(r"√(\d+|\w)", r"√(\1)", text)
    # A logarithm without brackets takes in all the factors that are written against it.
    text = re.sub(r"ln ([\dxpeπ](?:(?!exp)[\dxpeπ ^])*)", r"ln(\1)", text)
    text = " ".join(re.findall(r"exp|ln|[\d.]+|\S", text)).translate(str.maketrans({"−": "-", "×": "*", "·": "*"}))
    # So does a slash.
    assert not re.search(r"/ (\d+|\w) [\w(√]", re.sub("Φ|ln|exp", "", text))
    rules = (*standard_transformations, implicit_multiplication, convert_xor, rationalize)
    return parse_expr(
        text.replace("√", "sqrt").replace("Φ", "Phi"), NAMES | {"Phi": sp.Lambda(x, NAMES["Φ"](x))}, rules
    )


def read_latex(latex):
    latex = latex.replace("{-}", "-")
    for old, new in {
        "left": "",
        "right": "",
        "bigg": "",
        "big": "",
        "tfrac": r"\frac",
        "dfrac": r"\frac",
        ",": " ",
        "pi": "π",
        "Phi": "Φ",
        "sqrt": "√",
    }.items():
        latex = latex.replace("\\" + old, new)
    latex = latex.replace(r"\times", "×").replace(r"\cdot", "·").replace(r"\ln (", "ln(")
    assert not re.search(r"(?<![\d}])\d+ *\\frac\{\d+\}\{\d+\}", latex), "reads as a mixed number"
    # Each turn reads one level of braces. Any that are left fail the test.
    for _ in range(latex.count("{")):
        latex = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", latex)
        latex = re.sub(r"(?<!frac)(?<!\})\{([^{}]*)\}(?!\{)", r"(\1)", latex)
    return read_text(latex.replace("\\", ""))


def joined(parts):
    def binary(operation):
        return st.tuples(parts, parts).map(lambda pair: tuple(map(operation, *pair)))

    def called(name):
        return parts.map(lambda part: (function(name, part[0]), FUNCTIONS[name](part[1])))

    def raised(exponent):
        return parts.map(lambda part: (part[0] ** exponent, part[1] ** exponent))

    return st.one_of(
        *map(binary, [operator.add, operator.sub, operator.mul, operator.mul, operator.truediv]),
        st.sampled_from(list(FUNCTIONS)).flatmap(called),
        st.sampled_from([2, 3, -1, -2, sp.Rational(3, 2), x, 1 - p, -x]).flatmap(raised),
        parts.map(lambda part: (-part[0], -part[1])),
        parts.map(lambda part: (show(part[1]), part[1])),
        parts.map(lambda part: (show(sp.factor(part[1])), part[1])),
    )


LEAVES = [
    x,
    p,
    1 - p,
    p - 1,
    x - 1,
    sp.pi,
    sp.sqrt(2 * sp.pi),
    *map(sp.S, ["1", "2", "12", "-3", "1/2", "-2/3", "3/4-sqrt(5)/2"]),
]
FORMULAS = st.recursive(st.sampled_from([(show(leaf), leaf) for leaf in LEAVES]), joined, max_leaves=7)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(FORMULAS)
def test_printed_formulas_are_true(pair):
    written, value = pair
    wanted = value.evalf(30, subs=POINT)
    assume(wanted.is_real and abs(wanted) < 1e9 and not re.search("[i∞]", inline(written) + inline(value)))
    narrow = Room(6)
    for formula in (written, show(value)):
        lines = break_lines(Typesetter(room=narrow).box(formula), narrow)
        for read in (read_text(inline(formula)), read_latex(math(formula)), read_latex(box_latex(row(*lines)))):
            assert abs(read.evalf(30, subs=POINT) - wanted) < 1e-15, (inline(formula), math(formula))
