"""The point at which a gamma or beta tail equals a level, by Halley's method and one interval Newton step.

The work is done in u = ln x. There both densities are log-concave, and so are their tails, so that Newton's method on
the logarithm of a tail converges from any start.
"""

from collections.abc import Callable
from dataclasses import dataclass

from flint import arb, ctx

from symprob.exact.balls import NO_BALL
from symprob.exact.incomplete_gamma_beta import beta_at_odds, lower_gamma, upper_gamma
from symprob.exact.precision import working_precision
from symprob.thresholds.exact import MOST_QUANTILE_STEPS

_GUARD_BITS = 8
BallMap = Callable[[arb], arb]


@dataclass(frozen=True)
class _LogConcaveTail:
    """Functions of x: a tail, its derivative by u, and that derivative's logarithmic derivative."""

    value: BallMap
    slope: BallMap
    bend: BallMap

    def inverse(self, level: arb, x: arb) -> arb:
        goal, tolerance = level.log(), arb(2) ** -ctx.prec
        for _ in range(MOST_QUANTILE_STEPS):
            value, bend = self.value(x), self.bend(x)
            rate = self.slope(x) / value
            step = (goal - value.log()) / rate
            if not step.is_finite():
                return NO_BALL
            if step.contains(0) or step * step * (1 + abs(rate) + abs(bend)) < tolerance:
                return self._enclosure(level - value, x, 2 * step.abs_upper())
            correction = step * (bend - rate) / 2
            x = (x * (step / (1 + correction) if abs(correction) < 0.5 else step).mid().exp()).mid()
        return NO_BALL

    def _enclosure(self, shortfall: arb, x: arb, reach: arb) -> arb:
        """The mean value theorem gives the rest of the way, if that stays where the slope was enclosed."""
        near = arb(0, reach)
        rest = shortfall / self.slope(x * near.exp())
        return x * rest.exp() if near.contains(rest) else NO_BALL


def _normal_point(level: arb) -> arb:
    """Roughly the point that a standard normal variable exceeds with a probability of at most 1/2 (Hastings)."""
    t = (-2 * level.mid().log()).sqrt()
    return t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))


def gamma_point(shape: arb, level: arb) -> arb:
    """The point that a gamma variable with rate 1 exceeds with this probability."""
    if not (shape > 0 and 0 < level < 1):
        return NO_BALL
    with working_precision(ctx.prec + _GUARD_BITS):
        sign, tail, goal = (1, lower_gamma, 1 - level) if level > 0.5 else (-1, upper_gamma, level)
        log_scale = shape.lgamma()
        # Wilson and Hilferty: the cube root is nearly normal.
        root = 1 - 1 / (9 * shape) - sign * _normal_point(goal) / (3 * shape.sqrt())
        start = shape * root**3 if shape > 1 and root > 0.25 else shape - level.log()
        return _LogConcaveTail(
            lambda x: tail(shape, x), lambda x: sign * (shape * x.log() - x - log_scale).exp(), lambda x: shape - x
        ).inverse(goal, start.mid())


def beta_odds(a: arb, b: arb, level: arb) -> arb:
    """x/(1 - x), where I_x(a, b) is the level."""
    if not (a > 0 and b > 0 and 0 < level < 1):
        return NO_BALL
    if level > 0.5:
        return 1 / beta_odds(b, a, 1 - level)
    with working_precision(ctx.prec + _GUARD_BITS):
        log_scale = a.lgamma() + b.lgamma() - (a + b).lgamma()
        start = a / b * (-_normal_point(level) * (1 / (a + 1) + 1 / (b + 1)).sqrt()).exp()
        return _LogConcaveTail(
            lambda odds: beta_at_odds(a, b, odds),
            lambda odds: (a * odds.log() - (a + b) * odds.log1p() - log_scale).exp(),
            lambda odds: (a - b * odds) / (1 + odds),
        ).inverse(level, start.mid())
