"""Problems whose long loops look like chains. They are read by their general terms, and term by term if that fails."""

import re
from collections.abc import Iterable
from itertools import takewhile

from symprob.thresholds.worksheet import SHORTEST_LOOP_AS_CHAIN
from symprob.worksheet.syntax.source import WorksheetPart

_NUMERIC_LOOP = re.compile(r"\bfor\s+(?P<index>\w+)\s+(?:in|∈)\s+(?P<low>\d{1,9})\s*\.\.\.?\s*(?P<high>\d{1,9})\b")
_OBSERVATION = re.compile(r"\s*observe\b(?!\s+\w+\s*=\s*\[)")


def starts_long_chain(parts: Iterable[WorksheetPart]) -> bool:
    """Whether the problem that these parts begin has a long loop over neighbouring terms, and no data but lists."""
    codes = [part.code for part in takewhile(lambda part: part.kind != "title", parts)]
    return any(map(_has_long_chain, codes)) and not any(map(_OBSERVATION.match, codes))


def _has_long_chain(code: str) -> bool:
    return any(
        int(loop["high"]) - int(loop["low"]) >= SHORTEST_LOOP_AS_CHAIN
        and re.search(rf"\[[^\]]*\b{loop['index']}\s*[-+]\s*\d", code)
        for loop in _NUMERIC_LOOP.finditer(code)
    )
