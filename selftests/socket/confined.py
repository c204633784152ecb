#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: stock
# long-guests: 6.1 latest
"""Landlock and VRFs confine a socket of IPPROTO_MRC as they do one of TCP."""

import ctypes
import errno
import socket
import struct

from mrctest.inet import connect, exchange, listen, open_socket, reason_of
from mrctest.lab import Lab, sh
from mrctest.libc import call
from mrctest.sockets import connect_streams
from mrctest.tap import UNLESS_LONG, Skip, check, in_child, raises, run

LANDLOCK_CREATE, LANDLOCK_ADD, LANDLOCK_RESTRICT = 444, 445, 446


def allow_only_port(port):
    """Landlock's rights 1 and 2 are to bind and to connect."""
    ruleset = call("syscall", LANDLOCK_CREATE, struct.pack("QQ", 0, 3), 16, 0)
    call("syscall", LANDLOCK_ADD, ruleset, 2, struct.pack("QQ", 3, port), 0)
    call("syscall", LANDLOCK_RESTRICT, ruleset, 0)


def landlock_holds(options):
    if ctypes.CDLL(None).syscall(LANDLOCK_CREATE, None, 0, 1) < 4:
        raise Skip("needs Landlock's rules for ports, from Linux 6.7")
    lab = Lab(options, planes=1)
    listen(lab.h1, 80), listen(lab.h1, 81)

    def confined():
        sockets = [open_socket(lab.h0) for _ in range(4)]
        allow_only_port(80)
        sockets[0].connect((str(lab.h1.address), 80))
        assert reason_of(sockets[0]) == "none"
        sockets[1].bind(("", 80))
        with raises(errno.EACCES):
            sockets[2].connect((str(lab.h1.address), 81))
        with raises(errno.EACCES):
            sockets[3].bind(("", 81))

    in_child(confined)


def in_a_vrf(options):
    lab = Lab(options, planes=2)
    for host in lab.hosts:
        sh(f"ip netns exec {host.name} sysctl -q net.ipv6.conf.all.keep_addr_on_down=1")
        routes = sh(f"ip -n {host.name} -{host.address.version} route show dev mrc0").splitlines()
        sh(f"ip -n {host.name} -batch -",
           ["link add fabric up type vrf table 60", "link set mrc0 master fabric",
            *(f"route replace {route.split()[0]} dev mrc0 vrf fabric" for route in routes)])

    listener, _ = listen(lab.h1, 80, device="fabric"), listen(lab.h1, 81)
    listen(lab.h1, 80, device="plane0")
    for device in "fabric", "mrc0":
        client = connect(lab.h0, lab.h1.address, 80, device=device)
        assert reason_of(client) == "none"
        server = exchange(client, listener)
    assert server.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16) == b"fabric\0"
    exchange(connect(lab.h0, lab.h1.address, 80, device="fabric", protocol=0), listener)

    with raises(errno.ENETUNREACH):
        connect(lab.h0, lab.h1.address, 80)
    with raises(errno.ECONNREFUSED):
        connect(lab.h0, lab.h1.address, 81, device="fabric")
    sh("ip netns exec h1 sysctl -q net.ipv4.tcp_l3mdev_accept=1")
    client = connect(lab.h0, lab.h1.address, listen(lab.h1), device="fabric")
    assert reason_of(client) == "none"

    connect_streams(lab.h0, lab.h1, addresses=(lab.h0.address, lab.h1.address))
    assert all(finding["severity"] != "error" for finding in lab.h0.mrc(f"doctor {lab.h1.address}"))


def main():
    check("Landlock's rules for ports hold", landlock_holds, "--direct --ipv4")
    check("mrc0 works in a VRF", in_a_vrf, "--direct --ipv4")
    check("Landlock's rules hold for IPv6", landlock_holds, "--direct", skip=UNLESS_LONG)
    check("mrc0 works in a VRF with IPv6", in_a_vrf, "--direct", skip=UNLESS_LONG)
    check("mrc0 works in a VRF under SRv6", in_a_vrf, "--spines 1", skip=UNLESS_LONG)


run(main)
