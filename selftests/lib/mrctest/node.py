# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Hosts wired by hand, for the shapes that mrc-lab does not build."""

import ipaddress
import json
import socket

from .genl import Client
from .lab import sh
from .libc import inside
from .tap import VIRTUAL_TIME, defer, wait_for


class Node:
    """A namespace until the scope ends. Given an address, it has the device mrc0."""

    def __init__(self, name, *prefixes):
        self.name = name
        self.planes, self.plane_of = [], {}
        sh(f"ip netns add {name}")
        defer(self.delete)
        if prefixes:
            self.address = ipaddress.ip_interface(prefixes[0]).ip
            self.ip("link set lo up", "link add mrc0 up type mrc",
                    *(f"address add {prefix} dev mrc0" for prefix in prefixes))
            self.nl = Client(name, self.ifindex("mrc0"))

    def delete(self):
        if self.name:
            sh(f"ip netns delete {self.name}")
        self.name = None

    def ip(self, *lines):
        return sh(f"ip -n {self.name} -j -batch -", lines)

    def tc(self, *lines):
        sh(f"tc -n {self.name} -batch -", lines)

    def show(self, words):
        return json.loads(self.ip(words))

    def ifindex(self, link):
        with inside(self.name):
            return socket.if_nametoindex(link)

    def mac(self, link):
        return self.show(f"link show {link}")[0]["address"]

    def cable(self, other, pairs, mtu=4352):
        """Joins each of our links to the other's, as the dictionary pairs them."""
        self.ip(*(f"link add {near} mtu {mtu} up type veth "
                  f"peer name {far} mtu {mtu} netns {other.name}" for near, far in pairs.items()))
        other.ip(*(f"link set {far} up" for far in pairs.values()))
        for node, links in (self, pairs), (other, pairs.values()):
            # Virtual time stands still on links that take none.
            shape = "rate 1gbit delay 5us" if VIRTUAL_TIME else ""
            sh(f"tc -n {node.name} -batch -",
               [f"qdisc add dev {link} root trim limit 1m {shape}" for link in links if shape])
            wait_for(lambda: all(link["operstate"] == "UP" for link in node.show("link show")
                                 if link["ifname"] in links), 0.1)

    def add_planes(self, *links, **settings):
        for link in links:
            ifindex = self.ifindex(link)
            self.nl.do("plane-set", link=ifindex, **settings)
            self.plane_of[ifindex] = len(self.planes)
            self.planes.append(link)

    def ping(self, address, options=""):
        sh(f"ip netns exec {self.name} ping -q -c 1 -w 5 {options} {address}")


def back_to_back(planes=2):
    """Two hosts with nothing but a device, its planes and an address of each version."""
    near, far = Node("a", "fd00::1/64", "10.0.0.1/24"), Node("b", "fd00::2/64", "10.0.0.2/24")
    links = [f"eth{plane}" for plane in range(planes)]
    near.cable(far, dict(zip(links, links)))
    for node in near, far:
        node.add_planes(*links)
    return near, far
