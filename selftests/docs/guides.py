#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""The commands of the manual's guides work as written, and print what the guides show."""

import csv
import os
import subprocess
import tempfile

from mrctest.lab import sh
from mrctest.manual import commands, type_in
from mrctest.node import Node
from mrctest.tap import check, defer, run, wait_for


def follow(page, *sections):
    for command in commands(page, *sections):
        type_in(command)


def follow_in_a_lab(page):
    defer(sh, "mrc-lab down")
    follow(page)


def cable_as_planned():
    nodes = {}
    with open("site/cabling.csv") as file:
        for cable in csv.DictReader(file):
            for name in {cable["node"], cable["peer"]} - nodes.keys():
                nodes[name] = Node(name)
                nodes[name].ip("link set lo up")
            nodes[cable["node"]].cable(nodes[cable["peer"]], {cable["port"]: cable["peer_port"]})
    return sorted(nodes)


def srv6_fabric():
    folder = tempfile.TemporaryDirectory()
    defer(folder.cleanup)
    defer(os.chdir, os.getcwd())
    os.chdir(folder.name)

    follow("srv6-fabric", "Size it")
    write, *steps = commands("srv6-fabric", "Write it")
    type_in(write)
    nodes = cable_as_planned()
    # A switch finds no neighbour until its link-local addresses have been checked for duplicates.
    for node in nodes:
        wait_for(lambda: not sh(f"ip -n {node} address show tentative"), 0.5)
    for command in steps:
        for node in nodes:
            if node[0] == command.host[0]:
                type_in(command, node)
    wait_for(lambda: all(subprocess.run(["ip-mrc", "-n", node, "health"], capture_output=True)
                         .stdout.count(b"state up") == 2 for node in nodes if node[0] == "h"), 0.1)
    follow("srv6-fabric", "Check it", "Use your own names", "Grow it")


def profiles_and_denials():
    node = Node("a", "fd00:0:5:1::1/32")
    node.ip(*(f"link add eth{n} type dummy" for n in range(4)))
    node.add_planes(*(f"eth{n}" for n in range(4)))
    for command in commands("fabric"):
        type_in(command, node.name)
    usids = [(each.get("usid"), each.get("next_usid")) for each in node.nl.dump("denial-get")]
    assert usids == [(None, None), (0x4811, None), (0x2805, 0x4811)], usids


def main():
    check("an SRv6 fabric is built from its plan", srv6_fabric)
    check("a bad link is found and drained", follow_in_a_lab, "bad-link")
    check("the example programs run", follow_in_a_lab, "programming")
    check("profiles and denials are made", profiles_and_denials)


run(main)
