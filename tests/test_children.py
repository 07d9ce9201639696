"""Sharing child processes among tenants."""

import threading
import time

import pytest

from saucepan.children import FairSlots, NoSlot, tenant


def test_a_tenant_does_not_wait_behind_the_whole_queue_of_another():
    slots, served, threads = FairSlots(1), [], []

    def work(name):
        tenant.set(name)
        with slots.hold(30):
            served.append(name)

    with slots.hold(0):
        for name in ["flood"] * 5 + ["other"]:
            threads.append(threading.Thread(target=work, args=(name,)))
            threads[-1].start()
            while slots.waiting < len(threads):
                time.sleep(0.001)
    for thread in threads:
        thread.join()
    assert served == ["flood", "other", "flood", "flood", "flood", "flood"]


def test_a_waiter_that_gives_up_takes_no_slot():
    slots = FairSlots(1)
    with slots.hold(0), pytest.raises(NoSlot), slots.hold(0.01):
        pass
    with slots.hold(0):
        assert slots.waiting == 0
