"""Running worksheets in a worker process, which is replaced when a statement outlasts the time limit.

flint holds the interpreter lock, so no thread or signal handler could stop it. Messages are JSON, one a line.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, Self

from symprob.errors import Unsolved

# -P keeps a file such as random.py in the user's folder from being imported.
_WORKER = ("-P", "-c", "import sys; sys.path.append(sys.argv[1]); from symprob.cli.worker import serve; serve()")
_START_SECONDS = 120
VERDICTS = {
    "proved": "command.proved",
    "agrees numerically": "command.agrees",
    "undecided": "command.undecided",
    "refuted": "command.refuted",
}
"""The statuses of a checked piece, each with its sentence."""


@dataclass(frozen=True)
class Job:
    """A worksheet to solve and render; `stopped` is the line that ended the last worker, and why."""

    text: str
    file: str
    folder: str
    format: str
    options: dict[str, Any]
    checking: bool
    stopped: tuple[int, str, dict[str, str]] | None = None


@dataclass(frozen=True)
class Piece:
    """A rendered block, with its status if it is a result and, if it failed, its error as plain text."""

    text: str
    status: str = ""
    complaint: str = ""


class Supervisor:
    """Keeps one worker running."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout

    def __enter__(self) -> Self:
        command = [sys.executable, *_WORKER, str(Path(__file__).parents[2])]
        self._worker = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._messages: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=_forward, args=(self._worker.stdout, self._messages), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._worker.kill()
        self._worker.wait()
        assert self._worker.stdin
        with suppress(OSError):
            self._worker.stdin.close()

    def run(self, job: Job) -> Iterator[Piece]:
        """The worksheet's blocks as they are rendered."""
        assert self._worker.stdin
        while True:
            with suppress(OSError):
                self._worker.stdin.write(json.dumps(asdict(job)).encode() + b"\n")
                self._worker.stdin.flush()
            line = 0
            while message := self._next(self._timeout if line else _START_SECONDS):
                if "done" in message:
                    return
                if "starting" in message:
                    line = message["starting"]
                else:
                    yield Piece(**message)
            words = {"seconds": f"{self._timeout:g}"}
            stopped = line, "command.time_limit" if message is None else "command.worker_died", words
            self.__exit__()
            self.__enter__()
            if not line or (job.stopped and job.stopped[0] == line):
                raise Unsolved(stopped[1], **words)
            job = replace(job, stopped=stopped)

    def _next(self, seconds: float) -> dict[str, Any] | None:
        """The next message: None at the time limit, and empty if the worker has ended."""
        try:
            line = self._messages.get(timeout=seconds)
        except Empty:
            return None
        message: dict[str, Any] = json.loads(line) if line.endswith(b"\n") else {}
        return message


def _forward(pipe: IO[bytes], messages: SimpleQueue[bytes]) -> None:
    with pipe:
        for line in pipe:
            messages.put(line)
    messages.put(b"")
