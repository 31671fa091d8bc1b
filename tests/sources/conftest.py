import pytest

from hamsift.sources import SourceOptions, read_sources


@pytest.fixture
def notes():
    return []


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(notes):
    return lambda *paths, **options: list(
        read_sources(paths, SourceOptions(**options), notes.append)
    )
