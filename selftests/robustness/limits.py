#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""Each limit is where the manual says: that much is taken, and one more is refused with the reason.

The numbers come from Documentation/limits.rst. The largest tables are filled only with --long.
"""

import ctypes
import errno
import ipaddress
import mmap
import os
import pathlib
import re
import select
import socket
import struct
import subprocess
import tempfile
import time

from mrctest.genl import refused
from mrctest.libc import inside
from mrctest.node import Node, back_to_back
from mrctest.project import PROJECT
from mrctest.sockets import (WRITE, Domain, QueuePair, Socket, connect_queue_pairs, ioctl,
                             listening_pair, memory_of)
from mrctest.tap import UNLESS_LONG, check, raises, run

MANUAL = (PROJECT / "Documentation/limits.rst").read_text()
UNITS = {"": 1, " KiB": 1 << 10, " MiB": 1 << 20, " GiB": 1 << 30}


def limit(name):
    row = re.search(rf"^{re.escape(name)}  +([\d,]+)( .iB|)", MANUAL, re.MULTILINE)
    number, unit = row.groups()
    return int(number.replace(",", "")) * UNITS[unit]


def device():
    return Node("a", "fd00::1/64")


def holds_sizes(name, attempt, *errors):
    attempt(limit(name))
    with raises(*errors):
        attempt(limit(name) + 1)


def rings():
    node = device()
    sock = Socket(node, socket.SOCK_RDM)
    domain, cq = Domain(sock), QueuePair(sock).cq

    def set_up(sends=1, receives=1, pieces=1):
        with Socket(node, socket.SOCK_RDM) as fresh:
            ioctl(fresh.fileno(), "wr", 0x02,
                  struct.pack("12x3i3I28x", domain.fd, cq, cq, sends, receives, pieces))

    for name, attempt in (
            ("Entries in a ring", lambda n: set_up(sends=n)),
            ("Entries in a ring", lambda n: set_up(receives=n)),
            ("Gather entries in a write", lambda n: set_up(pieces=n)),
            ("Entries in a completion queue",
             lambda n: os.close(ioctl(sock.fileno(), "wr", 0x01, struct.pack("I28x", n))[0])),
            ("Immediates that an end holds", lambda n: Socket(node, socket.SOCK_RDM, max_wimm=n))):
        holds_sizes(name, attempt, errno.EINVAL)


def messages():
    """A write of the longest length gets as far as the check of its source, which is too short."""
    near, far = back_to_back()
    for excess, error in (0, errno.EFAULT), (1, errno.EMSGSIZE):
        qp, _ = connect_queue_pairs(near, far, addresses=(near.address, far.address))
        key = qp.domain.register(memory_of(bytes(8)))
        qp.write(key, 0, limit("Length of a write") + excess, 1, 0)
        assert qp.wait(WRITE).error == error


def inline_writes():
    near, far = back_to_back()
    qp, other = connect_queue_pairs(near, far, addresses=(near.address, far.address))
    most = limit("Length of an inline write")
    source, target = ctypes.create_string_buffer(b"x" * (most + 1)), memory_of(bytes(most + 1))
    key = other.domain.register(target)
    for length, error in (most, 0), (most + 1, errno.EMSGSIZE):
        qp.write(0, ctypes.addressof(source), length, key, 0, inline=True)
        assert qp.wait(WRITE).error == error
        assert target[:] == b"x" * most + bytes(1)


def region_length():
    """Likewise, the longest region is refused only for the memory that it lacks."""
    domain, memory = Domain(Socket(device(), socket.SOCK_RDM)), memory_of(bytes(8))
    with raises(errno.EFAULT, errno.ENOMEM):
        domain.register(memory, length=limit("Length of a region"))
    with raises(errno.E2BIG):
        domain.register(memory, length=limit("Length of a region") + 1)


def regions():
    domain = Domain(Socket(device(), socket.SOCK_RDM))
    memory = memory_of(bytes(256 * mmap.PAGESIZE))
    for n in range(limit("Regions in a domain")):
        key = domain.register(memory, n % 256 * mmap.PAGESIZE, 1)
    with raises(errno.ENOSPC):
        domain.register(memory)
    domain.deregister(key)
    domain.register(memory)


def outgoing_connections():
    near, far = back_to_back()
    listener = listening_pair(near, far, socket.SOCK_STREAM, (near.address, far.address))[1]
    with inside(near.name):
        ports = pathlib.Path("/proc/sys/net/ipv4/ip_local_port_range")
        low, high = map(int, ports.read_text().split())
        assert high - low + 1 == limit("Outgoing connections to one")
        ports.write_text("2000 2019")

    clients = [Socket(near, socket.SOCK_STREAM) for _ in range(21)]
    for client in clients[:20]:
        client.start_connect(listener)
        client.finish_connect()
    with raises(errno.EADDRNOTAVAIL):
        clients[20].start_connect(listener)
    clients[0].close()
    clients[20].start_connect(listener)
    clients[20].finish_connect()


def backlog():
    """As with TCP, one more than the backlog can wait."""
    near, far = back_to_back()
    with inside(far.name):
        cap = pathlib.Path("/proc/sys/net/core/somaxconn")
        assert int(cap.read_text()) == limit("Requests that await **accept**")
        cap.write_text("4")
    listener = listening_pair(near, far, socket.SOCK_STREAM, (near.address, far.address))[1]
    listener.listen(100)

    clients = [Socket(near, socket.SOCK_STREAM) for _ in range(6)]
    for client in clients[:5]:
        client.start_connect(listener)
        client.finish_connect()
    clients[5].start_connect(listener)
    assert not select.select([], clients[5:], [], 0.5)[1]
    listener.accept()
    clients[5].finish_connect()


def probes():
    """Nothing answers them, so they stay in flight."""
    near, most = back_to_back()[0], limit("Probes in a batch")

    def send(count):
        near.nl.do("probe", probe=[{"plane": 0, "peer": "fd00::3"}] * count, timeout_us=10_000_000)

    near.ip("neighbour add fd00::3 lladdr 02:00:00:00:00:03 dev eth0")
    refused(f"1 to {most}", send, most + 1)
    for _ in range(limit("Probes in flight") // most):
        send(most)
        time.sleep(0.01)
    refused("in flight", send, 1)


def reasons():
    nl, most = device().nl, limit("Length of a reason")
    nl.do("denial-set", usid=1, reason="x" * most)
    refused("", nl.do, "denial-set", usid=1, reason="y" * (most + 1))
    assert [denial["reason"] for denial in nl.dump("denial-get")] == ["x" * most]


def table(name, command, entry, present=0):
    nl, most = device().nl, limit(name)
    for n in range(present, most):
        nl.do(f"{command}-set", **entry(n))
    refused(f"at most {most}", nl.do, f"{command}-set", **entry(most))
    nl.do(f"{command}-set", **entry(most - 1))
    nl.do(f"{command}-del", **entry(most - 1))
    nl.do(f"{command}-set", **entry(most))


def prefix(n):
    return ipaddress.ip_address("fd01::") + (n << 64)


def planes():
    node, most = device(), limit("Planes")
    node.ip(*(f"link add eth{n} type dummy" for n in range(most + 1)))
    node.add_planes(*(f"eth{n}" for n in range(most)))
    refused(f"at most {most}", node.add_planes, f"eth{most}")


def profiles():
    nl = device().nl

    def srv6(*fields):
        return {"type": "srv6", "sid": "5f00:0:1::", "field": list(fields)}

    for name, why, profile in (
            ("EVs to a peer", "out of range", lambda n: {"evs": n}),
            ("Spare EVs", "out of range", lambda n: {"evs": 256, "spares": n}),
            ("Entries in a list of paths", "at most 384",
             lambda n: {"entry": [{"plane": 0, "entropy": each} for each in range(n)]}),
            ("Fields in a template", "at most 24",
             lambda n: srv6(*({"source": "leaf", "offset": 48 + bit, "width": 1}
                              for bit in range(n)))),
            ("Combinations of uplinks", "65536",
             lambda n: srv6({"source": "uplink", "offset": 48, "width": 32, "count": n})),
            ("Length of an owner", "", lambda n: {"owner": "x" * n})):
        nl.do("ev-profile-set", id=1, **profile(limit(name)))
        refused(why, nl.do, "ev-profile-set", id=1, **profile(limit(name) + 1))


def check_file(text):
    """Returns mrcd's complaint, if any."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        result = subprocess.run(["mrcd", "--check", "--config", file.name], capture_output=True,
                                text=True)
    return result.stderr if result.returncode else ""


