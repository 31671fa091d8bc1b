"""An engine's model as a cache of the ledger: current, behind or unusable, until it is synced."""

import contextlib
import enum
import functools
import os
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any
lazy import shutil

from hamsift.errors import DamagedReport, MissingExtra, Outdated, warn
from hamsift.ledger.base import Commit, Ledger
from hamsift.settings import Settings
from hamsift.store.feed import STEP, Feed, Progress
from hamsift.store.state import State, StateFile, this_boot
from hamsift.system.files import locked, make_folder, sync

FEW = 500  # so many lessons take too little time to be worth another process
_BRIEF_SECONDS = 1.0  # the life of a one-message command
_WRITTEN_BACK_SECONDS = 35.0  # by then the kernel has put a change on disk unasked


class Condition(enum.Enum):
    CURRENT = enum.auto()
    BEHIND = enum.auto()  # it can answer, but lacks the ledger's news or needs a rebuild
    UNUSABLE = enum.auto()  # missing, cut short, or of another version of the engine


class Effort(enum.Enum):
    """How far `sync` may go."""

    NEWS = enum.auto()  # apply the news, and never rebuild
    QUICK = enum.auto()  # either, if it takes few lessons and no waiting for a writer
    FULL = enum.auto()  # whatever it takes


class Model:
    """For one thread at a time; any number of them may share the files.

    Raises OSError when the disk fails it.
    """

    _generation: tuple[int, bytes] | None = None  # what the engine has open

    def __init__(self, name: str, ledger: Ledger, settings: Settings, *, durable: bool) -> None:
        self.name = name
        self.folder = os.path.join(ledger.folder, name)
        self._state = StateFile(os.path.join(self.folder, "state"))
        self.feed = Feed(name, ledger, settings)
        self._left_out = 0
        self._ledger = ledger
        self._durable = durable
        self._shape = zlib.crc32(self.feed.engine.version.encode())
        self._version = zlib.crc32(repr(self.feed.version).encode())
        self._made = time.monotonic()

    def exists(self) -> bool:
        return os.path.exists(self._state.path)

    def can_answer(self) -> bool:
        return self._open() is not None

    def condition(self, is_latest: Callable[[Commit], bool]) -> Condition:
        """Asked before every verdict. Unless it is unusable, the engine is then open."""
        if (state := self._open()) is None:
            return Condition.UNUSABLE
        if is_latest(_commit(state)) and self._can_follow(state) and not self.feed.is_stale():
            return Condition.CURRENT
        return Condition.BEHIND

    def sync(
        self,
        effort: Effort,
        examples: Mapping[int, Any] | None = None,
        workers: int = 1,
        progress: Progress | None = None,
    ) -> Condition:
        """Bring the model up to date. `examples` are those of new positions that are at hand."""
        is_hurried = effort is Effort.QUICK
        with self._lock("write", wait=not (is_hurried and self.can_answer())) as held:
            if not held:
                return Condition.BEHIND
            condition = self._follow(examples or {}, is_hurried)
        if condition is Condition.CURRENT or effort is Effort.NEWS:
            return condition
        if is_hurried and self._ledger.head().position > FEW:
            return condition
        with self._lock("build"):
            if self.sync(Effort.NEWS) is not Condition.CURRENT:  # or another has just built it
                self._rebuild(workers, progress)
        return Condition.CURRENT if self.can_answer() else Condition.UNUSABLE

    def rebuild(self, workers: int = 1, progress: Progress | None = None) -> None:
        """Build beside the current model, which goes on answering and learning meanwhile."""
        with self._lock("build"):
            self._rebuild(workers, progress)

    def describe(self) -> dict[str, int | float | str]:
        damage = {"damaged_reports": self._left_out} if self._left_out else {}
        return {**self.feed.engine.describe(), **damage}

    def doubtful(self) -> list[int]:
        with self._lock("write"):  # it reads what only a writer uses
            return self.feed.engine.doubtful() if self._open() else []

    def is_being_synced(self) -> bool:
        with self._lock("build", wait=False) as free, self._lock("write", wait=False) as also:
            return not (free and also)

    def verify(self) -> bool:
        """Read the whole model. If it is damaged, say False and have the next sync rebuild it."""
        if not self.exists():
            return True
        with self._lock("write"):
            if (state := self._open()) is None:
                return (state := self._state.read()) is not None and state.shape != self._shape
            try:
                if not state.is_spoiled:
                    self.feed.verify()
            except Outdated:
                self._spoil(state)
                return False
        return True

    @contextlib.contextmanager
    def spoiled(self) -> Iterator[None]:
        """What the ledger undergoes in this block reaches the model only by a rebuild."""
        with self._lock("build"), self._lock("write"):
            if state := self._state.read():
                self._spoil(state)
            yield

    def note_damage(self) -> None:
        """The engine has met some in the model that is open."""
        with self._lock("write"):
            state = self._state.read()
            if state and self._generation == (self._state.openings, state.generation):
                self._spoil(state)

    def clear_of_removed(self) -> None:
        """No file may go on holding what the ledger has let go, even if that costs the model."""
        try:
            with contextlib.suppress(MissingExtra):
                if self.exists():
                    self.sync(Effort.NEWS)
        finally:
            if self.holds_removed():
                self.discard()
        with self._lock("build", wait=False) as nobody_builds:
            if nobody_builds:  # a live build takes the removal out by itself
                self._sweep()
        self.flush()

    def holds_removed(self) -> bool:
        """Whether it may still have a report that the ledger has not."""
        if (state := self._state.read()) is None:
            return False
        return not self._is_of_ledger(state) or self._ledger.has_removals_after(state.position)

    def discard(self) -> None:
        with self._lock("write"):
            state = self._state.read()
            self.close()
            with contextlib.suppress(FileNotFoundError):
                os.remove(self._state.path)
            if state:
                _remove_folder(self._path(state.generation))

    def flush(self, *, wait: bool = True) -> None:
        """Put the model on disk, which spares it a rebuild after the machine restarts."""
        with self._lock("write", wait=wait) as held:
            state = self._open()
            if held and self._durable and state and state.boot and self._can_follow(state):
                for entry in list(os.scandir(self._path(state.generation))):
                    sync(entry.path)
                self._state.write(state._replace(boot=0))

    def flush_if_worthwhile(self) -> None:
        """A one-message command would spend a third of its time on it, so a later one does it."""
        if not (self._generation and (state := self._state.read()) and state.boot):
            return
        if (
            time.monotonic() - self._made > _BRIEF_SECONDS
            or time.time() - os.path.getmtime(self._state.path) > _WRITTEN_BACK_SECONDS
        ):
            self.flush(wait=False)

    def close(self) -> None:
        """The next use opens it again."""
        if self._generation:
            self._close_engine()
        self._state.close()

    def __del__(self) -> None:
        self.close()

    def _close_engine(self) -> None:
        self._generation = None
        self.feed.close()

    def _open(self) -> State | None:
        """Point the engine at the current model, if there is one that it can read."""
        state = self._state.read()
        if state is None or state.shape != self._shape:
            return None
        try:
            if (generation := (self._state.openings, state.generation)) != self._generation:
                self._close_engine()
                self.feed.open(self._path(state.generation))
                self._generation, self._left_out = generation, state.left_out
                if state.left_out:
                    _warn_of_damage(state.left_out)
            self.feed.check()
        except Outdated, FileNotFoundError:
            self._close_engine()
            is_superseded = (now := self._state.read()) and now.generation != state.generation
            return self._open() if is_superseded else None
        return state

    def _can_follow(self, state: State) -> bool:
        is_whole = not state.is_spoiled and (not state.boot or state.boot == this_boot())
        return is_whole and state.version == self._version

    def _is_of_ledger(self, state: State) -> bool:
        """Not if the ledger was put back from a backup, however far it has grown since."""
        return self._ledger.commit_at(state.position) == _commit(state)

    def _spoil(self, state: State) -> None:
        self._state.write(state._replace(is_spoiled=True), durably=self._durable)

    def _follow(self, examples: Mapping[int, Any], is_hurried: bool) -> Condition:
        """Needs the write lock. An example takes two positions if it replaces a report."""
        if (state := self._open()) is None:
            return Condition.UNUSABLE
        if not self._can_follow(state):
            return Condition.BEHIND
        if (head := self._ledger.head()) != _commit(state):
            if not self._is_of_ledger(state):
                self._spoil(state)
                return Condition.BEHIND
            most = FEW if is_hurried else _most_news(state)
            if head.position - state.position - 2 * len(examples) > most:
                return Condition.BEHIND
            try:
                self._apply_news(state, head, examples)
            except Outdated, DamagedReport:
                self._spoil(self._state.read() or state)
                return Condition.BEHIND if self.can_answer() else Condition.UNUSABLE
        return Condition.BEHIND if self.feed.is_stale() else Condition.CURRENT

    def _apply_news(self, state: State, head: Commit, examples: Mapping[int, Any]) -> None:
        # The ledger is read before the model is marked, so that its failure damages nothing.
        for news in self.feed.news(state.position, head.position, examples):
            reached = head if news.until == head.position else self._ledger.commit_at(news.until)
            marked = state._replace(boot=this_boot(), is_spoiled=True)  # should we be killed
            self._state.write(marked, durably=self._durable and not state.boot)
            self.feed.apply(news)
            stamp = reached.stamp if reached else 0
            state = marked._replace(position=news.until, stamp=stamp, is_spoiled=False)
            self._state.write(state)

    def _rebuild(self, workers: int, progress: Progress | None) -> None:
        """Needs the build lock."""
        self._sweep()
        damaged: frozenset[int] = frozenset()
        while True:
            try:
                with self._ledger.passing_over(damaged):
                    if self._build(workers, progress, len(damaged)):
                        break
            except DamagedReport:
                known, damaged = damaged, self._ledger.damaged_positions()
                if damaged == known:
                    raise
            finally:
                self._close_engine()
                self._sweep()
        self.flush()

    def _build(self, workers: int, progress: Progress | None, left_out: int) -> bool:
        """False if the ledger changed meanwhile in a way that the new model cannot follow."""
        self._close_engine()
        generation, start = os.urandom(8).hex().encode(), self._ledger.head()
        state = State(generation, self._shape, self._version, this_boot(), *start, left_out, False)
        make_folder(self._path(generation))
        self.feed.build(self._path(generation), start.position, workers, progress)
        with contextlib.suppress(Outdated):
            state = self._caught_up(state)  # so that reports wait only for the very latest
            with self._lock("write"):
                self._state.write(self._caught_up(state))
            return True
        return False

    def _caught_up(self, state: State) -> State:
        """Apply the news to a model that nobody uses yet. Raises Outdated."""
        head = self._ledger.head()
        if not self._is_of_ledger(state) or head.position - state.position > _most_news(state):
            raise Outdated
        for news in self.feed.news(state.position, head.position, {}):
            self.feed.apply(news)
        return state._replace(position=head.position, stamp=head.stamp)

    def _sweep(self) -> None:
        """Delete every model but the current one. Needs the build lock."""
        with self._lock("write"):
            state = self._state.read()
        for entry in list(os.scandir(self.folder)):
            if entry.is_dir() and not (state and entry.name == state.generation.decode()):
                _remove_folder(entry.path)

    def _path(self, generation: bytes) -> str:
        return os.path.join(self.folder, generation.decode())

    def _lock(self, name: str, *, wait: bool = True) -> contextlib.AbstractContextManager[bool]:
        if not os.path.isdir(self.folder):
            make_folder(self.folder)
        return locked(f"{self.folder}/{name}.lock", wait=wait)


def _most_news(state: State) -> int:
    """In positions. For more, a rebuild is quicker."""
    return max(STEP, state.position // 10)


def _commit(state: State) -> Commit:
    return Commit(state.position, state.stamp)


@functools.cache  # once in a process
def _warn_of_damage(count: int) -> None:
    warn(
        f"the ledger has damaged reports ({count:,}), so the model was built from the rest: "
        "run `hamsift check`"
    )


def _remove_folder(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(path)
