#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: debug stock 6.1 latest timed
"""Each event of a plane's link, for each kind of link, with a transfer on a veth plane between.

Newer kernels hold the instance lock of a dummy around its notifiers, as they do for mlx5, bnxt and
gve. They also hold it while the devices that are stacked on the dummy pass the event on.
"""

import os

from mrctest.flows import FLOWS, KIB
from mrctest.lab import sh
from mrctest.node import Node, back_to_back
from mrctest.tap import check, defer, run, wait_for

# How to make the link "port" on the dummy "low".
STACKS = {"a dummy": [],
          "a VLAN on a dummy": ["link set low up", "link add port link low up type vlan id 7"],
          "a macvlan on a dummy": ["link set low up", "link add port link low up type macvlan"],
          "a bridge of a dummy": ["link add port up type bridge", "link set low master port"],
          "a bond of a dummy": ["link add port up type bond miimon 10", "link set low master port"]}


def plane(node):
    return node.nl.do("plane-get", index=1)


def remove(node, *links):
    present = {link["ifname"] for link in node.show("link show")}
    node.ip(*(f"link delete {link}" for link in links if link in present))


def events_are_followed(near, flows, stack):
    port = "port" if stack else "low"
    defer(remove, near, "renamed", "port", "low")
    near.ip("link add low mtu 4352 type dummy", *stack, f"link set {port} master mrc0")
    # A NIC loses its carrier as it goes down. A dummy does not, and nor would a macvlan on it.
    for command, carrier in (("low up", 1), ("low carrier off", 0), ("low down", 0), ("low up", 0),
                             ("low carrier on", 1), (f"{port} down", 0)):
        near.ip(f"link set {command}")
        wait_for(lambda: plane(near)["carrier"] == carrier, 0.01)

    near.ip(f"link set {port} name renamed", "link set renamed up", "link set renamed mtu 4300",
            "link set renamed address 02:00:00:00:00:07")
    assert (plane(near)["mtu"], plane(near)["link_name"]) == (4300, "renamed")

    near.ip("link set renamed nomaster", "link set renamed master mrc0", "link delete renamed")
    assert len(near.nl.dump("plane-get")) == 1
    for flow in flows:
        flow.transfer(128 * KIB)


def rate_is_read_when_the_link_comes_up():
    node = Node("c", "fd00::1/64")
    if not os.path.exists("/dev/net/tun"):
        sh("modprobe tun")
    node.ip("tuntap add tap0 mode tap", "link set tap0 master mrc0")
    for mbps in 25000, 400000:
        sh(f"ip netns exec c ethtool -s tap0 speed {mbps} duplex full autoneg off")
        node.ip("link set tap0 up")
        wait_for(lambda: node.nl.do("plane-get", index=0)["effective_rate_mbps"] == mbps)
        node.ip("link set tap0 down")


def main():
    near, far = back_to_back(1)
    flows = [kind(near, far, addresses=(near.address, far.address)) for kind in FLOWS]
    for name, stack in STACKS.items():
        check(f"{name} comes up, flaps, changes and goes", events_are_followed, near, flows, stack)
    check("a link's rate is read when the link comes up", rate_is_read_when_the_link_comes_up)


run(main)
