import itertools
from collections.abc import Iterable, Sequence

from hamsift.document import Document
from hamsift.engines.base import Engine, Lesson
from hamsift.engines.online.decision import Judge, online_settings
from hamsift.engines.online.knowledge import Example, Knowledge
from hamsift.features import views
from hamsift.features.hashing import example_of
from hamsift.features.origin import verifiers_in, with_origin
from hamsift.mapped.file import MappedFolder
from hamsift.settings import Settings
from hamsift.signals.correspondent import marks_of_sent
from hamsift.signals.memory import Trace
from hamsift.signals.traces import trace_of
from hamsift.verdict import Verdict
lazy from hamsift.engines.online.teacher import Teacher

_BUILD_BATCH = 2000


class OnlineEngine(Engine[Example]):
    version = f"10 {views.VERSION}"

    def __init__(self, settings: Settings) -> None:
        self._settings = online_settings(settings)
        self._verifiers = verifiers_in(settings)
        self._files = MappedFolder("")
        self._made_teacher: Teacher | None = None

    def prepare(self, document: Document) -> Example:
        document, origin = with_origin(document)
        features = example_of(document)
        return Example(features, trace_of(document, features, origin))

    def prepare_sent(self, sent: Document) -> Example:
        return Example(b"", Trace(b"", marks_of_sent(sent)))

    def build(self, folder: str, lessons: Iterable[tuple[Lesson, Example]]) -> None:
        self._open(folder, create=True)
        teacher, rest = self._teacher(create=True), iter(lessons)
        while batch := list(itertools.islice(rest, _BUILD_BATCH)):
            teacher.update((), batch, is_rough=len(batch) == _BUILD_BATCH)  # more will follow
        teacher.update((), (), to_the_end=True)

    def open(self, folder: str) -> None:
        self._open(folder, create=False)

    def check(self) -> None:
        self._files.check()

    def verify(self) -> None:
        self._teacher().verify()

    def update(self, removed: Sequence[int], lessons: Sequence[tuple[Lesson, Example]]) -> None:
        self._teacher().update(removed, lessons)

    def doubtful(self) -> list[int]:
        return self._teacher().doubtful()

    def judge(self, document: Document, user: str) -> Verdict:
        return self._judge.verdict(document, user)

    def explain(self, document: Document, user: str) -> Verdict:
        return self._judge.explained(document, user)

    def describe(self) -> dict[str, int | float | str]:
        ham, spam = self._knowledge.weights.supports()
        return {"spam_examples": spam, "ham_examples": ham}

    def close(self) -> None:
        self._files.close()
        self._made_teacher = None
        for name in ("_knowledge", "_judge"):
            self.__dict__.pop(name, None)  # and with them the mappings

    def _open(self, folder: str, *, create: bool) -> None:
        self.close()
        self._files = MappedFolder(folder)
        self._knowledge = Knowledge(self._files, create=create)
        self._judge = Judge(self._knowledge, self._settings, self._verifiers)

    def _teacher(self, *, create: bool = False) -> Teacher:
        self._made_teacher = self._made_teacher or Teacher(self._files, self._knowledge, create)
        self.check()
        return self._made_teacher
