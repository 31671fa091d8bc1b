import pytest

from hamsift import Filter
from hamsift.demo import unseen
from hamsift.evaluation.replay import throw_away_filter
from hamsift.report import MODERATOR
from tests.online.letters import GARDEN, STARS, variations
from tests.online.world import World, outcome, turned

NEW = GARDEN.format(name="all", number=3)
HAM = variations("ham", 1, seed=9)[0]


@pytest.fixture
def crowd(taught):
    for spam, ham in zip(variations("spam", 60), variations("ham", 60), strict=True):
        taught.learn_many([(spam, "spam"), (ham, "ham")])
    return taught


def earn_trust(spam_filter, user):
    for label in ("spam", "ham"):
        spam_filter.learn_many(((text, label) for text in variations(label, 6, user)), user)


def shift(spam_filter, message, report):
    before = spam_filter.classify(message).score
    report()
    return spam_filter.classify(message).score - before


def unclear(spam_filter):
    """A text on which the shared model has no opinion."""
    text = "zebra quartz fjord vex glyph nymph waltz sphinx"
    assert abs(spam_filter.classify(text).score) < 0.4
    return text


def test_a_trusted_users_report_teaches_everyone_and_a_newcomers_hardly(crowd):
    text = unclear(crowd)
    assert 0 <= shift(crowd, text, lambda: crowd.learn(text, "spam", "new")) < 0.2
    crowd.forget(text)
    earn_trust(crowd, "alice")
    assert shift(crowd, text, lambda: crowd.learn(text, "spam", "alice")) > 0.5


def test_a_newcomers_whole_influence_is_capped(crowd):
    text = unclear(crowd)
    reports = [(f"{text} {number}", "spam") for number in range(200)]
    crowd.learn_many(reports, "new")
    assert crowd.classify(text).label != "spam"
    assert crowd.classify(text, "new").score > crowd.classify(text).score + 0.2


def test_new_accounts_cannot_junk_a_ham_together(crowd):
    def attack():
        for account in range(20):
            crowd.learn(HAM, "spam", f"account {account}")
            crowd.learn(f"{HAM} {account}", "spam", f"account {account}")

    assert shift(crowd, HAM, attack) == 0


def test_a_liar_loses_trust(crowd):
    earn_trust(crowd, "mallory")
    crowd.learn_many(((text, "spam") for text in variations("ham", 5, seed=3)), "mallory")
    text = unclear(crowd)
    assert shift(crowd, text, lambda: crowd.learn(text, "spam", "mallory")) == 0


def test_many_reporters_of_one_message_make_one_lesson(crowd):
    text = unclear(crowd)
    for user in "abc":
        earn_trust(crowd, user)
    crowd.learn(text, "spam", "a")
    assert shift(crowd, text, lambda: [crowd.learn(text, "spam", user) for user in "abc"]) == 0


@pytest.mark.parametrize("operator_first", [True, False])
def test_the_operator_outranks_everyone(crowd, operator_first):
    text = unclear(crowd)
    for user in "abc":
        earn_trust(crowd, user)
    reports = [(text, "ham", None), *((text, "spam", user) for user in "abc")]
    for report in reports if operator_first else reversed(reports):
        crowd.learn(*report)
    assert crowd.classify(text).label == "ham"
    crowd.rebuild()
    assert crowd.classify(text).label == "ham"


def test_a_channel_counts_as_far_as_the_operator_says(crowd):
    text = unclear(crowd)
    with Filter(crowd.store, settings={"channels": {"blog": 1, "forum": 0}}) as sites:
        assert shift(sites, text, lambda: sites.learn(text, "spam", channel="forum")) == 0
        assert shift(sites, text, lambda: sites.learn(text, "spam", channel="blog")) > 0.5


def test_verdicts_teach_nothing(crowd):
    messages = [NEW, STARS, *(message for message, _ in unseen())]
    first = crowd.classify_many(messages)
    assert crowd.classify_many(messages * 3) == first * 3


def trust_in(spam_filter, user):
    (row,) = [row for row in spam_filter.status()["reporters"] if row["user"] == user]
    return row["trust"]


def test_a_rebuild_pardons_no_liar(empty):
    world = World()
    empty.learn_many(world.reports(600))
    empty.learn_many(world.reports(5), "bystander")
    empty.learn_many(world.reports(150), "mallory")
    assert trust_in(empty, "mallory") == 1
    plain = sorted(world.reports(30), key=lambda r: -abs(empty.classify(r.document).score))[:8]
    empty.learn_many(turned(plain), "mallory")
    assert trust_in(empty, "mallory") == 0
    empty.forget_reports("bystander")
    assert trust_in(empty, "mallory") == 0
    empty.rebuild()
    assert trust_in(empty, "mallory") == 0


def test_users_alone_teach_a_newcomer_as_the_operator_would(empty):
    world = World()
    reports, unseen_mail = world.reports(200 * 16), world.reports(2000)
    for user in range(200):
        empty.learn_many(reports[16 * user :][:16], f"user {user}")
    with throw_away_filter() as operators:
        operators.learn_many(reports)
        least_lost, most_caught = outcome(operators, unseen_mail)
    for _ in ("live", "rebuilt"):
        lost, caught = outcome(empty, unseen_mail, "newcomer")
        assert lost <= least_lost + 0.2
        assert caught >= most_caught - 3 > 80
        empty.rebuild()


def test_a_sites_moderators_teach_as_the_operator_does_and_its_visitors_do_not(empty):
    world = World()
    reports, unseen_mail = world.reports(400), [r.document for r in world.reports(200)]

    def scores(**reporter):
        with throw_away_filter() as spam_filter:
            spam_filter.learn_many(reports, **reporter)
            return [verdict.score for verdict in spam_filter.classify_many(unseen_mail, "anyone")]

    operators = scores()
    assert scores(channel="blog", role=MODERATOR) == operators
    assert set(scores(channel="blog")) == {0.0}


def test_labels_that_the_rest_contradict_are_listed(empty):
    world = World()
    slips = turned(world.reports(10, "ham") + world.reports(10, "spam"))
    empty.learn_many(world.reports(1000) + slips)
    listed = {report.identity for report in empty.doubtful()}
    found = listed & {report.identity for report in slips}
    assert len(found) >= 12
    assert len(listed - found) <= 3
