"""`symprob solve` and `symprob check`. This process never imports sympy; a worker does the work."""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from symprob.cli import output
from symprob.errors import Invalid, SymprobError
from symprob.files import refuse_overwriting, time_of_change
from symprob.render import render_block
from symprob.render.document import Result
from symprob.sentences import sentence
from symprob.workers.supervisor import VERDICTS, Job, RenderedBlock, Supervisor

_SUCCESSFUL = {"ok", "undefined", *VERDICTS} - {"refuted"}
_WATCH_POLL_SECONDS = 0.2

Inputs = dict[Path, int | None]
"""A run's worksheets and the tables that they name, each with the time of its last change before the run."""


def run_solve(arguments: argparse.Namespace) -> int:
    """Solve or check the worksheets, again after each change with `--watch`. The status is 1 if anything failed."""
    if not (arguments.files or arguments.lines):
        arguments.parser.error("give a worksheet: a file, - for standard input, or -e TEXT")
    if arguments.watch and (not arguments.files or "-" in arguments.files):
        arguments.parser.error("--watch needs worksheet files")
    paths = [Path("/dev/stdin" if file == "-" else file) for file in arguments.files]
    if arguments.output:
        refuse_overwriting(arguments.output, paths)
    with Supervisor() as supervisor:
        while True:
            inputs = {path: time_of_change(path) for path in paths}
            if not arguments.watch:
                return _solve_once(arguments, supervisor, inputs)
            try:
                _solve_once(arguments, supervisor, inputs)
            except SymprobError as error:
                output.complain(error, arguments.lang)
            sys.stdout.flush()
            print(sentence("command.watching", arguments.lang), file=sys.stderr, flush=True)
            # Some editors save by removing the file and writing it again.
            while all(time_of_change(path) in (changed, None) for path, changed in inputs.items()):
                time.sleep(_WATCH_POLL_SECONDS)


def _solve_once(arguments: argparse.Namespace, supervisor: Supervisor, inputs: Inputs) -> int:
    format = output.chosen_format(arguments)
    streamed = format in output.STREAMED and not arguments.output
    pieces: list[str] = []
    tally: Counter[str] = Counter()
    for piece in _rendered_blocks(arguments, format, supervisor, inputs):
        if piece.status:
            tally[piece.status] += 1
        if streamed:
            print(piece.text, end="", flush=True)
        else:
            pieces.append(piece.text)
            print(piece.complaint, end="", file=sys.stderr)
    failed = not tally.keys() <= _SUCCESSFUL
    if arguments.command == "check":
        counts = {status.split()[0]: tally[status] for status in VERDICTS}
        others = tally.total() - sum(counts.values())
        print(sentence("command.tally", arguments.lang).format(**counts, others=others), file=sys.stderr)
    target = Path(arguments.output or "")
    if failed and target.is_file() and target.stat().st_size:
        raise Invalid("command.output_kept", file=arguments.output)
    if not streamed:
        output.write_output(pieces, arguments, inputs)
    return int(failed)


def _depth_of_check(arguments: argparse.Namespace) -> Literal["none", "quick", "thorough"]:
    if arguments.command == "check":
        return "thorough"
    return "none" if arguments.no_check or arguments.questions_only else "quick"


def _rendered_blocks(
    arguments: argparse.Namespace, format: str, supervisor: Supervisor, inputs: Inputs
) -> Iterator[RenderedBlock]:
    # Imported once the worker is starting, so that the two processes load their libraries side by side.
    from symprob.tables.worksheet_files import folder_of, worksheet_text

    options, check = output.options_of(arguments), _depth_of_check(arguments)
    for file in [*arguments.files, None] if arguments.lines else arguments.files:
        path = None if file in (None, "-") else Path(file)
        try:
            text = "\n".join(arguments.lines) if file is None else worksheet_text(path)
            folder, allowed = str(folder_of(path)), arguments.allow_read
            job = Job(text, file or "-e", folder, allowed, format, asdict(options), check, arguments.timeout)
            yield from supervisor.run(job, inputs.setdefault)
        except Invalid as error:
            failure = Result("", file or "-e", error=error)
            yield RenderedBlock(
                render_block(failure, format, options), "invalid", render_block(failure, "text", options)
            )
