"""What the reports on who posted, and on links, do to the next comment."""

import pytest

from hamsift import Comment, Filter, demo
from hamsift.report import MODERATOR, PRESUMED, Reporter
from hamsift.signals.networks import networks_of
from hamsift.signals.places import place_of
from hamsift.store.learning import report_of

PITCHES = [
    "Cheap replica watches with free shipping, order today",
    "Best online casino, claim a huge welcome bonus",
    "We put your site on the first page of every search engine",
]
COMPLIMENTS = [
    "Thanks, I had the same error in the second step, and the last paragraph helped.",
    "Great article, I enjoyed reading it.",
    "What a clear explanation, thank you.",
]
HONEST = COMPLIMENTS[0]
ODD = "ᚠᚢᚦ ᚨᚱᚲ"
SPAM = "Earn $700 a day from home, guaranteed! Click the link and claim your free bonus now"
ALICE = {"author": "Alice", "email": "alice@example.org", "ip": "198.51.100.7"}
NAMES = {"reported_poster", "reported_link", "reported_network", "known_poster"}


@pytest.fixture
def site(tmp_path):
    with Filter(tmp_path, durable=False) as spam_filter:
        spam_filter.learn_many(demo.lessons())
        teach(spam_filter, "ham", ["I tried it on Sunday, and it worked."], **ALICE)
        yield spam_filter


def teach(site, label, texts=PITCHES, **poster):
    """A poster's `{}` stands for a number that differs each time."""
    for number, text in enumerate(texts):
        fields = {name: value.format(number + 1) for name, value in poster.items()}
        site.learn(Comment(text, **fields), label, channel="blog", role=MODERATOR)


def said(site, text, channel="blog", **poster):
    verdict = site.classify(Comment(text, **poster), channel=channel)
    return verdict.label, *(name for name in verdict.signals if name in NAMES)


@pytest.mark.parametrize(
    ("field", "reported", "later", "signal", "named"),
    [
        ("url", "http://www.pills.example/{}", "https://shop.pills.example", "poster", "pills."),
        ("url", "https://github.com/pills", "github.com/pills/", "poster", "github.com/pills"),
        ("url", "http://pills.tistory.com/{}", "pills.tistory.com", "poster", "pills.tistory.com"),
        ("email", "Bob+{}@gmail.com", "bob@gmail.com", "poster", "bob@gmail.com"),
        ("ip", "203.0.113.9", "::ffff:203.0.113.9", "network", "203.0.113.9"),
        ("ip", "2001:db8:1:2::{}", "2001:db8:1:2::99", "network", "2001:db8:1:2::/64"),
    ],
)
def test_three_reports_stop_a_posters_compliments(site, field, reported, later, signal, named):
    teach(site, "spam", PITCHES[:2], **{field: reported})
    assert said(site, HONEST, **{field: later}) == ("ham",)
    teach(site, "spam", **{field: reported})
    for channel in "blog", "shop", None:
        for text in COMPLIMENTS:
            assert said(site, text, channel, **{field: later}) == ("spam", f"reported_{signal}")
    assert named in site.explain(Comment(HONEST, **{field: later})).evidence[0].text


@pytest.mark.parametrize(
    "link",
    [
        "http://pills.example/a",
        "www.pills.com",
        "pills.com",
        '<a href="//pills.example">here</a>',
        "[url=http://pills.example]here[/url]",
        "http://203.0.113.9/a",
        "http://약국.kr/",
        "https://bit.ly/3xYz",
    ],
)
def test_a_reported_link_stops_a_comment_but_a_warning_is_only_held(site, link):
    teach(site, "spam", [f"{pitch} {link}" for pitch in PITCHES])
    assert said(site, f"{ODD} {link}") == ("spam", "reported_link")
    warning = f"{HONEST} I think the second example should have used a loop, not {link}"
    teach(site, "ham", [warning.removesuffix(link)])
    assert said(site, warning) == ("unsure", "reported_link")


