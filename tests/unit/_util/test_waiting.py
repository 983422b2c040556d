import signal
import threading
import time

import pytest

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.interrupts import sigterm_interrupts, uninterrupted
from spot_chaos._util.threads import background
from spot_chaos._util.waiting import Waiter, poll


def waiting_for(waiter, holds):
    """A wait in another thread, which has already found its condition false."""
    asked = threading.Event()

    def condition():
        held = holds()
        asked.set()
        return held

    outcome = background(lambda: waiter.within(3600, condition))
    assert asked.wait(60)
    return outcome


def test_a_poll_gives_the_first_true_answer():
    answers = iter([None, [], "ready", "later"])
    assert poll(lambda: next(answers), seconds=60, what="it", every=0) == "ready"


def test_a_wait_that_runs_out_says_what_it_was_for():
    with pytest.raises(Inconclusive, match=r"^waited 0\.01 s for the node$"):
        poll(lambda: None, seconds=0.01, what="the node", every=0.01)
    with pytest.raises(Inconclusive, match=r"^waited 0\.01 s for the pods$"):
        Waiter().until(lambda: False, seconds=0.01, what="the pods")


def test_past_its_deadline_a_condition_is_still_looked_at():
    assert (Waiter().within(-1, lambda: ["pod"]), Waiter().within(-1, list)) == (True, False)


def test_a_change_wakes_every_wait():
    waiter, changes = Waiter(), []
    waits = [waiting_for(waiter, lambda: bool(changes)) for _ in range(2)]
    changes.append("ready")
    waiter.notify()
    assert [wait.result(60) for wait in waits] == [True, True]


def test_trouble_fails_the_waits_of_now_and_later_even_where_they_hold():
    waiter = Waiter()
    wait = waiting_for(waiter, lambda: False)
    waiter.abort("the node died")
    with pytest.raises(Inconclusive, match="the node died"):
        wait.result(60)
    with pytest.raises(Inconclusive, match="the node died"):
        waiter.within(1, lambda: True)


def test_a_sleep_does_not_end_early():
    moment = time.time() + 0.02
    Waiter().sleep_until(moment)
    assert time.time() > moment - 0.001


def test_sigterm_is_ctrl_c_only_within_the_block():
    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(KeyboardInterrupt), sigterm_interrupts():
        signal.raise_signal(signal.SIGTERM)
    assert signal.getsignal(signal.SIGTERM) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_waits_for_the_clean_up(number):
    before, steps = signal.getsignal(number), []

    def clean_up():
        with uninterrupted():
            signal.raise_signal(number)
            signal.raise_signal(number)
            steps.append("done")

    with pytest.raises(KeyboardInterrupt):
        clean_up()
    assert (steps, signal.getsignal(number)) == (["done"], before)


def test_another_thread_leaves_the_handlers_alone():
    def handler_within():
        with sigterm_interrupts(), uninterrupted():
            return signal.getsignal(signal.SIGTERM)

    assert background(handler_within).result(60) == signal.getsignal(signal.SIGTERM)
