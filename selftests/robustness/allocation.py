#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# long-guests: debug
"""Each allocation and user copy fails in turn. The caller is told, and no accepted data are lost.

The guest's scan for leaks then judges how each failure was unwound.
"""

import ctypes
import errno
import itertools
import os
import select
import socket
import struct

from mrctest import genl
from mrctest.faults import UNLESS_INJECTABLE, Countdown, failing
from mrctest.flows import FLOWS, KIB, MIB, RdmFlow, StreamFlow, pattern
from mrctest.inet import IPPROTO_MRC
from mrctest.lab import sh
from mrctest.libc import call, inside
from mrctest.node import Node, back_to_back
from mrctest.sockets import AF_MRC, QueuePair, Socket, connect_streams, wait
from mrctest.tap import check, defer, note, run, scope

# The core reports a shortage as ENFILE in socket(), and TCP as EADDRINUSE in bind().
SHORTAGES = errno.ENOMEM, errno.ENOBUFS, errno.EFAULT, errno.ENFILE, errno.EADDRINUSE
MRC_PROTO_INET6 = 2


def defer_close(sock):
    defer(sock.close)
    return sock


def at_each_site(action, *args):
    """Repeats the action with its first site failing, then its second, until none is left."""
    countdown, refusals = Countdown(), 0
    for site in itertools.count(1):
        with scope():
            countdown.start(site)
            try:
                action(*args)
            except OSError as error:
                assert countdown.struck() and error.errno in SHORTAGES, (site, error)
                refusals += 1
            struck = countdown.struck()
            countdown.start(0)
        if not struck:
            break
    note(f"{site - 1} failures, of which {refusals} reached the caller")
    assert site > 1, "nothing was made to fail"


def connect_and_transfer(near, far, kind):
    kind(near, far, addresses=(near.address, far.address)).transfer(5000)


def bind_any_port(sock, host):
    """Returns the socket's name, as a sockaddr_in6."""
    name = ctypes.create_string_buffer(
        struct.pack("H6x16s", socket.AF_INET6, socket.inet_pton(socket.AF_INET6, str(host))), 28)
    call("bind", sock.fileno(), name, len(name))
    call("getsockname", sock.fileno(), name, ctypes.byref(ctypes.c_int(len(name))))
    return name


def connect_with_fallback(node, family, protocol, peer):
    with inside(node.name):
        listener, client = (defer_close(socket.socket(family, socket.SOCK_STREAM, protocol))
                            for _ in range(2))
    bind_any_port(client, "::")
    address = bind_any_port(listener, peer)
    listener.listen()
    call("connect", client.fileno(), address, len(address))
    server = call("accept", listener.fileno(), None, None)
    defer(os.close, server)
    client.sendall(b"hello")
    assert os.read(server, 5) == b"hello"


def stream_keeps_its_place(near, far):
    """Whichever call fails, the next one goes on from the right byte."""
    sender, receiver = connect_streams(near, far, addresses=(near.address, far.address))
    pipe_out, pipe_in = os.pipe()
    defer(os.close, pipe_out)
    defer(os.close, pipe_in)
    sent = received = 0

    def take(data):
        nonlocal received
        assert data and data == pattern(received, len(data)), received
        received += len(data)

    def exchange():
        nonlocal sent
        for size in 100, 40 * KIB:
            sent += sender.send(pattern(sent, size))
        while received < sent:
            wait(receiver, select.POLLIN)
            take(os.read(pipe_out, os.splice(receiver.fileno(), pipe_in, 50)))
            if received < sent:
                wait(receiver, select.POLLIN)
                take(receiver.recv(64 * KIB))

    at_each_site(exchange)
    assert received == sent == receiver.info().rx_bytes


