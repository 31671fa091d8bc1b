"""Commenters who share a name, in new stores and in those of format 1."""

import shutil
import time
from pathlib import Path

import pytest

from hamsift import Comment, Filter, demo
from hamsift.report import MODERATOR, OPERATOR
from hamsift.store.learning import report_of

RELEASED = Path(__file__).with_name("format-1")
MIN = Comment("Thanks, 好文章", "김민", "min@example.org", "https://example.org", "192.0.2.1")
NAMESAKE = MIN._replace(email="kim@example.net")


@pytest.fixture(params=["new", "ledger", "export"])
def taught(request, tmp_path, hamsift):
    """A store in which the channel `site` has called MIN's comment ham."""
    if request.param == "ledger":
        shutil.copytree(RELEASED, tmp_path / "store")
    elif request.param == "export":
        hamsift("learn", RELEASED / "export.jsonl")
    with Filter(durable=False) as spam_filter:
        if request.param == "new":
            spam_filter.learn(MIN, "ham", channel="site")
        yield spam_filter


def labels(spam_filter):
    return {(r.document.sender, r.label) for r in spam_filter.reports(channel="site")}


@pytest.mark.parametrize("given", [lambda *pair: pair, lambda *pair: report_of(pair, OPERATOR)])
def test_each_is_known_replaced_and_forgotten_alone(taught, given):
    def learn(comment, label):
        return next(taught.learn_each([given(comment, label)], channel="site"))

    assert learn(MIN._replace(ip="198.51.100.1"), "ham") == "known"
    assert taught.forget(NAMESAKE) == 0
    assert learn(NAMESAKE, "spam") == "learned"
    assert labels(taught) == {(MIN.email, "ham"), (NAMESAKE.email, "spam")}
    assert [learn(MIN, "spam"), learn(MIN, "spam")] == ["replaced", "known"]
    assert taught.learn(MIN, "ham") == "learned"
    assert len({r.identity for r in taught.reports() if r.document.sender == MIN.email}) == 1
    assert taught.forget_many([report_of((MIN, "ham"), OPERATOR)], dry_run=True) == 2
    assert taught.forget(MIN) == 2
    assert labels(taught) == {(NAMESAKE.email, "spam")}


@pytest.mark.parametrize("channels", [{}, {"site": 1.0}])
def test_a_moderators_word_replaces_the_sites_earlier_one_until_it_is_undone(taught, channels):
    def verdicts():
        live = site.classify(MIN, channel="site").label
        site.rebuild()
        return {live, site.classify(MIN, channel="site").label}

    with Filter(settings={"channels": channels}, durable=False) as site:
        site.learn_many(demo.lessons(), channel="site", role=MODERATOR)
        start = time.time()
        site.learn(MIN, "spam", channel="site", role=MODERATOR)
        assert verdicts() == {"spam"}
        site.forget_reports(channel="site", since=start)
        assert verdicts() == {"ham"}


def test_an_old_export_adds_no_second_copy(taught, hamsift):
    hamsift("learn", RELEASED / "export.jsonl")
    assert len(list(taught.reports(channel="site"))) == 1
