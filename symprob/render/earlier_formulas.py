"""The formula in which an answer's working ends, and a later question's limit of it."""

from dataclasses import dataclass, replace

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Approximate, ClosedForm, Formula, Numeral, Operator, function, is_rounded, show
from symprob.derivation.steps import Chain, Role, Step, chain, step
from symprob.exact.constants import absolute, is_below
from symprob.render.text import inline


def closed_form(answer: Answer) -> Formula | None:
    """The formula for the value in the working's last line, if that is to be the answer."""
    lines = (line for said in answer.steps[-1:] for line in said.lines[-1:] if isinstance(line, Chain))
    forms = (end for line in lines for end in line.links if isinstance(end, ClosedForm))
    # The answer's symbols are the user's, and the working's are their namesakes.
    return next((form for form in forms if inline(show(form.value)) == inline(show(answer.derived.value))), None)


def form_looked_up(answer: Answer) -> Formula | None:
    """The formula in Φ whose value the last step reads from the table, as the working has it."""
    value, steps = answer.derived.value, [said for said in answer.steps if said.role is not Role.ASIDE]
    if not (steps[1:] and steps[-1].role is Role.LOOK_UP):
        return None
    match [line for said in steps[-2:] for line in said.lines[-1:]]:
        case [Chain(head, (*_, end)), Chain(read, (*_, Numeral(digits)))] if head == read:
            form = end.name if isinstance(end, Approximate) else end
            if is_rounded(form) or function("Phi", 0) in form.walk() or not (value.is_number and value.has(sp.erf)):
                return None
            # The table may have served a premise, from which the value follows at once.
            return form if is_below(absolute(value - sp.Rational(digits)), sp.Rational(1, 10**4)) else None
    return None


@dataclass(frozen=True)
class EarlierFormula:
    """The exact `answer` to question `number`."""

    answer: Answer
    number: int

    @property
    def written(self) -> Chain:
        return chain(self.answer.head, closed_form(self.answer) or self.answer.derived.value)

    def limit_step(self, later: Answer) -> Step | None:
        """The step to a limit of this formula, if the two differ only by powers that vanish."""
        head, limit, formula = later.head, later.derived.value, self.answer.derived.value
        if not (isinstance(head, Operator) and head.kind == "limit" and head.variable and head.lower):
            return None
        if inline(head.lower) != inline(show(sp.oo)) or inline(head.body) != inline(self.answer.head):
            return None
        n = next((x for x in formula.free_symbols if inline(show(x)) == inline(head.variable)), None)
        written = self.written.links[0]
        if isinstance(formula, sp.Piecewise) and all(_is_one_time(piece.cond, n) for piece in formula.args[:-1]):
            formula, written = formula.args[-1].expr, show(formula.args[-1].expr)
        if n is None or not isinstance(limit, sp.Expr) or not _vanishes(formula - limit, n):
            return None
        return step("chains.powers_vanish", chain(head, replace(head, body=written), limit))


def _is_one_time(case: sp.Basic, n: sp.Symbol | None) -> bool:
    return isinstance(case, sp.Eq) and case.lhs == n and bool(case.rhs.is_Integer)


def _vanishes(gap: sp.Expr, n: sp.Symbol) -> bool:
    """Whether it is a sum of geometric sequences in n whose ratios are fractions between −1 and 1."""
    ratios = [sp.powsimp(term.subs(n, n + 1) / term) for term in sp.Add.make_args(sp.expand_mul(gap))]
    return all(ratio.is_Rational and abs(ratio) < 1 for ratio in ratios)
