"""`python -m symprob` is the command."""

import sys

from symprob.cli.command import main

if __name__ == "__main__":
    sys.exit(main())
