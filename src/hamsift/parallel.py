"""Bulk work on every core, in order and in bounded memory."""

import functools
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from hamsift.document import Document
from hamsift.errors import HamsiftError, MessageError
from hamsift.report import Report

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Task = TypeVar("Task")
Result = TypeVar("Result")

_BATCH_BYTES = 1 << 20
_BATCH_LENGTH = 2000


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def each(
    work: Callable[[Task], Result], messages: Iterable[Task], workers: int
) -> Iterator[Result | MessageError]:
    """`work` on every message, in order. A message that is refused gives its error."""
    for _, results in ordered_map(functools.partial(attempt, work), batches(messages), workers):
        yield from results


def attempt(work: Callable[[Task], Result], batch: list[Task]) -> list[Result | MessageError]:
    results: list[Result | MessageError] = []
    for message in batch:
        try:
            results.append(work(message))
        except MessageError as error:
            results.append(error)
    return results


def on_successes(
    work: Callable[[list[Task]], list[Result]], attempts: list[Task | MessageError]
) -> list[Result | MessageError]:
    """`work` on all that is no error, in one call. The errors keep their places."""
    successes = [each for each in attempts if not isinstance(each, MessageError)]
    results = iter(work(successes))
    if len(successes) == len(attempts):
        return list(results)
    return [each if isinstance(each, MessageError) else next(results) for each in attempts]


def _size(item: object) -> int:
    """Of a message, or of a tuple that starts with one."""
    if isinstance(item, (str, bytes)):
        return len(item)
    if isinstance(item, Report):
        return _size(item.document)
    if isinstance(item, Document):
        return len(item.text) + len(item.headers) + len(item.markup) + len(item.hidden)
    return _size(item[0]) if isinstance(item, tuple) else 0


def batches(items: Iterable[Task]) -> Iterator[list[Task]]:
    """Groups that are worth sending to a worker. A failing input first yields what it gave."""
    batch: list[Task] = []
    total = 0
    try:
        for item in items:
            batch.append(item)
            total += len(item) if isinstance(item, str) else _size(item)
            if total >= _BATCH_BYTES or len(batch) >= _BATCH_LENGTH:
                yield batch
                batch, total = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def ordered_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Iterator[tuple[Task, Result]]:
    """Each task with its result. Workers are forked, so they share the model's memory.

    The first task runs here: a small job forks nothing, and workers inherit what it imported.
    Executors are no use for this, as they read all tasks ahead or outlive a killed parent.
    """
    tasks = iter(tasks)
    for task in itertools.islice(tasks, 1 if workers > 1 else None):
        yield task, work(task)
    channels: list[Connection] = []
    busy: deque[tuple[Task, Connection]] = deque()
    processes = []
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
            if len(channels) < workers:
                processes.append(_fork(work, channels))
                channels[-1].send(task)
                busy.append((task, channels[-1]))
                continue
            earlier, channel = busy.popleft()
            result = _receive(channel)
            channel.send(task)
            busy.append((task, channel))
            yield earlier, result
        for earlier, channel in busy:
            yield earlier, _receive(channel)
        if failure:
            raise failure
    finally:
        for channel in channels:
            channel.close()
        for process in processes:
            os.waitpid(process, 0)


def _fork(work: Callable[[Any], Any], channels: "list[Connection]") -> int:
    import signal
    from multiprocessing.connection import Pipe

    ours, theirs = Pipe()
    channels.append(ours)
    if process := os.fork():
        theirs.close()
        return process
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for channel in channels:
            channel.close()
        while True:  # until the parent closes its end, or dies
            task = theirs.recv()
            try:
                answer = work(task)
            except Exception as error:
                answer = error
            theirs.send(answer)
    finally:
        os._exit(0)


def _receive(channel: "Connection") -> Any:
    try:
        answer = channel.recv()
    except (EOFError, OSError) as error:
        raise HamsiftError("a worker process died, perhaps for lack of memory") from error
    if isinstance(answer, Exception):
        raise answer
    return answer
