#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""Next hops: ports without IPv6, entries that traffic keeps alive, and peers that never answer."""

import errno
import ipaddress
import socket
import time

from mrctest import manual
from mrctest.flows import FLOWS, KIB, StreamFlow
from mrctest.lab import sh
from mrctest.node import Node, back_to_back
from mrctest.sockets import listening_pair
from mrctest.tap import UNLESS_VIRTUAL_TIME, check, raises, run, wait_for

ADDRESSES = {"IPv6": ("fd00::1", "fd00::2"), "IPv4": ("10.0.0.1", "10.0.0.2")}
# An entry is reachable for 0.5 to 1.5 s, and is probed 1 s later. The probes fail in 0.3 s.
QUICK_TIMERS = {"base_reachable_time_ms": 1000, "delay_first_probe_time": 1, "retrans_time_ms": 100}
SEVERAL_LIFETIMES = 8


def sysctl(node, *settings):
    sh(f"ip netns exec {node.name} sysctl -qw {' '.join(settings)}")


def set_ipv6(node, on, link="eth0"):
    sysctl(node, f"net.ipv6.conf.{link}.disable_ipv6={int(not on)}")


def shorten_timers(node):
    sysctl(node, *(f"net.{version}.neigh.{link}.{name}={value}" for version in ("ipv4", "ipv6")
                   for link in node.planes for name, value in QUICK_TIMERS.items()))


def flow_between(near, far, kind=StreamFlow, addresses=None):
    addresses = addresses or (near.address, far.address)
    return kind(near, far, addresses=tuple(map(ipaddress.ip_address, addresses)))


def resolves_afresh(near, far):
    for node in near, far:
        node.ip("neighbour flush all")
    flow_between(near, far).transfer(64 * KIB)


def states_during(transfer, node, hop):
    """Every state that the node's entries for the next hop are seen in."""
    states, end = set(), time.monotonic() + SEVERAL_LIFETIMES
    while time.monotonic() < end:
        transfer()
        states.update(entry["state"][0] for entry in node.show(f"neighbour show {hop}"))
        time.sleep(0.07)
    return states


def filtered_pair(ipv6):
    """A macvlan takes only the multicast groups that it has joined, as a NIC does."""
    near, far = Node("a", "fd00::1/64"), Node("b", "fd00::2/64")
    near.cable(far, {"low": "low"})
    for node in near, far:
        node.ip("link add eth0 link low type macvlan")
        set_ipv6(node, ipv6)
        node.ip("link set eth0 up")
        node.add_planes("eth0")
    return near, far


def ipv6_goes_off_and_on():
    nodes = filtered_pair(ipv6=True)
    for on in False, True, False:
        for node in nodes:
            set_ipv6(node, on)
        resolves_afresh(*nodes)


def ipv6_was_never_on():
    near, far = filtered_pair(ipv6=False)
    resolves_afresh(near, far)
    far.ip("link set eth0 down", "link set eth0 up")
    resolves_afresh(near, far)

    far.ip("address add fd00::77/64 dev mrc0 nodad")
    near.ping("fd00::77")
    far.ip("link set eth0 nomaster")
    assert "33:33:ff:00:00" not in far.ip("maddress show dev eth0")


def switch_snoops():
    """The switch forwards a group only to the ports that have reported it in the last 3 s."""
    switch = Node("switch")
    switch.ip("link add br0 type bridge mcast_snooping 1 mcast_querier 1 mcast_query_interval 100 "
              "mcast_startup_query_interval 100 mcast_query_response_interval 50 "
              "mcast_membership_interval 300", "address add fe80::ff/64 dev br0 nodad",
              "link set br0 up")
    nodes = Node("a", "fd00::1/64"), Node("b", "fd00::2/64")
    for node in nodes:
        node.cable(switch, {"eth0": f"to-{node.name}"})
        switch.ip(f"link set to-{node.name} master br0")
        set_ipv6(node, False)
        node.add_planes("eth0")
    time.sleep(10)
    assert "ff02::1:ff00:2" in sh("bridge -n switch mdb show")
    resolves_afresh(*nodes)


def through_a_router():
    router, nodes = Node("router"), []
    sysctl(router, "net.ipv6.conf.all.forwarding=1")
    for n in 1, 2:
        node = Node(f"n{n}", f"fd01:{n}::1/16")
        node.cable(router, {"eth0": f"port{n}"})
        router.ip(f"address add fd01:{n}::ff/64 dev port{n} nodad")
        node.add_planes("eth0", gateway=f"fd01:{n}::ff")
        shorten_timers(node)
        nodes.append(node)
    # The router can solicit only once its own link-local addresses are checked.
    wait_for(lambda: "tentative" not in router.ip("address show"), 0.1)
    return router, *nodes


