"""Messages for the tests, which the demo's examples do not prepare the filter for."""

import random

from hamsift.demo import lessons
from hamsift.reading import read

GARDEN = (
    "Hello {name},\n\nthis week the tomatoes want staking and the beans want water. Our readers "
    "wrote in about slugs, so we tried copper tape, wool and a saucer of beer on {number} beds. "
    "The tape did best. Next time we prune the plum trees and sow winter salad.\n\n"
    "Read it all at https://garden.example/issue/{number}\n"
)
STARS = (
    "Good evening {name},\n\nSaturn rises before ten and the moon is thin, so take a flask up the "
    "hill. The club's telescope has a new mirror, and {number} members have booked it already.\n"
)
BANK = (
    "Dear {name},\n\nyour statement for the month is ready. You can read it after you sign in to "
    "online banking. We never ask for your code by mail or by telephone. If something on the "
    "statement looks wrong, please call the number on the back of your card.\n\n{link}\n"
)


def mail(text, sender="news@garden.example", subject="This week", *, headers=""):
    host = sender.partition("@")[2]
    return (
        f"Return-Path: <bounce@{host}>\nReceived: from out.{host} by mx.example.org\n{headers}"
        f"From: {sender}\nTo: alice@example.org\nSubject: {subject}\n"
        f"Message-ID: <{len(text)}@{host}>\nContent-Type: text/plain; charset=utf-8\n\n{text}"
    ).encode()


def variations(label, count, seed=0):
    """New English comments, spliced from the demo's of that label."""
    draws = random.Random(f"{label} {seed}")
    texts = [read(m).text for m, truth in lessons() if truth == label and not read(m).is_mail]
    words = [text.split() for text in texts if text.isascii()]

    def spliced():
        first, second = draws.sample(words, 2)
        return " ".join([*first[: draws.randint(4, 9)], *second[-draws.randint(4, 9) :]])

    return [f"{spliced()} {draws.randrange(1000)}" for _ in range(count)]
