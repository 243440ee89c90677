"""Simulated data in place of a general sample x_1 ... x_n, so that an estimator's formula can be tested."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from symprob.checking.effort import QUICK
from symprob.checking.oracles.monte_carlo import MonteCarloOracle
from symprob.checking.plans.subject import Subject
from symprob.model.data.row_law import columns_of
from symprob.model.data.samples import Sample
from symprob.model.parameter_ranges import improper_variables
from symprob.model.problem import Problem, support_interior


def with_simulated_samples(problem: Problem, value: sp.Basic, truth: Problem, seed: int) -> tuple[Problem, sp.Basic]:
    """The problem and its value with data drawn from `truth`, the same problem with numbers for its parameters."""
    samples = list(problem.samples)
    for place, (sample, source) in enumerate(zip(problem.samples, truth.samples, strict=True)):
        if sample.size is not None:
            data = _draw_sample(source, truth, int(sample.size), seed + place)
            counts = tuple((sp.Tuple(*row) if row[1:] else row[0], sp.S.One) for row in data)
            samples[place] = replace(sample, counts=counts, size=None)
            value = _with_data(value, dict(zip(sample.letters, zip(*data, strict=True), strict=True)))
    return replace(problem, samples=tuple(samples)), value


def _draw_sample(sample: Sample, problem: Problem, size: int, seed: int) -> list[list[sp.Expr]]:
    """A plausible sample in short decimals, a row for each observation."""
    # An improper prior has no typical values of its own, and any that it allows will do.
    priors = improper_variables(problem.variables())
    allowed = problem.ranges.assuming(*map(support_interior, priors))
    model, columns = problem.unconditioned.substituted(next(allowed.points(priors), {}), *columns_of(sample.variable))
    cloud = MonteCarloOracle(Subject(model, columns, QUICK)).empirical
    rows = cloud.rows_at_quantiles(0, np.random.default_rng(seed).uniform(0.03, 0.97, size))
    return [[sp.Rational(f"{value:.5g}") for value in row] for row in rows]


def _with_data(value: sp.Basic, data: Mapping[str, Sequence[sp.Expr]]) -> sp.Basic:
    """The formula with its sums and products over the sample written out, and numbers for the terms."""

    def expanded(node: sp.Sum | sp.Product) -> sp.Expr:
        index, first, last = node.limits[-1]
        join = sp.Add if isinstance(node, sp.Sum) else sp.Mul
        body = node.func(node.function, *node.limits[:-1]) if len(node.limits) > 1 else node.function
        return _with_data(join(*(body.xreplace({index: sp.S(k)}) for k in range(first, last + 1))), data)

    value = value.replace(
        lambda node: isinstance(node, sp.Sum | sp.Product) and all(end.is_Integer for end in node.limits[-1][1:]),
        expanded,
    )
    columns = {**data, **{f"{letter}_sorted": sorted(column) for letter, column in data.items()}}
    terms = [x for x in value.atoms(sp.Indexed) if x.base.name in columns and x.indices[0].is_Integer]
    return value.xreplace({x: columns[x.base.name][x.indices[0] - 1] for x in terms})
