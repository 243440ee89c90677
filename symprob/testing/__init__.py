"""symprob as an oracle in other people's tests. It needs Hypothesis, which the `testing` extra installs."""

from symprob.testing.axioms import check_axioms
from symprob.testing.closeness import assert_close
from symprob.testing.strategies import (
    Event,
    distributions,
    events,
    joint_models,
    labelled_tables,
    probabilities,
    samples,
    tables,
)

__all__ = [
    "Event",
    "assert_close",
    "check_axioms",
    "distributions",
    "events",
    "joint_models",
    "labelled_tables",
    "probabilities",
    "samples",
    "tables",
]