@pytest.mark.parametrize(
    ("field", "reported", "honest"),
    [
        ("url", "https://github.com/spammer{}", "https://github.com/carol"),
        ("url", "https://github.com/", "https://github.com/"),
        ("url", "https://blog.naver.com/spammer", "https://blog.naver.com/carol"),
        ("url", "https://spammer.blogspot.com", "https://carol.blogspot.com"),
        ("url", "https://cs.example.edu/~spammer", "https://cs.example.edu/~carol"),
        ("email", "spammer{}@gmail.com", "carol@gmail.com"),
        ("author", "Carol", "Carol"),
        ("ip", "198.51.7.{}", "198.51.7.200"),  # Alice's carrier
        ("ip", "10.0.0.1", "10.0.0.1"),  # the site's own proxy
    ],
)
def test_a_few_do_not_condemn_what_many_share(site, field, reported, honest):
    teach(site, "spam", **{field: reported})
    assert said(site, HONEST, **{field: honest}) == ("ham",)


@pytest.mark.parametrize(
    ("reported", "later"), [("203.0.113.{}", "203.0.113.200"), ("198.51.7.1", "198.51.7.1")]
)
def test_a_spammers_neighbour_is_held_unless_known(site, reported, later):
    teach(site, "spam", ip=reported)
    assert said(site, HONEST, ip=later) == ("unsure", "reported_network")
    assert said(site, HONEST, **ALICE | {"ip": later}) == ("ham", "known_poster")


def test_a_link_is_only_held_until_there_is_ham_that_could_have_had_it(tmp_path):
    with Filter(tmp_path, durable=False) as new:
        teach(new, "ham", COMPLIMENTS)
        teach(new, "spam", [f"{pitch} http://blog.example" for pitch in PITCHES])
        assert said(new, f"{ODD} http://blog.example/about") == ("unsure", "reported_link")


def test_one_ham_or_an_undo_ends_a_tie(site):
    teach(site, "spam", url="pills.example")
    teach(site, "ham", [ODD], url="pills.example")
    assert said(site, HONEST, url="pills.example") == ("ham",)
    site.forget(Comment(ODD))
    assert said(site, HONEST, url="pills.example") == ("spam", "reported_poster")
    site.forget(Comment(PITCHES[0]))
    assert said(site, HONEST, url="pills.example") == ("ham",)


def test_spam_that_was_missed_once_does_not_free_its_poster(site):
    missed = Comment(ODD, url="pills.example"), "ham"
    site.learn_many([report_of(missed, Reporter("", "blog", PRESUMED))])
    teach(site, "spam", url="pills.example")
    assert said(site, HONEST, url="pills.example") == ("unsure", "reported_poster")


def test_a_strangers_reports_condemn_nobody_for_others(site):
    site.learn_many([(Comment(text, url="carol.example"), "spam") for text in PITCHES], "mallory")
    assert said(site, HONEST, url="carol.example") == ("ham",)


def test_an_approved_commenter_gets_credit_but_not_for_the_name(site):
    assert said(site, ODD, **ALICE | {"ip": "192.0.2.1"}) == ("ham", "known_poster")
    assert said(site, SPAM, **ALICE) == ("unsure", "known_poster")
    assert said(site, SPAM, author="Alice") == ("spam",)
    assert said(site, SPAM, **ALICE | {"email": "alice@example.net"}) == ("spam",)
    teach(site, "spam", PITCHES[:1], **ALICE)
    assert said(site, SPAM, **ALICE) == ("spam",)


def test_a_known_name_does_not_excuse_a_near_copy(site):
    text = f"{HONEST} By the way, my cousin sells fine rugs at a fair price downtown."
    teach(site, "ham", [ODD], author="Dave")
    teach(site, "spam", [text], author="Eve")
    copies = [site.classify(Comment(f"{text} Bye.", name)) for name in ("Dave", "Frank")]
    assert [copy.signals for copy in copies] == [("near_copy",)] * 2


@pytest.mark.parametrize("odd", ["", " ", "http://", "//@:", "::1", "a\0b", "["])
def test_what_is_no_address_ties_nothing(odd):
    assert networks_of(odd) is None
    assert place_of(odd) == ""
