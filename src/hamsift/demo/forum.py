"""A made-up forum's last weeks, so that the moderator's page has something to show."""

import json
import random
import time
from importlib.resources import files

from hamsift import demo
from hamsift.document import Comment
from hamsift.filter import Filter, report_of
from hamsift.reading import read
from hamsift.reading.identity import identify
from hamsift.report import OPERATOR
from hamsift.review.figures import DAY
from hamsift.servers.keeper import Keeper
from hamsift.servers.settings import ServeSettings
from hamsift.verdict import Label

_LABELS: tuple[Label, ...] = ("spam", "ham")
_UNMEASURED = 120  # lessons that come before the filter's errors are counted


def stage(spam_filter: Filter) -> None:
    """The verdicts and error rates are the filter's own; only the people and dates are invented."""
    keeper, now = Keeper(spam_filter.folder, ServeSettings()), time.time()
    lessons, draw = demo.lessons(), random.Random(0)
    draw.shuffle(lessons)
    times = sorted(now - draw.uniform(1, 29) * DAY for _ in lessons)
    reports = [report_of(x, OPERATOR)._replace(time=t) for x, t in zip(lessons, times, strict=True)]
    spam_filter.learn_many(reports[:_UNMEASURED])
    for report in reports[_UNMEASURED:]:
        keeper.learn(spam_filter, report)
    lines = files(demo).joinpath("forum.jsonl").read_bytes().splitlines()
    for post in map(json.loads, reversed(lines)):
        comment = Comment(post["text"], post["author"], url=post.get("url", ""))
        if spam_filter.classify(comment).label == "unsure":
            keeper.keep_unsure(identify(comment), read(comment))
        when = now - draw.uniform(0, 12) * DAY
        for label in _LABELS:
            report = report_of((comment, label), OPERATOR)._replace(time=when)
            for user in post.get(label, []):
                keeper.learn(spam_filter, report, user)
