"""Where a worksheet may read files. Someone else may have written it, and its output shows what it reads."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from symprob.errors import Invalid


@dataclass(frozen=True)
class Folders:
    """A worksheet's `own` folder, and others that the caller has `allowed`."""

    own: Path = Path()
    allowed: Sequence[str | Path] = ()

    def file(self, name: str) -> Path:
        """The file that the worksheet names, which must lie below its own folder, the current one or an allowed one.

        A link in such a folder was put there by its owner, and is followed. `..` is taken out first, so that it
        cannot climb from where a link leads.
        """
        path = Path(os.path.normpath(_real_path(self.own) / os.path.expanduser(name)))
        folders = [_real_path(folder) for folder in (self.own, Path(), *self.allowed)]
        if not any(spelling.is_relative_to(folder) for spelling in (path, _real_path(path)) for folder in folders):
            raise Invalid("worksheet.outside_folders", file=name, folder=str(path.parent))
        return path


def _real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))
