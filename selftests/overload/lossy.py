#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""Loss that every path shares, a path that passes only probes, and what probing costs."""

import time

from mrctest.crowd import Crowd, make_room, mrc_pair, one_way_time
from mrctest.flows import KIB, MIB
from mrctest.lab import Lab, sh
from mrctest.sockets import connect_streams
from mrctest.tap import UNLESS_VIRTUAL_TIME, check, note, run

SHAPE = "--rate 25gbit --delay 2us"


def shared_loss(percent, least):
    lab = Lab(planes=4, shape=SHAPE)
    crowd = Crowd([mrc_pair(lab.h0, lab.h1)])
    crowd.run(0.0005)
    full, = crowd.run(0.0005)
    lab.fail("all", f"--loss {percent}%")
    rate, = crowd.run(0.01)
    note(f"{rate / full:.1%} of the rate")
    assert rate >= least * full
    assert lab.h0.counters()["paths-retired"] == 0


def timeouts_enter_no_sample():
    lab = Lab(planes=4, shape=SHAPE)
    pair = mrc_pair(lab.h0, lab.h1)
    lab.fail("all", "--loss 40%")
    times, round_trips = zip(*((one_way_time(pair, 32000), pair[0].info().srtt_ns / 1000)
                               for _ in range(500)))
    note(f"srtt at most {max(round_trips):.0f} us; a message at most {max(times) * 1e3:.1f} ms")
    assert max(round_trips) < 50 and max(times) < 1


def path_passes_only_probes():
    lab = Lab(planes=4, shape="--rate 500mbit --delay 5us")
    sh("ip netns exec p1spine1 nft -f -", ["table netdev f { chain c {", "type filter hook egress "
       "device leaf1 priority 0; ip6 dscp { 10, 12 } drop; }; }"])
    Crowd([mrc_pair(lab.h0, lab.h1)]).run(0.2)
    counters = lab.h0.counters()
    note(f"{counters['retransmits']} resends, {counters['tx-ev-probes']} probes")
    assert (counters["paths-retired"], counters["paths-revived"]) == (1, 0), counters


def both_ends_reply_by_a_dead_spine():
    """With two spines, that is so for one pair in four."""
    lab = Lab(planes=1, shape=SHAPE)
    crowd = Crowd([connect_streams(lab.h0, lab.h1) for _ in range(24)])
    crowd.transfer(64 * KIB)
    lab.fail("switch p0spine0")
    assert crowd.transfer(64 * KIB) < 0.02


def light_traffic_draws_few_probes():
    lab = Lab("--spines 8", shape=SHAPE)
    pair = mrc_pair(lab.h0, lab.h1)
    for plane in range(8):
        lab.fail(f"switch p{plane}spine0")
    Crowd([pair]).transfer(4 * MIB)
    time.sleep(1)
    counted = lab.h0.count()
    for _ in range(100):
        one_way_time(pair)
        time.sleep(0.01)
    counters = counted()
    note(f"{counters['tx-ev-probes']} probes a second")
    assert 0 < counters["tx-ev-probes"] <= 2 * counters["tx-writes"]


def main():
    make_room()
    for percent, least in (10, 0.75), (20, 0.5):
        check(f"{percent}% loss on every path leaves {least:.0%} of the rate",
              shared_loss, percent, least)
    check("at 40% loss our own timeouts enter no round trip", timeouts_enter_no_sample)
    check("a path that drops data and passes probes stays out", path_passes_only_probes)
    check("on one plane, both ends find a way for their replies", both_ends_reply_by_a_dead_spine)
    check("dead spines cost a quiet peer few probes", light_traffic_draws_few_probes)


run(main, skip=UNLESS_VIRTUAL_TIME)
