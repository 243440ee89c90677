"""How the events of probabilities that have been found are related to one that is wanted."""

import sympy as sp

from symprob.derivation.formula import Applied, Formula, Logic, Name, Spelling, Value
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import conjuncts, is_condition, negation
from symprob.families.distribution import Family
from symprob.model.variables import Variable


def _event_of(head: Formula) -> sp.Basic | None:
    """The event of a probability, if it is a single formula."""
    match head:
        case Applied(Name("P"), (Value(event) | Spelling(_, event),)) if is_condition(event):
            return event
    return None


def are_exclusive(first: Applied, second: Applied) -> bool:
    """Whether they are probabilities, given the same, of events that are proved not to happen together."""
    one, other = _event_of(first), _event_of(second)
    if first.name != second.name or first.given != second.given:
        return False
    if first.arguments == (Logic("not", second.arguments),):
        return True
    if one is None or other is None:
        return False
    if other == negation(one):
        return True
    if not (one.is_Relational and other.is_Relational) or one.lhs != other.lhs:
        return False
    if not (one.rhs.is_number and other.rhs.is_number):
        return False
    point = {one.lhs: sp.Dummy(real=True)}
    return Assumptions().assuming(one.xreplace(point)).holds(other.xreplace(point)) is False


def is_split_into(whole: Applied, first: Applied, second: Applied) -> bool:
    """Whether they compare one count with numbers, and the event of `whole` is the exclusive union of the others."""
    heads = whole, first, second
    events = [event for head in heads if (event := _event_of(head)) is not None and head.given is None]
    parts = [part for event in events for part in conjuncts(event)]
    if len(events) < 3 or not all(part.is_Relational for part in parts):
        return False
    numbers, counts = sp.sift(
        {side for part in parts for side in part.args}, lambda side: bool(side.is_Integer), binary=True
    )
    if len(counts) != 1 or not (count := counts[0]).is_integer:
        return False
    # Each event is constant between the numbers that are named.
    values = {number + shift for number in numbers for shift in (-1, 0, 1)}
    if isinstance(count, Variable) and isinstance(count.law, Family) and (least := count.law.bounds()[0]).is_Integer:
        values = {value for value in values if value >= least}
    truths = ([event.xreplace({count: value}) is sp.true for event in events] for value in values)
    return all(union == one + other for union, one, other in truths)
