"""Bulk work on every core, in order and in bounded memory."""

import contextlib
import functools
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, ClassVar
lazy import fcntl
lazy import pickle
lazy import signal

from hamsift.errors import HamsiftError, MessageError
from hamsift.system.batching import attempt, batches

_PIPE_BYTES = 1 << 20  # a whole batch, so that neither side waits for the other to be scheduled
_KEPT_BYTES = 1 << 24
_DIED = "a worker process died, perhaps for lack of memory"


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def each[Task, Result](
    work: Callable[[Task], Result], messages: Iterable[Task], workers: int
) -> Iterator[Result | MessageError]:
    """`work` on every message, in order. A message that is refused gives its error."""
    for _, results in ordered_map(functools.partial(attempt, work), batches(messages), workers):
        yield from results


def ordered_map[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Iterator[tuple[Task, Result]]:
    """Each task with its result. Workers are forked, so they share the model's memory.

    The first task runs here: a small job forks nothing, and workers inherit what it imported.
    Executors are no use for this, as they read all tasks ahead or outlive a killed parent.
    """
    tasks = iter(tasks)
    for task in itertools.islice(tasks, 1 if workers > 1 else None):
        yield task, work(task)
    started: list[_Worker] = []
    busy: deque[tuple[Task, _Worker]] = deque()
    failure: Exception | None = None
    try:
        while True:
            try:
                task = next(tasks)
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            if len(started) < workers:
                started.append(_Worker(work))
                started[-1].give(task)
                busy.append((task, started[-1]))
                continue
            earlier, worker = busy.popleft()
            result = worker.answer()
            worker.give(task)
            busy.append((task, worker))
            yield earlier, result
        for earlier, worker in busy:
            yield earlier, worker.answer()
        if failure:
            raise failure
    finally:
        for worker in started:
            worker.hang_up()
        for worker in started:
            os.waitpid(worker.process, 0)


class _Worker:
    """A forked process, with a pipe each way. Pickles stream through, and are never whole."""

    # Of every map, since one may feed another. A copy of a pipe would keep its worker waiting.
    _connected: ClassVar[set[_Worker]] = set()

    def __init__(self, work: Callable[[Any], Any]) -> None:
        (tasks, self._tasks), (self._answers, answers) = _pipe(), _pipe()
        self._connected.add(self)
        _keep_freed_memory()
        self.process = os.fork()
        if self.process:
            tasks.close()
            answers.close()
            return
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            for worker in [*self._connected]:
                worker.hang_up()
            while True:  # until the parent hangs up, or dies
                task = pickle.load(tasks)
                try:
                    answer = work(task)
                except Exception as error:
                    answer = error
                pickle.dump(answer, answers)
                answers.flush()
        finally:
            os._exit(0)

    def give(self, task: object) -> None:
        try:
            pickle.dump(task, self._tasks)
            self._tasks.flush()
        except OSError as error:
            raise HamsiftError(_DIED) from error

    def answer(self) -> Any:
        try:
            answer = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise HamsiftError(_DIED) from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def hang_up(self) -> None:
        self._connected.discard(self)
        self._answers.close()
        with contextlib.suppress(OSError):  # it died with a task half sent
            self._tasks.close()


@functools.cache
def _keep_freed_memory() -> None:
    """Once glibc has freed so large a block it keeps as much, and batches need no fresh pages."""
    bytes(_KEPT_BYTES)


def _pipe() -> tuple[BinaryIO, BinaryIO]:
    reader, writer = os.pipe()
    with contextlib.suppress(AttributeError, OSError):  # only Linux can, and only so often
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return open(reader, "rb"), open(writer, "wb")
