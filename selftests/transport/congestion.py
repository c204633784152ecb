#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""Congestion control and load balancing against switch queues that mark, trim and drop.

    h0, h2, h4 --- leaf0 --- spine0, spine1 --- leaf1 --- h1, h3, h5      on each of two planes
"""

from mrctest.flows import KIB, MIB, RdmFlow, run_for
from mrctest.lab import Lab
from mrctest.tap import UNLESS_VIRTUAL_TIME, check, defer, note, run, scope, wait_for

SHAPE = "--rate 25gbit --delay 2us"
LINE_RATE = 2 * 25 * 0.96


def flow_between(sender, receiver, **options):
    return RdmFlow(sender, receiver, chunk=32 * KIB, slots=32, **options)


def incast(lab, trimming):
    senders = [host for host in lab.hosts if host is not lab.h1]
    counts = [host.count() for host in senders]
    flows = [flow_between(host, lab.h1) for host in senders]
    alone = flows[0].sender.info().cwnd
    run_for(flows, 0.001)
    early = lab.queues("p0leaf1", "p1leaf1")
    # An overflow cuts the window of whichever sender it hits, so shares wander for milliseconds.
    rates = run_for(flows, 0.05)
    windows = [flow.sender.info().cwnd for flow in flows]
    late = lab.queues("p0leaf1", "p1leaf1") - early
    for flow in flows:
        flow.transfer()

    fairness = sum(rates) ** 2 / len(rates) / sum(rate ** 2 for rate in rates)
    note(f"{sum(rates):.1f} Gb/s in virtual time, Jain index {fairness:.3f}")
    assert sum(rates) > 0.8 * LINE_RATE and fairness > 0.97, rates
    assert windows[0] < alone, (windows, alone)
    counters = [counted() for counted in counts]
    if trimming:
        assert early["trimmed"] > 0 and early["data_drops"] == 0, early
        assert late["trimmed"] < 0.1 * late["packets"], late
        assert sum(host["rx-nacks"] for host in counters) > 0
        assert not any(host["paths-retired"] for host in counters), counters
    else:
        assert early["trimmed"] == 0 and early["data_drops"] > 0, early
        for host, flow in zip(senders, flows):
            wait_for(lambda: all(path["state"] != "assumed-bad"
                                 for path in host.paths(flow.receiver.address)))


def packets_by_spine(lab, flow):
    paths = sorted(lab.h0.paths(flow.receiver.address), key=lambda path: path["sid"])
    return [path["packets"] for path in paths if path["plane"] == 0]


def marks_steer_round_a_busy_link(lab):
    lab.fail("link p0leaf0 p0spine0", "--rate 5gbit")
    flow = flow_between(lab.h0, lab.h1)
    counts = lab.h0.count(), lab.h1.count()
    flow.run(2 * MIB)
    before = packets_by_spine(lab, flow)
    flow.transfer(6 * MIB)
    busy, free = [now - then for now, then in zip(packets_by_spine(lab, flow), before)]
    note(f"{busy} packets took the busy link, and {free} the free one")
    sender, receiver = [counted() for counted in counts]
    assert receiver["rx-congested"] > 0 and sender["paths-skipped"] > 0, (sender, receiver)
    assert 0 < busy < 0.7 * free, (busy, free)


def profile_limits_the_window(lab):
    for host in lab.h0, lab.h1:
        host.mrc("cc add 7 max-cwnd 32k")
        defer(host.mrc, "cc del 7")
    rates = {}
    for profile in 0, 7:
        flow = flow_between(lab.h0, lab.h1, cc_profile=profile)
        flow.run(MIB)
        rates[profile], = run_for([flow], 0.0005)
        flow.transfer()
    assert flow.sender.info().cwnd <= 32 * KIB
    assert rates[0] > 0.9 * LINE_RATE and rates[7] < rates[0] / 3, rates


def main():
    with scope():
        lab = Lab(planes=2, hosts=6, shape=SHAPE)
        check("incast: trims are NACKed, windows shrink and no path is blamed", incast, lab, True)
        check("ECN steers packets round a busy link", marks_steer_round_a_busy_link, lab)
        check("a congestion profile limits the window", profile_limits_the_window, lab)
    with scope():
        check("incast without trimming: nothing fails, and all paths return", incast,
              Lab("--no-trim", planes=2, hosts=6, shape=SHAPE), False)


run(main, skip=UNLESS_VIRTUAL_TIME)
