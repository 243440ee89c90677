"""Order statistics of independent terms: the distribution function of one, and the joint density of several."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.formula import (
    Applied,
    Formula,
    Name,
    Value,
    abridged,
    applied,
    function,
    joined_by,
    listed,
    product,
    relation,
    show,
    with_condition,
)
from symprob.derivation.steps import Chain, Derived, Line, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import INEQUALITIES, Ranked, all_of, compare, conjuncts, strictly, substituted
from symprob.exact.regions.piecewise_rows import without_implied_bounds
from symprob.families.by_formula import Density
from symprob.families.distribution import Distribution, Family, as_point
from symprob.inference.rules.reductions import Rewrite, answer_by_reduction
from symprob.model.law_questions import CdfOf, DensityOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import OrderStatistic
from symprob.model.variables import Variable, variables_in


class LawOfTerm(NamedTuple):
    """The density and the distribution function of each term, as formulas in `x` that hold on the `support`."""

    x: sp.Symbol
    density: sp.Expr
    cdf: sp.Expr
    support: sp.Basic


def law_on_support(problem: Problem, term: sp.Expr, law: Distribution, x: sp.Symbol) -> Derived[LawOfTerm]:
    """A term's functions, quoted from its family or else integrated from its density."""
    support, quoted = law.support(x), law.cdf(x) if isinstance(law, Family) else None
    inside = problem.assuming(support)
    below = inside.solve(CdfOf(term, at=[x])) if quoted is None else Derived(quoted)
    each = LawOfTerm(x, law.density(x), inside.ranges.refined(below.value), support)

    def working() -> Iterator[Step | Derived[Any]]:
        if isinstance(term, Variable) and isinstance(term.law, Density):
            head = CdfOf(term, at=[x]).head(inside)
            for said in below.steps:
                yield replace(said, lines=tuple(_for_any_term(line, head, each) for line in said.lines))
            return
        both = relation(applied("f", x), "=", each.density), relation(applied("F", x), "=", each.cdf)
        within = relation(-sp.oo, "<", x, "<", sp.oo) if support is sp.true else support
        yield from (below, step("continuous.each_term", with_condition(joined_by("comma", both), within)))

    return Derived(each, working)


def _for_any_term(line: Line, head: Formula, each: LawOfTerm) -> Line:
    """A line about one term's distribution function, as that of F and with its range."""
    if not isinstance(line, Chain) or line.head != head:
        return line
    links = [link for link in line.links if not any(isinstance(node, Applied) for node in link.walk())]
    if each.cdf.has(sp.Piecewise) or not links:
        return chain(applied("F", each.x), *links or line.links)
    return _equal_on(each.support, applied("F", each.x), *links)


def _equal_on(region: sp.Basic, *forms: Any) -> Line:
    """Forms that are equal, followed by the region in which they are."""
    if region is sp.true:
        return chain(*forms)
    sides = (part for form, _ in groupby(map(show, forms)) for part in ("=", form))
    return with_condition(relation(*list(sides)[1:]), region)


