import contextlib
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.servers.running import Server, trained_store


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so a test's reports must be of messages and users of its own."""
    store = trained_store(tmp_path_factory.mktemp("server") / "store", workers=2, allow_tell=True)
    with Server(store) as running:
        yield running


@pytest.fixture
def start(tmp_path):
    """start(time_limit=1) is a server of the test's own, with those [serve] settings."""
    with contextlib.ExitStack() as stack:
        yield lambda *tables, **settings: stack.enter_context(
            Server(trained_store(tmp_path / "store", *tables, **{"workers": 1, **settings}))
        )


@pytest.fixture
def open_folder():
    """A folder that other Unix users can enter, with a path short enough for sockets."""
    folder = Path(tempfile.mkdtemp(prefix="hamsift-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def root():
    if os.geteuid() != 0:
        pytest.skip("needs root, to run programs as other Unix users")


@pytest.fixture(scope="session")
def recipe():
    """recipe("Exim") is the first block of code under that heading of docs/recipes.md."""
    text = (Path(__file__).parents[2] / "docs/recipes.md").read_text()
    return lambda heading: re.search(rf"(?s)\n## {heading}\n.*?```\w*\n(.*?)```", text)[1]
