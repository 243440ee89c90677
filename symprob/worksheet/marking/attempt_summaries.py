"""Formulas in a general sample x₁ … xₙ as formulas in its sums and extremes, so that an attempt can be compared."""

from dataclasses import dataclass, field

import sympy as sp
from lark import Token, Tree

from symprob.errors import Unsolved
from symprob.model.quantities import quantity
from symprob.worksheet.expressions import Reader
from symprob.worksheet.scope import canonical_name
from symprob.worksheet.syntax.parser import Node

_TERM = sp.Dummy("term", real=True)


@dataclass
class Summaries:
    """A symbol for each summary met so far of the sample of this `name`: `min`, `max`, or a term that is summed."""

    name: str
    size: sp.Expr
    symbols: dict[sp.Expr | str, sp.Dummy] = field(default_factory=dict)

    @classmethod
    def of(cls, value: sp.Basic) -> "Summaries":
        """For a value in one general sample."""
        terms = value.atoms(sp.Indexed)
        names = {term.base.name.removesuffix("_sorted") for term in terms}
        spans = {tuple(span) for total in value.atoms(sp.Sum) for _, *span in total.limits}
        if len(names) != 1 or len(spans) > 1 or any(first != 1 for first, _ in spans):
            raise Unsolved("attempts.other_form")
        # With no sum, only the greatest term shows the size.
        ranks = [term.indices[0] for term in terms if term.indices[0].is_Symbol]
        return cls(names.pop(), spans.pop()[1] if spans else next(iter(ranks), sp.Dummy(positive=True)))

    def in_value(self, value: sp.Basic) -> sp.Basic:
        """The value in summaries."""
        terms, ordered = (sp.IndexedBase(name, real=True) for name in (self.name, f"{self.name}_sorted"))
        value = value.replace(sp.Sum, lambda term, span: self._total(term.xreplace({terms[span[0]]: _TERM}), span[0]))
        for rank, extreme in ((1, "min"), (self.size, "max")):
            if value.has(ordered[rank]):
                value = value.xreplace({ordered[rank]: self._symbol(extreme)})
        if value.has(sp.Indexed):
            raise Unsolved("attempts.other_form")
        return value

    def in_attempt(self, node: Node, read: Reader) -> Node:
        """The node with a name, given in the reader's scope, for each `sum`, `mean`, `min` or `max` of the sample."""
        if not isinstance(node, Tree):
            return node
        node = Tree(node.data, [self.in_attempt(child, read) for child in node.children])
        spellings = {self.name, self.name.upper()} - read.scope.names.keys()
        means = {canonical_name(f"{spelling}\u0304") for spelling in spellings}
        if node.data == "word" and canonical_name(node.children[0]) in means:
            return _named(self._total(_TERM) / self.size, read)
        if node.data != "call" or node.children[0] not in ("sum", "mean", "min", "max"):
            return node
        callee, (items, loops, *given) = str(node.children[0]), node.children[1].children
        if items.children[1:] or loops.children or given:
            return node
        term = read.with_locals(dict.fromkeys(spellings, quantity(_TERM))).operand(items.children[0]).expression
        if not term.has(_TERM) or (callee in ("min", "max") and term != _TERM):
            raise Unsolved("attempts.other_form")
        if callee in ("min", "max"):
            return _named(self._symbol(callee), read)
        return _named(self._total(term) / (self.size if callee == "mean" else 1), read)

    def _total(self, term: sp.Expr, *indices: sp.Symbol) -> sp.Expr:
        """The sum of a function of one term over the sample, by linearity."""
        if term.has(*indices):
            raise Unsolved("attempts.other_form")
        parts = (part.as_independent(_TERM, as_Add=False) for part in sp.Add.make_args(sp.expand(term)))
        return sp.Add(*(factor * (self.size if rest == 1 else self._symbol(rest)) for factor, rest in parts))

    def _symbol(self, summary: sp.Expr | str) -> sp.Dummy:
        return self.symbols.setdefault(summary, sp.Dummy(real=True))

    def comparable(self, value: sp.Expr, typed: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The two, with the summaries as ordinary symbols if any difference between them would show for some sample.

        So it would between rational functions of the same summaries. Others may be tied, as Σx² is to Σx for a coin.
        """
        pieces = [piece for piece, _ in value.args if piece is not sp.nan] if value.is_Piecewise else [value]
        is_rational = len(pieces) == 1 and (pieces[0] - typed).is_rational_function()
        if is_rational and typed.atoms(sp.Dummy) <= pieces[0].atoms(sp.Dummy):
            plain = {symbol: sp.Symbol(f"summary {summary}") for summary, symbol in self.symbols.items()}
            return value.xreplace(plain), typed.xreplace(plain)
        return value, typed


def _named(value: sp.Expr, read: Reader) -> Node:
    name = f"summary {len(read.scope.names)}"
    read.scope.bind(name, quantity(value))
    return Tree("word", [Token("COLUMN", f"`{name}`", start_pos=0)])
