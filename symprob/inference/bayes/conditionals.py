"""The law of some parameters given the others, read from their joint kernel: by name, or else by normalising it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, listed, quotient, relation
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Unsolved
from symprob.exact.extended import finite
from symprob.exact.identities import merged
from symprob.exact.integrals.kernel import coefficients
from symprob.exact.logic import Choice, all_of, compare, conjuncts, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.tidy import tidy
from symprob.families.custom import Density, Mass
from symprob.families.distribution import Distribution
from symprob.families.recognition import recognised
from symprob.families.vectors import Dirichlet, MultivariateNormal
from symprob.families.whole_line import Normal
from symprob.inference.bayes.belief import Belief, Block
from symprob.inference.integration import integrated
from symprob.model.variables import Variable, variables_in

_BRANCHING = (Choice, sp.Piecewise, sp.Abs, sp.Min, sp.Max, sp.floor, sp.ceiling, sp.sign)
Interval = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Kernel:
    """A joint density or mass, up to a constant, where the relations of `region` hold."""

    body: sp.Expr
    region: tuple[sp.Basic, ...]
    variables: Block
    ranges: Ranges

    def part(self, block: Block) -> sp.Expr:
        """The factors that hold any of these variables."""
        return self.body.as_independent(*block, as_Add=False)[1]

    def outside(self, block: Block) -> Ranges:
        """What is known of the symbols and of the other variables, whose ends have no weight."""
        known = [part for part in self.region if not part.has(*block)]
        strict = [_opened(part) for part in known]
        return self.ranges.assuming(*strict)

    def interval(self, variable: Variable) -> Interval | None:
        """The ends of a variable's range given the others, if its relations are linear."""
        ranges, ends = self.outside((variable,)), {1: [-sp.oo], -1: [sp.oo]}
        inside = ranges
        for part in sorted((part for part in self.region if part.has(variable)), key=sp.count_ops):
            if inside.holds(part) or (not variable.is_integer and inside.holds(_closed(part))):
                continue
            linear = getattr(part, "rel_op", "==") not in ("==", "!=")
            line = coefficients(part.gts - part.lts, variable, 1) if linear else None
            if not line or not (side := ranges.sign(line[1])):
                return None
            end = sp.expand_mul(-line[0] / line[1])
            if variable.is_integer:
                strict = part.rel_op in ("<", ">")
                end = side * (sp.floor(side * end) + 1 if strict else sp.ceiling(side * end))
            ends[side].append(end)
            inside = inside.assuming(_opened(part))
        return ranges.refined(sp.Max(*ends[1])), ranges.refined(sp.Min(*ends[-1]))

    def at(self, variable: Variable, value: sp.Expr) -> "Kernel":
        """The kernel with a variable that the others determine put in terms of them."""
        values = {variable: value}
        region = conjuncts(self.ranges.reduced(substituted(all_of(self.region), values)))
        variables = tuple(other for other in self.variables if other != variable)
        return Kernel(substituted(self.body, values), region, variables, self.ranges)

    def without(self, conditional: "Conditional", weighed: bool) -> "Kernel":
        """The kernel of the other variables, with its constant only if it is to be `weighed`."""
        block = conditional.block
        rest = self.body.as_independent(*block, as_Add=False)[0]
        variables = tuple(other for other in self.variables if other not in block)
        if weighed or (variables and conditional.others):
            rest = tidy(rest * conditional.total.value, self.outside(block))
        return Kernel(rest, tuple(part for part in self.region if not part.has(*block)), variables, self.ranges)

    @property
    def written_region(self) -> Any:
        ends = self.interval(self.variables[0]) if len(self.variables) == 1 else None
        if ends is None:
            return all_of(self.region) if len(self.variables) == 1 else sp.true
        (variable,), sign = self.variables, "<=" if self.variables[0].is_integer else "<"
        below = [] if ends[0].is_infinite else [ends[0], sign]
        above = [] if ends[1].is_infinite else [sign, ends[1]]
        if below and not above:
            return relation(variable, sign.replace("<", ">"), ends[0])
        return relation(*below, variable, *above) if above else sp.true


def _opened(condition: sp.Basic) -> sp.Basic:
    weak = getattr(condition, "rel_op", "") in ("<=", ">=")
    continuous = any(not variable.is_integer for variable in variables_in(condition))
    return compare(condition.lts, "<", condition.gts) if weak and continuous else condition


