import tempfile

import pytest

from tests.faults.books import Books
from tests.faults.processes import Command


@pytest.fixture
def books(server, monkeypatch):
    server.script = (books := Books()).bill
    # A killed command leaves its sandboxes' folders behind. The path is short because it will hold sockets.
    with tempfile.TemporaryDirectory() as scratch:
        monkeypatch.setenv("TMPDIR", scratch)
        yield books


@pytest.fixture
def undisturbed(server, tmp_path):
    """Call it with a command's arguments, for the folder of the same run with nothing going wrong."""

    def run(arguments):
        script, server.script = server.script, Books().bill
        command = Command(arguments, tmp_path / "undisturbed")
        assert command.wait() == 0, command.messages
        server.script = script
        return tmp_path / "undisturbed"

    return run