def configure(node):
    """Leaves the device as it found it, unless a failure stops it."""
    entries = [{"plane": 0, "sid": "5f00:0:1::"}]
    for name, values in (
            ("dev-set", {"dscp_data": 1}), ("dev-set", {"dscp_data": 10}),
            ("plane-set", {"index": 0, "link": node.ifindex("eth0"), "rate_mbps": 1000}),
            ("plane-set", {"index": 0, "rate_mbps": 0}),
            ("ev-profile-set", {"id": 1, "type": "srv6", "entry": entries}),
            ("cc-profile-set", {"id": 1}),
            ("route-set", {"prefix": "fd01::", "prefix_len": 16, "ev_profile": 1}),
            ("denial-set", {"usid": 5}),
            ("probe", {"probe": [{"plane": 0, "peer": "fd00::9"}], "timeout_us": 1}),
            ("route-get", {"prefix": "fd01::1"}), ("stats-get", {}),
            ("denial-del", {"usid": 5}),
            ("route-del", {"prefix": "fd01::", "prefix_len": 16}),
            ("cc-profile-del", {"id": 1}), ("ev-profile-del", {"id": 1}),
            ("plane-del", {"index": 0})):
        node.nl.do(name, **values)


def resolve(node):
    assert node.nl.dump("path-resolve", peer="fd00::2")


def configuration():
    node = Node("a", "fd00::1/64")
    node.ip("link add eth0 up type dummy")
    at_each_site(configure, node)
    assert not node.nl.dump("route-get") and not node.nl.dump("plane-get")
    node.add_planes("eth0")
    at_each_site(resolve, node)


def memory_runs_out(node):
    """Every allocation after the chosen one fails too, so kvmalloc() falls back in vain."""
    with failing(percent=100):
        at_each_site(lambda: QueuePair(Socket(node, socket.SOCK_RDM), receives=0))
        at_each_site(resolve, node)
    assert "vmalloc error" not in sh("dmesg")


def add_device(route):
    new_link, create, link_info, link_kind = 16, 0x400, 18, 1
    body = bytes(16) + genl.attribute(link_info, genl.attribute(link_kind, b"mrc\0"))
    route.send(struct.pack("IHHII", 16 + len(body), new_link, genl.REQUEST | genl.ACK | create,
                           1, 0) + body)
    if error := -struct.unpack_from("i", route.recv(4096), 16)[0]:
        raise OSError(error, os.strerror(error))


def devices():
    with inside(Node("a").name):
        route = defer_close(socket.socket(socket.AF_NETLINK, socket.SOCK_RAW))
    at_each_site(add_device, route)


class PatientStream(StreamFlow):
    def send(self):
        try:
            return super().send()
        except OSError as error:
            assert error.errno == errno.ENOBUFS, error
            return 0


def transfer_while_short(near, far, kind):
    flow = kind(near, far, addresses=(near.address, far.address))
    before = near.nl.counters()["tx-no-memory"]
    with failing(percent=10):
        flow.transfer(2 * MIB)
    assert near.nl.counters()["tx-no-memory"] > before
    flow.close()


def connect_while_short(near, far):
    """The server's half of the handshake runs in no caller's thread."""
    connected = 0
    with failing(percent=10):
        while connected < 20:
            with scope():
                try:
                    flow = PatientStream(near, far, addresses=(near.address, far.address))
                except OSError as error:
                    assert error.errno in SHORTAGES, error
                    continue
                flow.transfer(5000)
                connected += 1


def main():
    check("making a device", devices)
    check("configuring a device", configuration)
    near, far = back_to_back()
    for kind in FLOWS:
        check(f"{kind.name}: connecting and writing", at_each_site, connect_and_transfer, near, far,
              kind)
    check("connecting in the fallback mode", at_each_site, connect_with_fallback, near,
          AF_MRC, MRC_PROTO_INET6, near.address)
    check("connecting with IPPROTO_MRC", at_each_site, connect_with_fallback, near,
          socket.AF_INET6, IPPROTO_MRC, near.address)
    check("falling back to TCP", at_each_site, connect_with_fallback, near,
          socket.AF_INET6, IPPROTO_MRC, "::1")
    check("a caller that runs out of memory leaves no trace in the log", memory_runs_out, near)
    check("a stream keeps its place", stream_keeps_its_place, near, far)
    for kind in PatientStream, RdmFlow:
        check(f"{kind.name}: data are intact while a tenth of all allocations fail",
              transfer_while_short, near, far, kind)
    check("streams connect while a tenth of all allocations fail", connect_while_short, near, far)


run(main, skip=UNLESS_INJECTABLE)
