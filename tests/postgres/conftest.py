import time

import pytest

from hamsift import Filter
from hamsift.demo import lessons


@pytest.fixture
def url(postgres):
    made = postgres.new_database()
    yield made
    # Now, before its hundreds of files reach the disk and become slow to delete.
    postgres.sql(f"DROP DATABASE {made.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture
def node(url, tmp_path):
    """node("a") is a Filter on the test's database, as on a machine of its own."""
    opened = []

    def open_node(name, engine=None, **options):
        opened.append(Filter(f"{url}?node={tmp_path / name}", engine, **options))
        return opened[-1]

    yield open_node
    for spam_filter in opened:
        spam_filter.close()


@pytest.fixture
def trained(node):
    spam_filter = node("a")
    spam_filter.learn_many(lessons())
    return spam_filter


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait
