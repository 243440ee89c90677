"""Typesetting named functions, such as ln x, n! and t_α(n), and sums, integrals, limits and derivatives."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from symprob.derivation import formula as f
from symprob.render.layout.number_style import NumberStyle
from symprob.render.typeset.boxes import (
    SPACE,
    Atom,
    Box,
    Fenced,
    Radical,
    Scripts,
    Stack,
    ems,
    first,
    is_tall,
    join_boxes,
    letters_in,
    row,
)
from symprob.render.typeset.letters import name_box
from symprob.render.typeset.precedence import Operand, Precedence

if TYPE_CHECKING:
    from symprob.render.typeset.typesetter import Typesetter

_FENCES = {"abs": "||", "floor": "⌊⌋", "ceil": "⌈⌉"}
_WITHOUT_BRACKETS = ("log", "ln", "sin", "cos", "tan", "asin", "acos", "atan")
_SPELLINGS = {
    "log": "ln",
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "asinh": "arsinh",
    "acosh": "arcosh",
    "atanh": "artanh",
    "gamma": "Γ",
    "uppergamma": "Γ",
    "lowergamma": "γ",
    "beta": "B",
    "digamma": "ψ",
    "indicator": "I",
    "LambertW": "W",
    "sign": "sgn",
}
# Functions whose first argument is a subscript.
_SUBSCRIPTED = {"besseli": "I", "besselj": "J", "besselk": "K", "bessely": "Y", "expint": "E", "polylog": "Li"}
# Tabulated quantiles, whose subscript is the probability above them.
_UPPER_POINTS = {"NormalPoint": "z", "StudentPoint": "t", "ChiSquaredPoint": "χ²", "FPoint": "F"}
_LARGE = {"sum": "∑", "product": "∏", "integral": "∫", "limit": "lim", "argmax": "arg max"}
_LARGE |= {"argmin": "arg min"}
_INDICES = "jklmrs"
_WIDEST_EXPONENT_EMS = 7
_SLASH = Atom("sign", "/")


def typeset_function(composer: "Typesetter", node: f.Function) -> Operand:
    """A function in its usual notation, or else as its name with brackets."""
    if node.name in _UPPER_POINTS or (node.name in ("Phi", "probit", "InverseBeta") and not composer.whole):
        # Statistical tables are read in decimals.
        composer = replace(composer, numbers=replace(composer.numbers, decimals=True))
    elif node.name == "gamma":
        composer = replace(composer, numbers=NumberStyle())
    arguments = [composer.resolved(argument) for argument in node.arguments]
    for notation in (_elementary, _special, _of_terms):
        if written := notation(composer, node.name, arguments):
            return written
    head = name_box(_SPELLINGS.get(node.name, node.name), upright=True)
    return _function_call(composer, head, arguments, bare=node.name in _WITHOUT_BRACKETS)


def _elementary(composer: "Typesetter", name: str, arguments: list[f.Formula]) -> Operand | None:
    """Roots, powers of e, factorials and the like."""
    small = composer.small
    match name, arguments:
        case "sqrt", [body]:
            root = Radical(composer.box(body))
            fits = composer.room.scaled(0.9).holds(root)
            return Operand(root, Precedence.POWER) if fits else composer.term(body ** f.quotient(1, 2))
        case "exp", [power] if ems(exponent := small.box(power)) <= _WIDEST_EXPONENT_EMS and not is_tall(exponent):
            return Operand(Atom("letter", "e")).raised(exponent)
        case _, [body] if name in _FENCES:
            return Operand(Fenced(_FENCES[name][0], composer.box(body), _FENCES[name][1]))
        case "factorial", [body]:
            return Operand(row(composer.term(body).within(Precedence.ATOM), Atom("sign", "!")), Precedence.POWER)
        case "binomial", [top, bottom]:
            return Operand(Stack(small.box(top), small.box(bottom), bar=False), Precedence.POWER)
        case "mod", [dividend, divisor]:
            left, right = (composer.term(side).within(Precedence.POWER) for side in (dividend, divisor))
            return Operand(row(left, Atom("operator", "mod"), right), Precedence.LOOSE)
        case "log", [body, base]:
            return _function_call(composer, Scripts(Atom("word", "log"), small.box(base)), [body], bare=True)
    return None


def _special(composer: "Typesetter", name: str, arguments: list[f.Formula]) -> Operand | None:
    """Quantiles and special functions, which have subscripts or superscripts."""
    small = composer.small
    match name, arguments:
        case "probit", [_]:
            return _function_call(composer, Scripts(name_box("Φ"), None, small.box(f.show(-1))), arguments)
        case _, [*freedoms, level] if name in _UPPER_POINTS:
            point = Scripts(name_box(_UPPER_POINTS[name]), small.box(level))
            return _function_call(composer, point, freedoms) if freedoms else Operand(point)
        case "InverseBeta", [a, b, level]:
            return _function_call(composer, Scripts(name_box("I"), small.box(level), small.box(f.show(-1))), [a, b])
        case "polygamma", [order, body]:
            primes: dict[f.Formula, Box | None] = {f.Numeral("0"): None, f.Numeral("1"): Atom("sign", "′")}
            mark = primes.get(order, Fenced("(", small.box(order), ")"))
            return _function_call(composer, Scripts(name_box("ψ"), None, mark) if mark else name_box("ψ"), [body])
        case "betainc_regularized" | "betainc", [a, b, f.Numeral("0"), end]:
            return _function_call(
                composer, Scripts(name_box("B" if name == "betainc" else "I"), small.box(end)), [a, b]
            )
        case "RisingFactorial", [start, length]:
            return Operand(Scripts(Fenced("(", composer.box(start), ")"), small.box(length)))
        case "harmonic", [count, order]:
            return Operand(Scripts(name_box("H"), small.box(count), Fenced("(", small.box(order), ")")))
        case "harmonic", [count]:
            return Operand(Scripts(name_box("H"), small.box(count)))
        case _, [order, body] if name in _SUBSCRIPTED:
            return _function_call(
                composer, Scripts(name_box(_SUBSCRIPTED[name], upright=True), small.box(order)), [body]
            )
    return None


def _of_terms(composer: "Typesetter", name: str, arguments: list[f.Formula]) -> Operand | None:
    """Order statistics, counts, sums and products."""
    small = composer.small
    match name, arguments:
        case "order_statistic", [terms, place]:
            return Operand(Scripts(Fenced("(", composer.box(terms), ")"), Fenced("(", small.box(place), ")")))
        case "count", [f.Relation((event, f.Relation((low, index, high))), (":",))]:
            return composer.term(f.Operator("sum", f.function("indicator", event), index, low, high))
        case "distinct", [_, *_] if composer.translated:
            return composer.term(f.function("abs", f.listed(arguments, "{}")))
        case "count", [_, _, *_]:
            return composer.term(f.total(e if e == f.Dots() else f.function("indicator", e) for e in arguments))
        case "sum" | "product", [_, _, *_]:
            return composer.term((f.total if name == "sum" else f.product)(arguments))
    return None


def _function_call(composer: "Typesetter", head: Box, arguments: list[f.Formula], *, bare: bool = False) -> Operand:
    if bare and len(arguments) == 1 and _needs_no_brackets(arguments[0]):
        return Operand(row(head, SPACE, composer.term(arguments[0]).within(Precedence.POWER)), Precedence.OPEN)
    return Operand(row(head, Fenced("(", composer.listing(tuple(arguments)), ")")), Precedence.POWER)


def _needs_no_brackets(argument: f.Formula) -> bool:
    is_closed = isinstance(argument, f.Function) and argument.name in ("binomial", "gamma")
    return is_closed or isinstance(argument, f.Name | f.Numeral | f.Applied)


def typeset_operator(composer: "Typesetter", node: f.Operator) -> Operand:
    """A sum, an integral, a limit, a derivative or an extremum."""
    if node.kind in ("derivative", "partial"):
        return _derivative(composer, node)
    inside = _with_index_bound(composer, node)
    body, variable = inside.term(node.body), inside.small.box(node.variable) if node.variable else None
    # A range such as i < j speaks of the index itself.
    limits = composer if node.upper else inside
    lower, upper = (limits.small.box(end) if end else None for end in (node.lower, node.upper))
    if node.kind == "evaluated":
        if variable and lower and _has_other_variables(node):
            lower = row(variable, Atom("relation", "="), lower)
        return Operand(Scripts(Fenced("[", body.box, "]"), lower, upper), Precedence.POWER)
    sign = Atom("large", _LARGE.get(node.kind, node.kind))
    if node.kind == "integral":
        names = node.variable.items if isinstance(node.variable, f.Listed) else filter(None, [node.variable])
        differentials = (part for name in names for part in (SPACE, Atom("letter", "d"), composer.box(name)))
        return Operand(
            row(_with_limits(sign, lower, upper), SPACE, body.within(Precedence.OPEN), *differentials), Precedence.OPEN
        )
    if variable and lower and upper and node.kind not in ("sum", "product"):
        lower, upper = row(lower, Atom("relation", "≤"), variable, Atom("relation", "≤"), upper), None
    elif variable and lower:
        is_statement = isinstance(composer.resolved(node.lower or node.body), f.Relation | f.Logic)
        ranging = "=" if upper else "∈"
        link = "→" if node.kind in ("limit", "plim") else ranging
        lower = row(variable, Atom("comma", ":") if is_statement else Atom("relation", link), lower)
    return Operand(
        row(_with_limits(sign, lower or variable, upper), SPACE, body.within(Precedence.OPEN)), Precedence.OPEN
    )


def _has_other_variables(node: f.Operator) -> bool:
    """Whether an antiderivative holds, besides its own variable, another of integration or the value of a variable."""
    values = (part.value for part in node.body.walk() if isinstance(part, f.Value))
    return len({x for value in values for x in value.free_symbols if x.is_Dummy or str(x) in list("uvwxyz")}) > 1


def _with_index_bound(composer: "Typesetter", node: f.Operator) -> "Typesetter":
    """The composer for the body of a sum or the like, whose index gets a new letter if an enclosing one has its own."""
    index = composer.resolved(node.variable) if node.variable else None
    if node.kind not in ("sum", "product", "max", "min") or not isinstance(index, f.Name):
        return composer
    taken, letter = [printed for _, printed in composer.bound], index
    if index in taken:
        used = letters_in(composer.small.box(node.body))
        spare = (f.Name(name) for name in _INDICES if name not in used and f.Name(name) not in taken)
        letter = next(spare, replace(index, accent="prime"))
    return replace(composer, bound=(*composer.bound, (index, letter)))


def _derivative(composer: "Typesetter", node: f.Operator) -> Operand:
    """A derivative of any order, with a function's name above the bar."""
    body: f.Formula = node
    variables = []
    while isinstance(body, f.Operator) and body.kind == node.kind and body.variable:
        variables.append(body.variable)
        body = composer.resolved(body.body)
    d = f.Name("d" if node.kind == "derivative" else "∂")
    above = d ** len(variables) if variables[1:] else d
    differentials = (d * (v**order if order > 1 else v) for v, order in Counter(variables).items())
    bottom = join_boxes(SPACE, map(composer.box, differentials))
    if isinstance(body, f.Name):
        top = composer.box(above * body)
        return (
            Operand(row(top, _SLASH, bottom), Precedence.OPEN)
            if composer.flat
            else Operand(Stack(top, bottom), Precedence.POWER)
        )
    top = composer.box(above)
    sign = Fenced("(", row(top, _SLASH, bottom), ")") if composer.flat else Stack(top, bottom)
    term = composer.term(body)
    # The sign would seem to act on the numerator, or on the first bracket, alone.
    is_ambiguous = term.binding is Precedence.SLASH or isinstance(first(term.box), Fenced)
    return Operand(
        row(sign, SPACE, term.within(Precedence.POWER if is_ambiguous else Precedence.OPEN)), Precedence.OPEN
    )


def _with_limits(sign: Box, lower: Box | None, upper: Box | None) -> Box:
    return Scripts(sign, lower, upper) if lower or upper else sign
