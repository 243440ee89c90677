"""`python -m benchmarks [TOPIC...]` prints every ratio beside its peer, as a Markdown table."""

import sys
from importlib import import_module

TOPICS = (
    "start",
    "discrete",
    "countable",
    "continuous",
    "tails",
    "sequences",
    "estimation",
    "intervals",
    "classifier",
    "testing",
)


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def main() -> None:
    print("| workload | symprob | peer | its time | ratio | target |\n|---|--:|---|--:|--:|--:|")
    for topic in sys.argv[1:] or TOPICS:
        for row in import_module(f"benchmarks.{topic}").comparisons():
            ratio = row.theirs / row.ours
            target = "" if row.target is None else f"{row.target:.3g}" + (" (missed)" if ratio < row.target else "")
            shown = f"{ratio:.3g}" if ratio < 100 else f"{ratio:,.0f}"
            cells = row.workload, _duration(row.ours), row.peer, _duration(row.theirs), shown, target
            print(f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in cells)} |", flush=True)


if __name__ == "__main__":
    main()
