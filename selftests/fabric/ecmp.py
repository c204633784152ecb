#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1
"""Fabrics without SRv6: cables and plain switches, and EVs that are structured or listed."""

import collections

from mrctest.capture import Capture, writes_in
from mrctest.flows import KIB, StreamFlow
from mrctest.lab import Lab
from mrctest.tap import VIRTUAL_TIME, check, run
from mrctest.trains import NEVER, set_trains


def arrivals(lab, flow):
    capture = Capture(lab.h1, 1000)
    flow.transfer(1024 * KIB)
    return writes_in(capture.stop(), outgoing=False)


def every_port_is_used(options, planes):
    """Each host has only a device, its planes and an address."""
    lab = Lab(options, planes)
    flow = StreamFlow(lab.h0, lab.h1, addresses=(lab.h0.address, lab.h1.address))
    flow.transfer(256 * KIB)
    writes = arrivals(lab, flow)
    ports = collections.Counter(write.plane for write in writes)
    assert len(ports) == planes, ports
    # An emulated guest pauses, and a plane whose answers are late is then rightly given less.
    if VIRTUAL_TIME:
        assert min(ports.values()) > 0.8 * len(writes) / planes, ports
    assert not any(write.sid for write in writes)
    assert len({write.ev & 0xFFFF for write in writes}) >= 100

    lab.fail("port h1 0")
    flow.transfer(256 * KIB)
    flow.close()


def evs_of(profile):
    lab = Lab("--direct", 2)
    lab.h0.mrc(f"profile replace 0 {profile}")
    return {(write.plane, write.ev) for write in arrivals(lab, StreamFlow(lab.h0, lab.h1))}


def structured_evs():
    evs = evs_of("type structured entropy 0xc000 field uplink offset 0 width 4 count 3 "
                 "field uplink offset 24 width 8 base 16 count 2")
    assert evs == {(plane, first << 28 | 0xC000 | second)
                   for plane in range(2) for first in range(3) for second in (16, 17)}, evs


def explicit_evs():
    listed = {(0, 0x1C001), (0, 0x2C002), (1, 0x3C003)}
    assert evs_of("type ecmp " + " ".join(f"entry plane {plane} entropy {ev}"
                                          for plane, ev in listed)) == listed


def main():
    # An emulated processor is always the limit, and would send trains, each with one EV.
    set_trains(NEVER)
    for name, options, planes in (("cables", "--direct", 2),
                                  ("a bridge for each plane", "--bridge each", 3),
                                  ("one shared bridge", "--bridge shared", 8)):
        for version, option in ("IPv6", ""), ("IPv4", "--ipv4"):
            check(f"{version} over {name}: all {planes} ports carry data, and one can die",
                  every_port_is_used, f"{options} {option}", planes)
    check("structured EVs take each value of their fields", structured_evs)
    check("an explicit list is used as it is", explicit_evs)


run(main)
