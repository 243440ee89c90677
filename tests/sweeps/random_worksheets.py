"""Random worksheets, whose answers are put to the checker: `python -m tests.sweeps.random_worksheets COUNT SEED`.

Worksheet k of a run has the seed SEED + k, so `python -m tests.sweeps.random_worksheets 1 SEED+k` makes it again.
"""

import argparse
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from symprob.checking import check
from symprob.errors import Undefined
from symprob.render.document import Result
from symprob.worksheet import run_worksheet
from tests.sweeps import process_topics, sampling_topics  # noqa: F401 (their topics join on import)
from tests.sweeps.worksheet_topics import TOPICS

FAULTS = ("refuted", "crashed")


class OutOfTime(BaseException):
    """Not an Exception, which the interpreter would take for a solver's failure."""


@contextmanager
def limited(seconds):
    """Interrupt after so much processor time, where the system can."""

    expired = []

    def expire(number, frame):
        expired.append(number)
        raise OutOfTime

    if not hasattr(signal, "setitimer"):
        yield
        return
    before = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
        # flint turns an interruption of its callbacks into an error of its own.
        if expired:
            raise OutOfTime


def worksheet(seed, folder, topics=tuple(TOPICS)):
    """A worksheet whose last line is its one question; a table that it reads is written to the folder."""
    chance = random.Random(seed)
    (topic,) = chance.choices(topics, [TOPICS[name][1] for name in topics])
    return "\n".join(TOPICS[topic][0](chance, folder))


def solved(text, folder):
    return next(block for _, block in run_worksheet(text, "generated", folder) if isinstance(block, Result))


def _status(verdict):
    return {"checking.disputed": "disputed", "checking.own_fault": "crashed"}.get(verdict.reason.key, verdict.status)


def judged(result):
    """What became of a question, and why."""
    if result.error is None:
        for lang in ("en", "zh"):
            result.answer.render("latex", lang=lang)
        verdict = result.answer.check()
        status = _status(verdict)
        return status, f"{result.answer!r}\n{verdict.message()} {verdict.step.rule if verdict.step else ''}"
    if isinstance(result.error, Undefined):
        verdict = check(result.error)
        return "undefined" if verdict else _status(verdict), f"{result.message}\n{verdict.message()}"
    if result.error.key == "worksheet.internal":
        return "crashed", "".join(traceback.format_exception(result.error.__cause__))
    return result.status, result.message


def outcome(text, folder, seconds):
    result = None
    try:
        with limited(seconds):
            result = solved(text, folder)
        with limited(2 * seconds):
            return judged(result)
    except OutOfTime:
        return "out of time", "while solving" if result is None else "while checking"
    except Exception:
        return "crashed", traceback.format_exc(-12, chain=False)


def run(seeds, seconds=5, topics=tuple(TOPICS)):
    """Each seed with its worksheet, its status and the reason."""
    with tempfile.TemporaryDirectory() as name:
        for seed in seeds:
            text = worksheet(seed, Path(name), topics)
            yield seed, text, *outcome(text, Path(name), seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("--timeout", type=float, default=5, help="processor seconds for one question")
    parser.add_argument("--topics", nargs="+", choices=TOPICS, default=list(TOPICS))
    parser.add_argument("--show", nargs="+", default=[], help="statuses to print besides the faults")
    options, tally = parser.parse_args(), Counter()
    seeds = range(options.seed, options.seed + options.count)
    for seed, text, status, reason in run(seeds, options.timeout, options.topics):
        tally[status] += 1
        if status in (*FAULTS, "disputed", *options.show):
            print(f"--- seed {seed}: {status}\n{text}\n# {reason.strip()}".replace("\n\n", "\n"), flush=True)
    counts = ", ".join(f"{count} {status}" for status, count in tally.most_common())
    faults = sum(tally[status] for status in FAULTS)
    print(f"{options.count} worksheets, {faults} faults: {counts}; {time.process_time() / options.count:.2f} s each")
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