def device_table(n, addresses=1, more=""):
    listed = ", ".join(f'"fd00:{n:x}::{each + 1:x}/64"' for each in range(addresses))
    return (f'[[device]]\nname = "mrc{n}"\naddress = [{listed}]\n'
            f'planes = [{{ interface = "eth{n}" }}]\n{more}\n')


def configuration():
    def padded(size):
        text = device_table(0)
        return text + "#" * (size - len("version = 1\n" + text))

    for name, why, text in (
            ("Size of the configuration file", "larger than 32", padded),
            ("Devices in the file", "at most 64", lambda n: "".join(map(device_table, range(n)))),
            ("Addresses of a device", "at most 16", lambda n: device_table(0, n))):
        assert not (complaint := check_file("version = 1\n" + text(limit(name)))), complaint
        assert why in (complaint := check_file("version = 1\n" + text(limit(name) + 1))), complaint

    endless = subprocess.run("mrcd --check --config /dev/zero".split(), capture_output=True)
    assert endless.returncode and b"larger than" in endless.stderr


def configuration_of_every_route():
    def text(count):
        routes = "".join(f'  {{ prefix = "{prefix(n)}/64", ev_profile = 0, leaf = {n} }},\n'
                         for n in range(count))
        return "version = 1\n" + device_table(0, more=f"routes = [\n{routes}]")

    assert not (complaint := check_file(text(limit("Routes")))), complaint
    assert "too many" in check_file(text(limit("Routes") + 1))


def main():
    check("rings and completion queues", rings)
    check("the length of a write", messages)
    check("the length of an inline write", inline_writes)
    check("the length of a region", region_length)
    check("outgoing connections", outgoing_connections)
    check("requests that await accept", backlog)
    check("planes", planes)
    check("probes", probes)
    check("the length of a reason", reasons)
    check("EVs, and the parts of a profile", profiles)
    for kind in "ev", "cc":
        check(f"{kind} profiles", table, "Profiles of each kind", f"{kind}-profile",
              lambda n: {"id": n}, 1)
    check("denials", table, "Denials", "denial", lambda n: {"usid": n + 1})
    check("the configuration file", configuration)
    check("regions", regions, skip=UNLESS_LONG)
    check("routes", table, "Routes", "route",
          lambda n: {"prefix": str(prefix(n)), "prefix_len": 64}, skip=UNLESS_LONG)
    check("a configuration file has room for every route", configuration_of_every_route,
          skip=UNLESS_LONG)


run(main)
