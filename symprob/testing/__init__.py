"""symprob as an oracle in other people's tests. It needs Hypothesis, which the `testing` extra installs."""

from symprob.testing.axioms import check_axioms
from symprob.testing.closeness import assert_close
from symprob.testing.error_report import ErrorReport, WorstError, worst_errors
from symprob.testing.floats import binary
from symprob.testing.scipy_bridge import twin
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
from symprob.testing.twins import Twin

__all__ = [
    "ErrorReport",
    "Event",
    "Twin",
    "WorstError",
    "assert_close",
    "binary",
    "check_axioms",
    "distributions",
    "events",
    "joint_models",
    "labelled_tables",
    "probabilities",
    "samples",
    "tables",
    "twin",
    "worst_errors",
]
