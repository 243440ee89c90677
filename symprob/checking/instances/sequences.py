"""A claim about sequences whose lengths are numbers, as one about ordinary variables."""

from dataclasses import replace

import sympy as sp

from symprob.checking.verdict import NothingFits
from symprob.errors import Undefined, Unsolved
from symprob.families.processes import MarkovChain
from symprob.model.parameter_ranges import distinct_laws
from symprob.model.problem import Claim, Domains
from symprob.model.process_terms import involves_process
from symprob.model.sequence_terms import places_in, sequences_in
from symprob.model.unrolled import unrolled
from symprob.model.variables import variables_in
from symprob.model.written_out import can_be_written_out, written_out


def is_about_process(claim: Claim) -> bool:
    """Whether it needs whole paths: of a process, or of a sequence as far as a random index."""
    laws, stated = distinct_laws(claim.problem.variables(*claim.targets)), (claim.problem.condition, *claim.targets)
    return involves_process(laws, stated) or bool(variables_in(*places_in(sp.Tuple(*stated))))


def _with_paths_written_out(claim: Claim) -> Claim:
    """The claim with a variable for each term if it needs only the first few, and otherwise as it is."""
    variables = claim.problem.variables(*claim.targets)
    if any(isinstance(x.law, MarkovChain) and (not x.law.start or x in claim.targets) for x in variables):
        return claim
    if (found := unrolled(claim.problem, claim.targets)) is None or claim.met:
        return claim
    problem, targets = found
    return with_terms_written_out(
        replace(claim, problem=problem, targets=targets, domains=Domains(), checked=(), children=())
    )


def with_terms_written_out(claim: Claim) -> Claim:
    """The claim with a variable for each term; `Unsolved` if a length is too great."""
    parts = (*claim.targets, *claim.points, *claim.met)
    if is_about_process(claim):
        return _with_paths_written_out(claim)
    if not sequences_in(*claim.problem.variables(*parts, *claim.checked, *claim.children)):
        return claim
    if not can_be_written_out(claim.problem, parts):
        raise Unsolved("checking.too_large")
    try:
        problem, parts = written_out(claim.problem, parts)
    except Undefined:
        raise NothingFits from None
    checked, children = (tuple(v for v in some if not sequences_in(v)) for some in (claim.checked, claim.children))
    return replace(claim.restated(problem, parts), domains=Domains(), checked=checked, children=children)
