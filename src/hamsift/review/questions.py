"""The review queue: the messages on which the operator's label would teach the most."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from hamsift.document import Document
from hamsift.features.sketch import are_near_copies, sketch_of
from hamsift.ledger.base import Entry, Ledger
from hamsift.ledger.packing import unpack
from hamsift.reading.folding import fold
from hamsift.report import OPERATOR
from hamsift.review.kept import Kept
from hamsift.verdict import Verdict

MAX_COPIES = 200  # in one question
_MAX_DISPUTED = 500
_MAX_EXAMINED = 3000  # reported messages that are judged again to find the disputed ones

Judge = Callable[[Document], Verdict]


class Case(NamedTuple):
    """A message that has no label from the operator."""

    identity: bytes
    time: float
    document: Document
    verdict: Verdict  # the shared one, as of now
    reports: Sequence[Entry]


class Question(NamedTuple):
    """Near copies, which one answer settles. The first is the one to show."""

    cases: list[Case]

    @property
    def reports(self) -> list[Entry]:
        return [report for case in self.cases for report in case.reports]

    @property
    def reason(self) -> Literal["disputed", "contradicted", "unsure"]:
        """Reporters disagree with each other, or with the filter, or the filter was unsure."""
        labels = {report.is_spam for report in self.reports}
        return "disputed" if len(labels) > 1 else "contradicted" if labels else "unsure"

    @property
    def usefulness(self) -> float:
        doubt = 1 - abs(2 * self.cases[0].verdict.probability - 1)
        worth = {"disputed": 2, "contradicted": 1, "unsure": 0}[self.reason] + doubt
        return worth * (1 + math.log2(len(self.cases)))


def questions(
    ledger: Ledger, kept: Kept, judge: Judge, *, since: float, with_mail: bool
) -> list[Question]:
    """The most useful first."""
    reported = _disputed(ledger, judge, since, with_mail)
    cases = list(itertools.islice(reported, _MAX_DISPUTED))
    unsure = [m for m in kept.messages() if m.time >= since and _may_show(m.document, with_mail)]
    has_reports = reports_by_identity(ledger, [message.identity for message in unsure])
    cases += [
        Case(identity, time, document, judge(document), ())
        for identity, time, document in unsure
        if identity not in has_reports
    ]
    return sorted(_grouped(cases), key=lambda question: -question.usefulness)


def reports_by_identity(ledger: Ledger, identities: Sequence[bytes]) -> dict[bytes, list[Entry]]:
    found: dict[bytes, list[Entry]] = {}
    for entry in ledger.reports_of(identities):
        found.setdefault(entry.identity, []).append(entry)
    return found


def documents_of(ledger: Ledger, kept: Kept, identities: Sequence[bytes]) -> dict[bytes, Document]:
    """Of those messages that are still stored."""
    reports = reports_by_identity(ledger, identities)
    return {
        identity: document
        for identity in identities
        if (document := _document_of(ledger, reports.get(identity, [])) or kept.document(identity))
    }


def _document_of(ledger: Ledger, reports: Sequence[Entry]) -> Document | None:
    return next((unpack(packed) for _, packed in ledger.with_documents(reports[:1])), None)


def _disputed(ledger: Ledger, judge: Judge, since: float, with_mail: bool) -> Iterator[Case]:
    identities = ledger.unsettled(since, _MAX_EXAMINED)
    by_identity = reports_by_identity(ledger, identities)
    for identity in identities:
        reports = by_identity.get(identity, [])
        if any(report.reporter == OPERATOR for report in reports):
            continue
        document = _document_of(ledger, reports)
        if document is None or not _may_show(document, with_mail):
            continue
        verdict = judge(document)
        if {"spam" if report.is_spam else "ham" for report in reports} != {verdict.label}:
            yield Case(identity, max(r.time for r in reports), document, verdict, reports)


def _may_show(document: Document, with_mail: bool) -> bool:
    return with_mail or not document.is_mail


def _grouped(cases: list[Case]) -> list[Question]:
    """Each copy is near the message that is shown, and not merely near another copy."""
    groups: list[tuple[bytes, str, Question]] = []
    for case in cases:
        sketch = sketch_of(case.document)
        # A short text has no sketch, so it must be the same but for case, spacing and disguises.
        words = "" if sketch else _words(case.document)
        for shown_sketch, shown_words, question in groups:
            is_near = words == shown_words if words else are_near_copies(sketch, shown_sketch)
            if is_near and _may_join(case, question):
                question.cases.append(case)
                break
        else:
            groups.append((sketch, words, Question([case])))
    return [question for *_, question in groups]


def _words(document: Document) -> str:
    return " ".join(fold(f"{document.subject} {document.text}").casefold().split())


def _may_join(case: Case, question: Question) -> bool:
    """Calling a phishing clone spam must not condemn the mail that it imitates."""
    shown = question.cases[0]
    if len(question.cases) == MAX_COPIES or case.document.is_mail != shown.document.is_mail:
        return False
    if not case.document.is_mail or case.document.sender == shown.document.sender:
        return True
    return all(report.is_spam for report in (*case.reports, *shown.reports))
