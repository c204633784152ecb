#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1
"""Planes: joining a device, finding the peer's ports, ordinary IP, and changes under load."""

import errno
import ipaddress
import socket

from mrctest import manual
from mrctest.flows import FLOWS, KIB, StreamFlow, pattern
from mrctest.genl import refused
from mrctest.lab import sh
from mrctest.libc import inside
from mrctest.node import Node, back_to_back
from mrctest.tap import PATIENCE, check, raises, run, wait_for


def flow_between(near, far, kind=StreamFlow):
    return kind(near, far, addresses=(near.address, far.address))


def tcp_carries(near, far, address):
    with inside(far.name):
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, 0), family=family)
    with inside(near.name):
        client = socket.create_connection(listener.getsockname()[:2], PATIENCE)
    with listener, client, listener.accept()[0] as server:
        for offset in range(0, 256 * KIB, 32 * KIB):
            client.sendall(pattern(offset, 32 * KIB))
            assert server.recv(32 * KIB, socket.MSG_WAITALL) == pattern(offset, 32 * KIB)


def ordinary_ip():
    near, far = back_to_back()
    for node in near, far:
        sh(f"ip netns exec {node.name} sysctl -w net.ipv4.conf.all.rp_filter=1")
    for address in "fd00::2", "10.0.0.2":
        near.ping(address, "-M do -s 4304")
        tcp_carries(near, far, address)
    assert far.nl.counters()["rx-ip"] > 2 * 256 * KIB // 4352


def two_server_guide():
    guide = manual.commands("two-servers", "Set up")
    near, far = Node("a"), Node("b")
    near.cable(far, {"eth1": "eth1", "eth2": "eth2"})
    for node, host, address in (near, "h0", "fd00::1"), (far, "h1", "fd00::2"):
        node.ip(*(step.text.removeprefix("ip ") for step in guide if step.host in ("", host)))
        node.address = ipaddress.ip_address(address)

    flow = flow_between(near, far)
    flow.transfer(256 * KIB)
    assert all(flow.plane_packets()[:2])


def unfit_interfaces_are_refused():
    node = Node("a", "fd00::1/64")
    node.ip("link add bond0 type bond", "link add br0 type bridge", "link add mrc1 type mrc",
            "link add bonded master bond0 type dummy", "link add bridged master br0 type dummy",
            "link add taken master mrc1 type dummy", "link add small mtu 1000 type dummy",
            *(f"link add eth{n} type dummy" for n in range(9)))
    for link, why in (("bonded", "belongs to a bond"), ("bridged", "belongs to a bridge"),
                      ("taken", "already a plane"), ("small", "MTU of at least 1280"),
                      ("lo", "Ethernet"), ("mrc0", "Ethernet"), ("br0", None), ("bond0", None)):
        if why:
            refused(why, node.add_planes, link)
        else:
            node.add_planes(link)
    node.add_planes(*(f"eth{n}" for n in range(6)))
    refused("at most 8 planes", node.add_planes, "eth6")


def master_makes_a_plane():
    node = Node("a", "fd00::1/64")
    node.ip("link add eth0 mtu 9000 master mrc0 type dummy")
    assert [plane["link_name"] for plane in node.nl.dump("plane-get")] == ["eth0"]
    node.ip("link set eth0 nomaster")
    assert not node.nl.dump("plane-get")


def mtu_follows_the_planes():
    node = Node("a", "fd00::1/64")

    def mtu_after(*lines):
        node.ip(*lines)
        return node.show("link show mrc0")[0]["mtu"]

    assert mtu_after("link add eth0 mtu 9000 master mrc0 type dummy") == 9000
    assert mtu_after("link add eth1 mtu 4352 master mrc0 type dummy") == 4352
    node.nl.do("ev-profile-set", id=1, type="srv6", sid="5f00:0:1::")
    assert mtu_after() == 4352 - 64
    assert mtu_after("link set eth1 mtu 600") == 1280
    assert mtu_after("link delete eth1") == 9000 - 64
    assert mtu_after("link set mrc0 mtu 2000", "link set eth0 mtu 8000") == 2000
    assert node.nl.do("dev-get")["address"] == ["fd00::1"]


def plane_keeps_its_own_traffic():
    near, far = back_to_back(1)
    for node, n in (near, 1), (far, 2):
        node.ip(f"address add 192.0.2.{n}/24 dev eth0", f"address add fd01::{n}/64 dev eth0 nodad")
    near.ping("192.0.2.2")
    near.ping("fd01::2")
    assert far.nl.do("plane-get", index=0)["rx_packets"] == 0


def ports_reached(near, address):
    """The MAC address that each of our planes has found for the peer."""
    probes = [{"plane": plane, "peer": address} for plane in range(len(near.planes))]
    results = near.nl.probe(*probes)
    assert not any(result["error"] for result in results), results
    return [near.show(f"neighbour show {address} dev {link}")[0]["lladdr"] for link in near.planes]


def crossed_cables():
    near, far = Node("a", "fd00::1/64", "10.0.0.1/24"), Node("b", "fd00::2/64", "10.0.0.2/24")
    near.cable(far, {"eth0": "eth1", "eth1": "eth0"})
    for node in near, far:
        node.add_planes("eth0", "eth1")
    for address in "fd00::2", "10.0.0.2":
        assert ports_reached(near, address) == [far.mac("eth1"), far.mac("eth0")]


def on_one_switch(*plane_counts):
    switch = Node("switch")
    switch.ip("link add br0 up type bridge")
    nodes = []
    for n, planes in enumerate(plane_counts, 1):
        node = Node(f"n{n}", f"fd00::{n}/64", f"10.0.0.{n}/24")
        node.cable(switch, {f"eth{plane}": f"n{n}p{plane}" for plane in range(planes)})
        switch.ip(*(f"link set n{n}p{plane} master br0" for plane in range(planes)))
        node.add_planes(*(f"eth{plane}" for plane in range(planes)))
        nodes.append(node)
    return nodes


