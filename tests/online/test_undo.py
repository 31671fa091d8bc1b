"""After any history, the live model judges nearly as its own rebuild does."""

import random
import time

import pytest

from hamsift import Filter
from hamsift.evaluation.replay import throw_away_filter
from hamsift.report import OPERATOR
from hamsift.sources import read_sources
from hamsift.store.learning import report_of
from tests.online.world import World, outcome, turned
from tests.store.stores import eventually

MORE_LOST, LESS_CAUGHT = 0.2, 3.0  # in points


def assert_close_to_rebuild(live, unseen, user=None):
    with throw_away_filter() as rebuilt:
        rebuilt.learn_many(live.reports())
        rebuilt.rebuild()
        least_lost, most_caught = outcome(rebuilt, unseen, user)
    lost, caught = outcome(live, unseen, user)
    assert lost <= least_lost + MORE_LOST
    assert caught >= most_caught - LESS_CAUGHT
    return most_caught


class History:
    """What people do to a store, slips included. Reports are the operator's or the user's."""

    def __init__(self, spam_filter, world, seed, user):
        self.filter, self.world, self.user = spam_filter, world, user
        self.draws = random.Random(seed)
        self.right, self.wrong = [], []

    def fresh(self, *sizes):
        return self.world.reports(self.draws.choice(sizes), self.draws.choice(("ham", "spam")))

    def teach(self, reports):
        if self.draws.random() < 0.5:
            self.filter.learn_many(reports, self.user)
        else:
            for report in reports:
                self.filter.learn_many([report], self.user)

    def learn_a_folder(self):
        self.right += (reports := self.fresh(5, 60, 200))
        self.teach(reports)

    def slip(self):
        self.wrong += (reports := turned(self.fresh(1, 10, 150)))
        self.teach(reports)

    def relabel(self):
        self.right += (reports := turned(self.wrong))
        self.teach(reports)
        self.wrong = []

    def forget_the_slips(self):
        self.filter.forget_many(self.wrong)
        self.wrong = []

    def withdraw_the_slips(self):
        if self.user:
            self.filter.forget_many(self.wrong, self.user)
        else:
            self.filter.withdraw(report.identity for report in self.wrong)
        self.wrong = []

    def forget_good_lessons(self):
        label = self.draws.choice(("ham", "spam"))
        self.filter.forget_many([r for r in self.right if r.label == label][-100:])

    def play(self, rounds):
        """Yields whenever no slip is left."""
        undoing = (self.relabel, self.forget_the_slips, self.withdraw_the_slips)
        for _ in range(rounds):
            self.slip()
            self.draws.choice((self.learn_a_folder, self.forget_good_lessons, self.slip))()
            self.draws.choice(undoing)()
            yield


@pytest.mark.parametrize(
    ("seed", "rounds", "founder", "user"),
    [
        (0, 4, None, None),
        (1, 3, None, None),
        (2, 4, None, "alice"),
        (5, 2, None, "alice"),
        (1, 3, "alice", "alice"),
    ],
)
def test_any_history(empty, seed, rounds, founder, user):
    world = World(seed)
    unseen = world.reports(2000)
    history = History(empty, world, seed, user)
    history.right = world.reports(1000)
    empty.learn_many(history.right, founder)
    for _ in history.play(rounds):
        assert assert_close_to_rebuild(empty, unseen, user) > 50
        assert_close_to_rebuild(empty, unseen, "someone else")


def test_a_users_weights_follow_the_operators_undo(empty):
    world = World()
    empty.learn_many(world.reports(1000))
    empty.learn_many(slips := turned(world.reports(200, "spam")))
    empty.learn_many(world.reports(100), "alice")
    empty.forget_many(slips)
    assert_close_to_rebuild(empty, world.reports(2000), "alice")


def test_a_node_that_follows_anothers_undo(postgres, tmp_path):
    world, url = World(), postgres.new_database()
    with Filter(f"{url}?node={tmp_path}/a") as leader, Filter(f"{url}?node={tmp_path}/b") as node:
        node.learn_many(world.reports(1000))
        since = time.time()
        node.learn_many(turned(world.reports(10, "spam")))
        before = node.describe()
        leader.forget_reports(since=since)
        eventually(lambda: node.describe() != before)
        assert_close_to_rebuild(node, world.reports(2000))


@pytest.mark.parametrize(
    ("label", "count", "is_slip"), [("spam", 10, True), ("ham", 200, False), ("ham", 300, True)]
)
def test_undo_on_real_mail(empty, corpus, label, count, is_slip):
    items = read_sources([corpus("spamassassin")])
    reports = [report_of((item.message, item.label), OPERATOR) for item in items]
    empty.learn_many(reports[:2000])
    undone = [report for report in reports[2000:4000] if report.label == label][:count]
    empty.learn_many(turned(undone) if is_slip else undone)
    empty.forget_many(undone)
    assert_close_to_rebuild(empty, reports[4000:])
