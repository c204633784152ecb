#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1 latest
"""To the rest of the host, a socket of IPPROTO_MRC is TCP: its name, ports and owner."""

import errno
import os
import socket
import struct

from mrctest.inet import IPPROTO_MRC, connect, exchange, listen, open_socket, reason_of
from mrctest.lab import Lab, sh
from mrctest.sockets import AF_MRC, connect_streams
from mrctest.tap import Skip, check, defer, raises, run, scope

IP_BIND_ADDRESS_NO_PORT, IP_LOCAL_PORT_RANGE = 24, 51
PORTS = 10


def identity(sock):
    return [sock.getsockopt(socket.SOL_SOCKET, name)
            for name in (socket.SO_DOMAIN, socket.SO_PROTOCOL, socket.SO_TYPE)]


def says_it_is_tcp(lab):
    wanted = identity(open_socket(lab.h0, socket.IPPROTO_TCP))
    listener = listen(lab.h1)
    client = connect(lab.h0, lab.h1.address, listener)
    server = exchange(client, listener)
    assert [reason_of(client), reason_of(server)] == ["none", "none"]
    assert [identity(sock) for sock in (listener, client, server)] == [wanted] * 3
    with socket.socket(AF_MRC, socket.SOCK_STREAM, 1) as old:
        assert identity(old) == [AF_MRC, 1, socket.SOCK_STREAM]


def few_ports(host):
    set_range = f"ip netns exec {host.name} tee /proc/sys/net/ipv4/ip_local_port_range"
    defer(sh, set_range, ["32768 60999"])
    sh(set_range, [f"40000 {40000 + PORTS - 1}"])


def ports_are_shared(lab, protocol, bound):
    def client(listener):
        sock = open_socket(lab.h0, protocol)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if bound:
            sock.setsockopt(socket.SOL_IP, IP_BIND_ADDRESS_NO_PORT, 1)
            sock.bind((str(lab.h0.address), 0))
            assert sock.getsockname()[:2] == (str(lab.h0.address), 0)
        sock.connect((str(lab.h1.address), listener.getsockname()[1]))
        assert protocol != IPPROTO_MRC or reason_of(sock) == "none"
        return sock

    few_ports(lab.h0)
    for listener in [listen(lab.h1) for _ in range(3)]:
        clients = [client(listener) for _ in range(PORTS)]
        assert len({sock.getsockname()[1] for sock in clients}) == PORTS
        with raises(errno.EADDRNOTAVAIL):
            client(listener)
    clients[0].close()
    client(listener)
    with raises(errno.EADDRINUSE):
        open_socket(lab.h0, protocol).bind(("", 40000))


def native_ports_are_shared(lab):
    few_ports(lab.h0)
    for _ in range(2 * PORTS):
        connect_streams(lab.h0, lab.h1)


def own_range_of_ports(lab):
    listener, sock = listen(lab.h1), open_socket(lab.h0)
    try:
        sock.setsockopt(socket.SOL_IP, IP_LOCAL_PORT_RANGE, struct.pack("HH", 45678, 45678))
    except OSError:
        raise Skip("needs IP_LOCAL_PORT_RANGE, from Linux 6.3")
    sock.connect((str(lab.h1.address), listener.getsockname()[1]))
    assert (reason_of(sock), sock.getsockname()[1]) == ("none", 45678)


def owners_are_found(lab):
    def listed(words):
        return [(conn["state"], conn["local_port"]) for conn in lab.h1.mrc(f"conn {words}")]

    listener, _ = listen(lab.h1, 80, backlog=7), listen(lab.h1, 81)
    exchange(connect(lab.h0, lab.h1.address, 80), listener)
    connect(lab.h0, lab.h1.address, 80)
    assert f"pid={os.getpid()},fd={listener.fileno()}" in sh("ss -N h1 -Hltnp sport = :80")

    shown, = lab.h1.mrc("conn port 80 state listening")
    assert (shown["queued"], shown["backlog"]) == (1, 7)
    assert [(each["pid"], each["fd"]) for each in shown["processes"]] == \
        [(os.getpid(), listener.fileno())]
    held = [("listening", 80), ("listening", 81), ("ready", 80)]
    assert listed(f"pid {os.getpid()}") == listed("process as_tcp.py") == held
    assert listed(f"peer {lab.h0.address}") == [("ready", 80)] * 2
    assert listed("pid 1") == listed("process nginx") == listed("port 82") == []


def many_listeners_are_listed(lab):
    for port in range(1000, 1600):
        listen(lab.h1, port)
    assert [conn["local_port"] for conn in lab.h1.mrc("conn state listening")] == \
        list(range(1000, 1600))


def main():
    for name, options in ("IPv6", ""), ("IPv4", "--ipv4"):
        with scope():
            lab = Lab(f"--direct {options}", planes=2)
            check(f"{name}: SO_DOMAIN and SO_PROTOCOL are TCP's", says_it_is_tcp, lab)
            for label, protocol in ("TCP", 0), ("MRC", IPPROTO_MRC):
                check(f"{name}: {label} shares ports between peers",
                      ports_are_shared, lab, protocol, False)
                check(f"{name}: {label} does so with IP_BIND_ADDRESS_NO_PORT",
                      ports_are_shared, lab, protocol, True)
    lab = Lab("--direct", planes=2)
    check("AF_MRC shares ports too", native_ports_are_shared, lab)
    check("IP_LOCAL_PORT_RANGE narrows the ports", own_range_of_ports, lab)
    check("ss and ip mrc conn name a port's owner", owners_are_found, lab)
    check("a list of listeners spans several messages", many_listeners_are_listed, lab)


run(main)
