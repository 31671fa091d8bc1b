import pytest

from hamsift import Filter
from tests.store.stores import LESSONS, new_store, spare_databases, store

__all__ = ["new_store", "spare_databases", "store"]


@pytest.fixture(scope="session")
def trained_store(tmp_path_factory):
    """For tests that change nothing."""
    folder = tmp_path_factory.mktemp("trained")
    with Filter(folder, durable=False) as spam_filter:
        spam_filter.learn_many(LESSONS)
    return folder


@pytest.fixture
def trained(trained_store, monkeypatch):
    monkeypatch.setenv("HAMSIFT_STORE", str(trained_store))
    return trained_store
