"""Giving lessons to the store."""

from collections.abc import Collection, Sequence

from hamsift.errors import MessageError, NotReady
from hamsift.imap.task import Outcome, Task
from hamsift.imap.tracker import PRESUMED_STAGES, Sighting
from hamsift.report import Report
from hamsift.verdict import Label

_WORTH_A_REBUILD = 500  # lessons


def learn(task: Task, outcome: Outcome, lessons: Sequence[tuple[bytes, Label]]) -> None:
    if task.dry_run:
        outcome.counts.update(label for _, label in lessons)
    elif lessons:
        results = task.spam_filter.learn_each(lessons, task.user)
        for (_, label), result in zip(lessons, results, strict=True):
            if isinstance(result, MessageError):
                outcome.counts["unreadable"] += 1
            elif result != "known":
                outcome.counts[label] += 1


def learn_sent(task: Task, outcome: Outcome, heads: Collection[bytes]) -> None:
    if task.dry_run:
        outcome.counts["sent"] += len(heads)
    elif heads:
        outcome.counts["sent"] += task.spam_filter.learn_sent(heads, task.user)["learned"]


def check_presumed(task: Task, outcome: Outcome) -> None:
    """Follows the lessons that rest only on where mail was found, before they move any mail."""
    tracker = task.tracker
    count, (_, is_trained) = tracker.unchecked().total(), tracker.first_run()
    if count and not task.dry_run:
        try:
            _set_aside(task, outcome)
            if count >= _WORTH_A_REBUILD or not is_trained:
                task.spam_filter.rebuild()  # which mixes the folders' lessons
        except NotReady as problem:
            outcome.not_ready = str(problem)
    tracker.note_checked()
    tracker.finish_first_run()
    tracker.save()


def _set_aside(task: Task, outcome: Outcome) -> None:
    """Never a report that a person made, by a move or in any other way."""
    reporters, (started, _) = task.spam_filter.backend.setup().reporters, task.tracker.first_run()
    reporter = reporters.reporter(task.user, None)

    def grounds(report: Report) -> list[Sighting]:
        if reporters.current(report.reporter) != reporter or report.time < started:
            return []
        return [
            sighting
            for sighting in task.tracker.history(report.identity)
            if sighting.stage in PRESUMED_STAGES
            and (sighting.role == "junk") == (report.label == "spam")
        ]

    for report in task.spam_filter.set_aside(lambda report: bool(grounds(report))):
        sightings = grounds(report)
        task.tracker.update(sighting._replace(stage="doubted") for sighting in sightings)
        outcome.counts["set aside"] += 1
        task.on_set_aside(report, sightings[0].folder)
