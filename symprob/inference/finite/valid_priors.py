"""Restricting a finite prior to the values that give its children valid parameters."""

import math
from contextlib import suppress
from itertools import product

import sympy as sp

from symprob.errors import Undefined, Unsolved
from symprob.exact.cases import Undecided
from symprob.exact.logic import Choice, all_of, conjuncts, negation
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Determined
from symprob.inference.finite.engine.circuit import Circuit
from symprob.inference.finite.engine.conditional_tables import law_template, parameter_conditions
from symprob.inference.finite.engine.joint_weights import joint_weights
from symprob.inference.finite.engine.native_values import to_native
from symprob.model.parameter_ranges import branch_laws
from symprob.model.problem import Problem
from symprob.model.variables import variables_in
from symprob.thresholds import finite as thresholds


def _alternatives(parameter: sp.Basic) -> frozenset[sp.Basic]:
    if isinstance(parameter, Choice):
        return _alternatives(parameter.then) | _alternatives(parameter.otherwise)
    return frozenset([parameter])


def _chooses_valid_constants(law: Distribution, circuit: Circuit, verdicts: dict[object, bool]) -> bool:
    """Whether the random parameters only choose among constants, all of which are valid."""
    shape, parameters = law_template(law)
    options = tuple(map(_alternatives, parameters))
    if options and (shape, options) not in verdicts:
        verdicts[shape, options] = False
        few = math.prod(map(len, options)) <= thresholds.MOST_PARAMETER_COMBINATIONS
        if few and not variables_in(*frozenset().union(*options)):
            with suppress(Undecided):
                verdicts[shape, options] = all(
                    circuit.valid_law(law, *map(to_native, row)) for row in product(*options)
                )
    return verdicts.get((shape, options), True)


def valid_prior_event(problem: Problem, *targets: sp.Basic) -> sp.Basic:
    """The event that every law is valid, less what the model and the evidence make certain."""
    circuit, verdicts = Circuit(problem.ranges), dict[object, bool]()
    parts: dict[sp.Basic, None] = {}
    for variable in {id(variable.law): variable for variable in problem.variables(*targets)}.values():
        laws = [] if isinstance(variable.law, Determined) else branch_laws([variable])
        if not all(_chooses_valid_constants(law, circuit, verdicts) for law in laws):
            parts |= {part: None for whole in parameter_conditions(variable.law) for part in conjuncts(whole)}
    stated = set(conjuncts(problem.condition))
    doubtful = [part for part in parts if part not in stated and variables_in(part)]
    if not doubtful or not _may_fail(problem, all_of(doubtful)):
        return sp.true
    many = len(doubtful) > thresholds.MOST_REQUIREMENTS_TESTED_SINGLY
    return all_of(part for part in doubtful if many or _may_fail(problem, part))


def _may_fail(problem: Problem, condition: sp.Basic) -> bool:
    try:
        return bool(joint_weights(problem.given(negation(condition))).weights)
    except (Undecided, Undefined, Unsolved):
        return not problem.has_evidence or _may_fail(problem.unconditioned, condition)
