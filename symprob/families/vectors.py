"""The named joint distributions."""

from itertools import combinations, pairwise
from typing import Any, ClassVar

import sympy as sp

from symprob.derivation.formula import Formula, Matrix, applied, listed, show_each
from symprob.errors import Invalid
from symprob.exact.logic import all_of, compare
from symprob.families.bounded import Beta
from symprob.families.discrete import Binomial
from symprob.families.distribution import Distribution, Outcomes, expression_of, is_real_term
from symprob.families.whole_line import Normal


def _is_vector(value: sp.Basic) -> bool:
    return isinstance(value, sp.Tuple) and len(value) > 1 and all(map(is_real_term, value))


class Vector(Distribution, public=False):
    """A joint law whose single components have named laws."""

    complaint: ClassVar[str]
    """The sentence that says what its parameters must be."""

    def _set_parameters(self, wellformed: bool, usage: str, *parameters: sp.Basic) -> None:
        if not wellformed:
            raise Invalid("families.usage", forms=usage)
        self.parameters = parameters
        self.written = self.write()
        if self.requirement() is sp.false or any(n.is_integer is False for n in self.whole_parameters()):
            raise Invalid(self.complaint, law=self.written)

    def marginal(self, position: int) -> Distribution:
        raise NotImplementedError


class Multinomial(Vector):
    """How often each outcome occurs in n independent trials. The outcomes have the given `chances`.

    >>> from symprob import P, rv
    >>> X, Y, Z = rv("X Y Z", Multinomial(2, [0.5, 0.3, 0.2]))
    >>> P(X == 1, Y == 1).value
    3/10
    """

    complaint = "families.broken_multinomial"
    discrete = True
    n = property(lambda self: self.parameters[0])
    chances = property(lambda self: self.parameters[1])

    def __init__(self, n: Any, chances: Any) -> None:
        typed = applied("Multinomial", n, listed(chances, "[]")) if isinstance(chances, list | tuple) else None
        n, chances = expression_of(n), expression_of(chances)
        self._set_parameters(_is_vector(chances) and is_real_term(n), "Multinomial(n, [p, q, ...])", n, chances)
        self.written = typed or self.written
        if compare(total := sp.Add(*chances), "==", 1) is sp.false:
            raise Invalid("families.total", total=total)

    def write(self) -> Formula:
        return applied("Multinomial", self.n, listed(self.chances, "[]"))

    @property
    def dimension(self) -> int:
        return len(self.chances)

    def requirement(self) -> sp.Basic:
        return all_of(compare(part, ">=", 0) for part in (self.n, *self.chances))

    def whole_parameters(self) -> tuple[sp.Expr, ...]:
        return (self.n,)

    def support(self, x: sp.Tuple) -> sp.Basic:
        return all_of([*(compare(count, ">=", 0) for count in x), compare(sp.Add(*x), "==", self.n)])

    def density(self, x: sp.Tuple) -> sp.Expr:
        return sp.factorial(self.n) * sp.Mul(*(p**k / sp.factorial(k) for p, k in zip(self.chances, x, strict=True)))

    def outcomes(self) -> Outcomes | None:
        if not self.n.is_Integer:
            return None
        # Stars and bars: the counts are the gaps between the bars.
        places = int(self.n) + self.dimension - 1
        splits = (pairwise((-1, *bars, places)) for bars in combinations(range(places), self.dimension - 1))
        points = [sp.Tuple(*(right - left - 1 for left, right in split)) for split in splits]
        return [(point, self.density(point)) for point in points]

    def marginal(self, position: int) -> Distribution:
        return Binomial.of(self.n, self.chances[position])


