import contextlib
import itertools
import threading
import unicodedata

import pytest

from hamsift import Comment, Filter, MessageError, SettingsError
from hamsift.engines.precedence import GTUBE
from hamsift.ledger.base import Addition
from hamsift.reading.limits import MAX_NESTING
from hamsift.report import Reporter
from hamsift.store.feed import STEP, Feed
from hamsift.store.learning import report_of
from hamsift.store.location import open_ledger
from hamsift.system.files import locked
from tests.store.stores import LESSONS, MAIL, PROBES, scores, state_of, texts, words

TRAVELLED = (
    b"Return-Path: <ann@example.org>\nReceived: from mx.example.org\n\tby home.example.org\n"
    b"X-Spam-Verdict: spam\nStatus: RO\n" + MAIL.replace(b"\nFrom today", b"\n>From today")
).replace(b"\n", b"\r\n")
TOO_DEEP = b"Content-Type: message/rfc822\n\n" * (MAX_NESTING + 5) + b"Subject: x\n\nx\n"


@pytest.mark.parametrize("engine", ["online", "graham"])  # svm answers from its last fit
def test_a_lesson_from_another_process_counts_at_once(taught, hamsift):
    before = taught.classify(MAIL).score
    hamsift("learn", "--engine", taught.engine, "--spam", "-", stdin=MAIL)
    assert taught.classify(MAIL).score > before


def test_there_is_no_minimum_of_tokens_or_messages(store):
    with Filter(store) as spam_filter:
        assert spam_filter.learn("pills", "spam") == "learned"
        assert spam_filter.classify("pills").score > spam_filter.classify("noon").score
        assert spam_filter.learn("好", "ham") == "learned"
        assert spam_filter.classify("好").score < 0 < spam_filter.classify("pills").score


def test_learning_again_changes_nothing_and_the_other_label_replaces(taught):
    assert taught.learn(MAIL, "spam") == "learned"
    reports, as_spam = list(taught.reports()), scores(taught)
    assert taught.learn(MAIL, "spam") == taught.learn(TRAVELLED, "spam") == "known"
    assert taught.learn_many(LESSONS) == {"known": len(LESSONS)}
    assert (list(taught.reports()), scores(taught)) == (reports, as_spam)

    assert taught.learn(TRAVELLED, "ham") == "replaced"
    *others, last = taught.reports()
    assert (others, last.identity, last.label) == (reports[:-1], reports[-1].identity, "ham")
    if taught.engine != "svm":
        assert scores(taught)[-1] < as_spam[-1]


def test_the_last_label_in_one_batch_stands(store):
    with Filter(store, "graham") as spam_filter:
        pairs = [(MAIL, "spam"), (MAIL, "spam"), (TRAVELLED, "ham"), ("x", "ham"), (MAIL, "spam")]
        outcomes = list(spam_filter.learn_each(pairs))
        assert outcomes == ["learned", "known", "replaced", "learned", "replaced"]
        assert [report.label for report in spam_filter.reports()] == ["ham", "spam"]
        assert spam_filter.describe()["documents"] == 2


def test_a_report_is_one_reporters_and_a_comment_one_authors(store):
    with Filter(store) as spam_filter:
        assert spam_filter.learn(Comment("nice post", "ann"), "ham") == "learned"
        assert spam_filter.learn(Comment("nice post", "bot"), "spam") == "learned"
        assert spam_filter.learn(Comment("nice post", "ann"), "spam", "bob") == "learned"
        assert spam_filter.forget(Comment("nice post", "ann"), "bob") == 1
        assert spam_filter.forget(Comment("nice post", "ann"), "bob") == 0
        assert [report.label for report in spam_filter.reports()] == ["ham", "spam"]


