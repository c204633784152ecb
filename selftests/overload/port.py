#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""A host's own port: many peers share it, and its qdisc may be short or may reorder."""

import contextlib
import time

from mrctest.crowd import PAYLOAD_SHARE, Crowd, make_room, mrc_pair, tcp_pair
from mrctest.flows import KIB, MIB
from mrctest.lab import Lab, sh
from mrctest.sockets import connect_streams
from mrctest.tap import UNLESS_VIRTUAL_TIME, check, note, run, scope

QDISCS = "pfifo limit 4", "pfifo limit 32", "fq", "fq flow_limit 2", "fq_codel"


def assert_none_retired(hosts):
    for counters in (host.counters() for host in hosts):
        assert counters["paths-retired"] == counters["planes-retired"] == 0, counters


def fan_out():
    lab = Lab("--bridge each", planes=1, hosts=33, shape="--rate 10gbit --delay 10us")
    crowd = Crowd([mrc_pair(lab.h0, host) for host in lab.hosts[1:]])
    ratio = crowd.transfer(2 * MIB) / (32 * 2 * MIB * 8 / (10e9 * PAYLOAD_SHARE["ecmp"]))
    note(f"{ratio:.3f} times the link's time")
    assert ratio <= 1.1
    assert lab.h0.counters()["retransmits"] == 0
    assert_none_retired([lab.h0])


def all_to_all():
    lab = Lab("--bridge each", planes=2, hosts=16, shape="--rate 25gbit --delay 2us")
    crowd = Crowd([mrc_pair(one, other) for one in lab.hosts for other in lab.hosts
                   if one is not other])
    ratio = crowd.transfer(512 * KIB) / (15 * 512 * KIB * 8 / (50e9 * PAYLOAD_SHARE["ecmp"]))
    note(f"{ratio:.3f} times the links' time")
    assert ratio <= 1.5
    assert_none_retired(lab.hosts)


def turns_are_equal():
    """At this rate a turn is two packets, and the port has room for three at a time."""
    lab = Lab("--bridge each", planes=1, hosts=7, shape="--rate 7gbit --delay 10us")
    lab.h0.tc("qdisc replace dev {} root tbf rate 7gbit burst 8k limit 1m")
    rates = Crowd([mrc_pair(lab.h0, host) for host in lab.hosts[1:]]).run(0.01)
    assert min(rates) > 0.9 * max(rates), rates


def slow_peer_spares_another():
    lab = Lab("--bridge each", planes=1, hosts=3, shape="--rate 10gbit --delay 10us")
    lab.h0.tc("qdisc replace dev {} root tbf rate 10gbit burst 16k limit 1m")
    sh("tc -n p0leaf0 qdisc change dev host1 root trim rate 500mbit limit 1m")
    slow, other = Crowd([mrc_pair(lab.h0, host) for host in lab.hosts[1:]]).run(0.01)
    note(f"{slow:.2f} and {other:.2f} Gb/s")
    assert slow > 0.4 and other > 8


def shaped_peer_spares_another(rate):
    lab = Lab("--bridge each", planes=1, hosts=3, shape="--rate 10gbit --delay 10us")
    lab.h0.tc("qdisc replace dev {} root handle 1: htb default 1",
              "class add dev {} classid 1:1 htb rate 10gbit burst 16k cburst 16k quantum 9000",
              f"class add dev {{}} classid 1:2 htb rate {rate}mbit quantum 9000",
              "filter add dev {} protocol ipv6 u32 "
              f"match ip6 dst {lab.h1.address}/128 flowid 1:2")
    crowd = Crowd([mrc_pair(lab.h0, host) for host in lab.hosts[1:]])
    crowd.run(0.01)
    shaped, other = crowd.run(0.02)
    note(f"{shaped:.2f} and {other:.2f} Gb/s")
    assert 0.8 < shaped * 1000 / rate < 1.1 and other > 8


def short_messages_starve_nobody():
    """They go ahead of other peers, and here there are enough of them to fill the port."""
    lab = Lab("--bridge each", planes=1, hosts=3, shape="--rate 1gbit --delay 10us")
    bulk = Crowd([mrc_pair(lab.h0, lab.h1)])
    pairs = [mrc_pair(lab.h0, lab.hosts[2]) for _ in range(32)]
    start = time.monotonic()
    while time.monotonic() < start + 0.05:
        for near, far in pairs:
            with contextlib.suppress(BlockingIOError):
                near.send(bytes(4 * KIB))
                far.recv(MIB)
        bulk.run(0.001)
    rate = bulk.delivered[0] * 8e-9 / (time.monotonic() - start)
    note(f"the bulk stream gets {rate:.2f} Gb/s")
    assert rate > 0.1


def waiting_for_a_turn_is_no_timeout(peers):
    """A round of 24 peers takes 80 ms."""
    lab = Lab("--bridge each", planes=1, shape="--rate 10mbit --delay 10us")
    pairs = [connect_streams(lab.h0, lab.h1, timeout=100) for _ in range(peers)]
    Crowd(pairs).transfer(64 * KIB)
    counters = lab.h0.counters()
    assert counters["qps-failed"] == counters["retransmits"] == 0, counters


def filter_spares_other_peers():
    lab = Lab("--bridge each", planes=1, hosts=3, shape="--rate 10gbit --delay 10us")
    crowd = Crowd([mrc_pair(lab.h0, host) for host in lab.hosts[1:]])
    lab.h0.tc("qdisc add dev {} clsact", "filter add dev {} egress protocol ipv6 u32 "
              f"match ip6 dst {lab.h1.address}/128 action drop")
    filtered, other = crowd.run(0.01)
    note(f"the other peer gets {other:.1f} Gb/s")
    assert filtered == 0 and other > 8


def own_qdisc(lab, qdisc):
    """A token bucket stands for the port."""
    lab.h0.tc("qdisc replace dev {} root handle 1: tbf rate 10gbit burst 16k limit 1m",
              "qdisc replace dev {} parent 1: " + qdisc)
    times = {}
    for connect in mrc_pair, tcp_pair:
        with scope():
            times[connect] = Crowd([connect(lab.h0, host) for host in lab.hosts[1:]]).transfer(MIB)
    ratio = times[tcp_pair] / times[mrc_pair]
    note(f"{ratio:.3f} times TCP's rate")
    assert ratio >= 0.97
    assert not any(path["losses"] for path in lab.h0.mrc("ev show"))
    assert_none_retired([lab.h0])


def main():
    make_room()
    check("2 MiB to each of 32 peers takes the link's time", fan_out)
    check("an all-to-all among 16 does not collapse", all_to_all)
    check("peers get equal turns", turns_are_equal)
    check("a peer behind a slow link does not slow another", slow_peer_spares_another)
    for rate in 50, 500:
        check(f"a class of {rate} Mb/s for one peer does not slow another",
              shaped_peer_spares_another, rate)
    check("short messages to one peer do not starve another", short_messages_starve_nobody)
    for peers in 24, 48:
        check(f"waiting for a turn at a slow port, among {peers} peers, is no timeout",
              waiting_for_a_turn_is_no_timeout, peers)
    check("a filter that drops all to one peer does not slow another", filter_spares_other_peers)
    lab = Lab("--bridge each", planes=1, hosts=9, shape="--rate 10gbit --delay 10us")
    for qdisc in QDISCS:
        check(f"{qdisc} on our own port costs no rate, and blames no path", own_qdisc, lab, qdisc)


run(main, skip=UNLESS_VIRTUAL_TIME)