def _with_powers_joined(formula: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The formula with one power of each positive symbol, as 2n·x^(2n − 1)/θ^(2n)."""
    positive = {s: sp.Dummy(positive=True) for s in formula.free_symbols if not s.is_integer and ranges.sign(s) == 1}
    joined = sp.powsimp(sp.expand_power_base(formula.xreplace(positive)), combine="exp")
    return with_factored_exponents(joined.xreplace({letter: symbol for symbol, letter in positive.items()}))


def with_factored_exponents(formula: sp.Expr) -> sp.Expr:
    return formula.replace(lambda part: isinstance(part, sp.exp), lambda part: sp.exp(sp.factor(part.exp)))


def order_statistic_cdf(below: list[sp.Expr], rank: int) -> sp.Expr:
    """The cdf of the `rank`-th least of independent terms, from theirs. Those must be alike unless it is an extreme."""
    count, chance = len(below), below[0]
    if rank in (1, count):
        return sp.Mul(*below) if rank == count else 1 - sp.Mul(*(1 - part for part in below))
    return sp.Add(*(sp.binomial(count, j) * chance**j * (1 - chance) ** (count - j) for j in range(rank, count + 1)))


@dataclass(frozen=True)
class OrderStatisticsAt:
    """Those of increasing `ranks`, among `size` independent terms with one density, at their `points`."""

    size: Any
    ranks: Sequence[Any]
    points: Sequence[sp.Symbol]
    term: LawOfTerm
    ranges: Assumptions

    @property
    def gaps(self) -> list[sp.Expr]:
        """How many terms lie below the first, between each and the next, and above the last."""
        return [high - low - 1 for low, high in pairwise([0, *self.ranks, self.size + 1])]

    @property
    def arrangements(self) -> sp.Expr:
        """The ways to put one term at each point, and the others in the gaps."""
        return sp.combsimp(sp.factorial(self.size) / sp.Mul(*map(sp.factorial, self.gaps)))

    def _at_points(self, formula: sp.Basic) -> list[sp.Basic]:
        return [substituted(formula, {self.term.x: point}) for point in self.points]

    @property
    def region(self) -> sp.Basic:
        in_order = (compare(low, "<", high) for low, high in pairwise(self.points))
        return all_of([*in_order, *self._at_points(self.term.support)])

    def _factors(self, form: Callable[[sp.Expr], sp.Expr]) -> list[sp.Expr]:
        """The factors of the density, with each height and the chance of each gap in this form."""
        spans = (high - low for low, high in pairwise([sp.S.Zero, *self._at_points(self.term.cdf), sp.S.One]))
        heights = map(form, self._at_points(self.term.density))
        return [self.arrangements, *map(pow, map(form, spans), self.gaps), *heights]

    @cached_property
    def density(self) -> sp.Expr:
        """Their joint density in the region."""
        factors = self._factors(lambda part: part if part.has(sp.exp) else sp.together(part))
        return _with_powers_joined(sp.Mul(*factors), self.ranges.assuming(*map(strictly, conjuncts(self.region))))

    @property
    def _is_simplified(self) -> bool:
        """Whether there is more to the density than putting f and F into the general formula."""
        factors = [part for factor in self._factors(sp.S) for part in sp.Mul.make_args(factor) if part != 1]
        has_factorials = self.arrangements.is_number and sum(gap != 0 for gap in self.gaps) > 1
        return has_factorials or Counter(factors) != Counter(sp.Mul.make_args(self.density))

    def steps(self, index: Formula, named: Formula) -> Iterator[Step]:
        """The working of their density, which is f with this `index`."""
        region = all_of(without_implied_bounds(tuple(conjuncts(self.region)), self.ranges))
        x, height, below, _ = self.term
        forms = [self._written_density(partial(applied, "f"), partial(applied, "F")), show(self.density)]
        if self._is_simplified and not height.has(sp.Piecewise):
            forms.insert(1, self._written_density(partial(_written_at, height, x), partial(_written_at, below, x)))
        line = _equal_on(region, applied(Name("f", index), *self.points), *forms)
        if list(self.ranks) == [1, self.size] and self.size != 2:
            yield step("continuous.both_extremes", line, statistics=named, size=self.size)
        elif self.ranks[1:]:
            words = {"places": listed(abridged(self.ranks[:-1])), "last": self.ranks[-1], "size": self.size}
            yield step("continuous.order_statistics", line, statistics=named, **words)
        elif 0 in self.gaps:
            yield from (self._extreme_step(index, named, region), step("sequences.differentiate", line))
        else:
            words = {"place": self.ranks[0], "point": self.points[0], "below": self.gaps[0], "above": self.gaps[1]}
            yield step("continuous.order_statistic", line, statistic=named, **words)

    def _extreme_step(self, index: Formula, named: Formula, region: sp.Basic) -> Step:
        """The distribution function of the greatest or the least term."""
        (y,), (below,), size = self.points, self._at_points(self.term.cdf), show(self.size)
        levels = applied("F", y), show(below)
        if self.gaps[1] == 0:
            rule, forms = "continuous.greatest", [level**size for level in levels]
        else:
            rule, forms = "continuous.least", [show(1) - _complement(level) ** size for level in levels]
        return step(rule, _equal_on(region, applied(Name("F", index), y), *forms), quantity=named, point=y)

    def _written_density(self, height: Callable[[sp.Symbol], Formula], cdf: Callable[[sp.Symbol], Formula]) -> Formula:
        """The density in the letters F and f, or with their formulas in the same places."""
        levels = [cdf(point) for point in self.points]
        spans = [levels[0], *(high - low for low, high in pairwise(levels)), _complement(levels[-1])]
        powers = (span if gap == 1 else span**gap for span, gap in zip(spans, self.gaps, strict=True) if gap != 0)
        factorials = [function("factorial", gap) for gap in self.gaps if gap != 0]
        ways = function("factorial", self.size) / product(factorials) if factorials[1:] else self.arrangements
        return product([ways, *powers, *abridged(f for f in map(height, self.points) if f != show(1))])


def points_asked(parts: Sequence[sp.Basic], statistics: Sequence[sp.Basic]) -> list[sp.Symbol]:
    """The letters at which a function of just these statistics is wanted; none if that is not the question."""
    targets, points = parts[: len(statistics)], parts[len(statistics) :]
    are_letters = all(point.is_Symbol and not variables_in(point) for point in points)
    if not are_letters or {*targets} != {*statistics} or not len(points) == len({*points}) == len({*targets}):
        return []
    return [points[targets.index(statistic)] for statistic in statistics]


def density_as_found(restate: Rewrite, problem: Problem, question: DensityOf) -> Derived[sp.Expr] | None:
    """The density of order statistics, in the form that its working reaches."""

    def read_off(after: Problem, asked: Question[sp.Expr]) -> Derived[sp.Expr]:
        first = asked.targets[0]
        points = points_asked(asked.parts, first.siblings) if isinstance(first, Variable) and not first.parents else []
        if not points or not isinstance(law := first.law, Density):
            return after.solve(asked)
        region = all_of(without_implied_bounds(tuple(conjuncts(law.support(as_point(points)))), after.ranges))
        return Derived(sp.Piecewise((law.density(as_point(points)), region), (0, True)))

    are_ranked = all(isinstance(target, OrderStatistic | Ranked) for target in question.targets)
    if not are_ranked or problem.has_evidence or not points_asked(question.parts, question.targets):
        return None
    reduction = restate(problem, question.parts)
    return answer_by_reduction(problem, question, reduction, read_off) if reduction else None


def _written_at(formula: sp.Expr, x: sp.Symbol, point: sp.Symbol) -> Formula:
    return show(formula.xreplace({x: point}))


def _complement(chance: Formula) -> Formula:
    return show(1 - chance.value) if isinstance(chance, Value) else show(1) - chance


def bounds_on_terms(event: sp.Basic) -> list[sp.Basic]:
    """The same bound on every term, if the event caps a maximum or puts a floor under a minimum; else nothing."""
    if not isinstance(event, INEQUALITIES):
        return []
    left, right = event.args
    if isinstance(left, Ranked) and (left.is_greatest if left is event.lts else left.is_least):
        return [compare(term, event.rel_op, right) for term in left.terms]
    if isinstance(right, Ranked) and (right.is_greatest if right is event.lts else right.is_least):
        return [compare(left, event.rel_op, term) for term in right.terms]
    return []
