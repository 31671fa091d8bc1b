import contextlib
import os
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift import Comment, Filter, demo
from hamsift.filter import report_of
from hamsift.reading import read
from hamsift.reading.identity import identify
from hamsift.report import OPERATOR
from hamsift.review.figures import DAY, earlier_verdicts, reports_by_day
from hamsift.review.highlights import highlighted
from hamsift.review.kept import Kept
from hamsift.review.questions import questions
from hamsift.servers.keeper import Keeper
from hamsift.servers.settings import ServeSettings
from hamsift.store.location import open_ledger
from hamsift.verdict import Evidence
from tests.review.examples import OFFER, copies, text_of
from tests.servers.examples import HAM_COMMENT, SPAM_COMMENT


class Store:
    def __init__(self, spam_filter, ledger):
        self.filter, self.ledger = spam_filter, ledger
        self.keeper = Keeper(spam_filter.folder, ServeSettings())

    def keep(self, *messages):
        for message in messages:
            self.keeper.keep_unsure(identify(message), read(message))

    def report(self, message, label, user=None):
        self.keeper.learn(self.filter, report_of((message, label), OPERATOR), user)

    def questions(self, with_mail=True):
        kept, judge = self.keeper.kept, self.filter.classify
        return questions(self.ledger, kept, judge, since=self.keeper.since, with_mail=with_mail)


@pytest.fixture
def store(tmp_path):
    with Filter(tmp_path / "store", durable=False) as spam_filter:
        spam_filter.learn_many(demo.lessons())
        ledger = open_ledger(spam_filter.folder, create=False, durable=False)
        with contextlib.closing(ledger):
            yield Store(spam_filter, ledger)


def mail_from(sender):
    return f"From: {sender}\nSubject: Barometers\n\n{OFFER.format('the shop')}\n".encode()


def test_disputes_come_first_and_settled_messages_not_at_all(store):
    store.keep("Is the ferry running today?")
    store.report(Comment(HAM_COMMENT, "contradicted"), "spam", "mallory")
    store.report("Tickets for the regatta", "spam", "alice")
    store.report("Tickets for the regatta", "ham", "bob")
    store.report(Comment(SPAM_COMMENT, "agreed"), "spam", "alice")
    store.report(HAM_COMMENT + " Yes.", "spam", "bob")
    store.report(HAM_COMMENT + " Yes.", "ham")
    assert [q.reason for q in store.questions()] == ["disputed", "contradicted", "unsure"]


def test_near_copies_are_one_question_and_more_copies_rank_higher(store):
    store.keep(*copies("Ann", "Ben", "Cy"), Comment("Nice  SHIRT", "a"), Comment("nice shirt", "b"))
    store.keep("Nice skirt", Comment("", "a"), Comment("", "b"))
    found = store.questions()
    assert sorted(len(question.cases) for question in found) == [1, 1, 1, 2, 3]
    group = max(found, key=lambda question: len(question.cases))
    assert group.usefulness > group._replace(cases=group.cases[:1]).usefulness


def test_a_clone_is_not_grouped_with_the_mail_that_someone_keeps(store):
    for label, user in (("ham", "alice"), ("spam", "bob")):
        store.report(mail_from("shop@example.org"), label, user)
    store.keep(mail_from("shop@example.net"), mail_from("shop@example.com"))
    assert [len(question.cases) for question in store.questions()] == [1, 2]
    assert store.questions(with_mail=False) == []


def test_forgetting_erases_a_message_that_waits_for_review(store):
    store.keep("Is the ferry running today?")
    store.filter.forget("Is the ferry running today?")
    assert list(store.keeper.kept.messages()) == []