def _closed(condition: sp.Basic) -> sp.Basic:
    return compare(condition.lts, "<=", condition.gts) if getattr(condition, "rel_op", "") in ("<", ">") else condition


@dataclass(frozen=True)
class Conditional:
    """The law of a block given the kernel's other variables, if the `provisos` on the symbols hold."""

    kernel: Kernel
    block: Block
    law: Distribution
    provisos: tuple[sp.Basic, ...] = ()

    @cached_property
    def others(self) -> Block:
        """The variables that its factors share."""
        parts = [self.kernel.part(self.block), *(part for part in self.kernel.region if part.has(*self.block))]
        return tuple(variable for variable in variables_in(*parts) if variable not in self.block)

    @property
    def total(self) -> Derived[sp.Expr]:
        """The integral or sum of the block's factors."""
        body, ranges = self.kernel.part(self.block), self.kernel.outside(self.block).assuming(*self.provisos)
        if not isinstance(self.law, Dirichlet | MultivariateNormal):
            return _total(self.kernel, self.block, ranges)
        # The factors are proportional to the density, so any one point gives the constant.
        size = len(self.block)
        point = (
            self.law.parameters[0]
            if isinstance(self.law, MultivariateNormal)
            else sp.Tuple(*[sp.Rational(1, size)] * size)
        )
        return Derived(body.xreplace(dict(zip(self.block, point, strict=True))) / self.law.density(point))

    def steps(self, belief: Belief, *, first: bool, integrated: bool) -> Iterator[Step | Derived[Any]]:
        block, law = self.block, self.law
        point = sp.Tuple(*block) if len(block) > 1 else block[0]
        head, body = belief.head(*block, others=self.others), merged(self.kernel.part(block))
        names = {"parameter": listed(block, "()" if len(block) > 1 else "")}
        if not first:
            rule = "bayes.marginal" if integrated else "bayes.given" if self.others else "bayes.separate"
            yield step(rule, relation(head, "propto", body), **names)
        if isinstance(law, Density | Mass):
            yield step("bayes.unnamed")
            yield (constant := self.total)
            density = relation(head, "=", quotient(body, constant.value))
            yield step("bayes.normalised", belief.where(density, law.support(point)))
        elif isinstance(law, MultivariateNormal):
            yield step("bayes.jointly_normal", relation(names["parameter"], "~", law))
        elif isinstance(law, Normal):
            square = law.density(point).as_independent(point, as_Add=False)[1]
            yield step("bayes.normal", relation(head, "propto", square), relation(point, "~", law))
        else:
            yield step("bayes.named", relation(names["parameter"], "~", law), family=Name(type(law).__name__))


def by_name(kernel: Kernel, priors: dict[Block, Distribution]) -> Conditional | None:
    """The last variables whose law given the rest has a name."""
    families = {variable: type(law) for block, law in priors.items() for variable in block}
    shares = [block for block in priors if families[block[0]] is Dirichlet and block[-1] in kernel.variables]
    if shares:
        return _dirichlet(kernel, shares[-1])
    if found := _gaussian(kernel):
        return found
    for variable in reversed(kernel.variables):
        if (found := _single(kernel, variable)) is not None:
            ends, provisos = found
            ranges = kernel.outside((variable,)).assuming(*provisos)
            if law := recognised(kernel.part((variable,)), variable, *ends, ranges, families[variable]):
                return Conditional(kernel, (variable,), law, provisos)
    return None


def _single(kernel: Kernel, variable: Variable) -> tuple[Interval, tuple[sp.Basic, ...]] | None:
    """A variable's interval, if it is never empty whatever the other variables are, and what that needs."""
    if (ends := kernel.interval(variable)) is None:
        return None
    room = kernel.outside((variable,)).reduced(compare(ends[0], "<=" if variable.is_integer else "<", ends[1]))
    return None if variables_in(room) or room is sp.false else (ends, conjuncts(room))


