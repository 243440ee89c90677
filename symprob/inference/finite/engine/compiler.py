"""Compiling sympy expressions to the nodes of a circuit. Equal expressions share a node."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import NoMethod
from symprob.exact.logic import FLIPPED, Choice, Distinct, Ranked, is_condition
from symprob.inference.finite.engine import value_operations as op
from symprob.inference.finite.engine.native_values import Value, ValueComparer, operation_on_any_values, to_native
from symprob.inference.finite.engine.nodes import (
    ALL,
    ANY,
    SUM,
    Accumulator,
    Node,
    ValueKind,
    constant_node,
    fold_node,
    map_node,
    widest_kind,
)
from symprob.model.variables import Variable, variables_in
from symprob.thresholds import finite as thresholds


class ExpressionCompiler:
    """The nodes of expressions in variables whose own nodes are in `known`."""

    def __init__(self, judge: ValueComparer) -> None:
        self.judge = judge
        self.known: dict[sp.Basic, Node] = {}
        self._shared: dict[object, Node] = {}
        self._comparisons = {sign: partial(self._compare, sign) for sign in op.COMPARISONS}

    def node(self, expression: sp.Basic) -> Node:
        if (found := self.known.get(expression)) is None:
            found = self.known[expression] = self._build_node(expression)
        return found

    def holds(self, condition: sp.Basic) -> bool:
        """Whether a condition with no variables is true."""
        return self.node(condition).function is True

    def value(self, value: Value) -> Node:
        return self._shared_node((type(value), value), lambda: constant_node(value))

    def map(self, function: Callable[..., Value], kind: ValueKind, *inputs: Node) -> Node:
        return self._shared_node((function, inputs), lambda: map_node(function, kind, *inputs))

    def fold(self, aggregate: Accumulator, kind: ValueKind, inputs: Sequence[Node]) -> Node:
        if any(node.kind == "any" for node in inputs):
            aggregate, kind = op.GENERAL.get(aggregate, aggregate), "any"
        if len(inputs) == 1 and aggregate.finish is None:
            return inputs[0]
        return self._shared_node((aggregate, *sorted(map(id, inputs))), lambda: fold_node(aggregate, kind, inputs))

    def _shared_node(self, key: object, make: Callable[[], Node]) -> Node:
        if (found := self._shared.get(key)) is None:
            found = self._shared[key] = make()
        return found

    def _compare(self, sign: str, left: Value, right: Value) -> Value:
        return self.judge.holds(left, sign, right)

    def _build_node(self, expression: sp.Basic) -> Node:
        if expression.is_Atom and not isinstance(expression, Variable):
            return self.value(to_native(expression))
        if expression.is_Add:
            return self._sum(expression)
        if isinstance(expression, Relational):
            if all(side.is_Add and len(side.args) > thresholds.MOST_TERMS_COMPARED_SINGLY for side in expression.args):
                # One running difference has far fewer values than two running totals.
                return self._relation(self.node(expression.lhs - expression.rhs), expression.rel_op, self.value(0))
            return self._relation(self.node(expression.lhs), expression.rel_op, self.node(expression.rhs))
        if isinstance(expression, Choice):
            return self._long_choice(expression) or self._choice(*map(self.node, expression.args))
        if isinstance(expression, sp.Piecewise):
            found = self.value(sp.nan)
            for piece, condition in reversed(expression.args):
                found = self._choice(self.node(condition), self.node(piece), found)
            return found
        if isinstance(expression, Ranked):
            return self._order_statistics(expression.terms, expression.low, expression.high)
        if isinstance(expression, Distinct):
            terms = [self.node(term) for term in expression.terms]
            plain = all(term.kind != "any" for term in terms)
            return self.fold(op.DISTINCT if plain else op.symbolic_distinct_count(self.judge), "whole", terms)
        if not is_condition(expression) and not expression.has(Choice, sp.Piecewise) and not variables_in(expression):
            return self.value(to_native(expression))
        if isinstance(expression, sp.Min | sp.Max):
            place = 1 if isinstance(expression, sp.Min) else len(expression.args)
            return self._order_statistics(expression.args, place, place)
        if isinstance(expression, sp.And | sp.Or) and (repeats := self._repeated_value_event(expression)):
            return repeats
        if not (expression.is_Mul or expression.is_Pow or expression.is_Function or is_condition(expression)):
            raise NoMethod()
        return self._apply_function(expression.func, [self.node(part) for part in expression.args])

    def _repeated_value_event(self, event: sp.Basic) -> Node | None:
        """That some sorted term equals the one d places on says that some value occurs more than d times."""
        sign = sp.Eq if isinstance(event, sp.Or) else sp.Ne
        spans: dict[tuple[sp.Tuple, int], dict[int, sp.Basic]] = {}
        for part in event.args:
            if isinstance(part, sign) and all(isinstance(side, Ranked) and side.low == side.high for side in part.args):
                low, high = sorted(side.low for side in part.args)
                if part.lhs.terms == part.rhs.terms and low < high:
                    spans.setdefault((part.lhs.terms, high - low), {})[low] = part
        for (expressions, most), parts in spans.items():
            terms = [self.node(term) for term in expressions]
            if len(parts) == len(terms) - most and all(term.kind != "any" for term in terms):
                some = self.fold(op.some_value_repeats(most), "truth", terms)
                rest = [self.node(part) for part in event.args if part not in parts.values()]
                return self._apply_function(
                    event.func, [some if sign is sp.Eq else self.map(op.negate_truth, "truth", some), *rest]
                )
        return None

    def _apply_function(self, function: Any, parts: list[Node]) -> Node:
        kind = widest_kind("whole", *(part.kind for part in parts))
        fixed = parts[-1].function if parts[-1].role == "constant" and kind != "any" else None
        if function in (sp.And, sp.Or):
            return self.fold(ALL if function is sp.And else ANY, "truth", parts)
        if function is sp.Not:
            return self.map(op.negate_truth, parts[0].kind, *parts)
        if function is sp.Mul:
            return self.fold(op.PRODUCT, kind, parts)
        if function is sp.Pow:
            plain = isinstance(fixed, int) and 0 <= fixed <= thresholds.LARGEST_UNCHECKED_EXPONENT
            return self.map(operator.pow, kind, *parts) if plain else self.map(op.power_of_values, "any", *parts)
        if function is sp.Mod and fixed and kind == "whole" and parts[0].function is op.PRODUCT:
            residues = [self.map(operator.mod, kind, factor, parts[1]) for factor in parts[0].inputs]
            return self.fold(op.product_modulo(fixed), kind, residues)
        if function is sp.Mod:
            return self.map(operator.mod, kind, *parts) if fixed else self.map(op.remainder_of_values, "any", *parts)
        if kind != "any" and function in op.ROUNDINGS:
            return self.map(op.ROUNDINGS[function], "whole", *parts)
        if kind != "any" and function is sp.Abs:
            return self.map(abs, kind, *parts)
        return self.map(operation_on_any_values(function), "any", *parts)

    def _choice(self, test: Node, then: Node, otherwise: Node) -> Node:
        if test.role == "constant" and test.kind == "truth":
            return then if test.function else otherwise
        if test.kind == "truth" and then is self.value(1) and otherwise is self.value(0):
            return test
        return self.map(
            op.if_then_else, widest_kind("whole", test.kind, then.kind, otherwise.kind), test, then, otherwise
        )

    def _long_choice(self, choice: sp.Expr) -> Node | None:
        """A long chain of choices as the first case that holds, so that the tests need not all be remembered."""
        cases = []
        while isinstance(choice, Choice):
            cases.append((choice.condition, choice.then))
            choice = choice.otherwise
        if len(cases) <= thresholds.MOST_CHOICES_NESTED:
            return None
        tests, values = zip(*(map(self.node, case) for case in [*cases, (sp.true, choice)]), strict=True)
        if any(test.kind != "truth" for test in tests):
            return None
        offers = [
            self.map(partial(op.numbered_case, place), "any", test, value)
            for place, (test, value) in enumerate(zip(tests, values, strict=True))
        ]
        kind = widest_kind("whole", *(value.kind for value in values))
        return self.map(operator.itemgetter(1), kind, self.fold(op.FIRST_CASE, "any", offers))

    def _order_statistics(self, expressions: Iterable[sp.Expr], low: int, high: int) -> Node:
        terms = [self.node(term) for term in expressions]
        kind = widest_kind("whole", *(term.kind for term in terms))
        aggregate = (
            op.symbolic_ranked_total(self.judge, low, high) if kind == "any" else op.ranked_total(len(terms), low, high)
        )
        return self.fold(aggregate, kind, terms)

    def _sum(self, expression: sp.Expr) -> Node:
        """A multiple of a sum with whole coefficients, plus a constant; so a total and a mean share their terms."""
        shift, terms = [], []
        for term in expression.args:
            times, rest = (sp.S.One, term) if term.is_Symbol else term.as_coeff_Mul(rational=True)
            if (node := self.node(rest)).role == "constant":
                shift.append(self.node(term))
            else:
                terms.append((times, node))
        above, below = math.gcd(*(times.p for times, _ in terms)), math.lcm(*(times.q for times, _ in terms))
        above *= -1 if all(times.p < 0 for times, _ in terms) else 1
        scaled = [self._multiple(times.p * below // (times.q * above), node) for times, node in terms]
        total = self.fold(SUM, widest_kind("whole", *(node.kind for node in scaled)), scaled)
        total = self._multiple(above if below == 1 else Fraction(above, below), total)
        for part in shift:
            kind = widest_kind("whole", total.kind, part.kind)
            total = self.map(op.GENERAL[SUM].combine if kind == "any" else operator.add, kind, total, part)
        return total

    def _multiple(self, factor: Value, node: Node) -> Node:
        if factor == 1:
            return node
        kind = widest_kind("whole", node.kind, self.value(factor).kind)
        multiply = op.GENERAL[op.PRODUCT].combine if kind == "any" else operator.mul
        return self.map(multiply, kind, self.value(factor), node)

    def _relation(self, left: Node, sign: str, right: Node) -> Node:
        if left.role == "constant" and right.role != "constant":
            left, sign, right = right, FLIPPED[sign], left
        if "any" in (left.kind, right.kind):
            return self.map(self._comparisons[sign], "any", left, right)
        if right.role == "constant" and left.role == "fold" and not isinstance(right.function, str):
            # Whether an extreme passes a bound, or any event happens, needs no running total.
            if left.function in (op.GREATEST, op.LEAST) and sign not in ("==", "!="):
                some = (left.function is op.GREATEST) == (sign[0] == ">")
                return self.fold(ANY if some else ALL, "truth", [self._relation(t, sign, right) for t in left.inputs])
            if left.function is SUM and all(term.kind == "truth" for term in left.inputs):
                at_zero, *above = (op.COMPARISONS[sign](n, right.function) for n in range(len(left.inputs) + 1))
                if at_zero not in above:
                    terms = (
                        [self.map(op.negate_truth, "truth", term) for term in left.inputs] if at_zero else left.inputs
                    )
                    return self.fold(ALL if at_zero else ANY, "truth", terms)
        return self.map(op.COMPARISONS[sign], "truth", left, right)
