"""The data of an interval or a test, as groups of independent observations that share a law."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, show, sum_over_sample
from symprob.derivation.steps import Derived, derived_by, step
from symprob.errors import ImpossibleEvidence, Invalid, Unsolved
from symprob.estimation.parameters import estimation_problem, with_nonempty_samples
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import maximum
from symprob.families.copies import Copies
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Draw
from symprob.families.without_formula import Any
from symprob.model.data.samples import Sample
from symprob.model.data.summaries import Summary
from symprob.model.likelihood.product import sample_likelihood
from symprob.model.likelihood.sample_statistics import GeneralSampleSums, expand_statistics
from symprob.model.likelihood.sample_sums import GREATEST, SampleSums, sums_of_data
from symprob.model.observed_values import observed_values
from symprob.model.problem import Claim, Problem
from symprob.model.variables import Variable, draw
from symprob.statistics.monotone import solved_for
from symprob.statistics.worked import Worked, named, observed


@dataclass(frozen=True, eq=False)
class Group:
    """Samples from one law. `index` tells its letters from those of the other groups."""

    samples: tuple[Sample, ...]
    ranges: Assumptions
    parameters: frozenset[sp.Symbol]
    index: Formula | None = None
    shares_letter: bool = False

    @property
    def law(self) -> Distribution:
        return self.samples[0].variable.law

    @property
    def is_complete(self) -> bool:
        """Whether no observation is censored or grouped."""
        return not any(sample.censored for sample in self.samples)

    @property
    def is_general(self) -> bool:
        """Whether it has observations in letters."""
        return any(sample.size is not None for sample in self.samples)

    @property
    def is_summarised(self) -> bool:
        return any(isinstance(sample.counts, Summary) for sample in self.samples)

    @property
    def is_given_by_sums(self) -> bool:
        """Whether a summary states sums, from which the mean and the variance have to be worked out."""
        nodes = (node for sample in self.samples for node in sample.written.walk())
        return self.is_summarised and any(isinstance(node, Operator) and node.kind == "sum" for node in nodes)

    @cached_property
    def x(self) -> sp.Symbol:
        """One observation."""
        return self.samples[0].components()[0]

    @cached_property
    def sums(self) -> list[SampleSums]:
        return [
            sums_of_data((self.x,), sample.total, self.ranges, sample.counts)
            if sample.size is None
            else GeneralSampleSums((self.x,), sample.size, self.ranges, sample, self.parameters)
            for sample in self.samples
        ]

    @cached_property
    def size(self) -> Worked:
        return named(Name("n", self.index), sp.Add(*(sample.total for sample in self.samples)))

    def total(self, function: sp.Expr) -> sp.Expr:
        """The sum of a function of `x` over the observations."""
        return sp.Add(*(part.summed(function) for part in self.sums))

    @cached_property
    def mean(self) -> Worked:
        name = Name(self.x.name, self.index if self.shares_letter else None, "bar")
        return observed(name, self.total(self.x) / self.size.value)

    @cached_property
    def spread(self) -> sp.Expr:
        """The sum of the squared deviations from the mean."""
        within = sp.Add(*(part.centred_products(self.x, self.x) for part in self.sums))
        if not self.sums[1:]:
            return within
        return within + sp.Add(*(p.size * (p.total(self.x) / p.size - self.mean.value) ** 2 for p in self.sums))

    @cached_property
    def greatest(self) -> sp.Expr:
        return maximum(*(part.extreme(self.x, GREATEST) for part in self.sums))

    @property
    def term(self) -> Name:
        """The x_i of a sum."""
        return Name(self.x.name, Name("i"))

    def written_sum(self, body: Formula) -> Formula:
        return sum_over_sample(body, self.size.numbers)


@dataclass(frozen=True)
class Study:
    """Independent groups of observations, whose laws hold the `unknowns`.

    Where nothing was observed, `capitals` turns the letters of the general data back into the declared variables.
    """

    problem: Problem
    targets: tuple[sp.Expr, ...]
    unknowns: tuple[sp.Symbol, ...]
    groups: tuple[Group, ...]
    freed: tuple[Variable, ...] = ()
    capitals: dict[sp.Basic, sp.Basic] = field(default_factory=dict)

    @property
    def ranges(self) -> Assumptions:
        return self.problem.ranges

    @property
    def has_only_moments(self) -> bool:
        """Whether no population's law is named."""
        return all(isinstance(group.law, Any) for group in self.groups)

    def unknowns_in(self, *parts: sp.Basic | Distribution) -> tuple[sp.Symbol, ...]:
        return tuple(x for x in self.unknowns if any(x in part.free_symbols for part in parts))

    def about(self, *targets: sp.Basic) -> "Study":
        """The groups that bear on the targets, directly or through a parameter that they share with one that does."""
        unknowns = self.unknowns_in(*targets)
        groups: tuple[Group, ...] = ()
        while (linked := tuple(g for g in self.groups if not g.law.free_symbols.isdisjoint(unknowns))) != groups:
            groups, unknowns = linked, self.unknowns_in(*(group.law for group in linked))
        problem = replace(self.problem, samples=tuple(sample for group in groups for sample in group.samples))
        return replace(self, problem=problem, unknowns=unknowns, groups=groups)

    def separate_parts(self) -> list["Study"]:
        """The studies into which this one falls, no two of which share a parameter."""
        return list({part.unknowns: part for part in map(self.about, self.unknowns)}.values())

    def require_possible(self) -> None:
        if any(sample_likelihood(sample, self.ranges).support is sp.false for sample in self.problem.samples):
            raise ImpossibleEvidence()

    def stated(self, value: sp.Basic) -> sp.Basic:
        """A value with its statistics written out in the observations."""
        if not value.free_symbols:
            return value
        general = (part for group in self.groups for part in group.sums if isinstance(part, GeneralSampleSums))
        return expand_statistics(value, [each for part in general for each in part.found.values()]).xreplace(
            self.capitals
        )


