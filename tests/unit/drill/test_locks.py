import os
import signal
from contextlib import ExitStack

import pytest

from spot_chaos.cluster.locks import try_lock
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
