"""All that a verdict reads of the model: the weights, the signals' memory and the doubt."""

from functools import cached_property
from typing import NamedTuple

from hamsift.engines.online.doubt import Doubt
from hamsift.learner.weights import Weights
from hamsift.mapped.file import MappedFolder
from hamsift.signals.marks import mark_of
from hamsift.signals.memory import EVERYONE, Memory, Trace

_USERS = mark_of("users")


class Example(NamedTuple):
    features: bytes
    trace: Trace


def salt_of(scope: str) -> int:
    return mark_of(scope) if scope else EVERYONE


class Knowledge:
    def __init__(self, files: MappedFolder, *, create: bool) -> None:
        self._files = files
        self.memory = Memory(files.opener("", create=create))
        self.weights = Weights(files.opener("", create=create))
        self.doubt = Doubt(self.memory, self.weights)

    @cached_property
    def users_weights(self) -> Weights:
        """They exist from the first lesson of a user or channel on."""
        return Weights(self._files.opener("users-"))

    def has_users(self) -> bool:
        return bool(self.memory.tally(EVERYONE, _USERS)[0])

    def note_users(self) -> None:
        self.memory.note(EVERYONE, _USERS, 1, 0)
