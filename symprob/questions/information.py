"""Mutual information, and the Kullback-Leibler divergence and cross entropy between two laws."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Name, Operator, abridged, applied, function, quotient, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Invalid, NoDensity, NoMethod, Unsolved
from symprob.exact.logarithms import log_terms, nonnegative_powers
from symprob.exact.logic import compare
from symprob.exact.tidy import tidy
from symprob.families.by_formula import CDF
from symprob.families.discrete import Bernoulli
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import ListedDistribution, Switch
from symprob.model.law_questions import DistributionOf, ProbabilityOf, TableOf
from symprob.model.likelihood.factors import density_on_support
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.question import Arguments, Question, read_targets
from symprob.model.variables import Variable, draw, has_finite_support, variables_in
from symprob.questions.answering import answer
from symprob.questions.laws import EntropyInBase, entropy, in_base
from symprob.questions.registry import asks

__all__ = ["KL", "cross_entropy", "mutual_information"]


class MutualInformationOf(Question[sp.Expr]):
    """I(X; Y) = H(Y) − H(Y | X)."""

    name, numeric = "mutual_information", False


@asks(MutualInformationOf)
def mutual_information(first: Any, second: Any, *, base: Any = None, given: Any = None) -> Answer:
    """How far knowing one quantity lowers the entropy of the other, in nats unless a base is given.

    >>> from symprob import Die, rv
    >>> X = rv("X", Die(4))
    >>> mutual_information(X, X % 2, base=2).value
    1
    """
    parts = [read_targets([value]) for value in (first, second)]
    if not all(part.is_random for side in parts for part in side):
        raise Invalid("model.not_random", value=next(p.written for side in parts for p in side if not p.is_random))
    # The law of the later one is the easier to find given the earlier.
    cause, effect = sorted(parts, key=lambda side: variables_in(*(part.expression for part in side))[-1].serial)
    for source, outcome in ((cause, effect), (effect, cause)):
        with suppress(Unsolved, NoDensity):
            before, after = (entropy(*outcome, base=base, given=[given, *more]) for more in ([], source))
            if not any(part.derived.value.has(sp.oo, -sp.oo) for part in (before, after)):
                break
    else:
        raise Unsolved("information.no_entropies")
    difference: Answer = before - after
    value = difference.derived.value
    value = min(value, tidy(sp.expand(sp.expand_log(value, factor=True)), difference.ranges), key=sp.count_ops)
    head = applied(Name("I", None if base is None else show(base)), first, second, given=before.head.given)  # type: ignore[attr-defined]
    line = chain(head, difference.head, show(before.derived.value) - after.derived.value, value)
    derived = Derived(value, lambda: [before.derived, after.derived, step("information.mutual", line)])
    return replace(difference, head=head, derived=derived, setting=after.setting)


class LawComparison(Question[sp.Expr]):
    """The mean, under the first quantity's law p, of a logarithm in p and the second's law q, to a base."""

    point_count = 1
    own_weight: ClassVar[int]
    """The multiple of ln p that is added to −ln q."""
    sentence: ClassVar[str]

    @classmethod
    def read(cls, *values: Any) -> Arguments:
        targets, base = EntropyInBase.read(*values[:2], values[2] if values[2:] else sp.E)
        if len(targets) != 2:
            raise Invalid("families.usage", forms=f"{cls.name}(X, Y)")
        return targets, base

    @classmethod
    def written(cls, targets: Any, points: Any, given: Any) -> Formula:
        base = show(points[0])
        return applied(Name(cls.name, None if base == show(sp.E) else base), *targets, given=given)

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        (base,) = self.points
        if base != sp.E:
            natural = self.with_parts([*self.targets, sp.E])
            return in_base(problem.solve(natural), base, self.head(problem))
        first, second = (_law_of(problem, target) for target in self.targets)
        if first.value.discrete != second.value.discrete:
            raise Invalid(
                "information.unlike", first=problem.show(self.targets[0]), second=problem.show(self.targets[1])
            )
        listed = any(isinstance(law.value, ListedDistribution | Bernoulli) for law in (first, second))
        listed = listed and has_finite_support(first.value)
        if listed:
            return self._by_masses(problem)
        found = self._by_densities(problem, first.value, second.value)
        return Derived(found.value, lambda: [first, second, found])

    def _logarithm(self, p: Formula, q: Formula) -> Formula:
        return function("log", quotient(p, q)) if self.own_weight else -function("log", q)

    def _by_masses(self, problem: Problem) -> Derived[sp.Expr]:
        table, other = problem.solve(TableOf(self.targets[0])), self.targets[1]
        masses = [problem.solve(ProbabilityOf(compare(other, "==", x))) for (x,) in table.value]
        rows = [(p, q.value) for p, q in zip(table.value.values(), masses, strict=True)]
        if unmatched := [p for p, q in rows if q == 0]:
            return self._infinite(problem, sp.Add(*unmatched))
        terms = (p * sp.expand_log(self.own_weight * sp.log(p) - sp.log(q), factor=True) for p, q in rows)
        value = tidy(sp.Add(*terms), problem.ranges)
        p, q = (applied(letter, Name("x")) for letter in "pq")
        formula = Operator("sum", p * self._logarithm(p, q), Name("x"))
        numbers = total(abridged((show(p) * self._logarithm(show(p), show(q)) for p, q in rows), 8))
        return Derived(value, lambda: [table, *masses[:8], self._defined(problem, formula, numbers, value)])

    def _by_densities(self, problem: Problem, first: Distribution, second: Distribution) -> Derived[sp.Expr]:
        target = self.targets[0]
        (x,) = draw(first, [(target.stem, target.index) if isinstance(target, Variable) else ("T", None)])
        alone, ranges = replace(problem.unconditioned, names={}), problem.ranges.assuming(x.support)
        (p, _), (q, reach) = (density_on_support(law, x, ranges) for law in (first, second))
        if (outside := 1 - alone.solve(ProbabilityOf(ranges.reduced(reach))).value) != 0:
            return self._infinite(problem, outside)
        own, other = (sp.Add(*log_terms(nonnegative_powers(f, ranges.assuming(reach)))) for f in (p, q))
        logarithm = sp.expand(self.own_weight * own - other, log=False, multinomial=False)
        if logarithm.has(sp.zoo, sp.nan):
            raise NoMethod()
        mean = alone.solve(MeanOf(logarithm))
        value = mean.value
        general = self._logarithm(applied("p", x), applied("q", x))

        def working() -> Iterator[Step | Derived[Any]]:
            line = chain(general, self._logarithm(show(p), show(q)), logarithm)
            yield step("information.logarithm", line, first=problem.show(target), second=problem.show(self.targets[1]))
            yield from (mean, self._defined(problem, applied("E", general), value))

        return Derived(value, working)

    def _defined(self, problem: Problem, *links: Any) -> Step:
        first, second = map(problem.show, self.targets)
        return step(self.sentence, chain(self.head(problem), *links), first=first, second=second)

    def _infinite(self, problem: Problem, chance: sp.Expr) -> Derived[sp.Expr]:
        if problem.ranges.sign(chance) != 1:
            raise Unsolved("information.supports", chance=chance)
        first, second = map(problem.show, self.targets)
        line = chain(self.head(problem), sp.oo)
        return Derived(sp.oo, lambda: [step("information.infinite", line, first=first, second=second, chance=chance)])


def _law_of(problem: Problem, target: sp.Basic) -> Derived[Distribution]:
    declared = isinstance(target, Variable) and not (target.parents or target.siblings[1:] or problem.has_evidence)
    if declared and not (target.law.implicit or isinstance(target.law, CDF | Switch)):
        return Derived(target.law)
    found = problem.solve(DistributionOf(target))
    if isinstance(found.value, CDF):
        raise NoMethod()
    return found


class DivergenceOf(LawComparison):
    name = "KL"
    own_weight = 1
    sentence = "information.divergence"
    possible = (sp.S.Zero, sp.oo)


class CrossEntropyOf(LawComparison):
    name, own_weight, sentence = "cross_entropy", 0, "information.cross_entropy"


@asks(DivergenceOf)
def KL(first: Any, second: Any, *, base: Any = None, given: Any = None) -> Answer:
    """The Kullback-Leibler divergence of the first quantity's law from the second's, in nats or to a `base`.

    >>> from symprob import Normal, rv
    >>> X, Y = rv("X", Normal(1, 1)), rv("Y", Normal(0, 1))
    >>> KL(X, Y).value
    1/2
    """
    return answer(DivergenceOf, first, second, sp.E if base is None else base, given=given)


@asks(CrossEntropyOf)
def cross_entropy(first: Any, second: Any, *, base: Any = None, given: Any = None) -> Answer:
    """The mean of −ln q under the first quantity's law, where q is the second's density or mass.

    >>> from symprob import Die, rv
    >>> X, Y = rv("X", Die(2)), rv("Y", Die(8))
    >>> cross_entropy(X, Y, base=2).value
    3
    """
    return answer(CrossEntropyOf, first, second, sp.E if base is None else base, given=given)
