"""Each rule of the default engine has a case that goes worse when it is switched off."""

import pytest

from benchmarks.ablation import (
    RULES,
    SENT_MAIL,
    as_replies,
    changed,
    forged,
    share,
    turned,
    with_made_up_headers,
    with_posters,
    without,
)
from hamsift.evaluation.replay import throw_away_filter
from hamsift.report import OPERATOR
from hamsift.store.learning import report_of
from tests.online.world import World

CYRILLIC = str.maketrans("abdefgiklmnoprstuvz", "абдефгиклмнопрстувз")


def lost(taught, hams, undone=()):
    return share("spam", taught, hams, undone)


def missed(taught, spams):
    return 100 - share("spam", taught, spams)


def texts(world, label, count, length=12, change=str):
    pairs = ((change(world.text(label, length)), label) for _ in range(count))
    return [report_of(pair, OPERATOR) for pair in pairs]


def in_cyrillic(reports):
    for field in ("subject", "text"):
        reports = changed(reports, field, lambda text: text.translate(CYRILLIC))
    return reports


def from_a_mailer(reports):
    """With a full set of headers that no ham has."""
    lines = "".join(f"\nx-bulk-{n}: campaign {n} via sender{n}.example" for n in range(12))
    return changed(reports, "headers", lambda headers: headers + lines)


def misranked(spam_filter, reports):
    """The percentage of pairs of a ham and a spam."""
    verdicts = spam_filter.classify_many([report.document for report in reports])
    ranked = sorted((v.score, r.label) for v, r in zip(verdicts, reports, strict=True))
    spams = wrong = 0
    for _, label in ranked:
        spams += label == "spam"
        wrong += spams * (label == "ham")
    return 100 * wrong / spams / (len(ranked) - spams)


def ranking_of_short_texts(world):
    with throw_away_filter() as spam_filter:
        spam_filter.learn_many(texts(world, "ham", 300) + texts(world, "spam", 300))
        return misranked(spam_filter, texts(world, "ham", 1000) + texts(world, "spam", 1000))


def spam_from_another_mailer(world):
    taught = world.reports(300, "ham") + from_a_mailer(world.reports(300, "spam"))
    with throw_away_filter() as spam_filter:
        spam_filter.learn_many(taught)
        verdicts = spam_filter.classify_many([r.document for r in world.reports(300, "spam")])
    return sum(verdict.label == "ham" for verdict in verdicts)


def folders_taught_one_message_at_a_time(world):
    with throw_away_filter() as spam_filter:
        for report in world.reports(200, "ham") + world.reports(200, "spam"):
            spam_filter.learn_many([report])
        return misranked(spam_filter, world.reports(1000))


def slips_undone(world):
    slips = turned(world.reports(10, "spam"))
    with throw_away_filter() as spam_filter:
        spam_filter.learn_many(world.reports(1000))
        spam_filter.learn_many(slips)
        spam_filter.forget_many(slips)
        return misranked(spam_filter, world.reports(1000))


def classes_that_overlap(world):
    taught = texts(world, "ham", 500, 5) + texts(world, "spam", 500, 5)
    return lost(taught, texts(world, "ham", 2000, 5))


def a_slip(world):
    return missed(
        world.reports(600) + turned(world.reports(1, "spam")), world.reports(1500, "spam")
    )


def ham_sent_by_the_spams_mailer(world):
    """The learned classes lie far apart, and this ham between them."""
    taught = world.reports(400, "ham") + from_a_mailer(world.reports(400, "spam"))
    return lost(taught, from_a_mailer(world.reports(300, "ham")))


def five_hams(world):
    return lost(world.reports(300, "spam") + world.reports(5, "ham"), world.reports(500, "ham"))


def a_large_junk_folder(world):
    taught = texts(world, "spam", 3000, 40) + texts(world, "ham", 100, 40)
    return lost(taught, texts(world, "ham", 1000, 40))


def ham_in_a_script_known_from_spam(world):
    taught = world.reports(600) + in_cyrillic(world.reports(50, "spam"))
    return lost(taught, in_cyrillic(world.reports(200, "ham")))


def foreign_spam_from_a_known_mailer(world):
    def spams(count):
        return from_a_mailer(in_cyrillic(world.reports(count, "spam")))

    return missed(world.reports(600) + spams(100), spams(200))


