"""What the moderator's page asks of the server. Only that page uses it, so OpenAPI omits it."""

import time
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from hamsift.document import Comment
from hamsift.filter import Filter
from hamsift.ledger.base import Ledger
from hamsift.report import OPERATOR, Report
from hamsift.review import figures, questions
from hamsift.review.shown import shown_message, shown_question
from hamsift.servers.http.endpoints import Endpoint
from hamsift.servers.service import Caller, Service
from hamsift.sources.kinds import looks_like_mail

Json = dict[str, Any]
Identity = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]

_LISTED = 50  # questions at a time
_DAYS = 30


class Messages(Struct, forbid_unknown_fields=True):
    identities: Annotated[list[Identity], Meta(max_length=questions.MAX_COPIES)]

    def as_bytes(self) -> list[bytes]:
        return [bytes.fromhex(identity) for identity in dict.fromkeys(self.identities)]


class Answer(Messages):
    label: Literal["spam", "ham"]


class Pasted(Struct, forbid_unknown_fields=True):
    text: str


class Viewer(Struct, forbid_unknown_fields=True):
    today: Annotated[float, Meta(ge=0, le=1e11)]  # the last midnight where the viewer is


class Moderation:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._kept = service.keeper.kept

    def endpoints(self) -> list[Endpoint]:
        return [
            Endpoint("/v1/review", "operator", self.queue),
            Endpoint("/v1/review/answer", "operator", self.answer, Answer),
            Endpoint("/v1/review/undo", "operator", self.undo, Messages),
            Endpoint("/v1/review/try", "operator", self.try_out, Pasted),
            Endpoint("/v1/review/figures", "operator", self.figures, Viewer),
        ]

    async def queue(self, *_: object) -> Json:
        since, with_mail = self._service.keeper.since, self._service.settings.review_mail

        def listed(store: Filter, ledger: Ledger) -> Json:
            found = questions.questions(
                ledger, self._kept, store.classify, since=since, with_mail=with_mail
            )
            shown = [shown_question(question, store.explain) for question in found[:_LISTED]]
            return {"questions": shown, "total": len(found), "shows_mail": with_mail}

        return await self._service.with_ledger(listed)

    async def answer(self, asked: Answer, _: str | None) -> Json:
        """Names the messages that were labelled, which leaves out any forgotten meanwhile."""
        documents = await self._service.with_ledger(
            lambda _, ledger: questions.documents_of(ledger, self._kept, asked.as_bytes())
        )
        labelled = []
        for identity, document in documents.items():
            report = Report(identity, asked.label, OPERATOR, time.time(), document)
            if await self._service.report(report, asked.label, Caller("http")) != "known":
                labelled.append(identity.hex())
        return {"identities": labelled}

    async def undo(self, asked: Messages, _: str | None) -> Json:
        """Takes back the operator's labels alone, so that the messages are questions again."""
        count = await self._service.with_ledger(lambda store, _: store.withdraw(asked.as_bytes()))
        return {"count": count}

    async def try_out(self, pasted: Pasted, _: str | None) -> Json:
        raw = pasted.text.lstrip().encode()
        start = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw  # an mbox's line
        document, _identity = await self._service.read(
            start if looks_like_mail(start) else Comment(pasted.text)
        )
        return await self._service.with_ledger(
            lambda store, _: shown_message(document, store.explain(document))
        )

    async def figures(self, viewer: Viewer, _: str | None) -> Json:
        def measured(_: Filter, ledger: Ledger) -> Json:
            days = figures.reports_by_day(ledger, viewer.today, _DAYS)
            return {
                "days": [day._asdict() for day in days],
                "earlier_verdicts": figures.earlier_verdicts(ledger, self._kept),
                "verdicts_since_start": self._service.metrics.verdicts(),
            }

        return await self._service.with_ledger(measured)
