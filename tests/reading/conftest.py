import pytest

from hamsift.reading import read


@pytest.fixture(scope="session")
def page():
    """page("<p>Hello") is the Document of a mail with that HTML."""
    return lambda html: read(b"Content-Type: text/html; charset=utf-8\n\n" + html.encode())