def ham_from_elsewhere(world):
    taught = world.reports(300, "ham") + world.reports(300, "spam")
    mixed = changed(world.reports(300, "spam"), "text", lambda t: f"{t} {world.text('ham', 20)}")
    return lost(taught, with_made_up_headers(mixed))


def made_up_headers(world):
    taught = world.reports(600, "ham") + from_a_mailer(world.reports(600, "spam"))
    return missed(taught, with_made_up_headers(from_a_mailer(world.reports(300, "spam"))))


def strangers_who_write_more(world):
    taught = texts(world, "ham", 600, 10) + texts(world, "spam", 600, 12)
    return lost(taught, texts(World(1), "ham", 300, 100))


def rare_spam(world):
    taught = texts(world, "ham", 1500) + texts(world, "spam", 100)
    return missed(taught, texts(world, "spam", 500))


def a_new_kind_reported_once(world):
    reported = texts(World(1), "spam", 30, 20)
    taught = texts(world, "ham", 300) + texts(world, "spam", 300) + reported
    return missed(taught, changed(reported, "text", lambda t: f"{t} {world.text('ham', 8)}"))


def a_rescued_sender(world):
    def from_one_sender(reports):
        one = first.document
        return [r._replace(document=one._replace(text=r.document.text)) for r in reports]

    (first,) = world.reports(1, "ham")
    return lost([*world.reports(600), first], from_one_sender(world.reports(100, "spam")))


def spammers_who_come_back(world):
    comments = with_posters(texts(world, "ham", 200, 5) + texts(world, "spam", 400, 5), 40)
    return missed(comments[:400], comments[400:])


def regular_commenters(world):
    comments = with_posters(texts(world, "spam", 200, 5) + texts(world, "ham", 400, 5), 100)
    return 100 - share("ham", comments[:400], comments[400:])


def forged_copies_of_ham(world):
    hams = world.reports(300, "ham")
    return share("ham", hams + world.reports(300, "spam"), forged(hams))


def ham_whose_forgery_was_reported(world):
    hams = world.reports(20, "ham")
    return lost(world.reports(600) + forged(hams, "dmarc=fail"), hams)


def replies_that_read_like_spam(world):
    return lost([*world.reports(600), SENT_MAIL], as_replies(world.reports(100, "spam")))


def padded_spam(world):
    taught = texts(world, "ham", 400, 20) + texts(world, "spam", 400, 20)
    padded = texts(world, "spam", 200, 30, lambda text: f"{text}\n\n{world.text('ham', 300)}")
    return missed(taught, padded)


def long_ham_with_an_odd_start(world):
    taught = texts(world, "ham", 400, 20) + texts(world, "ham", 100, 200)
    taught += texts(world, "spam", 400, 20)
    hams = texts(world, "spam", 300, 25, lambda text: f"{text}\n\n{world.text('ham', 300)}")
    return lost(taught, hams)


CASES = {
    "Bayes counts": ranking_of_short_texts,
    "margins for headers and content": spam_from_another_mailer,
    "sweeps after a lesson": folders_taught_one_message_at_a_time,
    "sweeps after an undo": slips_undone,
    "hard ham": classes_that_overlap,
    "passing over slips": a_slip,
    "weak spam": ham_sent_by_the_spams_mailer,
    "few hams": five_hams,
    "lopsided folders": a_large_junk_folder,
    "ham in the script": ham_in_a_script_known_from_spam,
    "headers in a foreign script": foreign_spam_from_a_known_mailer,
    "strange headers": ham_from_elsewhere,
    "a limit to strangeness": made_up_headers,
    "strange words": strangers_who_write_more,
    "giving back the prior": rare_spam,
    "near copies": a_new_kind_reported_once,
    "known senders": a_rescued_sender,
    "impersonation": forged_copies_of_ham,
    "reported forgeries": ham_whose_forgery_was_reported,
    "sent mail": replies_that_read_like_spam,
    "reported posters and links": spammers_who_come_back,
    "known commenters": regular_commenters,
    "padding": padded_spam,
    "the handicap of a piece": long_ham_with_an_odd_start,
}


@pytest.mark.parametrize("rule", RULES)
def test_a_case_goes_worse_without(rule):
    with without(rule):
        worse = CASES[rule](World())
    assert CASES[rule](World()) < 0.9 * worse
