from hypothesis import given
from hypothesis import strategies as st

from hamsift.document import Document, Link
from hamsift.ledger.packing import pack, unpack

texts = st.text(st.characters(codec="utf-8") | st.sampled_from("\0\xff0"), max_size=8)
links = st.lists(st.builds(Link, texts, texts), max_size=3).map(tuple)
names = st.lists(texts, max_size=3).map(tuple)


@given(st.builds(Document, *[texts] * 6, links, names, st.booleans()))
def test_a_document_comes_back_as_it_was(document):
    assert unpack(pack(document)) == document
