"""`symprob solve` and `symprob check`. This process never imports sympy; a worker does the work."""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from symprob.cli import output
from symprob.cli.supervisor import VERDICTS, Job, Piece, Supervisor
from symprob.errors import Invalid
from symprob.render import render_block
from symprob.render.document import Result
from symprob.sentences import sentence

_GOOD = {"ok", "undefined", *VERDICTS} - {"refuted"}
_POLL_SECONDS = 0.2


def run(arguments: argparse.Namespace) -> int:
    if not (arguments.files or arguments.lines):
        arguments.parser.error("give a worksheet: a file, - for standard input, or -e TEXT")
    paths = [Path(file) for file in arguments.files if file != "-"]
    if arguments.watch and (not paths or "-" in arguments.files):
        arguments.parser.error("--watch needs worksheet files")
    if arguments.output and Path(arguments.output).resolve() in [path.resolve() for path in paths]:
        raise Invalid("command.overwrites_input", file=arguments.output)
    with Supervisor(arguments.timeout) as supervisor:
        if not arguments.watch:
            return _solved(arguments, supervisor)
        while True:
            stamps = _stamps(paths)
            try:
                _solved(arguments, supervisor)
            except Invalid as error:
                print(f"symprob: {error.message(arguments.lang)}", file=sys.stderr)
            sys.stdout.flush()
            print(sentence("command.watching", arguments.lang), file=sys.stderr, flush=True)
            while _stamps(paths) in (stamps, None):
                time.sleep(_POLL_SECONDS)


def _stamps(paths: list[Path]) -> list[int] | None:
    try:
        return [path.stat().st_mtime_ns for path in paths]
    except OSError:
        # Some editors save by removing the file and writing it again.
        return None


def _solved(arguments: argparse.Namespace, supervisor: Supervisor) -> int:
    format = output.format_of(arguments)
    streamed = format in output.STREAMED and not arguments.output
    pieces: list[str] = []
    tally: Counter[str] = Counter()
    for piece in _pieces(arguments, format, supervisor):
        tally.update([piece.status] if piece.status else [])
        if streamed:
            print(piece.text, end="", flush=True)
        else:
            pieces.append(piece.text)
            print(piece.complaint, end="", file=sys.stderr)
    failed = not tally.keys() <= _GOOD
    if arguments.command == "check":
        counts = {status.split()[0]: tally[status] for status in VERDICTS}
        others = tally.total() - sum(counts.values())
        print(sentence("command.tally", arguments.lang).format(**counts, others=others), file=sys.stderr)
    target = Path(arguments.output or "")
    if failed and target.is_file() and target.stat().st_size:
        raise Invalid("command.output_kept", file=arguments.output)
    if not streamed:
        output.write(pieces, arguments)
    return int(failed)


def _pieces(arguments: argparse.Namespace, format: str, supervisor: Supervisor) -> Iterator[Piece]:
    # Imported once the worker is starting, so that the two processes load their libraries side by side.
    from symprob.tables.worksheets import worksheet_text

    options = output.options_of(arguments)
    checking = arguments.command == "check"
    for file in [*arguments.files, *([None] if arguments.lines else [])]:
        path = None if file in (None, "-") else Path(file)
        try:
            text = "\n".join(arguments.lines) if file is None else worksheet_text(path)
            folder = str(path.parent if path else Path())
            yield from supervisor.run(Job(text, file or "-e", folder, format, asdict(options), checking))
        except Invalid as error:
            failure = Result("", file or "-e", error=error)
            yield Piece(render_block(failure, format, options), "invalid", render_block(failure, "text", options))
