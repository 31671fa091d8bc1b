from concurrent.futures import ThreadPoolExecutor
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift.document import MAX_TEXT, Document
from hamsift.features import views
from hamsift.features.hashing import example_of, readable_text, trace
from hamsift.features.scripts import NAMES, script_of

texts = st.text(st.characters(codec="utf-8") | st.sampled_from(" \n.:a0가中"), max_size=200)
documents = st.builds(
    Document, text=texts, subject=texts, headers=texts, markup=texts, is_mail=st.booleans()
)


def views_of(document):
    numbers = memoryview(example_of(document)).cast("I").tolist()
    counts, features = numbers[: views.VIEWS], iter(numbers[views.VIEWS :])
    assert sum(counts) == len(numbers) - views.VIEWS
    return [[next(features) for _ in range(count)] for count in counts]


@given(documents)
def test_features_are_distinct_in_range_and_the_same_every_time(document):
    found = views_of(document)
    assert all(len(set(view)) == len(view) for view in found)
    assert all(feature < 1 << views.BITS for view in found for feature in view)
    assert [len(places) for places in trace(document)] == [sum(map(len, found))] * 2
    assert views_of(document) == found


@given(documents, texts)
def test_hidden_text_is_no_feature(document, hidden):
    assert example_of(document._replace(hidden=hidden)) == example_of(document)


@pytest.mark.parametrize("piece", ["{}", "{}\n", "{}:{}\n", "\n", "a:\n", "𝐚{}", "ﬃ"])
def test_the_densest_input_fits_the_kernels_buffers(piece):
    text = "".join(piece.replace("{}", chr(0x4E00 + n % 20_000)) for n in range(MAX_TEXT))
    document = Document(text, text, headers=text, markup=text, attachments=(text,), is_mail=True)
    assert 0 < sum(map(len, views_of(document))) < 40_000


def test_threads_do_not_mix_their_features():
    fresh = [Document(f"text {chr(code)} " * 5) for code in range(0xA000, 0xA800)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(example_of, fresh)) == list(map(example_of, fresh))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("see you", "Latin"),
        ("iPhone을 샀어요", "Korean"),
        ("明天见 ok", "Chinese"),
        ("明日会いましょう", "Japanese"),
        ("12:30 :)", "no"),
    ],
)
def test_scripts(text, name):
    assert NAMES[script_of(text)] == name


def test_only_the_first_of_a_mailing_lists_headers_is_read_for_words():
    def route(identity, help_address):
        headers = f"List-Id: {identity}\nLIST-Help: {help_address}\nFrom: ann@example.org"
        return views_of(Document(headers=headers, is_mail=True))[views.ROUTE]

    assert route("cats", "cats@example.org") == route("cats", "dogs@example.net")
    assert route("cats", "cats@example.org") != route("dogs", "cats@example.org")


@pytest.mark.parametrize(
    ("filler", "start", "end"), [("word ", 3000, 1000), ("文字，", 600, 200), ("글자 ", 1500, 500)]
)
def test_a_long_text_is_read_at_both_ends(filler, start, end):
    text = f"first{filler * 5000}last"
    assert readable_text(Document(text)) == f"{text[:start]} {text[-end:]}"


@pytest.mark.parametrize("text", ["오늘 저녁에 같이 밥 먹을까요", "Café à Việt Nam", "ありがとう"])
def test_letters_saved_in_pieces_give_the_same_features(text):
    apart = normalize("NFD", text)
    assert apart != text
    assert example_of(Document(apart, apart)) == example_of(Document(text, text))
