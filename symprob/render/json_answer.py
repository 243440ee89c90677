"""The fields of the JSON format that need sympy: an answer's value and its steps."""

from typing import Any

import sympy as sp
from sympy.core.symbol import Str
from sympy.printing.repr import ReprPrinter

from symprob.derivation.answer import Answer
from symprob.errors import Unsolved
from symprob.exact.constants import is_number
from symprob.exact.logic import Choice, as_pieces
from symprob.exact.numbers import Label, integer_text
from symprob.families.distribution import components_of
from symprob.render import latex, text
from symprob.render.document import RenderOptions
from symprob.render.solution import SolutionWriter


class _PlainRepr(ReprPrinter):
    """`srepr` that plain sympy can read back, with integers of any length."""

    def __init__(self, taken: set[str]) -> None:
        super().__init__({"order": "none"})
        self.taken, self.dummies = taken, dict[sp.Dummy, str]()

    def _print_Integer(self, number: sp.Integer) -> str:
        return f"Integer({integer_text(number.p)})"

    def _print_Rational(self, number: sp.Rational) -> str:
        return f"Rational({integer_text(number.p)}, {integer_text(number.q)})"

    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        if symbol.is_Dummy and symbol not in self.dummies:
            name = symbol.name
            while name in self.taken:
                name += "_"
            self.taken.add(self.dummies.setdefault(symbol, name))
        # Only this private attribute tells the assumptions that were stated from those that follow.
        return str(super()._print_Symbol(sp.Symbol(self.dummies.get(symbol, symbol.name), **symbol._assumptions_orig)))

    _print_Dummy = _print_Symbol

    def _print_Label(self, label: Label | Str) -> str:
        return f"Str({label.name!r})"

    _print_Str = _print_Label

    def _print_MatrixBase(self, matrix: sp.MatrixBase) -> str:
        return f"ImmutableMatrix({self._print(matrix.tolist())})"


def plain_repr(value: sp.Basic) -> str:
    """The value as Python that needs nothing but sympy's names."""
    value = as_pieces(value) if value.has(Choice) else value
    return str(_PlainRepr({symbol.name for symbol in value.atoms(sp.Symbol) if not symbol.is_Dummy}).doprint(value))


def value_fields(answer: Answer, options: RenderOptions) -> dict[str, Any]:
    """The value as text, LaTeX, sympy and decimals."""
    value = answer.derived.value
    if value is None:
        return {}
    fields: dict[str, Any] = {
        "exact": text.inline(value, options.lang, whole=True),
        "latex": latex.math(value, options.lang, whole=True),
        "sympy": plain_repr(answer.value),
    }
    is_numeric_interval = isinstance(value, sp.Interval) and not value.free_symbols
    if is_numeric_interval or all(map(is_number, components_of(value))):
        try:
            fields["decimal"] = answer.decimal(options.digits)
        except Unsolved:
            # An integral or a series without its digits is no answer that a program can use.
            if value.has(sp.Integral, sp.Sum):
                raise
    return fields


def step_fields(answer: Answer, options: RenderOptions) -> list[dict[str, str]]:
    """Each step's rule, with its sentence and lines as text and as LaTeX."""
    plain, typeset = (
        SolutionWriter.styled(options, format.style(options)).suited_to(answer) for format in (text, latex)
    )
    return [
        {
            "rule": said.rule,
            "text": text.paragraph_text(paragraph, options),
            "latex": latex.paragraph_text(typeset.paragraph("step", "", said)),
        }
        for said, paragraph in plain.steps(answer)
    ]
