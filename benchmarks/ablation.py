"""What each rule of the default engine is worth: a figure with it, and with it switched off."""

import argparse
import contextlib
import functools
import itertools
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

from benchmarks.corpora import load
from benchmarks.tables import print_table
from hamsift.document import Comment, Document
from hamsift.engines.online import decision, doubt
from hamsift.evaluation.measures import measure
from hamsift.evaluation.replay import replay, throw_away_filter
from hamsift.learner import levels, solver, weights
from hamsift.report import OPERATOR, SENT, Report, Reporter
from hamsift.signals import correspondent, impersonation, near_copy, padding, poster, script, sender
from hamsift.store.learning import report_of

SENT_MAIL = Report(
    bytes(16), "ham", Reporter(role=SENT), 0, Document(headers="Message-ID: <1@example.org>")
)


def _nothing(*_: object) -> None:
    return None


def _all_hams(document, memory, salt):
    return memory.tally(salt, script.ANY)[0], None


# Each rule, and the values that switch it off.
RULES = {
    "Bayes counts": (weights, {"_BAYES_WEIGHT": 0}),
    "margins for headers and content": (solver, {"_PART_MARGINS": (0, 0)}),
    "sweeps after a lesson": (solver, {"_EFFORT": 0}),
    "sweeps after an undo": (solver, {"_UNDO_EFFORT": 0}),
    "hard ham": (doubt, {"_FLOOR_PER_HARD_HAM": 0, "_PER_HARD_HAM": 0, "_TOWARD_WEAK_SPAM": 1}),
    "passing over slips": (levels, {"_HAMS_PASSED_OVER": 0, "_SHARE_PASSED_OVER": 0}),
    "weak spam": (doubt, {"_TOWARD_WEAK_SPAM": 0}),
    "few hams": (doubt, {"_THIN": 0}),
    "lopsided folders": (doubt, {"_LOPSIDED": 0}),
    "ham in the script": (script, {"hams_in_script": _all_hams}),
    "headers in a foreign script": (doubt, {"_HEADERS_ALONE": 0}),
    "strange headers": (doubt, {"_PER_STRANGENESS": 0}),
    "a limit to strangeness": (doubt, {"_MOST_STRANGENESS": 1}),
    "strange words": (doubt, {"_PER_UNTELLING": 0}),
    "giving back the prior": (doubt, {"_PRIOR": 0}),
    "near copies": (near_copy, {"signal": _nothing}),
    "known senders": (sender, {"signal": _nothing}),
    "impersonation": (impersonation, {"signal": _nothing}),
    "reported forgeries": (sender, {"forged_before": _nothing}),
    "sent mail": (correspondent, {"reply": _nothing, "written_to": _nothing}),
    "reported posters and links": (poster, {"tie": _nothing}),
    "known commenters": (poster, {"known": _nothing}),
    "padding": (padding, {"signal": _nothing}),
    "the handicap of a piece": (decision, {"_HANDICAP": 0, "_WHERE_LONG_IS_USUAL": 0}),
}


@contextlib.contextmanager
def without(rule: str) -> Iterator[None]:
    """For stores that are opened inside."""
    module, values = RULES[rule]
    with mock.patch.multiple(module, **values):
        yield


def share(label: str, taught: list[Report], asked: list[Report], undone=()) -> float:
    """The percentage of `asked` that gets a label."""
    with throw_away_filter() as spam_filter:
        spam_filter.learn_many([*taught, *undone])
        spam_filter.forget_many(undone)
        verdicts = spam_filter.classify_many([report.document for report in asked])
    return 100 * sum(verdict.label == label for verdict in verdicts) / len(verdicts)


