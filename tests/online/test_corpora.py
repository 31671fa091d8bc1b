"""The promised accuracy, on public corpora."""

import functools
import random
from itertools import islice

import pytest

from benchmarks.ablation import share
from benchmarks.corpora import MAIL, TEXTS
from benchmarks.crowd import ham_lost, simulate
from benchmarks.feedback import WAYS
from hamsift.evaluation.measures import measure
from hamsift.evaluation.replay import Judged, replay, throw_away_filter
from hamsift.report import OPERATOR
from hamsift.sources import SourceOptions, read_sources
from hamsift.store.learning import report_of

# The most (1−ROCA)%, the most ham lost and the least spam caught.
LIMITS = {
    "spamassassin": (0.045, 0.3, 85),
    "trec06p": (0.020, 0.1, 97),
    "trec06c-a": (0.002, 0.1, 97),
    "sms": (0.46, 0.3, 85),
    "youtube": (0.69, 0.3, 85),
    "ko-messages": (0.06, 0.3, 85),
    "zh-sms": (1.00, 1.0, 80),
}
LEAST_CAUGHT = {  # by way of teaching
    "spamassassin": (92, 92, 90),
    "trec06p": (91, 97, 93),
    "trec06c-a": (97, 98, 82),
    "sms": (88, 85, 83),
    "youtube": (82, 80, 70),
    "ko-messages": (88, 87, 86),
    "zh-sms": (76, 73, 40),
}


@functools.lru_cache(maxsize=1)
def reports_in(path):
    return [report_of((item.message, item.label), OPERATOR) for item in read_sources([path])]


def replayed(reports, feedback):
    with throw_away_filter() as spam_filter:
        results = list(replay(spam_filter, (("", report) for report in reports), feedback))
    return measure(results), measure(results[len(results) // 2 :])


@pytest.fixture(scope="module", params=LIMITS)
def name(request):
    return request.param


def test_accuracy_and_calibration(corpus, name):
    most_error, most_lost, least_caught = LIMITS[name]
    whole, second_half = replayed(reports_in(corpus(name))[:9000], "all")
    assert whole.one_minus_roca_percent <= most_error
    assert second_half.ham_lost_percent <= most_lost
    assert 100 - second_half.spam_missed_percent >= least_caught
    assert second_half.calibration_error < 0.03


def test_verdicts_when_people_teach_as_they_do(corpus, name):
    reports = reports_in(corpus(name))[:9000]
    most_lost = (0.1, 0.1, 0.25) if name in MAIL else (0.35, 0.35, 0.5)
    for way, lost, caught in zip(WAYS, most_lost, LEAST_CAUGHT[name], strict=True):
        found = replayed(reports, way)[way != "folders"]
        assert found.ham_lost_percent <= lost, way
        assert 100 - found.spam_missed_percent >= caught, way


def test_little_of_a_strangers_ham_is_lost(corpus, name):
    reports = reports_in(corpus(name))
    taught = random.Random(0).sample(reports, min(len(reports), 5000))
    for other in set(MAIL if name in MAIL else TEXTS) - {name}:
        items = islice(read_sources([corpus(other)]), 9000)
        hams = [report_of((i.message, "ham"), OPERATOR) for i in items if i.label == "ham"]
        assert share("spam", taught, hams) <= 0.5, other
    if name in MAIL:
        items = read_sources([corpus("notices")], SourceOptions(labels=False))
        notices = [report_of((item.message, "ham"), OPERATOR) for item in items]
        assert share("spam", taught, notices) <= 100 * 3 / len(notices)


def test_little_ham_is_lost_when_only_mistakes_are_reported(corpus, name):
    _, second_half = replayed(reports_in(corpus(name)), "mistakes")
    # Late in trec06p, a few worms and notices of viruses are labelled ham.
    assert second_half.ham_lost_percent <= max(LIMITS[name][1], 0.2 * (name == "trec06p"))


def test_little_ham_is_lost_when_folders_are_taught_one_by_one(corpus, name):
    reports = reports_in(corpus(name))
    earlier, later = reports[: len(reports) // 2], reports[len(reports) // 2 :]
    spam, ham = ([r for r in earlier if r.label == label] for label in ("spam", "ham"))

    def twenty_to_one(many, few):
        count = min(len(many) // 20, len(few))
        return random.Random(0).sample(many[: 20 * count] + few[:count], 21 * count)

    balanced = (spam + ham, ham + spam)
    for order in (*balanced, twenty_to_one(spam, ham), twenty_to_one(ham, spam)):
        with throw_away_filter() as spam_filter:
            spam_filter.learn_many(order)
            verdicts = spam_filter.classify_many([report.document for report in later])
        found = measure([Judged("", r.label, *v[:3]) for r, v in zip(later, verdicts, strict=True)])
        assert found.ham_lost_percent <= max(LIMITS[name][1], 0.5 * (order not in balanced))
        assert found.spam_missed_percent < 90


def test_little_ham_is_lost_when_one_user_teaches_everything(corpus, name):
    reports = reports_in(corpus(name))[:2500]
    hams = sum(report.label == "ham" for report in reports[len(reports) // 2 :])
    lost = int(ham_lost(reports, "alice").split()[0])
    assert 100 * lost / hams <= LIMITS[name][1]


def test_a_crowd_teaches_well_and_liars_do_little_harm(corpus):
    def error(scenario, naive=False):
        results = simulate(reports_in(corpus("sms"))[:3000], scenario, naive=naive)
        return measure(results).one_minus_roca_percent

    honest = error("honest")
    assert honest <= 1.5 * error("honest", naive=True)
    assert error("a fifth lie") <= 1.5 * honest < error("a fifth lie", naive=True)
    assert error("20 new accounts") <= 1.5 * honest
