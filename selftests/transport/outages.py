#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug
"""Every plane is out at once, with data in flight."""

import errno
import time

from mrctest.flows import FLOWS, KIB, pattern, run_until
from mrctest.lab import Lab
from mrctest.sockets import RECV, RING, connect_queue_pairs, memory_of
from mrctest.tap import VIRTUAL_TIME, check, run, scope

PLANES = 4
OUTAGES = {"silence": ("all", ""), "our carrier": ("port h0 0-3", "--carrier"),
           "the peer's carrier": ("port h1 0-3", "--carrier"),
           "no way back": ("port h1 0-3", "--one-way")}
TIMEOUT, MARGIN = (2, 0.4) if VIRTUAL_TIME else (10, 6)


def shorter_than_the_timeout(lab, outage):
    flows = [kind(lab.h0, lab.h1, timeout=TIMEOUT * 1000) for kind in FLOWS]
    counted = [host.count() for host in lab.hosts]
    run_until(flows, lambda: all(flow.delivered for flow in flows))
    with scope():
        lab.fail(*outage)
        for _ in range(10):
            time.sleep((TIMEOUT - MARGIN) / 10)
            for flow in flows:
                flow.step()
        assert all(flow.delivered < flow.sent for flow in flows)
    for flow in flows:
        flow.transfer(256 * KIB)
    assert not any(count()["qps-failed"] for count in counted)


def longer_than_the_timeout(lab, outage):
    """Some writes are in flight, some wait for the window, and some are posted afterwards."""
    near, far = connect_queue_pairs(lab.h0, lab.h1, timeout=TIMEOUT * 100)
    source, target = memory_of(pattern(0, 64 * KIB)), memory_of(bytes(64 * KIB))
    keys = near.domain.register(source), far.domain.register(target)

    def post(ids):
        for n in ids:
            near.write(keys[0], 0, 64 * KIB * (n % 3 > 0), keys[1], 0, n if n % 2 else None, n)

    with scope():
        lab.fail(*outage)
        post(range(100))
        completions = [near.wait(RECV)]
        post(range(100, 110))
    # Nothing that was held up on the way may complete a request again.
    time.sleep(TIMEOUT / 10)
    completions += iter(near.poll, None)

    writes = [(each.id, each.error) for each in completions if each.op != RECV]
    assert writes == [(0, errno.ETIMEDOUT)] + [(n, errno.ECANCELED) for n in range(1, 110)], writes
    assert [each.error for each in completions if each.op == RECV] == [errno.ECANCELED] * RING


def main():
    lab = Lab(planes=PLANES)
    for name, outage in OUTAGES.items():
        check(f"{name}, for less than the timeout: no error and no loss",
              shorter_than_the_timeout, lab, outage)
        check(f"{name}, for longer: each request completes once, with an error",
              longer_than_the_timeout, lab, outage)


run(main)
