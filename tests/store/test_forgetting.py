import os
import time

import pytest

from hamsift import Filter, StoreError
from hamsift.report import OPERATOR
from hamsift.store import forgetting
from hamsift.store.learning import report_of
from tests.store.stores import LESSONS, MAIL, files_holding, scores, state_of, texts, words

WORD = "zorblyflimflam"
SHORT = f"{WORD} " * 6 + words("short", 20)
LONG = f"{WORD} " * 6 + words("long", 5000)  # it fills several of SQLite's pages


def rebuilt_scores(location, engine, pairs, user=None):
    with Filter(location, engine) as spam_filter:
        spam_filter.learn_many(pairs)
        spam_filter.rebuild()
        return scores(spam_filter, user)


def test_forget_acts_at_once_and_is_exact_after_a_rebuild(taught, new_store):
    taught.learn(MAIL, "spam")
    taught.learn("learned afterwards", "ham")
    taught.rebuild()
    with Filter(engine=taught.engine) as other:
        with_it = other.classify(MAIL).score
        assert taught.forget(MAIL) == 1
        assert other.classify(MAIL).score < with_it
    assert taught.forget(MAIL) == 0
    taught.rebuild()
    never_had_it = [("learned afterwards", "ham"), *reversed(LESSONS)]
    assert scores(taught) == rebuilt_scores(new_store(), taught.engine, never_had_it)


@pytest.mark.parametrize("how", ["message", "user", "since", "prune"])
def test_forgotten_text_is_in_no_file(store, how, request):
    pytest.importorskip("sklearn")

    def traces():
        return {name for text in (SHORT, LONG) for name in files_holding(folder, text, WORD)}

    when = 1000.0 if how == "prune" else time.time() + 1000
    secrets = [report_of((text, "spam"), OPERATOR)._replace(time=when) for text in (SHORT, LONG)]
    settings = {"channels": {"site": 1}}  # trusted, so that every engine takes them in
    # The second Filter keeps SQLite's log from being deleted on closing.
    with (
        Filter(store, settings=settings) as first,
        Filter(store, "svm", settings=settings) as second,
    ):
        folder = first.folder
        first.learn_many(LESSONS[:50])
        first.learn_many([secret._replace(label="ham") for secret in secrets], channel="site")
        first.learn_many(secrets, channel="site")
        first.learn_many([*LESSONS[50:], *((words(n, 150), "ham") for n in range(40))])
        second.rebuild()
        assert "model.json" in traces()
        assert "://" in store or "ledger.sqlite-wal" in traces()
        {
            "message": lambda: first.forget_many([SHORT, LONG]),
            "user": lambda: first.forget_reports(channel="site"),
            "since": lambda: first.forget_reports(since=when),
            "prune": lambda: first.prune(when + 1),
        }[how]()
        assert not traces()
        assert len(texts(first)) == len(LESSONS) + 40
    if "://" in store:
        count = "SELECT COUNT(*) FROM hamsift.documents"
        rows = request.getfixturevalue("postgres").sql(count, store.partition("?")[0])
        assert rows == [(len(LESSONS) + 40,)]


def test_no_copy_is_left_wherever_sqlite_put_a_row():
    """Rows of all sizes, relabelled and forgotten while the tree grows and is compacted."""
    messages = {f"mark{n}x": f"mark{n}x {words(n, 10 + n * n % 1500)}" for n in range(300)}
    doomed = dict(list(messages.items())[::7])
    with Filter(engine="graham", durable=False) as spam_filter:
        for number, text in enumerate(messages.values()):
            spam_filter.learn(text, "spam", "ann" if number % 5 == 1 else None)
            if number == 200:
                spam_filter.forget_reports("ann")
        spam_filter.learn_many((text, "ham") for text in doomed.values())
        assert all(files_holding(spam_filter.folder, doomed[m], m) for m in ("mark0x", "mark294x"))
        spam_filter.forget_many(doomed.values())
        for mark, text in doomed.items():
            assert not files_holding(spam_filter.folder, text, mark)


def test_a_reporter_and_a_period_are_undone_exactly(taught, new_store):
    flipped = [(message, "ham" if label == "spam" else "spam") for message, label in LESSONS[:30]]
    taught.learn_many(flipped, "mallory")
    taught.learn(MAIL, "spam", "alice")
    kept = [report for report in taught.reports() if report.reporter.user != "mallory"]
    expected = rebuilt_scores(new_store(), taught.engine, kept, "alice")

    before = list(taught.reports()), scores(taught, "alice")
    (tally,) = taught.forget_reports("Mallory", dry_run=True)
    assert (tally.reporter.user, tally.spam, tally.ham) == ("mallory", 15, 15)
    assert (list(taught.reports()), scores(taught, "alice")) == before
    assert taught.forget_reports("mallory") == [tally]
    assert (list(taught.reports()), scores(taught, "alice")) == (kept, expected)

    moment = time.time()
    taught.learn_many([(words(1, 20), "spam"), (MAIL, "ham")])
    taught.learn(words(2, 20), "ham", "alice")
    assert [t.ham for t in taught.forget_reports("alice", since=moment, dry_run=True)] == [1]
    assert [t.spam + t.ham for t in taught.forget_reports(since=moment)] == [2, 1]
    assert (list(taught.reports()), scores(taught, "alice")) == (kept, expected)


def test_prune_keeps_both_classes(store):
    reports = [
        report_of((words(day, 9), label), OPERATOR)._replace(time=day)
        for day, label in enumerate(["ham", "spam", "ham", "spam", "spam"])
    ]
    with Filter(store) as spam_filter:
        spam_filter.learn_many(reports)
        for dry_run in (True, False):
            with pytest.raises(StoreError, match="no ham"):
                spam_filter.prune(3, dry_run=dry_run)
        assert list(spam_filter.reports()) == reports
        assert spam_filter.prune(2)[0][1:3] == (1, 1)
        assert list(spam_filter.reports()) == reports[2:]


def test_pruning_gives_the_space_back():
    old = [report_of((words(n, 3000), "ham"), OPERATOR)._replace(time=0) for n in range(50)]
    with Filter(engine="graham") as spam_filter:
        spam_filter.learn_many([*old, ("new", "ham")])
        spam_filter.prune(1)
        assert os.path.getsize(f"{spam_filter.folder}/ledger.sqlite") < 150_000


def test_forgetting_everything_leaves_a_store_that_works(taught):
    assert taught.forget_many(message for message, _ in LESSONS) == len(LESSONS)
    assert taught.status()["reporters"] == []
    taught.learn_many(LESSONS)
    assert taught.classify(LESSONS[0][0]).score > 0 > taught.classify(LESSONS[1][0]).score


def test_a_small_share_of_a_large_store_goes_without_a_rebuild(store, monkeypatch):
    monkeypatch.setattr(forgetting, "_LARGE", len(LESSONS))
    with Filter(store) as spam_filter:
        spam_filter.learn_many([*LESSONS, *((words(n, 5), "ham") for n in range(100))])
        spam_filter.learn(SHORT, "spam", "ann")
        spam_filter.learn_many(((words(-n, 5), "spam") for n in range(1, 9)), "bob")
        generation = state_of(spam_filter).generation
        assert spam_filter.classify(SHORT, "ann").label == "spam"
        spam_filter.forget_reports("ann")
        assert state_of(spam_filter).generation == generation
        assert spam_filter.classify(SHORT, "ann") == spam_filter.classify(SHORT)
        assert not files_holding(spam_filter.folder, SHORT, WORD)
        spam_filter.forget_reports("bob")
        assert state_of(spam_filter).generation != generation
