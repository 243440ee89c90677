"""The kernel of a posterior, which is its density up to a constant: its factors, their ranges and their totals."""

from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, relation
from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import first_integer_from, is_infinite, maximum, minimum
from symprob.exact.identities import merge_powers
from symprob.exact.integrals.kernel import coefficients
from symprob.exact.logic import INEQUALITIES, Choice, all_of, compare, conjuncts, strictly, substituted
from symprob.families.by_formula import Density, Mass
from symprob.inference.bayes.belief import Block
from symprob.inference.integral_steps import integral_with_steps
from symprob.inference.series_steps import sum_with_steps
from symprob.inference.total_mass import total_mass
from symprob.model.variables import Variable, variables_in

_BRANCHING = (Choice, sp.Piecewise, sp.Abs, sp.Min, sp.Max, sp.floor, sp.ceiling, sp.sign)
Interval = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class PosteriorKernel:
    """A joint density or mass, up to a constant, where the relations of `region` hold. `letter` names its total."""

    body: sp.Expr
    region: tuple[sp.Basic, ...]
    variables: Block
    ranges: Assumptions
    letter: Name
    arguments: dict[Variable, sp.Symbol]

    def part(self, block: Block) -> sp.Expr:
        """The factors that hold any of these variables."""
        return constant_and_kernel(self.body, block)[1]

    def relations(self, block: Block) -> list[sp.Basic]:
        """The conditions of the region that hold any of these variables."""
        return [part for part in self.region if part.has(*block)]

    def outside(self, block: Block) -> Assumptions:
        """What is known of the symbols and of the other variables, whose ends have no weight."""
        return self.ranges.assuming(*(interior_of(part) for part in self.region if not part.has(*block)))

    def ends(self, variable: Variable) -> Interval | None:
        """The ends of a variable's range given the others, if its relations are linear."""
        ranges, ends = self.outside((variable,)), {1: [-sp.oo], -1: [sp.oo]}
        inside = ranges
        for part in sorted(self.relations((variable,)), key=sp.count_ops):
            if inside.holds(part):
                continue
            inequality = isinstance(part, INEQUALITIES)
            line = coefficients(part.gts - part.lts, variable, 1) if inequality else None
            if not line or not (side := ranges.sign(line[1])):
                return None
            end = sp.expand_mul(-line[0] / line[1])
            if variable.is_integer:
                end = first_integer_from(end, "=" in part.rel_op, side)
            ends[side].append(end)
            inside = inside.assuming(interior_of(part))
        return ranges.refined(maximum(*ends[1])), ranges.refined(minimum(*ends[-1]))

    def interval(self, variable: Variable) -> tuple[Interval, tuple[sp.Basic, ...]] | None:
        """The ends, if the other variables never make the range empty; and what that needs of the symbols."""
        if (ends := self.ends(variable)) is None:
            return None
        room = self.outside((variable,)).reduced(compare(ends[0], "<=" if variable.is_integer else "<", ends[1]))
        return None if variables_in(room) or room is sp.false else (ends, conjuncts(room))

    def at(self, variable: Variable, value: sp.Expr) -> "PosteriorKernel":
        """The kernel with a variable that the others determine put in terms of them."""
        region = conjuncts(self.ranges.reduced(substituted(all_of(self.region), {variable: value})))
        variables = tuple(other for other in self.variables if other != variable)
        return replace(self, body=substituted(self.body, {variable: value}), region=region, variables=variables)

    def without(self, block: Block, body: sp.Expr) -> "PosteriorKernel":
        """The kernel of the other variables, which has this body."""
        region = tuple(part for part in self.region if not part.has(*block))
        return replace(self, body=body, region=region, variables=tuple(v for v in self.variables if v not in block))

    def law(self, block: Block, constant: sp.Expr) -> Density | Mass:
        """The block's factors over a constant, as a distribution."""
        kinds = {bool(variable.is_integer) for variable in block}
        if len(kinds) > 1:
            raise Unsolved("bayes.not_normalised")
        region = self.relations(block)
        if len(block) == 1 and (ends := self.ends(block[0])) and not sp.Tuple(*ends).has(sp.Max, sp.Min):
            region = [compare(ends[0], "<=", block[0]), compare(block[0], "<=", ends[1])]
        point = list(block) if len(block) > 1 else block[0]
        return (Mass if kinds.pop() else Density)(point, self.part(block) / constant, all_of(region))

    def total(self, block: Block, *provisos: sp.Basic) -> Derived[sp.Expr]:
        """The integral or sum of the block's factors."""
        body, ranges = self.part(block), self.outside(block).assuming(*provisos)
        found = self.interval(block[0]) if len(block) == 1 else None
        smooth = not any(node.has(*block) for node in body.atoms(*_BRANCHING))
        if found and smooth and ranges.holds(all_of(found[1])):
            x = self.arguments.get(block[0], block[0])
            with_steps = sum_with_steps if block[0].is_integer else integral_with_steps
            return with_steps(self.letter, body.xreplace({block[0]: x}), x, *found[0], ranges)
        return total_mass(self.law(block, sp.S.One), ranges)

    @property
    def written_region(self) -> Any:
        """The range of a single variable, as a book writes it after a density."""
        if len(self.variables) > 1:
            return sp.true
        (variable,) = self.variables
        if (ends := self.ends(variable)) is None:
            return all_of(self.region).xreplace(self.arguments)
        x = self.arguments.get(variable, variable)
        sign = "<=" if variable.is_integer else "<"
        below = [] if is_infinite(ends[0]) else [ends[0], sign]
        if is_infinite(ends[1]):
            closed_ends = {part.lts for part in self.region if isinstance(part, sp.Le | sp.Ge)} - {0}
            above = ">=" if ends[0] in closed_ends or variable.is_integer else ">"
            return relation(x, above, ends[0]) if below else sp.true
        return relation(*below, x, sign, ends[1])


