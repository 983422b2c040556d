import os
import signal
from contextlib import ExitStack

import pytest

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.locks import in_turn, queued, try_lock
from spot_chaos._util.threads import background
from spot_chaos._util.waiting import poll
from spot_chaos.report.folder import claimed


def lock_file(folder):
    return try_lock(folder / "users.lock")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("take", [lock_file, claimed])
def test_a_lock_is_freed_even_while_a_program_is_between_fork_and_exec(tmp_path, take):
    with ExitStack() as cleanup:
        with take(tmp_path):
            child = os.fork()
            while not child:
                signal.pause()
            cleanup.callback(os.waitpid, child, 0)
            cleanup.callback(os.kill, child, signal.SIGKILL)
        with take(tmp_path) as again:
            assert again


def test_a_refused_lock_leaves_the_holders_alone(tmp_path):
    with lock_file(tmp_path):
        assert [lock_file(tmp_path), lock_file(tmp_path)] == [None, None]


def turn(queue, seconds=60):
    return in_turn(queue, seconds=seconds, what="the others")


def test_waiters_get_their_turns_in_the_order_in_which_they_came(tmp_path):
    served, waiters = [], []

    def wait(number):
        with turn(tmp_path):
            served.append(number)

    def tickets_held():
        return len(list(tmp_path.glob("*.ticket"))) == len(waiters) + 1

    with turn(tmp_path):
        for number in range(8):
            waiters.append(background(lambda number=number: wait(number)))
            poll(tickets_held, seconds=60, what="the waiter to queue")
        assert served == []
    for waiter in waiters:
        waiter.result()
    assert served == list(range(8))


def test_a_waiter_that_gave_up_neither_lets_the_next_one_past_nor_blocks_it(tmp_path):
    with turn(tmp_path):
        for _ in range(2):
            with pytest.raises(Inconclusive, match="the others"), turn(tmp_path, seconds=0):
                pass
    with turn(tmp_path, seconds=0):
        assert len(list(tmp_path.glob("*.ticket"))) == 1


def test_only_those_that_are_still_there_count_as_queued(tmp_path):
    with turn(tmp_path):
        with pytest.raises(Inconclusive), turn(tmp_path, seconds=0):
            pass
        assert queued(tmp_path) == 1
    assert queued(tmp_path) == 0
