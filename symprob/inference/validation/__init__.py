"""Validating a problem before it is solved: symbols get assumptions, laws are checked, unknown constants are found."""

from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import accumulate

import sympy as sp

from symprob.derivation.formula import CaseList, abridged, applied, relation, show
from symprob.derivation.steps import Chain, Derived, Line, Step, chain, step
from symprob.errors import Invalid
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import sort_key
from symprob.exact.logic import all_of
from symprob.families.by_formula import CDF, Density, UniformOn
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Switch, Table
from symprob.inference.validation.custom_laws import check_counts, needs_checking, region_size
from symprob.inference.validation.distribution_functions import step_function_law
from symprob.inference.validation.joint_distribution_functions import JointCdf
from symprob.inference.validation.unknown_constants import CandidateModel, normalise_laws, satisfy_facts
from symprob.model.parameter_ranges import branch_laws, nonrandom_symbols
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.finite import MOST_JUMPS_WRITTEN

Originals = dict[sp.Symbol, sp.Symbol]


def validate_problem(
    problem: Problem,
    targets: tuple[sp.Basic, ...],
    declared: list[Variable],
    symbols: set[sp.Symbol],
    integers: set[sp.Symbol],
) -> list[tuple[CandidateModel, Originals]]:
    """The problem for each way to fix its unknown constants, with the user's symbol for each typed one."""
    doubtful = {id(v.law): v for v in declared}.values()
    checked = tuple(
        v for v in doubtful if any(nonrandom_symbols(law) or needs_checking(law) for law in branch_laws([v]))
    )
    untyped = CandidateModel(problem, targets, checked)
    start, originals = _with_typed_symbols(untyped, {symbol: symbol for symbol in symbols}, integers)
    if start.problem.ranges.conditions and start.problem.ranges.empty:
        raise Invalid("constants.empty_ranges", conditions=all_of(problem.ranges.conditions))
    ready: list[CandidateModel] = []
    complaint = None
    for candidate in normalise_laws(_with_uniform_densities(start)):
        try:
            for valid in _with_joint_densities(candidate):
                ready += [_with_discrete_cdfs(found) for found in satisfy_facts(valid)]
        except Invalid as error:
            complaint = error
    if not ready:
        assert complaint
        raise complaint
    for found in ready:
        check_counts(found.problem.variables(*found.targets), found.problem.ranges)
    return [
        (found, originals) if found.problem.ranges == start.problem.ranges else _with_typed_symbols(found, originals)
        for found in ready
    ]


def _with_typed_symbols(
    candidate: CandidateModel, originals: Originals, integers: Container[sp.Symbol] = ()
) -> tuple[CandidateModel, Originals]:
    """The candidate with the sympy assumptions that its ranges prove."""
    if not originals:
        return candidate, originals
    ranges = candidate.problem.ranges
    typed = {symbol: ranges.typed(symbol, integer=symbol in integers) for symbol in originals}
    changed = {old: new for old, new in typed.items() if old != new}
    return candidate.substituted(changed) if changed else candidate, {typed[s]: mine for s, mine in originals.items()}


def _with_joint_densities(candidate: CandidateModel) -> list[CandidateModel]:
    """The candidates with each joint distribution function as the density that it has."""
    joint = {v: v.law for v in candidate.variables if isinstance(v.law, CDF) and v.law.dimension > 1}
    if not joint:
        return [candidate]
    found = {law: JointCdf.of(law, candidate.problem.ranges).density() for law in joint.values()}
    return normalise_laws(candidate.substituted({}, {variable: found[law] for variable, law in joint.items()}))


def _with_discrete_cdfs(candidate: CandidateModel) -> CandidateModel:
    """The candidate with each distribution function that rises only by jumps as the discrete law that it is."""
    variables = candidate.problem.variables(*candidate.targets)
    steps = {v: step_function_law(v.law, candidate.problem.ranges) for v in variables if isinstance(v.law, CDF)}
    if not (laws := {variable: law for variable, law in steps.items() if law is not None}):
        return candidate
    jumps = _jumps(*next(iter(laws.items()))) if len(laws) == 1 else []
    lines: list[Line] = [*jumps, *abridged(relation(variable, "~", law.written) for variable, law in laws.items())]
    told = Derived(None, lambda: [step("laws.staircase", *lines)])
    return replace(candidate.substituted({}, laws), working=(*candidate.working, told))


def _jumps(variable: Variable, law: Distribution) -> list[Chain]:
    """Each probability of a short table in numbers, as the difference of two heights of the distribution function."""
    rows = law.outcomes() if isinstance(law, Table) and not law.free_symbols else None
    if not rows or len(rows) > MOST_JUMPS_WRITTEN:
        return []
    masses = sorted(rows, key=lambda row: sort_key(row[0]))
    heights = accumulate(mass for _, mass in masses)
    return [
        chain(applied("P", relation(variable, "=", value)), show(height) - show(height - mass), mass)
        for (value, mass), height in zip(masses, heights, strict=True)
    ]


def _with_uniform_densities(candidate: CandidateModel) -> CandidateModel:
    """The candidate with each uniform law on a region as the density that it is."""
    sizes: list[tuple[UniformOn, Derived[sp.Expr]]] = []

    def as_density(law: Distribution, ranges: Assumptions) -> Distribution:
        if isinstance(law, Switch) and any(isinstance(leaf, UniformOn) for _, leaf in law.branches()):
            return Switch(law.condition, as_density(law.then, ranges), as_density(law.otherwise, ranges))
        if not isinstance(law, UniformOn):
            return law
        size = region_size(law, ranges)
        sizes.append((law, size))
        return Density(law.variables if law.dimension > 1 else law.variables[0], 1 / size.value, law.region)

    laws = {variable: as_density(variable.law, candidate.problem.ranges) for variable in candidate.variables}
    if not sizes:
        return candidate
    changed = candidate.substituted({}, {variable: law for variable, law in laws.items() if law is not variable.law})

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        for law, size in sizes:
            density = CaseList(((show(1 / size.value), show(law.region)), (show(0), None)))
            line = chain(applied("f", *law.variables), density)
            yield from (size, step("laws.uniform", line, measure=law.measure))

    return replace(changed, working=(Derived(None, working),))