def test_errors_are_measured_before_the_first_report_against_the_best_label(store):
    missed, lost = Comment(HAM_COMMENT, "a"), Comment(SPAM_COMMENT, "b")
    store.report(missed, "spam", "alice")
    store.report(missed, "spam", "bob")
    store.report(lost, "spam", "alice")
    store.report(lost, "ham")
    store.report(SPAM_COMMENT, "spam", "bob")  # a lesson already, so no test of the filter
    store.report("A tie", "spam", "alice")
    store.report("A tie", "ham", "bob")
    assert earlier_verdicts(store.ledger, store.keeper.kept) == {
        "ham": {"ham": 0, "unsure": 0, "spam": 1},
        "spam": {"ham": 1, "unsure": 0, "spam": 0},
    }


def test_reports_fall_on_their_days(store):
    today = 1000.0 * DAY
    times = {"a": today - 2 * DAY - 1, "b": today - 1, "c": today - DAY}
    store.filter.learn_many(report_of((t, "spam"), OPERATOR)._replace(time=times[t]) for t in times)
    days = reports_by_day(store.ledger, today, 3)
    assert days == [(today - 2 * DAY, 0, 0), (today - DAY, 2, 0), (today, 75, 75)]


@pytest.mark.parametrize(("limit", "workers"), [(100, 1), (50, 3), (10, 4)])
def test_the_workers_together_keep_no_more_than_the_limit(tmp_path, limit, workers):
    settings = ServeSettings(review_messages=limit)
    keepers = [Keeper(str(tmp_path), settings, workers) for _ in range(workers)]
    others = set(threading.enumerate())
    for number in range(150):
        keepers[number**3 // 7 % workers].keep_unsure(identify(str(number)), read(str(number)))
        for thread in set(threading.enumerate()) - others:
            thread.join()
        assert len(list((tmp_path / "review/unsure").iterdir())) <= limit
    assert keepers[0].kept.holds(identify("149"))


def test_a_slow_disk_delays_no_verdict_and_the_limit_still_holds(tmp_path, monkeypatch):
    disk_is_free = threading.Event()
    monkeypatch.setattr(os, "remove", lambda path: disk_is_free.wait(60))
    keeper = Keeper(str(tmp_path), ServeSettings(review_messages=100))
    for number in range(300):
        keeper.keep_unsure(identify(str(number)), read(str(number)))
        time.sleep(0.002)
    disk_is_free.set()
    assert 0 < len(list(keeper.kept.messages())) <= 100


def test_old_messages_go_and_so_does_mail_once_it_is_turned_off(tmp_path, monkeypatch):
    kept, keeper = Kept(str(tmp_path)), Keeper(str(tmp_path), ServeSettings())
    for message in ("a comment", mail_from("a@example.org")):
        kept.keep(identify(message), read(message))
    keeper.drop_unwanted()
    assert [message.document.text for message in kept.messages()] == ["a comment"]
    later = time.time() + 15 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    keeper.expire()
    assert list(kept.messages()) == []


def test_files_cut_short_by_a_crash_are_passed_over(tmp_path):
    kept = Kept(str(tmp_path))
    kept.keep(b"a" * 16, read("a comment"))
    kept.note_verdict(b"a" * 16, 1.0, "spam")
    for path in (tmp_path / "review").rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:-3])
    kept.note_verdict(b"b" * 16, 2.0, "ham")
    assert (list(kept.messages()), kept.verdicts()) == ([], {b"b" * 16: (2.0, "ham")})


def test_evidence_is_found_as_whole_words_in_chinese_and_in_disguise():
    evidence = [Evidence("free", 2.0), Evidence("免费", 1.0), Evidence("see  you", -1.0)]
    runs = highlighted("Carefree frее 可免费领 See\nyou", evidence)
    assert [run for run in runs if run[1]] == [("frее", 2.0), ("免费", 1.0), ("See\nyou", -1.0)]


@given(st.text("ab (*\n免é", max_size=30), st.lists(st.text("ab (*\n免é", max_size=4), max_size=4))
def test_highlighting_changes_no_text(text, pieces):
    assert text_of(highlighted(text, [Evidence(piece, 1.0) for piece in pieces])) == text
