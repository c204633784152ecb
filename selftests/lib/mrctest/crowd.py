# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Many streams at once, of MRC or of TCP, driven by one process in virtual time."""

import pathlib
import resource
import select
import socket
import struct
import time
import types

from .flows import CHUNK, PATTERN, PERIOD
from .lab import sh
from .libc import call, inside
from .sockets import QueuePair, Socket, connect_streams, ioctl, mapped
from .tap import PATIENCE, defer

PR_SET_TIMERSLACK = 29

# Of a link's rate, what the headers leave for payload.
PAYLOAD_SHARE = {"ecmp": 4096 / 4198, "srv6": 4096 / 4262}


def make_room():
    """For many hosts and sockets. Reading the clock would otherwise cost virtual time."""
    pathlib.Path("/sys/module/kernel/parameters/clock_reads_free").write_text("1")
    for level in 1, 2, 3:
        pathlib.Path(f"/proc/sys/net/ipv6/neigh/default/gc_thresh{level}").write_text("65536")
    call("prctl", PR_SET_TIMERSLACK, 1)
    resource.setrlimit(resource.RLIMIT_NOFILE, (65536, 65536))


def mrc_pair(client, server):
    """All pairs between two hosts share one peer."""
    return connect_streams(client, server, addresses=(client.address, server.address))


def tcp_pair(client, server):
    address = sh(f"mrc-lab address {server.name} --plane 0").strip()
    with inside(server.name):
        listener = socket.create_server(("::", 0), family=socket.AF_INET6)
    with listener, inside(client.name):
        pair = socket.create_connection((address, listener.getsockname()[1])), listener.accept()[0]
    for end in pair:
        end.setblocking(False)
        defer(end.close)
    return pair


def pair_to_nobody(host, address, qpn=9000):
    """A queue pair connected from attributes, whose far end does not exist."""
    qp = QueuePair(Socket(host, socket.SOCK_RDM))
    far = types.SimpleNamespace(address=address, qpn=qpn, first_psn=0, max_wimm=128, mpr=64)
    qp.connect_explicit(host.address, 0, far, 4096, 7)
    return qp


def idle_peers(host, addresses, local=None):
    """Makes a peer of each address, with the smallest queue pair that there is."""
    first = Socket(host, socket.SOCK_RDM)
    shared = QueuePair(first)
    end = struct.Struct("16sIIHBB4x")
    for address in addresses:
        fd = Socket(host, socket.SOCK_RDM, mpr=1, max_wimm=1).fileno()
        ioctl(fd, "wr", 0x02,
              struct.pack("12x3i3I28x", shared.domain.fd, shared.cq, shared.cq, 1, 1, 1))
        qpn, = struct.unpack_from("I", ioctl(fd, "r", 0x05, bytes(96))[1], 16)
        ioctl(fd, "w", 0x06, end.pack(mapped(local or host.address), qpn, 0, 1, 1, 7)
              + end.pack(mapped(address), 9, 0, 1, 1, 7) + struct.pack("I28x", 4096))


def jain_index(rates):
    return sum(rates) ** 2 / len(rates) / sum(rate ** 2 for rate in rates)


def one_way_time(pair, size=64, crowd=None):
    """How many seconds a message takes, while the crowd goes on."""
    near, far = pair
    start, left = time.monotonic(), near.send(PATTERN[:size])
    assert left == size
    while left:
        if crowd:
            crowd.serve_until(far)
        else:
            assert select.select([far], [], [], PATIENCE)[0], f"nothing in {PATIENCE} s"
        data = far.recv(left)
        assert data and PATTERN.startswith(data, size - left)
        left -= len(data)
    return time.monotonic() - start


class Crowd:
    """Keeps each pair busy, and compares every byte. The `unread` pairs are only written to."""

    def __init__(self, pairs, unread=()):
        self.poller = select.epoll()
        defer(self.poller.close)
        self.senders = [near for near, _ in [*pairs, *unread]]
        self.sent, self.delivered = [0] * len(self.senders), [0] * len(pairs)
        self.limit = float("inf")
        self.ends = {near.fileno(): (self._send, near, n) for n, near in enumerate(self.senders)}
        for n, (_, far) in enumerate(pairs):
            self.ends[far.fileno()] = self._receive, far, n
        for fd, (serve, _, _) in self.ends.items():
            self.poller.register(fd, select.EPOLLOUT if serve == self._send else select.EPOLLIN)

    def _send(self, sock, n):
        start = self.sent[n] % PERIOD
        count = min(CHUNK, self.limit - self.sent[n])
        self.sent[n] += sock.send(memoryview(PATTERN)[start:start + count])
        if self.sent[n] == self.limit:
            self.poller.modify(sock, 0)

    def _receive(self, sock, n):
        data = sock.recv(CHUNK)
        assert data and PATTERN.startswith(data, self.delivered[n] % PERIOD), "wrong data"
        self.delivered[n] += len(data)

    def _serve(self, seconds):
        """Returns the descriptors that are ready and not the crowd's."""
        pause = struct.pack("qq", *divmod(int(seconds * 1e9) + 1, 10**9))
        call("ppoll", bytes(struct.pack("ihh", self.poller.fileno(), select.POLLIN, 0)), 1, pause,
             None)
        ready = [fd for fd, _ in self.poller.poll(0)]
        for serve, sock, n in filter(None, map(self.ends.get, ready)):
            try:
                serve(sock, n)
            except BlockingIOError:
                pass
        return [fd for fd in ready if fd not in self.ends]

    def serve_until(self, sock):
        """Until that other socket has something to read."""
        deadline = time.monotonic() + PATIENCE
        self.poller.register(sock, select.EPOLLIN)
        while not self._serve(PATIENCE):
            assert time.monotonic() < deadline, f"nothing in {PATIENCE} s"
        self.poller.unregister(sock)

    def run(self, seconds):
        """Returns the rate of each pair, in Gb/s."""
        start, before = time.monotonic(), list(self.delivered)
        while (left := start + seconds - time.monotonic()) > 0:
            self._serve(left)
        elapsed = time.monotonic() - start
        return [(now - then) * 8e-9 / elapsed for now, then in zip(self.delivered, before)]

    def transfer(self, count):
        """Sends this much more over each pair, and returns how many seconds that took."""
        start, self.limit = time.monotonic(), max(self.sent) + count
        for sock in self.senders:
            self.poller.modify(sock, select.EPOLLOUT)
        while min(self.delivered) < self.limit:
            assert time.monotonic() < start + PATIENCE, f"not done after {PATIENCE} s"
            self._serve(PATIENCE)
        return time.monotonic() - start
