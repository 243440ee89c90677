"""A file is replaced whole or not at all."""

import pytest

from symprob import Invalid
from symprob.files import replacing, write_atomically


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_links_and_permissions_are_kept(tmp_path):
    (path := tmp_path / "out").write_text("old")
    path.chmod(0o640)
    (link := tmp_path / "link").symlink_to(path)
    write_atomically(link, b"new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(Invalid, match="cannot be written"):
        write_atomically(tmp_path / "none" / "out", b"")
