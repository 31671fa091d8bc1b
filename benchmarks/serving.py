"""A `hamsift serve` to measure."""

import contextlib
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.corpora import Labelled
from hamsift import Filter
from hamsift.servers.settings import PROTOCOLS
from tests.servers.running import Server


@contextlib.contextmanager
def taught_server(lessons: Iterable[Labelled], settings: str = "") -> Iterator[Server]:
    """On Unix sockets, with a throw-away store."""
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        with Filter(store) as spam_filter:
            spam_filter.learn_many((m, "spam" if is_spam else "ham") for m, is_spam in lessons)
        (store / "settings.toml").write_text(settings)
        with Server(store, **{name: f"{folder}/{name}" for name in PROTOCOLS}) as server:
            yield server
