import json
import math
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift import Comment, Filter
from hamsift.engines.graham.scoring import Scorer
from hamsift.engines.graham.settings import GrahamSettings
from hamsift.errors import SettingsError

SPAM = ["buy pills now", "buy cheap pills", "cheap school loans", "pills for your cat"]
HAM = [
    "school starts now",
    "my cat is ill",
    "buy milk after school",
    "cheap school lunch",
    "see you soon",
]
EXAMPLE = [*((text, "spam") for text in SPAM), *((text, "ham") for text in HAM)]
QUERY = "cheap school cat ipod buy"


@pytest.fixture
def explain(tmp_path):
    def run(text, lessons=EXAMPLE, **settings):
        with Filter(tmp_path / "s", "graham", settings={"graham": settings}) as spam_filter:
            spam_filter.learn_many(lessons)
            verdict = spam_filter.explain(text)
            assert spam_filter.classify(text) == verdict._replace(evidence=())
            return verdict

    return run


def probabilities(verdict):
    return {piece.text: piece.details["probability"] for piece in verdict.evidence if piece.details}


def test_the_worked_examples_words(explain):
    verdict = explain("Buy, buy CHEAP pills; school-cat ipod", method="graham")
    assert probabilities(verdict) == pytest.approx(
        {"buy": 5 / 7, "cheap": 5 / 7, "pills": 0.99, "school": 5 / 17, "cat": 5 / 9, "ipod": 0.4}
    )
    assert verdict.evidence[0].details == {"spam": 3, "ham": 0, "probability": 0.99}
    assert sum(piece.weight for piece in verdict.evidence) == pytest.approx(verdict.score)


@pytest.mark.parametrize(
    ("keep", "words", "expected"),
    [("highest", 2, 25 / 29), ("highest", 3, 125 / 141), ("farthest", 3, 125 / 173)],
)
def test_the_worked_examples_documents(explain, keep, words, expected):
    verdict = explain(QUERY, method="graham", keep=keep, words=words)
    assert verdict.probability == pytest.approx(expected, abs=1e-12)


def test_spam_is_at_or_above_the_threshold(explain):
    settings = {"method": "graham", "keep": "highest", "words": 2}
    assert explain(QUERY, **settings).label == "unsure"
    assert explain(QUERY, **settings, spam_threshold=25 / 29).label == "spam"


def test_hapax_settings(explain):
    assert probabilities(explain("loans", method="graham")) == {"loans": 0.4}
    found = explain("loans milk ipod", method="graham", hapax_threshold=0, hapax_probability=0.3)
    assert probabilities(found) == {"loans": 0.99, "milk": 0.01, "ipod": 0.3}
    assert probabilities(explain("pills", method="graham", hapax_threshold=4)) == {"pills": 0.4}


def test_robinsons_smoothing_and_fishers_combining(explain):
    verdict = explain("pills school cat ipod", strength=1)
    pills, school = (0.5 + 3) / 4, (0.5 + 4 * 5 / 17) / 5
    assert probabilities(verdict) == pytest.approx({"pills": pills, "school": school})
    # With 4 degrees of freedom, chi-square's tail at -2 ln x is x (1 - ln x).
    hammy, spammy = (x * (1 - math.log(x)) for x in (pills * school, (1 - pills) * (1 - school)))
    assert verdict.probability == pytest.approx((1 + hammy - spammy) / 2)


def score(pairs):
    counts = bytearray(b"".join(struct.pack("II", *pair) for pair in pairs))
    return Scorer(GrahamSettings(words=1000, min_distance=0)).score(counts, 1000, 1000)


@given(st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 1000)), min_size=1, max_size=200))
def test_fishers_combining_agrees_with_scipy(pairs):
    chi2 = pytest.importorskip("scipy.stats", reason="needs the extra `svm`").chi2
    words = [(0.15 + spam) / (0.3 + spam + ham) for spam, ham in pairs]
    hammy = chi2.sf(-2 * sum(map(math.log, words)), 2 * len(words))
    spammy = chi2.sf(-2 * sum(math.log1p(-f) for f in words), 2 * len(words))
    assert math.tanh(score(pairs) / 2) == pytest.approx(hammy - spammy, abs=1e-9)


def test_the_score_never_saturates():
    scores = [score([(1000, 0)] * words) for words in (1, 10, 100, 500, 1000)]
    assert scores == sorted(set(scores))
    assert math.isfinite(scores[-1])
    assert score([(0, 1000)] * 1000) == pytest.approx(-scores[-1])


def test_stop_words_are_not_counted(explain):
    assert "your" in probabilities(explain("your pills"))
    assert list(probabilities(explain("your pills", stop_words=["en"]))) == ["pills"]


