#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""Delay with no ECN mark and no loss: our own queue, another's, a longer route, or noise."""

import socket
import statistics

from mrctest.crowd import PAYLOAD_SHARE, Crowd, jain_index, make_room, mrc_pair, tcp_pair
from mrctest.flows import MIB
from mrctest.lab import Lab, sh
from mrctest.sockets import connect_streams
from mrctest.tap import UNLESS_VIRTUAL_TIME, check, note, run, scope

SHAPE = "--rate 25gbit --delay 2us"
PLANE_GBPS = 25 * PAYLOAD_SHARE["ecmp"]
DEEP = "--bridge each --no-ecn --no-trim --queue 64m"
NOISES = "delay 200us reorder 25%", "delay 200us 150us loss 1%", "delay 100us slot 10us 500us"
DRAWS = 9


def deep_buffer(probes_pass):
    lab = Lab(DEEP, planes=1, hosts=16, shape=SHAPE)
    if not probes_pass:
        sh("tc -n p0leaf0 qdisc replace dev host0 root netem rate 25gbit delay 2us limit 100000")
    pairs = [mrc_pair(host, lab.h0) for host in lab.hosts[1:]]
    crowd = Crowd(pairs)
    crowd.run(0.01)
    before, delays = list(crowd.delivered), []
    for _ in range(20):
        crowd.run(0.001)
        delays += [near.info().srtt_ns / 1000 for near, _ in pairs]
    rates = [(now - then) * 8e-9 / 0.02 for now, then in zip(crowd.delivered, before)]
    base = max(near.info().base_rtt_ns / 1000 for near, _ in pairs)
    note(f"{sum(rates) / PLANE_GBPS:.1%} of the rate, Jain index {jain_index(rates):.3f}; "
         f"base {base:.0f} us, round trip {statistics.median(delays):.0f} us, "
         f"at most {max(delays):.0f}")
    assert sum(rates) >= 0.97 * PLANE_GBPS and base < 25 and max(delays) < 400


def longer_route(added_us):
    lab = Lab("--bridge each", planes=1, shape=SHAPE)
    crowd = Crowd([mrc_pair(lab.h0, lab.h1)])
    crowd.run(0.001)
    lab.fail("all", f"--delay {added_us}us")
    crowd.run(60 * added_us * 1e-6)
    rate, = crowd.run(20 * added_us * 1e-6)
    note(f"{rate / PLANE_GBPS:.1%} of the rate")
    assert rate >= 0.9 * PLANE_GBPS


def beside_tcp():
    """TCP fills a deep buffer, and cuts of our window do not empty it."""
    lab = Lab("--bridge each --no-ecn --no-trim --queue 1m", planes=1, hosts=3, shape=SHAPE)
    theirs = tcp_pair(lab.hosts[2], lab.h0)
    theirs[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")
    crowd = Crowd([mrc_pair(lab.h1, lab.h0), theirs])
    crowd.run(0.02)
    rates = crowd.run(0.03)
    note(f"{rates[0]:.1f} Gb/s beside TCP's {rates[1]:.1f}")
    assert min(rates) > PLANE_GBPS / 10


def noise(lab, netem):
    """A transfer's time depends on the luck of its first packets, and varies fivefold with
    either transport. So means are compared, each over several new peers.
    """
    for host in lab.hosts:
        host.tc("qdisc replace dev {} root netem limit 100000 " + netem)

    def transfer(connect):
        with scope():
            return Crowd([connect(lab.h0, lab.h1)]).transfer(8 * MIB)

    ours, theirs = (statistics.mean(transfer(connect) for _ in range(DRAWS))
                    for connect in (connect_streams, tcp_pair))
    note(f"{ours * 1e3:.1f} ms; TCP {theirs * 1e3:.1f} ms")
    assert ours <= theirs


def main():
    make_room()
    check("in a deep buffer the base round trip stays true, and the delay bounded",
          deep_buffer, True)
    check("and so it does where probes wait in the same queue", deep_buffer, False)
    check("a queue that TCP keeps full starves neither", beside_tcp)
    for added_us in 25, 150:
        check(f"a route that grows by {added_us} us each way is no queue", longer_route, added_us)
    lab = Lab("--direct", planes=4, shape="--rate 10gbit --delay 5us")
    for netem in NOISES:
        check(f"nor is netem's {netem}", noise, lab, netem)


run(main, skip=UNLESS_VIRTUAL_TIME)
