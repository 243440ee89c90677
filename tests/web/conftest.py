import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    """The address of a server that was started in a folder with a table, which its worksheets must not read."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "private.csv").write_text("height\n31\n33\n")
    command = [sys.executable, "-m", "symprob", "serve", "--port", "0", "--no-browser", "--timeout", "600"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()
