import re
from collections import Counter
from difflib import SequenceMatcher

from hamsift import demo
from hamsift.reading import read


def groups(examples):
    counts = Counter()
    for message, label in examples:
        document = read(message)
        assert "\ufffd" not in document.subject + document.text
        korean, chinese = re.search("[가-힣]", document.text), re.search("[一-龥]", document.text)
        counts["ko" if korean else "zh" if chinese else "en", document.is_mail, label] += 1
    return counts


def test_examples_are_balanced_in_each_language_and_kind():
    lessons = groups(demo.lessons())
    assert len(lessons) == 12
    assert all(count == (13 if is_mail else 12) for (_, is_mail, _), count in lessons.items())
    assert groups(demo.unseen()) == Counter(lessons.keys())


def test_unseen_examples_are_no_copies():
    lessons = [read(message).text for message, _ in demo.lessons()]
    for message, _ in demo.unseen():
        text = read(message).text
        assert max(SequenceMatcher(None, text, lesson).ratio() for lesson in lessons) < 0.75
