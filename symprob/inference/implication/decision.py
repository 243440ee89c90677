"""Deciding a claim about some unknown numbers, of which the facts give inequalities."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Relation, Sum, Value, listed, product, show, total
from symprob.derivation.steps import Derived, Step, step
from symprob.exact.assumptions import Assumptions, as_inequalities
from symprob.exact.branches import disjoint_conjunctions, resolve_branches
from symprob.exact.constants import ceiling, is_negative
from symprob.exact.equations import Solution, rational_normal_form
from symprob.exact.logic import SIGNS, all_of, conjuncts, negation, substituted
from symprob.inference.implication.certificates import Certificate, KnownSign, find_certificate
from symprob.inference.implication.counterexamples import find_point


@dataclass(frozen=True)
class Setting:
    """A `claim` about unknowns that the facts leave free, and what is `known` of them.

    The `probabilities` among them lie in [0, 1]. `example` describes a model in which the facts hold and the unknowns
    have the values of a point, or gives None if it has none; it needs values for the `others` too. `opening` says how
    the claim came to be in these terms. A claim of independence stands for its `product_rule`.
    """

    claim: sp.Basic
    known: Sequence[KnownSign]
    shown: Callable[[sp.Basic], Formula]
    example: Callable[[Solution], list[Step] | None]
    opening: Callable[[], Iterable[Step | Derived[Any]]] = tuple
    probabilities: frozenset[sp.Symbol] = frozenset()
    others: frozenset[sp.Symbol] = frozenset()
    product_rule: Formula | None = None


def known_signs(condition: sp.Basic, shown: Callable[[sp.Basic], Formula]) -> Iterator[KnownSign]:
    """The orders among the conditions, each as an amount that is not negative."""
    for gap, strict in (found for part in conjuncts(condition) for found in as_inequalities(part)):
        amount = rational_normal_form(gap)
        yield KnownSign(amount, strict, shown(amount))


def _failures(claim: sp.Basic) -> Iterator[tuple[tuple[sp.Basic, ...], sp.Basic]]:
    """Each way for the claim to fail: some relations, and a last one that they would have to rule out."""
    for case, smooth in resolve_branches(claim, Assumptions()):
        for part in conjuncts(smooth):
            denied = [negation(option) for option in (part.args if isinstance(part, sp.Or) else [part])]
            is_single = denied[0].is_Relational and not denied[1:]
            for relations in [denied] if is_single else disjoint_conjunctions(all_of(denied), Assumptions()):
                yield (*case, *relations[:-1]), relations[-1] if relations else sp.true


def counterexample_steps(setting: Setting, tries: int) -> list[Step] | None:
    """A model that satisfies the facts and not the claim, if one is found."""
    amounts = [sign.amount for sign in setting.known]
    symbols = list(sp.ordered(sp.Tuple(setting.claim, *amounts).free_symbols | setting.others))
    numbers = [abs(number) for number in sp.Tuple(setting.claim, *amounts).atoms(sp.Rational)]

    denial = negation(setting.claim)

    def fits(point: Solution) -> bool:
        return holds_at(denial, point) and setting.example(point) is not None

    for reach in (4, 4 * int(ceiling(max([2, *numbers])))) if set(symbols) - setting.probabilities else (1,):
        box = {x: (0, 1) if x in setting.probabilities else (-reach, reach) for x in symbols}
        for others, last in _failures(setting.claim):
            failing = [sign.amount for sign in known_signs(all_of([*others, last]), show)]
            if (point := find_point(box, [*amounts, *failing], fits, tries)) is not None:
                return setting.example(point)
    return None


def holds_at(condition: sp.Basic, point: Solution) -> bool:
    """Whether the condition has a meaning at the point, and is true there."""
    divisions = (power for power in condition.atoms(sp.Pow) if not (power.exp.is_Integer and power.exp > 0))
    # Inner ones come first, so that no maximum is taken of a part with no value.
    parts = [*sorted(divisions, key=sp.count_ops), *sides_of(condition)]
    if any(part.xreplace(point).has(sp.nan, sp.zoo, sp.I) for part in parts):
        return False
    whole = all(value.is_Integer for symbol, value in point.items() if symbol.is_integer)
    return whole and substituted(condition, point) is sp.true


def sides_of(*conditions: sp.Basic) -> list[sp.Expr]:
    """Both sides of each relation in the conditions."""
    return [side for node in sp.preorder_traversal(sp.Tuple(*conditions)) if node.is_Relational for side in node.args]


def proof(setting: Setting) -> list[Step | Derived[Any]] | None:
    """Steps that show the claim to hold wherever the known signs do, if they are found."""
    steps: list[Step | Derived[Any]] = []
    for others, last in _failures(setting.claim):
        known = _with_denominators_cleared([*setting.known, *known_signs(all_of(others), setting.shown)], setting)
        found = _proof_of(negation(last), known, setting) or _contradiction(known)
        if found is None:
            return None
        steps += [step("implication.case", condition=setting.shown(all_of(others)))] if others else []
        steps += found
    return [Derived(None, setting.opening), *steps]


def _contradiction(known: list[KnownSign]) -> list[Step] | None:
    """That the case cannot arise: what is known of it would make −1 a sum of amounts that are not negative."""
    broken = any(is_negative(sign.amount) or (sign.strict and sign.amount == 0) for sign in known)
    found = broken or find_certificate(sp.S.NegativeOne, False, known, 1)
    return [step("implication.no_case")] if found else None


def _proof_of(wanted: sp.Basic, known: list[KnownSign], setting: Setting) -> list[Step] | None:
    if not wanted.is_Relational:
        return None
    gap, allowed = rational_normal_form(wanted.lhs - wanted.rhs), SIGNS[wanted.rel_op]
    if gap == 0 and 0 in allowed:
        return [
            step("implication.product_rule", setting.product_rule)
            if setting.product_rule
            else step("implication.same_sides")
        ]
    if wanted.rel_op == "!=":
        return _sign_proof(gap, True, known, setting) or _sign_proof(-gap, True, known, setting)
    sides = [_sign_proof(side * gap, 0 not in allowed, known, setting) for side in (1, -1) if -side not in allowed]
    return None if None in sides else [said for steps in sides for said in steps or ()]


def _signed_fraction(amount: sp.Expr, known: Sequence[KnownSign]) -> tuple[sp.Expr, sp.Expr]:
    """The amount as a fraction whose denominator is positive wherever it has a value."""
    above, below = sp.fraction(sp.factor(amount))
    constant, factors = below.as_coeff_Mul()
    above, below = above / constant, sp.S.One
    for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(factors) if factor != 1):
        sides = (
            side for side in (1, -1) if power % 2 == 0 or find_certificate(side * base, False, known, 2) is not None
        )
        scale = next(sides, base)
        above, below = above * scale**power, below * sp.expand(base * scale) ** power
    return sp.expand(above), below


def _with_denominators_cleared(known: list[KnownSign], setting: Setting) -> list[KnownSign]:
    cleared = []
    for sign in known:
        above, below = _signed_fraction(sign.amount, known) if sp.denom(sign.amount).free_symbols else (sign.amount, 1)
        forms = (*(sign.forms[:1] or [sign.written]), setting.shown(above) / setting.shown(below))
        cleared.append(sign if below == 1 else KnownSign(above, sign.strict, setting.shown(above), forms))
    return cleared


def _squares(target: sp.Expr, setting: Setting) -> Iterator[KnownSign]:
    """Squares that often complete a proof: of the target if it is linear, and of the plainest differences."""
    symbols = list(sp.ordered(target.free_symbols))
    bases = [target] if target.is_polynomial() and symbols and sp.total_degree(target) == 1 else []
    bases += [x - sp.S.Half if x in setting.probabilities else x for x in symbols]
    bases += [x + side * y for x, y in combinations(symbols, 2) for side in (-1, 1)]
    return (KnownSign(sp.expand(base**2), False, setting.shown(base) ** 2) for base in bases)


def _sign_proof(amount: sp.Expr, strict: bool, known: list[KnownSign], setting: Setting) -> list[Step] | None:
    """Steps that show the amount to be positive or, unless `strict`, not negative."""
    above, below = _signed_fraction(amount, known)
    found = find_certificate(above, strict, known)
    if found is None:
        found = find_certificate(above, strict, [*known, *_squares(above, setting)], 2)
    if found is None:
        return None
    used = dict.fromkeys(factor for _, factors in found for factor in factors if factor.forms)
    steps = [
        step(reason, *(_signed(f.forms, f.strict) for f in used if f.reason == reason))
        for reason in dict.fromkeys(factor.reason for factor in used)
    ]
    if below != 1:
        steps.append(step("implication.fraction", setting.shown(above) / setting.shown(below)))
    if below == 1 and [factor.forms[-1] for factor in used] == [setting.shown(above)] and not found[1:]:
        # The step for that one amount has ended in the difference of the two sides.
        return steps
    written = _written(found)
    is_as_known = written == setting.shown(above) or (above.is_Symbol and found[0][0] == 1 and not found[1:])
    line = _signed([written] if is_as_known else [setting.shown(above), written], strict)
    return [*steps, step("implication.numerator" if below != 1 else "implication.difference", line)]


def _signed(forms: Sequence[Formula], strict: bool) -> Formula:
    """Forms of one amount, and its sign."""
    return Relation((*forms, show(0)), (*["="] * (len(forms) - 1), ">" if strict else ">="))


def _written(certificate: Certificate) -> Formula:
    def term(weight: sp.Rational, factors: Sequence[KnownSign]) -> Formula:
        if weight != 1 or len(factors) != 1:
            return product([*([] if weight == 1 else [weight]), *(factor.written for factor in factors)])
        (only,) = factors
        is_difference = isinstance(only.written, Sum) or (only.amount.is_Add and isinstance(only.written, Value))
        return listed([only.written], "()") if is_difference and certificate[1:] else only.written

    return total(term(weight, factors) for weight, factors in certificate)
