"""A made-up forum's last weeks, so that the moderator's page has something to show."""

import json
import random
import time
from importlib.resources import files

from hamsift import demo
from hamsift.document import Comment
from hamsift.filter import Filter
from hamsift.history.entry import Entry
from hamsift.history.recorder import entry_for
from hamsift.report import OPERATOR, Report
from hamsift.store.learning import report_of
from hamsift.system.ages import DAY
from hamsift.verdict import Label

_SITE = "forum"
_LABELS: tuple[Label, ...] = ("spam", "ham")
_UNMEASURED = 120  # lessons that come before the filter's errors are counted


def stage(spam_filter: Filter) -> None:
    """The verdicts and error rates are the filter's own; only the people and dates are invented."""
    now, lessons, draw = time.time(), demo.lessons(), random.Random(0)
    draw.shuffle(lessons)
    times = sorted(now - draw.uniform(1, 29) * DAY for _ in lessons)
    reports = [report_of(x, OPERATOR)._replace(time=t) for x, t in zip(lessons, times, strict=True)]
    spam_filter.learn_many(reports[:_UNMEASURED])
    verdicts = []
    for report in reports[_UNMEASURED:]:
        verdicts.append(_judged(spam_filter, report))
        spam_filter.learn_many([report])
    posts = [*map(json.loads, files(demo).joinpath("forum.jsonl").read_bytes().splitlines())]
    times = sorted(now - draw.uniform(0, 12) * DAY for _ in posts)
    for post, when in zip(reversed(posts), times, strict=True):
        comment = Comment(post["text"], post["author"], url=post.get("url", ""))
        report = report_of((comment, "ham"), OPERATOR)._replace(time=when)
        verdicts.append(_judged(spam_filter, report))
        for label in _LABELS:
            for user in post.get(label, []):
                spam_filter.learn_many([report._replace(label=label)], user, channel=_SITE)
    spam_filter.history.add(sorted(verdicts, key=lambda entry: entry.time))


def _judged(spam_filter: Filter, report: Report) -> Entry:
    identity, _, _, when, document = report
    verdict = spam_filter.classify(document)
    if document.is_mail:
        entry = entry_for(identity, document, verdict, "milter", keeps_text=True)
    else:
        entry = entry_for(identity, document, verdict, "http", keeps_text=True, site=_SITE)
        permalink = f"https://forum.example.org/t/{identity[0]}"
        entry = entry._replace(permalink=permalink, held=verdict.label == "unsure")
    return entry._replace(time=when)