def study_of(problem: Problem, targets: Sequence[sp.Expr], declared: Sequence[Variable]) -> Study:
    """The data that bear on the targets or, if there are none, the variables `declared` in their place."""
    if not (problem.has_evidence or declared):
        raise Invalid("estimation.no_data")
    fit = estimation_problem(with_nonempty_samples(problem), targets, declared)
    if fit.constraints:
        raise Unsolved("estimation.tied", equation=fit.constraints[0])
    capitals: dict[sp.Basic, sp.Basic] = {}
    samples = [*fit.problem.samples, *_single_values(fit.problem.condition), *_to_be_observed(fit.observed, capitals)]
    if any(sample.variable.parents or isinstance(sample.variable.law, Draw | Copies) for sample in samples):
        raise Unsolved("statistics.not_independent")
    by_law: dict[Distribution, list[Sample]] = {}
    for sample in sorted(samples, key=lambda sample: sample.variable.serial):
        by_law.setdefault(sample.variable.law, []).append(sample)
    letters, groups = [first.letters[0] for first, *_ in by_law.values()], []
    # A sample's s₁ must not be taken for a parameter of that name.
    is_s_taken = any(x.name.rstrip("0123456789") == "s" for law in by_law for x in law.free_symbols)
    # Books number two samples, x and y, but ā, b̄ and c̄ do not go with numbers.
    are_lettered = len(set(letters)) == len(letters) > 2 and all(map(str.isalpha, letters))
    for place, (own, letter) in enumerate(zip(by_law.values(), letters, strict=True), 1):
        is_shared = letters.count(letter) > 1
        index = Name(letter) if are_lettered or (is_s_taken and not is_shared) else show(place) if letters[1:] else None
        groups.append(Group(tuple(own), fit.ranges, frozenset(fit.unknowns), index, is_shared))
    plain = replace(fit.problem, condition=sp.true)
    study = Study(plain, fit.targets, fit.unknowns, tuple(groups), fit.freed, capitals).about(*fit.targets)
    if [str(group.size.value) for group in study.groups] == ["n"] and not is_s_taken:
        # The size that is called n needs no second name.
        return replace(study, groups=(replace(study.groups[0], index=None),))
    return study


