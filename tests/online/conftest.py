import pytest

from hamsift import Filter
from hamsift.demo import lessons


@pytest.fixture
def empty(tmp_path):
    with Filter(tmp_path / "store", durable=False) as spam_filter:
        yield spam_filter


@pytest.fixture
def taught(empty):
    """The operator has taught the demo's examples."""
    empty.learn_many(lessons())
    return empty
