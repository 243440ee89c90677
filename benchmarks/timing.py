"""What every benchmark reports, and how it is timed."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    """Our time beside a peer's, in seconds. `target` is the least ratio of theirs to ours that we aim for."""

    workload: str
    peer: str
    ours: float
    theirs: float
    target: float | None = None


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def fresh_seconds(setup: str, work: str, limit: float = 60) -> float | None:
    """The time of `work` in a new process after `setup`, so that no cache helps; None if it fails or is too slow."""
    program = f"{setup}\nimport time as _t\n_start = _t.perf_counter()\n{work}\nprint(_t.perf_counter() - _start)"
    try:
        run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return None
    return float(run.stdout.split()[-1]) if run.returncode == 0 else None
