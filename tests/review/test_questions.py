import time

import pytest

from hamsift import Comment, Filter, demo
from hamsift.reading import read
from hamsift.report import MODERATOR, OPERATOR, PRESUMED
from hamsift.review.copies import only_in
from hamsift.review.figures import figures
from hamsift.review.questions import queue
from hamsift.review.view import View
from hamsift.store.learning import report_of
from hamsift.system.ages import DAY
from tests.history.entries import entry
from tests.review.examples import OFFER, copies, mail_from
from tests.servers.examples import HAM_COMMENT, SPAM_COMMENT


@pytest.fixture
def store(tmp_path):
    with Filter(tmp_path / "store", durable=False) as spam_filter:
        spam_filter.learn_many(demo.lessons())
        yield spam_filter


def arrive(store, *messages, label="unsure", age=1):
    store.history.add(entry(message, label, age) for message in messages)


def questions(store, with_mail=True, most_unsure=1000):
    view = View(store, None, with_mail=with_mail)
    return queue(view, since=time.time() - DAY, most_unsure=most_unsure).questions


def sizes(store):
    return sorted(len(question.cases) for question in questions(store))


def test_disputes_come_first_and_settled_or_old_messages_not_at_all(store):
    arrive(store, "From the day before yesterday", age=2 * DAY)
    arrive(store, "Is the ferry running today?", "Is the ferry running today?")
    store.learn(Comment(HAM_COMMENT, "contradicted"), "spam", "mallory")
    store.learn("Tickets for the regatta", "spam", "alice")
    store.learn("Tickets for the regatta", "ham", "bob")
    store.learn(Comment(SPAM_COMMENT, "agreed"), "spam", "alice")
    store.learn(HAM_COMMENT + " Yes.", "spam", "bob")
    store.learn(HAM_COMMENT + " Yes.", "ham")
    store.learn(SPAM_COMMENT + " Now.", "ham", channel="blog", role=PRESUMED)
    assert [q.reason for q in questions(store)] == ["disputed", "contradicted", "unsure"]
    assert sizes(store) == [1, 1, 1]


def test_near_copies_are_one_question_and_more_copies_rank_higher(store):
    shirts = Comment("Nice  SHIRT", "a"), Comment("nice shirt", "b")
    arrive(store, *copies("Ann", "Ben", "Cy"), *shirts)
    arrive(store, "Nice skirt", Comment("", "a"), Comment("", "b"))
    assert sizes(store) == [1, 1, 1, 2, 3]
    group = max(questions(store), key=lambda question: len(question.cases))
    assert group.usefulness > group._replace(cases=group.cases[:1]).usefulness


GENUINE = mail_from("shop@example.org")


@pytest.mark.parametrize(
    ("genuine", "clone"),
    [
        (GENUINE, mail_from("shop@example.net")),
        (GENUINE, b"Reply-To: desk@example.net\n" + GENUINE + b"Yours"),
        (GENUINE, GENUINE + b" https://login.example.net/"),
        (GENUINE, Comment(OFFER.format("the shop"))),
        (Comment(OFFER, "Ann"), Comment(OFFER, "Ben", url="pills.example.net")),
    ],
    ids=["sender", "reply-to", "link", "comment", "poster's link"],
)
def test_a_clone_is_not_grouped_with_what_it_imitates(store, genuine, clone):
    arrive(store, genuine, clone)
    assert sizes(store) == [1, 1]
    store.learn_many([(genuine, "spam"), (clone, "spam")], "mallory")
    assert sizes(store) == [1, 1]


def test_a_full_queue_says_so_and_the_rest_come_later(store):
    arrive(store, "first", "second", "third")
    view = View(store, None, with_mail=False)
    for waiting, has_more in (({"second", "third"}, True), ({"first"}, False)):
        found = queue(view, since=0, most_unsure=2)
        texts = {question.cases[0].document.text for question in found.questions}
        assert (texts, found.has_more) == (waiting, has_more)
        store.learn_many((text, "ham") for text in texts)


def test_forgetting_erases_a_message_that_waits_for_review(store):
    arrive(store, "Is the ferry running today?")
    store.forget("Is the ferry running today?")
    assert questions(store) == []


def test_a_difference_is_found_in_text_without_spaces():
    assert only_in(read("加微信免费领取红包吧"), read("加微信免费领取资料吧")) == ["红包"]


def test_errors_are_measured_by_the_first_verdict_against_the_best_label(store):
    arrive(store, "missed", "presumed", "untrusted", label="ham")
    arrive(store, "lost", label="spam")
    store.learn("missed", "spam", channel="blog", role=MODERATOR)
    store.learn("presumed", "ham", channel="blog", role=PRESUMED)
    store.learn("untrusted", "spam", "newcomer")
    store.learn("lost", "ham")
    store.learn("lost", "spam", channel="blog", role=MODERATOR)
    store.learn("taught before", "spam")
    arrive(store, "missed", "taught before", label="spam", age=-1)
    told = figures(View(store, None, with_mail=True), 0, time.time() + 9, 1e10).told
    assert told == {"ham": {"spam": 1}, "spam": {"ham": 1}}


def test_reports_fall_on_their_days(store):
    day = 1000.0 * DAY
    times = {"a": day - 1, "b": day, "c": day + DAY - 1, "d": day + 2 * DAY, "e": day + 3 * DAY}
    store.learn_many(report_of((t, "spam"), OPERATOR)._replace(time=times[t]) for t in times)
    steps = figures(View(store, None, with_mail=True), day, day + 3 * DAY, DAY).steps
    assert [step.reports for step in steps] == [{"spam": 2}, {}, {"spam": 1}]
