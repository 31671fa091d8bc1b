"""What the store asks of an engine. Engines know nothing of the ledger or sockets."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hamsift.document import Document
from hamsift.settings import Settings
from hamsift.verdict import Verdict


class Lesson(NamedTuple):
    """A report as an engine sees it."""

    position: int  # in the ledger; the name by which it is unlearned
    identity: bytes
    is_spam: bool
    scope: str  # the user or channel for whom it counts in any case, or ""
    weight: float  # how much it counts for everyone, from 0 to 1


class Engine[Example](ABC):
    """A model in a folder of its own, which many processes read while one writes.

    The store holds the write lock around `update`, and notices a write that was
    cut short. What that changes must show at once in other processes' verdicts. An
    instance is used by one thread at a time.
    """

    # Changes whenever the same reports would give other files, so that they are rebuilt.
    version: str

    @abstractmethod
    def __init__(self, settings: Settings) -> None: ...

    @abstractmethod
    def prepare(self, document: Document) -> Example:
        """The costly part of learning, which needs no model and may run in another process."""

    def prepare_sent(self, sent: Document) -> Example | None:
        """The same for what is kept of a user's sent mail. With None, it is no lesson."""
        return None

    @abstractmethod
    def build(self, folder: str, lessons: Iterable[tuple[Lesson, Example]]) -> None:
        """Fill an empty folder and leave it open. Raises NotReady if the lessons are too few.

        The lessons come in the order of their identities.
        """

    @abstractmethod
    def open(self, folder: str) -> None:
        """Use a built model, loading as little as possible. Raises Outdated or OSError."""

    @abstractmethod
    def check(self) -> None:
        """Called before each use, so it is quick. Raises Outdated or OSError on damage."""

    @abstractmethod
    def update(self, removed: Sequence[int], lessons: Sequence[tuple[Lesson, Example]]) -> None:
        """Take out those positions that are in, leaving no trace of their text, and then add
        lessons. One whose weight has changed is in both. May raise Outdated.
        """

    @abstractmethod
    def judge(self, document: Document, user: str) -> Verdict:
        """The verdict for a reporter's `scope`, or the shared one for ""."""

    @abstractmethod
    def explain(self, document: Document, user: str) -> Verdict:
        """The same verdict as `judge`, with its evidence."""

    @abstractmethod
    def describe(self) -> dict[str, int | float | str]:
        """Figures for `status`. A batch engine gives `behind`: lessons not yet fitted."""

    def verify(self) -> None:  # noqa: B027
        """Read the whole model, and raise Outdated on damage that `check` cannot see."""

    def doubtful(self) -> list[int]:
        """The positions of the lessons that the others contradict, the plainest case first."""
        return []

    def is_stale(self) -> bool:
        """Whether it should be built anew, though it may answer until then. Asked often."""
        return False

    def check_can_build(self) -> None:  # noqa: B027
        """Raises MissingExtra, which a build in the background could tell nobody."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the files. Harmless when nothing is open."""
