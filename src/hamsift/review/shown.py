"""Messages and questions as the moderator's page gets them: plain text, of bounded size."""

from typing import Any

from hamsift.document import Document
from hamsift.review.highlights import highlighted
from hamsift.review.questions import Case, Judge, Question
from hamsift.verdict import Verdict

_MAX_TEXT = 6000
_MAX_LINE = 200
_MAX_LISTED = 10  # links and attachments


def shown_message(document: Document, verdict: Verdict) -> dict[str, Any]:
    links = dict.fromkeys(link.url[:_MAX_LINE] for link in document.links)
    return {
        "verdict": {
            "label": verdict.label,
            "probability": verdict.probability,
            "evidence": [{"text": text, "weight": weight} for text, weight, _ in verdict.evidence],
        },
        "is_mail": document.is_mail,
        "sender": _sender(document),
        "subject": highlighted(document.subject[:_MAX_LINE], verdict.evidence),
        "text": highlighted(document.text[:_MAX_TEXT].strip(), verdict.evidence),
        "is_clipped": len(document.text) > _MAX_TEXT,
        "links": list(links)[:_MAX_LISTED],
        "attachments": [name[:_MAX_LINE] for name in document.attachments[:_MAX_LISTED]],
    }


def shown_question(question: Question, explain: Judge) -> dict[str, Any]:
    first = question.cases[0]

    def reporters(is_spam: bool) -> list[str]:
        return sorted({str(r.reporter) for r in question.reports if r.is_spam == is_spam})

    return {
        "reason": question.reason,
        "time": first.time,
        "message": shown_message(first.document, explain(first.document)),
        "copies": [_copy(case) for case in question.cases],
        "said_spam": reporters(True),
        "said_ham": reporters(False),
    }


def _copy(case: Case) -> dict[str, str]:
    start = (case.document.subject.strip() or case.document.text.strip())[:_MAX_LINE]
    return {
        "identity": case.identity.hex(),
        "sender": _sender(case.document),
        "start": " ".join(start.split()),
    }


def _sender(document: Document) -> str:
    """All that is known of a comment's poster, since the spam is often in their link alone."""
    if document.is_mail:
        return document.sender
    return " · ".join(line.partition(": ")[2][:_MAX_LINE] for line in document.headers.splitlines())
