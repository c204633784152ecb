#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""Many hosts send to one, through a switch that trims or drops."""

from mrctest.crowd import PAYLOAD_SHARE, Crowd, jain_index, make_room, mrc_pair
from mrctest.lab import Lab
from mrctest.tap import UNLESS_VIRTUAL_TIME, check, note, run

SHAPE = "--rate 25gbit --delay 2us"
PLANE_GBPS = 25 * PAYLOAD_SHARE["ecmp"]


def resent_and_sent(pairs):
    infos = [near.info() for near, _ in pairs]
    return sum(info.retransmits for info in infos), sum(sum(info.plane_packets) for info in infos)


def incast(senders, planes, options, most_resent):
    lab = Lab(f"--bridge each {options}", planes=planes, hosts=senders + 1, shape=SHAPE)
    pairs = [mrc_pair(host, lab.h0) for host in lab.hosts[1:]]
    crowd = Crowd(pairs)
    crowd.run(0.008)
    rates = crowd.run(0.016 / planes)
    resent, sent = resent_and_sent(pairs)
    share, fairness = sum(rates) / planes / PLANE_GBPS, jain_index(rates)
    note(f"{share:.1%} of the rate, Jain index {fairness:.3f}, {resent / sent:.1%} resent")
    assert share >= 0.9 and fairness >= 0.95 and resent / sent < most_resent, sorted(rates)
    assert not any(host.counters()["paths-retired"] for host in lab.hosts)


def main():
    make_room()
    check("63 to 1 with no trimming fills the link fairly", incast, 63, 1, "--no-trim", 0.4)
    check("31 to 1 with trimming is fair, and resends little", incast, 31, 2, "", 0.1)


run(main, skip=UNLESS_VIRTUAL_TIME)