def gateway_without_ipv6():
    router, near, far = through_a_router()
    for node in near, far:
        set_ipv6(node, False)
    resolves_afresh(near, far)

    # Nothing acknowledges a ping, so the entry has to be probed.
    states = states_during(lambda: near.ping(far.address), near, "fd01:1::ff")
    assert "DELAY" in states and states <= {"REACHABLE", "DELAY", "PROBE"}, states

    router.ip("link set port1 address 02:00:00:00:00:99")
    flow = flow_between(far, near)
    flow.transfer(64 * KIB)
    assert near.show("neighbour show fd01:1::ff")[0]["lladdr"] == "02:00:00:00:00:99"


def is_confirmed(flow, node, hop):
    flow.transfer(256 * KIB)
    states = states_during(lambda: flow.transfer(64 * KIB), node, hop)
    assert states == {"REACHABLE"}, states


def peer_is_confirmed(kind, addresses):
    near, far = back_to_back()
    shorten_timers(near)
    is_confirmed(flow_between(near, far, kind, addresses), near, addresses[1])


def gateway_is_confirmed():
    _, near, far = through_a_router()
    flow = flow_between(near, far)
    # The entry has the reachable time that it was made with.
    near.ip("neighbour flush all")
    is_confirmed(flow, near, "fd01:1::ff")


def dead_plane_is_not_confirmed():
    near, far = back_to_back()
    shorten_timers(near)
    flow = flow_between(near, far)
    flow.transfer(256 * KIB)
    far.ip("link set eth1 nomaster")
    assert states_during(lambda: flow.transfer(64 * KIB), near, "fd00::2 dev eth0") == {"REACHABLE"}
    assert near.show("neighbour show fd00::2 dev eth1")[0]["state"] in (["FAILED"], ["INCOMPLETE"])


def peer_never_answers(addresses):
    near, far = Node("a", "fd00::1/64", "10.0.0.1/24"), Node("b", "fd00::2/64", "10.0.0.2/24")
    near.cable(far, {"eth1": "eth1", "eth2": "eth2"})
    for n in 1, 2:
        far.ip(f"link set eth{n} address 02:00:00:00:0{n}:02")
        sh("tc -n b -batch -", [
            f"qdisc add dev eth{n} clsact",
            f"filter add dev eth{n} egress protocol arp flower arp_op reply action drop",
            f"filter add dev eth{n} egress protocol ipv6 flower ip_proto icmpv6 type 136 "
            "action drop"])
    for node in near, far:
        node.add_planes("eth1", "eth2")

    sock, listener = listening_pair(near, far, socket.SOCK_STREAM, timeout=200,
                                    addresses=tuple(map(ipaddress.ip_address, addresses)))
    sock.start_connect(listener)
    with raises(errno.ETIMEDOUT):
        sock.finish_connect()
    dropped = near.nl.counters()["drop-no-neighbour"]
    assert 0 < dropped == sum(plane["tx_dropped"] for plane in near.nl.dump("plane-get"))

    near.ip(*(step.text.removeprefix("ip ").replace("fd00::2", addresses[1])
              for step in manual.commands("fabric", "Next hops")))
    flow = flow_between(near, far, addresses=addresses)
    flow.run_until(lambda: all(flow.plane_packets()[:2]) and flow.delivered)
    flow.transfer(256 * KIB)


def main():
    check("a plane works while disable_ipv6 is set and cleared", ipv6_goes_off_and_on)
    check("a port that never had IPv6 joins, flaps, gets an address and leaves", ipv6_was_never_on)
    check("ports without IPv6 are found through a switch that snoops MLD", switch_snoops)
    check("a port without IPv6 finds, probes and follows its IPv6 gateway", gateway_without_ipv6,
          skip=UNLESS_VIRTUAL_TIME)
    for kind, (version, addresses) in zip(FLOWS, ADDRESSES.items()):
        check(f"{kind.name}, {version}: acknowledged data keeps the peer reachable",
              peer_is_confirmed, kind, addresses, skip=UNLESS_VIRTUAL_TIME)
    check("acknowledged data keeps a gateway reachable", gateway_is_confirmed,
          skip=UNLESS_VIRTUAL_TIME)
    check("data on one plane does not confirm another's next hop", dead_plane_is_not_confirmed,
          skip=UNLESS_VIRTUAL_TIME)
    for version, addresses in ADDRESSES.items():
        check(f"{version}: a peer that never answers is counted, and reached by a static entry",
              peer_never_answers, addresses)


run(main)