def _dirichlet(kernel: Kernel, block: Block) -> Conditional | None:
    simplex, ranges = conjuncts(block[0].law.support(sp.Tuple(*block))), kernel.outside(block)
    within = ranges.assuming(*map(_opened, simplex))
    powers = dict.fromkeys(block, sp.S.One)
    for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(kernel.part(block))):
        base = sp.expand_mul(base.xreplace({1: sp.Add(*block)})) if base.is_Add else base
        if base != 1 and (base not in powers or power.has(*block)):
            return None
        powers |= {base: powers[base] + power} if base != 1 else {}
    law = block[0].law.with_parameters((sp.Tuple(*powers.values()),))
    needed = [part for part in kernel.region if part.has(*block) and part not in simplex]
    return (
        Conditional(kernel, block, law) if all(map(within.holds, needed)) and ranges.holds(law.requirement()) else None
    )


def _gaussian(kernel: Kernel) -> Conditional | None:
    """Several variables in which the logarithm of the kernel is one quadratic, with cross terms."""
    if len(kernel.variables) < 2:
        return None
    exponentials, others = sp.sift(sp.Mul.make_args(kernel.body), lambda f: isinstance(f, sp.exp), binary=True)
    exponent, tied = sp.Add(*(factor.exp for factor in exponentials)), set(variables_in(*others, *kernel.region))
    block = tuple(v for v in kernel.variables if v not in tied and not v.is_integer)
    if len(block) < 2 or not exponent.is_polynomial(*block):
        return None
    ranges, slopes = kernel.outside(block), [sp.expand(exponent.diff(variable)) for variable in block]
    precision = sp.Matrix([[-slope.diff(variable) for variable in block] for slope in slopes])
    if precision.has(*block) or precision.is_diagonal():
        return None
    covariance = precision.to_DM().to_field().inv().to_Matrix()
    means = covariance * sp.Matrix(slopes).xreplace(dict.fromkeys(block, sp.S.Zero))
    rows = [sp.Tuple(*(tidy(entry, ranges) for entry in row)) for row in (list(means), *covariance.tolist())]
    # A posterior's total is finite, which makes its precision positive definite.
    law = MultivariateNormal.__new__(MultivariateNormal).with_parameters((rows[0], sp.Tuple(*rows[1:])))
    return Conditional(kernel, block, law)


def normalised(kernel: Kernel) -> Conditional | None:
    """A law by its formula, for as few variables as can be; None if the kernel's total is zero."""
    alone = [(v,) for v in reversed(kernel.variables) if len(kernel.variables) > 1 and _single(kernel, v)]
    for block in (*alone, kernel.variables):
        ranges = kernel.outside(block)
        try:
            constant = _total(kernel, block, ranges).value
        except Unsolved:
            if block == kernel.variables:
                raise
            continue
        if constant == 0:
            return None
        smooth = not constant.has(sp.Integral, sp.Sum, sp.Piecewise) or not variables_in(constant)
        if finite(constant) and smooth:
            return Conditional(kernel, block, _formula(kernel, block, constant))
    raise Unsolved("bayes.not_normalised")


def _formula(kernel: Kernel, block: Block, constant: sp.Expr) -> Density | Mass:
    kinds = {bool(variable.is_integer) for variable in block}
    if len(kinds) > 1:
        raise Unsolved("bayes.not_normalised")
    region = [part for part in kernel.region if part.has(*block)]
    if len(block) == 1 and (ends := kernel.interval(block[0])) and not sp.Tuple(*ends).has(sp.Max, sp.Min):
        region = [compare(ends[0], "<=", block[0]), compare(block[0], "<=", ends[1])]
    point = list(block) if len(block) > 1 else block[0]
    return (Mass if kinds.pop() else Density)(point, merged(kernel.part(block)) / constant, all_of(region))


def _total(kernel: Kernel, block: Block, ranges: Ranges) -> Derived[sp.Expr]:
    body, found = merged(kernel.part(block)), _single(kernel, block[0]) if len(block) == 1 else None
    if found and not any(node.has(*block) for node in body.atoms(*_BRANCHING)) and ranges.holds(all_of(found[1])):
        evaluate = import_module("symprob.inference.summing").summed if block[0].is_integer else integrated
        total: Derived[sp.Expr] = evaluate(Name("Z"), body, block[0], *found[0], ranges)
        return total
    law = _formula(kernel, block, sp.S.One)
    total = import_module(f"symprob.inference.{'countable' if law.discrete else 'continuous'}").total_mass(law, ranges)
    return total