def constant_and_kernel(body: sp.Expr, variables: Block) -> tuple[sp.Expr, sp.Expr]:
    """A product's factors that are free of the variables, and the others; exponentials and sums give up theirs."""
    free, bound = [], []
    exponents: dict[sp.Expr, list[sp.Expr]] = {}
    for factor in sp.Mul.make_args(body):
        base, power = factor.as_base_exp()
        if not factor.has(*variables):
            free.append(factor)
        elif not base.has(*variables):
            exponents.setdefault(base, []).extend(_exponent_terms(power, variables))
        else:
            content, primitive = base.primitive() if base.is_Add and not power.has(*variables) else (sp.S.One, base)
            has_content = (content.is_Integer or power.is_Integer) and content > 1
            free.append(content**power if has_content else sp.S.One)
            bound.append(primitive**power if has_content else factor)
    for base, terms in exponents.items():
        weights = sp.sift((term.as_independent(*variables, as_Add=False) for term in terms), lambda pair: pair[1])
        totals = {function: sp.Add(*(weight for weight, _ in pairs)) for function, pairs in weights.items()}
        free.append(base ** totals.pop(sp.S.One, 0))
        bound.append(base ** sp.Add(*(sp.factor_terms(total) * function for function, total in totals.items())))
    return sp.Mul(*free), merge_powers(sp.Mul(*bound))


def _exponent_terms(exponent: sp.Expr, variables: Block) -> list[sp.Expr]:
    """The terms of an exponent, with squares left whole."""
    if exponent.is_Add:
        return [term for part in exponent.args for term in _exponent_terms(part, variables)]
    sums = [factor for factor in sp.Mul.make_args(exponent) if factor.is_Add and factor.has(*variables)]
    return [exponent / sums[0] * term for term in _exponent_terms(sums[0], variables)] if len(sums) == 1 else [exponent]


def interior_of(condition: sp.Basic) -> sp.Basic:
    """The inequality made strict, unless its variables are integers, whose boundary has probability."""
    return condition if all(variable.is_integer for variable in variables_in(condition)) else strictly(condition)