def shared_switch_with_uneven_hosts():
    four, two, other = on_one_switch(4, 2, 4)
    for prefix in "fd00::", "10.0.0.":
        assert ports_reached(four, prefix + "2") == [two.mac("eth0"), two.mac("eth1")] * 2
        ports = ports_reached(two, prefix + "1")
        assert ports == [four.mac("eth0"), four.mac("eth1")]

        # The second host overhears the first asking for the third.
        sh("ip netns exec n2 sysctl -w net.ipv4.neigh.eth0.locktime=0")
        ports_reached(four, prefix + "3")
        assert ports_reached(two, prefix + "1") == ports


def returning_port_is_preferred_again():
    near, far = on_one_switch(2, 2)
    far.ip("link set eth1 down")
    for address in "fd00::2", "10.0.0.2":
        assert ports_reached(near, address) == [far.mac("eth0")] * 2
    far.ip("link set eth1 up")
    for address in "fd00::2", "10.0.0.2":
        wait_for(lambda: ports_reached(near, address) == [far.mac("eth0"), far.mac("eth1")], 0.1)


def through_a_router():
    router = Node("router")
    sh("ip netns exec router sysctl -w net.ipv6.conf.all.forwarding=1 net.ipv4.ip_forward=1")
    nodes = []
    for n, gateway in (1, "fd01:1::ff"), (2, "10.1.2.254"):
        node = Node(f"n{n}", f"fd01:{n}::1/16", f"10.1.{n}.1/16")
        node.cable(router, {"eth0": f"port{n}"})
        router.ip(f"address add fd01:{n}::ff/64 dev port{n} nodad",
                  f"address add 10.1.{n}.254/24 dev port{n}")
        node.add_planes("eth0", gateway=gateway)
        wait_for(lambda: node.nl.do("plane-get", index=0)["resolved"], 0.1)
        nodes.append(node)
    for address in "10.1.2.1", "10.1.2.1", "fd01:2::1":
        nodes[0].ping(address)
    flow_between(*nodes).transfer(64 * KIB)


def own_address(kind):
    node = Node("a", "fd00::1/64")
    flow_between(node, node, kind).transfer(512 * KIB)


def carries_on_plane(flow, plane):
    before = flow.plane_packets()
    flow.run_until(lambda: flow.plane_packets(before)[plane] > 16)


def plane_changes_under_load():
    near, far = back_to_back(3)
    elsewhere = Node("elsewhere")
    flow = flow_between(near, far)

    def rejoin(*nodes):
        for node in nodes:
            node.ip("link set eth1 up master mrc0")

    for fault, mend in (
            (lambda: near.nl.do("plane-del", index=1), lambda: rejoin(near)),
            (lambda: near.ip("link delete eth1"),
             lambda: (near.cable(far, {"eth1": "eth1"}), rejoin(near, far))),
            (lambda: far.ip("link set eth1 netns elsewhere"),
             lambda: (elsewhere.ip("link set eth1 netns b"), rejoin(far))),
            (lambda: near.ip("link set eth1 mtu 600"), lambda: near.ip("link set eth1 mtu 4352")),
            (lambda: far.ip("link set eth1 down address 02:00:00:00:00:01"), lambda: rejoin(far))):
        carries_on_plane(flow, 1)
        fault()
        flow.run(256 * KIB)
        mend()
    carries_on_plane(flow, 1)
    flow.transfer()


def device_goes_under_load(kind):
    near, far = back_to_back()
    flow = flow_between(near, far, kind)
    flow.run(256 * KIB)
    near.nl.do("probe", probe=[{"plane": 0, "peer": "fd00::9"}], timeout_us=10000000)

    near.ip("link delete mrc0")
    assert near.nl.event()[1]["result"] == [{"error": errno.ENODEV}]
    assert "master" not in near.show("link show eth0")[0]
    with raises(errno.ENODEV, errno.ENETDOWN, errno.ENETUNREACH):
        flow.run(64 * 1024 * KIB)


def namespace_goes_under_load():
    near, far = back_to_back()
    with inside(near.name):
        sender = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
    far.nl.do("probe", probe=[{"plane": 0, "peer": "fd00::9"}], timeout_us=10000000)
    far.nl.socket.close()
    far.delete()
    with sender:
        wait_for(lambda: sender.sendto(bytes(1000), ("fd00::2", 9)) and
                 not near.nl.dump("plane-get"))


def main():
    check("ping and TCP work over the device, with a strict reverse path filter", ordinary_ip)
    check("the guide for two servers works with stock iproute2", two_server_guide)
    check("an unfit interface is refused with the reason", unfit_interfaces_are_refused)
    check("setting an interface's master makes it a plane", master_makes_a_plane)
    check("the device's MTU follows its planes and profiles", mtu_follows_the_planes)
    check("a plane keeps its own addresses and traffic", plane_keeps_its_own_traffic)
    check("crossed cables work", crossed_cables)
    check("on one switch, planes spread over the peer's ports", shared_switch_with_uneven_hosts)
    check("a port that returns to the switch is used again", returning_port_is_preferred_again)
    check("a stock router serves as a gateway of either version", through_a_router)
    check("under load a plane is removed, deleted, moved, shrunk and readdressed, and returns",
          plane_changes_under_load)
    for kind in FLOWS:
        check(f"{kind.name}: a host with no planes reaches itself", own_address, kind)
        check(f"{kind.name}: deleting the device under load gives an error",
              device_goes_under_load, kind)
    check("a namespace goes with packets and probes in flight", namespace_goes_under_load)


run(main)