def test_a_report_counts_against_its_sender(explain):
    lessons = [(Comment(text, "Bot", "bot@spam.example"), "spam") for text in SPAM]
    verdict = explain(Comment("hello", email="bot@spam.example"), lessons + EXAMPLE[4:])
    assert probabilities(verdict)["sender: bot@spam.example"] > 0.9


def test_a_mails_subject_headers_and_capitals_count(explain):
    mail = b"Subject: Prize %d\nX-Mailer: Blaster\n\nFREE"
    verdict = explain(mail % 9, [(mail % n, "spam") for n in range(3)] + EXAMPLE[4:])
    assert {"subject: prize", "header: Blaster", "FREE", "free"} <= set(probabilities(verdict))


PILLS = [(f"buy cheap pills online today {n}", "spam") for n in range(40)]
LUNCH = [(f"see you at lunch tomorrow {n}", "ham") for n in range(40)]


@pytest.mark.parametrize("method", ["robinson", "graham"])
@pytest.mark.parametrize(
    ("lessons", "label"),
    [([], "unsure"), (PILLS, "unsure"), (PILLS + LUNCH[:2], "unsure"), (PILLS + LUNCH, "spam")],
)
def test_little_ham_is_never_spam(explain, method, lessons, label):
    assert explain("buy cheap pills online", lessons, method=method).label == label


@pytest.mark.parametrize("method", ["robinson", "graham"])
def test_a_script_seen_only_in_spam_is_unsure(explain, method):
    spam = [(f"我们公司今天可以代开发票 {n}", "spam") for n in range(40)]
    verdict = explain("我们公司今天可以休息", PILLS + LUNCH + spam, method=method)
    assert (verdict.label, verdict.probability > 0.999) == ("unsure", True)
    assert "too little ham" in verdict.evidence[-1].text
    assert explain("我们公司今天可以休息", method=method, min_ham=0).label == "spam"
    ham = [(f"我们明天一起吃饭 {n}", "ham") for n in range(40)]
    assert explain("公司可以代开发票", ham, method=method).label == "spam"


def test_words_that_scarce_ham_had_no_chance_to_hold_do_not_make_spam(explain):
    spam = [(f"pills {n} {'good morning everyone' * (n < 8)}", "spam") for n in range(400)]
    verdict = explain("good morning everyone", spam + LUNCH[:10])
    assert (verdict.label, verdict.probability > 0.999) == ("unsure", True)


def test_unknown_words_are_unsure(explain):
    assert explain("wholly novel words here", PILLS + LUNCH, method="graham").label == "unsure"


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "bayes"},
        {"keep": "best"},
        {"words": 0},
        {"spam_threshold": 90},
        {"strength": 0},
        {"hapax_threshold": 3},
        {"ham_threshold": 0.8, "spam_threshold": 0.7},
        {"ham_threshold": 0.95, "method": "graham"},
        {"korean": "mecab"},
    ],
)
def test_a_bad_setting_is_named(explain, settings):
    with pytest.raises(SettingsError, match=next(iter(settings))):
        explain("x", **settings)


def test_the_comment_file_through_the_commands(tmp_path, hamsift):
    lines = [f"<comment:{text}><spam:{int(label == 'spam')}>" for text, label in EXAMPLE]
    (tmp_path / "c.txt").write_text("\n".join([*lines, "no comment", "<comment:a><spam:eh>"]))
    learned = hamsift("learn", "--engine", "graham", "--json", tmp_path / "c.txt")
    summary = json.loads(learned.stdout)
    assert summary["errors"] == 2
    assert summary["model"] == {
        "ham_documents": 5,
        "spam_documents": 4,
        "documents": 9,
        "ham_dictionary": 15,
        "spam_dictionary": 9,
    }
    table = hamsift("explain", "--engine", "graham", "--text", "pills").stdout.decode().splitlines()
    assert table[1].split() == ["spam", "ham", "probability", "weight"]
    assert table[2].split() == ["3", "0", "0.955", "+3.04", "pills"]


@pytest.mark.parametrize(
    ("name", "bogofilter"),
    [
        ("spamassassin", 0.114),
        ("sms", 2.71),
        ("youtube", 8.06),
        ("ko-messages", 3.29),
        ("zh-sms", 23.1),
    ],
)
def test_it_ranks_as_well_as_bogofilter_and_loses_little_ham(corpus, hamsift, name, bogofilter):
    figures = json.loads(hamsift("evaluate", "--engine", "graham", "--json", corpus(name)).stdout)
    assert figures["one_minus_roca_percent"] <= bogofilter
    assert figures["ham_lost_percent"] < 0.5