def test_a_bad_message_stops_no_other(store):
    with Filter(store) as spam_filter:
        with pytest.raises(MessageError):
            spam_filter.learn_many([("one", "ham"), (TOO_DEEP, "spam"), ("two", "junk"), *LESSONS])
        assert len(texts(spam_filter)) == 1 + len(LESSONS)
        first, refused, last = spam_filter.classify_each([MAIL, TOO_DEEP, GTUBE])
        assert (first, type(refused)) == (spam_filter.classify(MAIL), MessageError)
        assert last.label == "spam"
        with pytest.raises(MessageError):
            spam_filter.classify_many([MAIL, TOO_DEEP])


def test_workers_change_no_result(tmp_path):
    pairs = [(words(n, 3), "spam" if n % 3 else "ham") for n in range(6500)]
    found = []
    for workers in (1, 2):
        with Filter(tmp_path / str(workers), "graham", durable=False) as spam_filter:
            assert spam_filter.learn_many(pairs, workers=workers) == {"learned": len(pairs)}
            assert texts(spam_filter) == [text for text, _ in pairs]
            found.append(spam_filter.classify_many(texts(spam_filter), workers=workers))
    assert found[0] == found[1]


def test_threads_share_a_filter(store):
    def teach(part):
        for message, label in LESSONS[part::4]:
            spam_filter.learn(message, label)
            spam_filter.classify(PROBES[0])

    with Filter(store, "graham") as spam_filter:
        threads = [threading.Thread(target=teach, args=[part]) for part in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert spam_filter.describe()["documents"] == len(LESSONS)


def test_one_user_under_several_spellings(store):
    with Filter(store, settings={"users": {"domains": ["Example.org"]}}) as spam_filter:
        assert spam_filter.learn(MAIL, "spam", "Alice@example.ORG") == "learned"
        assert spam_filter.learn(MAIL, "spam", " alice ") == "known"
        assert spam_filter.learn(MAIL, "spam", "alice@example.net") == "learned"
        assert spam_filter.learn("x", "spam", "김") == "learned"
        assert spam_filter.learn("x", "spam", unicodedata.normalize("NFD", "김")) == "known"
        assert scores(spam_filter, "ALICE") == scores(spam_filter, "alice@example.org")
        assert scores(spam_filter, "ALICE") != scores(spam_filter, "bob")


def test_a_domain_that_is_named_later_covers_earlier_reports(store):
    with Filter(store) as spam_filter:
        for user in ("Alice@example.org", "alice", "alice@example.net", "alice2@example.org"):
            spam_filter.learn(words(user, 30), "spam", user)
        apart = spam_filter.classify(words("Alice@example.org", 30), "alice").score
    with Filter(store, settings={"users": {"domains": ["example.org"]}}) as spam_filter:
        assert spam_filter.classify(words("Alice@example.org", 30), "alice").score > apart
        shown = {row["user"]: row["spam"] for row in spam_filter.status()["reporters"]}
        assert shown == {"alice": 2, "alice2": 1, "alice@example.net": 1}
        assert sum(tally.spam for tally in spam_filter.forget_reports("alice@example.org")) == 2
        assert len(texts(spam_filter)) == 2


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 300])
def test_an_odd_user_never_passes_for_the_operator(name):
    with Filter(engine="graham") as spam_filter:
        spam_filter.learn("kept", "ham")
        for attempt in (
            lambda: spam_filter.learn("x", "spam", name),
            lambda: spam_filter.forget_reports(name),
        ):
            with pytest.raises(SettingsError):
                attempt()
        assert texts(spam_filter) == ["kept"]


