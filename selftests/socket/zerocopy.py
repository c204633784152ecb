#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock latest
"""MSG_ZEROCOPY on a stream. Each case runs on TCP too, whose behaviour is the right one."""

import contextlib
import ctypes
import errno
import mmap
import select
import socket
import struct

from mrctest.flows import KIB, MIB, pattern
from mrctest.inet import IPPROTO_MRC
from mrctest.lab import sh
from mrctest.libc import call, inside
from mrctest.node import back_to_back
from mrctest.sockets import AF_MRC, wait
from mrctest.tap import check, defer, raises, run
from mrctest.trains import ALWAYS, allow_trains, set_trains

SO_ZEROCOPY, MSG_ZEROCOPY = 60, 0x4000000
SO_SNDBUFFORCE, SO_RCVBUFFORCE = 32, 33
ORIGIN_ZEROCOPY, COPIED = 5, 1
RECVERR = {socket.AF_INET: (socket.IPPROTO_IP, 11), socket.AF_INET6: (socket.IPPROTO_IPV6, 25)}
ADDRESSES = {socket.AF_INET: "10.0.0.2", socket.AF_INET6: "fd00::2"}
FALLBACK_PROTOCOLS = {socket.AF_INET: 1, socket.AF_INET6: 2}
SIZE = 200 * KIB


def open_socket(node, family, mrc):
    """A fallback socket takes the addresses of TCP."""
    with inside(node.name):
        if mrc == "AF_MRC":
            fd = call("socket", AF_MRC, socket.SOCK_STREAM, FALLBACK_PROTOCOLS[family])
        else:
            fd = call("socket", family, socket.SOCK_STREAM, IPPROTO_MRC if mrc else 0)
    sock = socket.socket(family, socket.SOCK_STREAM, 0, fd)
    defer(sock.close)
    for option in SO_SNDBUFFORCE, SO_RCVBUFFORCE:
        sock.setsockopt(socket.SOL_SOCKET, option, MIB)
    return sock


class Pair:
    def __init__(self, nodes, family, mrc, enabled=True):
        self.near, self.far = nodes
        self.family = family
        listener = open_socket(self.far, family, mrc)
        listener.setsockopt(socket.SOL_SOCKET, SO_ZEROCOPY, 1)
        listener.bind((ADDRESSES[family], 0))
        listener.listen()
        self.sender = open_socket(self.near, family, mrc)
        self.sender.setsockopt(socket.SOL_SOCKET, SO_ZEROCOPY, enabled)
        self.sender.connect(listener.getsockname())
        self.receiver = socket.socket(family, socket.SOCK_STREAM, 0,
                                      call("accept", listener.fileno(), None, None))
        defer(self.receiver.close)
        self.buffer = mmap.mmap(-1, SIZE)
        self.buffer[:] = pattern(0, SIZE)

    def send(self, start=0, end=SIZE):
        assert self.sender.send(memoryview(self.buffer)[start:end], MSG_ZEROCOPY) == end - start

    def notification(self):
        """Returns the numbers of the calls that it covers, and its code."""
        wait(self.sender, select.POLLERR)
        _, [(level, kind, data)], flags, _ = self.sender.recvmsg(0, 128, socket.MSG_ERRQUEUE)
        error, origin, _, code, first, last = struct.unpack_from("IBBBxII", data)
        assert (level, kind) == RECVERR[self.family] and flags & socket.MSG_ERRQUEUE
        assert (error, origin) == (0, ORIGIN_ZEROCOPY)
        return range(first, last + 1), code

    def notified(self, calls):
        numbers = []
        while len(numbers) < calls:
            numbers += self.notification()[0]
        return sorted(numbers)

    def assert_quiet(self):
        poller = select.poll()
        poller.register(self.sender, 0)
        assert not poller.poll(20)
        with raises(errno.EAGAIN):
            self.sender.recvmsg(0, 128, socket.MSG_ERRQUEUE)

    def assert_received(self, length=SIZE):
        assert self.receiver.recv(length, socket.MSG_WAITALL) == pattern(0, length)


def each_call_is_notified_once(pair):
    ends = [0, 1, 100, 5000, 5001, 70000, *range(71000, 171000, 500), SIZE]
    for start, end in zip(ends, ends[1:]):
        pair.send(start, end)
    assert pair.notified(len(ends) - 1) == list(range(len(ends) - 1))
    pair.assert_quiet()
    pair.assert_received()