def with_equal_parameters_joined(claim: Claim, *, renamed: bool) -> Derived[Claim]:
    """The claim with one letter for two parameters that are assumed equal, as variances are after an F test."""
    ranges = claim.problem.ranges
    for equation in (c for c in ranges.conditions if isinstance(c, sp.Eq) and len(c.free_symbols) == 2):
        kept, dropped = sp.ordered(equation.free_symbols)
        is_asked = sp.Tuple(*claim.targets).has(kept, dropped)
        if not is_asked and solved_for(dropped, equation.lhs - equation.rhs, sp.S.Zero, ranges) == kept:
            common = _common_letter(claim.problem, kept, dropped) if renamed else kept
            rest = with_equal_parameters_joined(claim.substituted({dropped: common, kept: common}), renamed=renamed)
            return derived_by(rest.value, [step("statistics.one_letter", equation=equation, letter=common), rest])
    return Derived(claim)


def _common_letter(problem: Problem, first: sp.Symbol, second: sp.Symbol) -> sp.Symbol:
    """σ for the unknowns σ₁ and σ₂, if that letter is free; otherwise the first of them."""
    stem = first.name.rstrip("0123456789")
    others = {x for variable in problem.variables() for x in variable.law.free_symbols} - {first, second}
    is_taken = any(x.name.rstrip("0123456789") == stem for x in others) or not problem.known.isdisjoint({first, second})
    return first if is_taken or second.name.rstrip("0123456789") != stem else sp.Symbol(stem, **first.assumptions0)


def _single_values(condition: sp.Basic) -> list[Sample]:
    """The values of single variables, as one sample for each law."""
    seen, rest = observed_values(condition)
    if rest or any(sibling not in seen for variable in seen for sibling in variable.siblings):
        raise Unsolved("statistics.not_independent")
    by_law: dict[Distribution, list[Variable]] = {}
    for variable in (variable for variable in seen if variable.position == 0):
        by_law.setdefault(variable.law, []).append(variable)
    return [
        Sample(own[0], own[0].written, tuple((variable.point.xreplace(seen), sp.S.One) for variable in own))
        for own in by_law.values()
    ]


def _to_be_observed(declared: Iterable[Variable], capitals: dict[sp.Basic, sp.Basic]) -> Iterator[Sample]:
    """General data for declared variables. What their letters stand for is added to `capitals`."""
    for stem, run in groupby(sorted(declared, key=lambda variable: variable.stem), lambda variable: variable.stem):
        first, *others = terms = list(run)
        law = first.law
        if law.dimension > 1 or first.parents or isinstance(law, Draw):
            raise Unsolved("statistics.not_independent")
        if isinstance(law, Copies) and law.replacement:
            yield _general_sample(first, law.law, law.length, capitals)
        elif others and all(term.law == law and term.index == place for place, term in enumerate(terms, 1)):
            yield _general_sample(first, law, sp.Integer(len(terms)), capitals)
        else:
            for term in terms:
                value = sp.Dummy(term.name, real=True, integer=term.is_integer)
                base = sp.IndexedBase(stem, real=True)
                capitals[value] = sp.Symbol(stem, real=True) if term.index is None else base[term.index]
                yield Sample(term, term.written, ((value, sp.S.One),))


def _general_sample(first: Variable, law: Distribution, size: sp.Expr, capitals: dict[sp.Basic, sp.Basic]) -> Sample:
    (variable,) = draw(law, [(first.stem, None)])
    variable.serial = first.serial
    sample = Sample(variable, variable.written, size=size)
    for suffix in ("", "_sorted"):
        small, capital = (sp.IndexedBase(name + suffix, real=True) for name in (sample.letters[0], first.stem))
        if capitals.setdefault(small, capital) != capital:
            raise Unsolved("inference.same_letter", letter=sample.letters[0])
    return sample