class Dirichlet(Vector):
    """Random proportions that total 1. The density is that of all but the last, which the others fix.

    There is one of the `weights` for each.

    >>> from symprob import E, rv
    >>> X, Y, Z = rv("X Y Z", Dirichlet([1, 2, 3]))
    >>> E(Y).value
    1/3
    """

    complaint = "families.broken_dirichlet"
    weights = property(lambda self: self.parameters[0])

    def __init__(self, weights: Any) -> None:
        weights = expression_of(weights)
        self._set_parameters(_is_vector(weights), "Dirichlet([a, b, ...])", weights)

    def write(self) -> Formula:
        return applied("Dirichlet", listed(self.weights, "[]"))

    @property
    def dimension(self) -> int:
        return len(self.weights)

    def requirement(self) -> sp.Basic:
        return all_of(compare(weight, ">", 0) for weight in self.weights)

    def support(self, x: sp.Tuple) -> sp.Basic:
        return all_of([*(compare(share, ">=", 0) for share in x), compare(sp.Add(*x), "==", 1)])

    def density(self, x: sp.Tuple) -> sp.Expr:
        factors = (share ** (a - 1) / sp.gamma(a) for share, a in zip(x, self.weights, strict=True))
        return sp.gamma(sp.Add(*self.weights)) * sp.Mul(*factors)

    def marginal(self, position: int) -> Distribution:
        return Beta.of(self.weights[position], sp.Add(*self.weights) - self.weights[position])


class MultivariateNormal(Vector):
    """Jointly normal variables, by their means and covariance matrix.

    >>> from symprob import Var, rv
    >>> X, Y = rv("X Y", MultivariateNormal([0, 0], [[2, 1], [1, 3]]))
    >>> Var(X + Y).value
    7
    """

    complaint = "families.broken_multivariatenormal"
    means = property(lambda self: sp.ImmutableMatrix(self.parameters[0]))
    covariance = property(lambda self: sp.ImmutableMatrix([list(row) for row in self.parameters[1]]))

    def __init__(self, means: Any, covariance: Any) -> None:
        means = expression_of(means)
        rows = expression_of(covariance.tolist() if hasattr(covariance, "tolist") else covariance)
        square = _is_vector(means) and isinstance(rows, sp.Tuple) and len(rows) == len(means)
        square = square and all(_is_vector(row) and len(row) == len(rows) for row in rows)
        self._set_parameters(square, "MultivariateNormal([m1, m2], [[v1, c], [c, v2]])", means, rows)

    def write(self) -> Formula:
        rows = Matrix(tuple(map(show_each, self.parameters[1])))
        return applied("MultivariateNormal", listed(self.parameters[0], "[]"), rows)

    @property
    def dimension(self) -> int:
        return len(self.parameters[0])

    def requirement(self) -> sp.Basic:
        """Sylvester's criterion for a positive definite matrix."""
        matrix = self.covariance
        if not matrix.is_symmetric():
            return sp.false
        conditions = [compare(sp.factor(matrix[:k, :k].det()), ">", 0) for k in range(1, self.dimension + 1)]
        # The minors imply that a correlation lies between -1 and 1, but signs are proved from plain bounds.
        for i, j in combinations(range(self.dimension), 2):
            if (variances := matrix[i, i] * matrix[j, j]) != 0:
                scale, square = (matrix[i, j] ** 2 / variances).as_coeff_Mul()
                if scale > 0 and square.is_Pow and square.exp == 2:
                    most = 1 / sp.sqrt(scale)
                    conditions += [compare(square.base, ">", -most), compare(square.base, "<", most)]
        return all_of(conditions)

    def support(self, x: sp.Basic) -> sp.Basic:
        return sp.true

    def density(self, x: sp.Tuple) -> sp.Expr:
        gap = sp.ImmutableMatrix(x) - self.means
        spread = (2 * sp.pi) ** self.dimension * self.covariance.det()
        return sp.exp(-sp.expand((gap.T * self.covariance.inv() * gap)[0]) / 2) / sp.sqrt(spread)

    def marginal(self, position: int) -> Distribution:
        return Normal.of(self.means[position], sp.sqrt(self.covariance[position, position]))
