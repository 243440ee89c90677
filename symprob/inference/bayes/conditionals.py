"""Full conditionals: the law of some parameters given the others, recognised from their kernel or else normalised."""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import conjuncts
from symprob.exact.tidy import tidy
from symprob.families.distribution import Distribution
from symprob.families.recognition import recognise_family
from symprob.families.vectors import Dirichlet, MultivariateNormal
from symprob.inference.bayes.belief import Block
from symprob.inference.bayes.named_atoms import NormalisingConstant
from symprob.inference.bayes.posterior_kernel import PosteriorKernel, interior_of
from symprob.model.parameter_ranges import improper_variables
from symprob.model.variables import variables_in


class InfiniteTotal(Unsolved):
    """Prior times likelihood has an infinite integral."""


@dataclass(frozen=True)
class FullConditional:
    """The law of a block given the kernel's other variables, if the `provisos` on the symbols hold."""

    kernel: PosteriorKernel
    block: Block
    law: Distribution
    provisos: tuple[sp.Basic, ...] = ()

    @cached_property
    def others(self) -> Block:
        """The other variables that it is conditional on."""
        shared = variables_in(self.kernel.part(self.block), *self.kernel.relations(self.block))
        return tuple(variable for variable in shared if variable not in self.block)

    @cached_property
    def total(self) -> Derived[sp.Expr]:
        """The integral or sum of the block's factors."""
        if not isinstance(self.law, Dirichlet | MultivariateNormal):
            return self.kernel.total(self.block, *self.provisos)
        # The factors are proportional to the density, so any one point gives the constant.
        centre = sp.Tuple(*[sp.Rational(1, len(self.block))] * len(self.block))
        point = self.law.parameters[0] if isinstance(self.law, MultivariateNormal) else centre
        height = self.kernel.part(self.block).xreplace(dict(zip(self.block, point, strict=True)))
        return Derived(height / self.law.density(point))


def recognise_conditional(kernel: PosteriorKernel, priors: dict[Block, Distribution]) -> FullConditional | None:
    """The conditional law of the last variables whose kernel is that of a known family; None if there are none."""
    if shares := dirichlet_block(kernel, priors):
        return _dirichlet_conditional(kernel, shares)
    if found := _normal_conditional(kernel):
        return found
    families = {variable: type(law) for block, law in priors.items() for variable in block}
    for variable in reversed(kernel.variables):
        if (interval := kernel.interval(variable)) is not None:
            ends, provisos = interval
            ranges = kernel.outside((variable,)).assuming(*provisos)
            if law := recognise_family(kernel.part((variable,)), variable, *ends, ranges, families[variable]):
                return FullConditional(kernel, (variable,), law, provisos)
    return None


def dirichlet_block(kernel: PosteriorKernel, priors: dict[Block, Distribution]) -> Block:
    """A block with a Dirichlet prior that is still whole in the kernel; empty if there is none."""
    blocks = (block for block, law in priors.items() if isinstance(law, Dirichlet))
    return next((block for block in blocks if block[-1] in kernel.variables), ())


def _dirichlet_conditional(kernel: PosteriorKernel, block: Block) -> FullConditional | None:
    """The Dirichlet law, if the block's factors are powers of its proportions on the whole simplex."""
    powers = dict.fromkeys(block, sp.S.One)
    for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(kernel.part(block)) if factor != 1):
        share = base + sp.Add(*block) - 1 if base.is_Add else base
        if share not in powers or power.has(*block):
            return None
        powers[share] += power
    law, ranges = Dirichlet(list(powers.values())), kernel.outside(block)
    simplex = conjuncts(law.support(sp.Tuple(*block)))
    within = ranges.assuming(*map(interior_of, simplex))
    whole = all(part in simplex or within.holds(part) for part in kernel.relations(block))
    return FullConditional(kernel, block, law) if whole and ranges.holds(law.requirement()) else None


def _normal_conditional(kernel: PosteriorKernel) -> FullConditional | None:
    """A multivariate normal law, if the kernel's logarithm is a quadratic with cross terms in several variables."""
    exponentials, others = sp.sift(sp.Mul.make_args(kernel.body), lambda f: isinstance(f, sp.exp), binary=True)
    exponent, tied = sp.Add(*(factor.exp for factor in exponentials)), set(variables_in(*others, *kernel.region))
    block = tuple(v for v in kernel.variables if v not in tied and not v.is_integer)
    if len(block) < 2 or not exponent.is_polynomial(*block):
        return None
    ranges, slopes = kernel.outside(block), [sp.expand(exponent.diff(variable)) for variable in block]
    precision = sp.Matrix([[-slope.diff(variable) for variable in block] for slope in slopes])
    if precision.has(*block) or precision.is_diagonal():
        return None
    # With proper priors the total is finite, which makes the precision positive definite.
    minors = (precision[:size, :size].det() for size in range(1, len(block) + 1))
    if improper_variables(kernel.variables) and not all(ranges.sign(sp.factor(minor)) == 1 for minor in minors):
        return None
    covariance = precision.to_DM().to_field().inv().to_Matrix()
    means = covariance * sp.Matrix(slopes).xreplace(dict.fromkeys(block, sp.S.Zero))
    rows = [sp.Tuple(*(tidy(entry, ranges) for entry in row)) for row in (list(means), *covariance.tolist())]
    law = MultivariateNormal.__new__(MultivariateNormal).with_parameters((rows[0], sp.Tuple(*rows[1:])))
    return FullConditional(kernel, block, law)


def normalise_conditional(kernel: PosteriorKernel) -> FullConditional | None:
    """A conditional law as its kernel over its total, for as few variables as can be; None if the total is zero."""
    alone = [(v,) for v in reversed(kernel.variables) if len(kernel.variables) > 1 and kernel.interval(v)]
    for block in (*alone, kernel.variables):
        interval = kernel.interval(block[0]) if len(block) == 1 else None
        provisos = interval[1] if interval else ()
        try:
            constant = kernel.total(block, *provisos).value
        except Unsolved:
            if block == kernel.variables:
                raise
            continue
        if constant is sp.oo:
            raise InfiniteTotal("bayes.not_normalised")
        if constant == 0:
            return None
        unevaluated = constant.has(sp.Integral, sp.Sum)
        if is_finite_throughout(constant) and not (
            variables_in(constant) and (unevaluated or constant.has(sp.Piecewise))
        ):
            named = unevaluated and constant.is_number
            law = kernel.law(block, NormalisingConstant(constant, kernel.letter) if named else constant)
            return FullConditional(kernel, block, law, provisos)
    raise Unsolved("bayes.not_normalised")