def test_each_role_has_reports_of_its_own(store):
    def stored():
        return [(*report.reporter, report.label) for report in spam_filter.reports()]

    with Filter(store) as spam_filter:
        for role, label in [("", "spam"), ("moderator", "ham"), ("presumed", "ham")]:
            assert spam_filter.learn(MAIL, label, channel="blog", role=role) == "learned"
            assert spam_filter.learn(MAIL, label, "ann", role=role) == "learned"
        assert spam_filter.learn(MAIL, "spam", "ann", role="moderator") == "replaced"
        assert len(spam_filter.forget_reports(role="presumed")) == 2
        assert len(spam_filter.forget_reports(channel="blog")) == 2
        assert stored() == [("ann", "", "", "spam"), ("ann", "", "moderator", "spam")]
        first = next(spam_filter.reports())
        spam_filter.learn_many([first], role="presumed")
        spam_filter.learn_many([first._replace(reporter=Reporter("ann", "blog"))])
        assert stored()[2:] == [("ann", "", "presumed", "spam"), ("ann", "blog", "", "spam")]
        assert spam_filter.forget(MAIL, "ann") == 3  # the blog's ann is someone else
        assert spam_filter.forget(MAIL, "ann", channel="blog") == 1


def test_reports_can_be_read_in_the_order_of_their_times(store):
    reporters = [Reporter(), Reporter("ann"), Reporter("ann", "", "moderator"), Reporter("", "a")]
    additions = [
        Addition(bytes([n * 7 % 251]) * 16, True, reporters[n % 4], n % 3 - 1, b"")
        for n in range(1000)
    ]
    with contextlib.closing(open_ledger(store, create=True, durable=False)) as ledger:
        ledger.add(additions)
        found = [(e.time, e.identity, e.reporter) for page in ledger.by_time(900) for e in page]
    assert found == sorted((new.time, new.identity, new.reporter) for new in additions[:900])


def peoples_reports(count):
    pairs = ((f"{words(n % 40, 6)} {n}", "spam" if n % 2 else "ham") for n in range(count))
    return [report_of(pair, Reporter(f"user{at % 7}")) for at, pair in enumerate(pairs)]


def test_many_reports_of_users_are_fitted_once_and_so_equal_a_rebuild(tmp_path):
    reports = peoples_reports(STEP + 100)
    probes = [report.document for report in reports[:20]]
    with Filter(tmp_path, durable=False) as spam_filter:
        spam_filter.learn_many(LESSONS)
        fitted = []
        spam_filter.backend.watching_rebuild = lambda: contextlib.nullcontext(fitted.append)
        spam_filter.learn_many(reports, workers=2)
        assert sum(fitted) == state_of(spam_filter).position == len(LESSONS) + len(reports)
        learned = scores(spam_filter, "user1", probes)
        spam_filter.rebuild()
        assert scores(spam_filter, "user1", probes) == learned


def test_a_few_reports_of_users_take_no_rebuild_and_count_even_if_the_caller_stops(tmp_path):
    with Filter(tmp_path, durable=False) as spam_filter:
        spam_filter.learn_many(LESSONS)
        generation, before = state_of(spam_filter).generation, spam_filter.classify(MAIL, "ann")
        spam_filter.learn_many(peoples_reports(600))
        assert state_of(spam_filter).position == len(LESSONS) + 600
        assert next(spam_filter.learn_each([(MAIL, "spam")], "ann")) == "learned"
        assert spam_filter.classify(MAIL, "ann").score > before.score
        assert state_of(spam_filter).generation == generation


@pytest.mark.parametrize("count", [600, STEP + 100])
def test_a_rebuild_holds_up_no_report_for_what_was_stored_meanwhile(tmp_path, monkeypatch, count):
    arriving, waited_for = [peoples_reports(count)], []
    apply = Feed.apply

    def watched(feed, news):
        with locked(f"{tmp_path}/online/write.lock", wait=False) as is_free:
            waited_for.extend([] if is_free else news.reports)
        apply(feed, news)

    def store_only(_):
        if arriving:
            assert len([*itertools.islice(other.learn_each(arriving.pop()), count)]) == count

    with Filter(tmp_path, durable=False) as spam_filter, Filter(tmp_path, durable=False) as other:
        spam_filter.learn_many(LESSONS)
        monkeypatch.setattr(Feed, "apply", watched)
        spam_filter.rebuild(progress=store_only)
        assert state_of(spam_filter).position == len(LESSONS) + count
    assert not waited_for