def burst_fits_the_option_memory(pair):
    """The window has room for all of the calls, and Linux 6.1's limit for 24 notifications."""
    sysctl = f"ip netns exec {pair.near.name} sysctl"
    defer(sh, f"{sysctl} -q net.core.optmem_max={sh(f'{sysctl} -n net.core.optmem_max')}")
    sh(f"{sysctl} -q net.core.optmem_max=20480")
    for _ in range(20):
        pair.sender.sendall(pair.buffer)
        pair.assert_received()
    for start in range(0, 50000, 500):
        pair.send(start, start + 500)
    assert pair.notified(100) == list(range(100))
    pair.assert_received(50000)


def buffer_is_free_once_notified(pair):
    """The reader is on the same host and has yet to read, so its kernel had to copy."""
    pair.send()
    assert pair.notification() == (range(1), COPIED)
    pair.buffer[:] = bytes(SIZE)
    pair.assert_received()


@contextlib.contextmanager
def silenced(node):
    node.tc(*(f"qdisc add dev {link} clsact" for link in node.planes),
            *(f"filter add dev {link} ingress matchall action drop" for link in node.planes))
    try:
        yield
    finally:
        node.tc(*(f"qdisc del dev {link} clsact" for link in node.planes))


def notification_waits_for_the_peer(pair):
    with silenced(pair.far):
        pair.send(0, 8 * KIB)
        pair.assert_quiet()
    assert pair.notified(1) == [0]
    pair.assert_received(8 * KIB)


def copies_mix_with_it(pair):
    pair.send(0, 3000)
    pair.sender.sendall(pair.buffer[3000:9000])
    pair.send(9000)
    assert pair.notified(2) == [0, 1]
    pair.assert_received()


def scattered_pieces_arrive(pair):
    """More pieces than a packet has fragments, of the lengths of its own headers among others."""
    sent = b""
    for length in 1, 4, 32, 36, 100, 1000, 4095:
        pieces = [memoryview(pair.buffer)[start:start + length]
                  for start in range(7, SIZE - 4102, 4099)]
        assert pair.sender.sendmsg(pieces, [], MSG_ZEROCOPY) == length * len(pieces)
        sent += b"".join(pieces)
    assert pair.receiver.recv(len(sent), socket.MSG_WAITALL) == sent


def pinned_pages_fill_the_buffer(pair):
    """One byte keeps a whole page."""
    pieces = [memoryview(pair.buffer)[start:start + 1] for start in range(0, SIZE, 4096)]
    sent = 0
    with silenced(pair.far), raises(errno.EAGAIN, errno.ENOBUFS):
        while sent < 100_000:
            sent += pair.sender.sendmsg(pieces, [], MSG_ZEROCOPY | socket.MSG_DONTWAIT)
    assert sent * 4096 < 3 * MIB


def failed_call_takes_no_number(pair):
    with raises(errno.EFAULT):
        call("send", pair.sender.fileno(), ctypes.c_void_p(4096), 4096, MSG_ZEROCOPY)
    pair.send(0, 0)
    pair.send()
    assert pair.notified(1) == [0]
    pair.assert_received()


def data_outlive_the_socket(pair):
    pair.send()
    pair.sender.close()
    pair.assert_received()


def option_is_checked_and_inherited(pair):
    with raises(errno.EINVAL):
        pair.sender.setsockopt(socket.SOL_SOCKET, SO_ZEROCOPY, 2)
    assert pair.receiver.getsockopt(socket.SOL_SOCKET, SO_ZEROCOPY) == 1


def flag_needs_the_option(nodes, family, mrc):
    pair = Pair(nodes, family, mrc, enabled=False)
    pair.send()
    pair.assert_received()
    pair.assert_quiet()


def on_pair(case, nodes, family, mrc):
    before = nodes[0].nl.counters()["qps-connected"]
    case(Pair(nodes, family, mrc))
    assert nodes[0].nl.counters()["qps-connected"] - before == bool(mrc)


def main():
    nodes = back_to_back()
    set_trains(ALWAYS)
    allow_trains(nodes[0])
    for mrc in None, "AF_MRC", "IPPROTO_MRC":
        name = mrc or "TCP"
        for case in (each_call_is_notified_once, burst_fits_the_option_memory,
                     buffer_is_free_once_notified, notification_waits_for_the_peer,
                     copies_mix_with_it, scattered_pieces_arrive, pinned_pages_fill_the_buffer,
                     failed_call_takes_no_number, data_outlive_the_socket,
                     option_is_checked_and_inherited):
            check(f"{name}: {case.__name__.replace('_', ' ')}",
                  on_pair, case, nodes, socket.AF_INET6, mrc)
        check(f"{name}: notifications over IPv4",
              on_pair, each_call_is_notified_once, nodes, socket.AF_INET, mrc)
        check(f"{name}: the flag does nothing without SO_ZEROCOPY",
              flag_needs_the_option, nodes, socket.AF_INET6, mrc)


run(main)