def missed_after_one_report(taught: list[Report], unwanted: list[Report]) -> float:
    """A user reports each new sender's first mail that is not from a discussion list."""
    known = {report.document.sender for report in taught}
    firsts, rest = {}, []
    for report in unwanted:
        if report.document.sender not in known and "\nList-Post" not in report.document.headers:
            is_first = firsts.setdefault(report.document.sender, report) is report
            rest += [] if is_first else [report.document]
    with throw_away_filter() as spam_filter:
        spam_filter.learn_many(taught)
        spam_filter.learn_many(turned([*firsts.values()]), "user")
        verdicts = spam_filter.classify_many(rest, "user")
    return 100 * sum(verdict.label != "spam" for verdict in verdicts) / len(rest)


def replayed(stream: list[Report], way: str):
    with throw_away_filter() as spam_filter:
        results = list(replay(spam_filter, (("", report) for report in stream), way))
    return measure(results if way == "all" else results[len(results) // 2 :])


def only(label: str, reports: list[Report]) -> list[Report]:
    return [report for report in reports if report.label == label]


def turned(reports: list[Report]) -> list[Report]:
    return [r._replace(label="ham" if r.label == "spam" else "spam") for r in reports]


def changed(reports: list[Report], field: str, change: Callable[[str], str]) -> list[Report]:
    return [
        r._replace(document=r.document._replace(**{field: change(getattr(r.document, field))}))
        for r in reports
    ]


def with_made_up_headers(reports: list[Report]) -> list[Report]:
    draws = random.Random(0)

    def made_up() -> str:
        return "".join(draws.choices("abcdefghijklmnopqrstuvwxyz", k=8))

    return changed(
        reports,
        "headers",
        lambda real: real + "".join(f"\nX-{made_up()}: {made_up()}" for _ in range(100)),
    )


def with_headers_of_ham(reports: list[Report]) -> list[Report]:
    """As spam that comes through a mailing list or a hijacked account, but from a stranger."""
    hams = itertools.cycle(only("ham", reports))
    return changed(only("spam", reports), "headers", lambda _: next(hams).document.headers)


def forged(reports: list[Report], results: str = "") -> list[Report]:
    """Exact copies as spam, handed in by a stranger's server."""
    hop = "Received: from mail (vps.forger.example [203.0.113.66]) by mx.example.org\n"
    hop += results and f"Authentication-Results: mx.example.org; {results}\n"
    copies = changed(
        reports, "headers", lambda real: hop + re.sub(r"(?im)^received:.*\n?", "", real)
    )
    return [copy._replace(identity=copy.identity[::-1], label="spam") for copy in copies]


def as_replies(reports: list[Report]) -> list[Report]:
    """To SENT_MAIL."""
    replies = changed(reports, "headers", "In-Reply-To: <1@example.org>\n{}".format)
    return [reply._replace(label="ham") for reply in replies]


def with_posters(reports: list[Report], each: int) -> list[Report]:
    """Texts as comments, by so many posters of each label."""
    draws = random.Random(0)

    def posted(report: Report) -> Report:
        name = f"{random.Random(f'{report.label} {draws.randrange(each)}').getrandbits(32):x}"
        comment = Comment(report.document.text, name, f"{name}@example.org")
        return report_of((comment, report.label), OPERATOR)

    return [posted(report) for report in reports]


def figures(folder: Path) -> dict[str, tuple[str, Callable[[], float]]]:
    """For each rule, where it matters most."""

    @functools.cache
    def corpus(name: str) -> list[Report]:
        stream = load(folder, name)
        return [report_of((m, "spam" if is_spam else "ham"), OPERATOR) for m, is_spam in stream]

    def strangers(taught: str, other: str):
        lessons = random.Random(0).sample(corpus(taught), min(len(corpus(taught)), 5000))
        asked = only("ham", corpus(other)[:9000])
        words = f"`{taught}` taught: % of the ham in `{other}` lost"
        return words, lambda: share("spam", lessons, asked)

    def in_stream(name: str, way: str, figure: str, words: str):
        stream = corpus(name)[:9000]
        return f"`{name}`, {way}: {words}", lambda: getattr(replayed(stream, way), figure)

    def missed(what: str, taught: list[Report], asked: list[Report]):
        return f"{what}: % of spam missed", lambda: 100 - share("spam", taught, only("spam", asked))

    def lost(what: str, taught: list[Report], asked: list[Report], undone=()):
        return f"{what}: % of ham lost", lambda: share("spam", taught, only("ham", asked), undone)

    mail, trec, sms, tube = map(corpus, ("spamassassin", "trec06p", "sms", "youtube"))
    first, later, half = mail[:2000], mail[3000:], len(trec) // 2
    slips = turned(only("spam", mail[2000:3000]))
    filler = " ".join(report.document.text for report in only("ham", tube)[-40:])
    cloned = only("ham", later)[::20]
    replies = as_replies(only("spam", later))
    posted = with_posters(tube, 100)
    roca = "one_minus_roca_percent", "(1−ROCA)%"
    return {
        "Bayes counts": in_stream("zh-sms", "all", *roca),
        "margins for headers and content": missed(
            "`trec06p`, through the ham's servers",
            trec[:3000],
            with_headers_of_ham(trec[3000:9000]),
        ),
        "sweeps after a lesson": in_stream("zh-sms", "mistakes", *roca),
        "sweeps after an undo": lost("`spamassassin`, 10 slips undone", first, later, slips[:10]),
        "hard ham": in_stream("zh-sms", "button", "ham_lost_percent", "% of ham lost"),
        "passing over slips": missed("`spamassassin`, 3 slips", first + slips[:3], later),
        "weak spam": lost("`trec06p`, first half taught", trec[:half], trec[half:]),
        "few hams": lost(
            "`spamassassin`, 5 hams", only("spam", first) + only("ham", first)[:5], later
        ),
        "lopsided folders": lost(
            "`spamassassin`, 20 spams to a ham",
            only("spam", mail[:3000]) + only("ham", first)[:46],
            later,
        ),
        "ham in the script": strangers("trec06p", "trec06c-a"),
        "headers in a foreign script": missed("`trec06p`, folders", trec[:3000], trec[3000:9000]),
        "strange headers": strangers("spamassassin", "notices"),
        "a limit to strangeness": missed(
            "`trec06p`, made-up headers", trec[:half], with_made_up_headers(trec[half:][:3000])
        ),
        "strange words": strangers("youtube", "sms"),
        "giving back the prior": missed("`sms`, folders", sms[:1858], sms[1858:]),
        "near copies": in_stream("trec06c-a", "button", "spam_missed_percent", "% of spam missed"),
        "known senders": (
            "`spamassassin`, a user junks a sender once: % of their next mails missed",
            lambda: missed_after_one_report(first, only("ham", later)),
        ),
        "impersonation": (
            "`spamassassin`, learned ham from another server: % that is ham",
            lambda: share("ham", first, forged(only("ham", first))),
        ),
        "reported forgeries": lost(
            "`spamassassin`, a forgery of each reported",
            first + forged(cloned, "dmarc=fail"),
            cloned,
        ),
        "sent mail": lost(
            "`spamassassin`, replies with the text of spam", [*first, SENT_MAIL], replies
        ),
        "reported posters and links": missed(
            "`youtube`, as by 100 spammers", posted[:978], posted[978:]
        ),
        "known commenters": (
            "`youtube`, as by 100 regulars: % of ham not published",
            lambda: 100 - share("ham", posted[:978], only("ham", posted[978:])),
        ),
        "padding": missed(
            "`youtube`, padded", tube[:978], changed(tube[978:], "text", f"{{}}\n\n{filler}".format)
        ),
        "the handicap of a piece": lost("`trec06p`, first half taught", trec[:half], trec[half:]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the corpora")
    parser.add_argument("--rules", nargs="+", choices=RULES, default=RULES)
    arguments = parser.parse_args()

    def row(rule: str, where: str, figure: Callable[[], float]) -> list[object]:
        with without(rule):
            worse = figure()
        return [rule, where, float(figure()), float(worse)]

    found = figures(arguments.folder)
    rows = (row(rule, *found[rule]) for rule in arguments.rules)
    print_table("Lower is better", ["rule", "figure", "with", "without"], rows)


if __name__ == "__main__":
    main()
