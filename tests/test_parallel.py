import os
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift.errors import HamsiftError, MessageError
from hamsift.system.batching import batches
from hamsift.system.parallel import each, ordered_map


@given(st.lists(st.integers(0, 400_000), max_size=40))
def test_batches_keep_every_message_in_order_and_stay_small(sizes):
    messages = [bytes(size) for size in sizes]
    groups = list(batches(messages, 300_000))
    assert [message for group in groups for message in group] == messages
    assert all(group and sum(map(len, group[:-1])) < 300_000 for group in groups)


def test_empty_messages_still_fill_a_batch():
    assert max(map(len, batches([""] * 100_000))) <= 2000


def test_messages_larger_than_a_pipe_come_back_in_order():
    def reversed_unless_refused(message):
        if message[0] == 3:
            raise MessageError("refused")
        return message[::-1]

    messages = [bytes([number]) + bytes(3_000_000) for number in range(7)]
    results = list(each(reversed_unless_refused, messages, 2))
    assert isinstance(results.pop(3), MessageError)
    assert [result[-1] for result in results] == [0, 1, 2, 4, 5, 6]


def test_a_killed_worker_is_a_clear_error():
    def die_at_five(task):
        if task == 5:
            os.kill(os.getpid(), signal.SIGKILL)

    done = []
    with pytest.raises(HamsiftError, match="a worker process died"):
        for task, _ in ordered_map(die_at_five, range(20), 2):
            done.append(task)
    assert done == [0, 1, 2, 3, 4]


def test_one_map_can_feed_another():
    doubled = (result for _, result in ordered_map(lambda n: 2 * n, range(20), 2))
    assert [result for _, result in ordered_map(str, doubled, 2)] == [*map(str, range(0, 40, 2))]
