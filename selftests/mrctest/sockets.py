# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""AF_MRC sockets, spelled out from the ABI. All are non-blocking, and close with their scope."""

import collections
import ctypes
import errno
import mmap
import os
import select
import socket
import struct

from .libc import call, inside
from .tap import PATIENCE, defer

AF_MRC = 13
SOL_MRC = 313
OPTIONS = {"timeout": 1, "pmtu": 2, "mpr": 3, "max_wimm": 4, "features": 5, "first_psn": 6,
           "ev_profile": 7, "cc_profile": 8, "back_pressure": 9}
MRC_SO_INFO = 10
TRIM_NACK, DYNAMIC_MPR, SERVICE_TIME = 1, 2, 4
WRITE, WRITE_IMM, RECV = 1, 2, 3
RING = 256

Info = collections.namedtuple("Info", "state error pmtu qpn first_psn cwnd inflight window srtt_ns "
                              "base_rtt_ns tx_bytes rx_bytes retransmits plane_packets")
Completion = collections.namedtuple("Completion", "id len imm error op")


def mapped(address):
    return address.packed if address.version == 6 else bytes(10) + b"\xff\xff" + address.packed


def wait(fd, events):
    poller = select.poll()
    poller.register(fd, events)
    assert poller.poll(PATIENCE * 1000), f"no event in {PATIENCE} s"


def ioctl(fd, direction, number, argument=b""):
    buffer = ctypes.create_string_buffer(argument, len(argument))
    request = {"": 0, "w": 1, "r": 2, "wr": 3}[direction] << 30 | len(argument) << 16
    return call("ioctl", fd, ctypes.c_ulong(request | 0xBC00 | number),
                buffer if argument else None), buffer.raw


class Socket(socket.socket):
    def __init__(self, host, kind, fileno=None, **options):
        with inside(host.name):
            super().__init__(AF_MRC, kind, 0, fileno)
        defer(self.close)
        self.host = host
        self.setblocking(False)
        for name, value in options.items():
            self.setsockopt(SOL_MRC, OPTIONS[name], struct.pack("I", value))

    def _call(self, name, address, port):
        packed = struct.pack("H", AF_MRC) + struct.pack("!H4x16s4x", port, mapped(address))
        call(name, self.fileno(), packed, len(packed))

    def bind(self, address, port=0):
        self._call("bind", address, port)
        name = ctypes.create_string_buffer(28)
        call("getsockname", self.fileno(), name, ctypes.byref(ctypes.c_uint(len(name))))
        self.address, self.port = address, int.from_bytes(name[2:4], "big")

    def start_connect(self, listener):
        try:
            self._call("connect", listener.address, listener.port)
        except OSError as error:
            if error.errno != errno.EINPROGRESS:
                raise

    def finish_connect(self):
        wait(self, select.POLLOUT)
        if error := self.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(error, os.strerror(error))

    def accept(self):
        wait(self, select.POLLIN)
        accepted = Socket(self.host, self.type, call("accept", self.fileno(), None, None))
        accepted.address = self.address
        return accepted

    def info(self):
        fields = struct.unpack("II4xIII4x12xIII4x13Q", self.getsockopt(SOL_MRC, MRC_SO_INFO, 160))
        return Info(*fields[:13], fields[13:])


class Domain:
    def __init__(self, sock):
        self.fd = ioctl(sock.fileno(), "", 0x00)[0]
        defer(os.close, self.fd)

    def register(self, memory, offset=0, length=None, iova=0, writable=True):
        """Returns the key."""
        start = ctypes.addressof(ctypes.c_char.from_buffer(memory, offset))
        region = struct.pack("QQQI20x", start, length or len(memory), iova, writable)
        return struct.unpack_from("I", ioctl(self.fd, "wr", 0x10, region)[1], 28)[0]

    def deregister(self, key):
        ioctl(self.fd, "w", 0x11, struct.pack("I", key))


class Rings:
    """A shared mapping. Its counters are stored whole, which struct.pack_into does not promise."""

    TAIL, HEAD, RECV_TAIL = 0, 16, 32

    def __init__(self, fd, length):
        self.memory = mmap.mmap(fd, length)
        self.words = memoryview(self.memory).cast("I")
        defer(self.close)

    def close(self):
        self.words.release()
        self.memory.close()

    def add(self, tail, offset, entry):
        start = offset + self.words[tail] % RING * len(entry)
        self.memory[start:start + len(entry)] = entry
        self.words[tail] += 1


class QueuePair:
    """With a domain and a completion queue of its own, and its receive ring kept full."""

    def __init__(self, sock):
        self.socket = sock
        self.domain = Domain(sock)
        self.cq, setup = ioctl(sock.fileno(), "wr", 0x01, struct.pack("I28x", 2 * RING))
        defer(os.close, self.cq)
        self._cq_size, length, self._cqes = struct.unpack_from("I4xII", setup)
        self._cq_ring = Rings(self.cq, length)

        setup = struct.pack("12x3i3I28x", self.domain.fd, self.cq, self.cq, RING, RING, 1)
        setup = ioctl(sock.fileno(), "wr", 0x02, setup)[1]
        length, self._sqes, self._rqes = struct.unpack_from("3I", setup, 36)
        self._rings = Rings(sock.fileno(), length)
        for _ in range(RING):
            self._post_receive()

    def _post_receive(self):
        self._rings.add(Rings.RECV_TAIL, self._rqes, bytes(8))

    def close(self):
        self._rings.close()
        self.socket.close()

    def accept(self):
        ioctl(self.socket.fileno(), "", 0x04)

    def connect_explicit(self, address, psn, peer, pmtu, features):
        """Returns our queue pair number."""
        qpn, max_wimm, mpr = struct.unpack_from(
            "I4xHB", ioctl(self.socket.fileno(), "r", 0x05, bytes(96))[1], 16)
        end = struct.Struct("16sIIHBB4x")
        ioctl(self.socket.fileno(), "w", 0x06,
              end.pack(mapped(address), qpn, psn, max_wimm, mpr, features)
              + end.pack(mapped(peer.address), peer.qpn, peer.first_psn, peer.max_wimm, peer.mpr,
                         features) + struct.pack("I28x", pmtu))
        return qpn

    def write(self, source_key, source, length, key, address, imm=None, id=0, signaled=True):
        entry = struct.pack("QQIIBBB5xQII", id, address, key, imm or 0,
                            WRITE if imm is None else WRITE_IMM, signaled, 1, source, length,
                            source_key)
        self._rings.add(Rings.TAIL, self._sqes, entry)
        ioctl(self.socket.fileno(), "", 0x03)

    def poll(self):
        words = self._cq_ring.words
        if words[Rings.HEAD] == words[Rings.TAIL]:
            return None
        start = self._cqes + words[Rings.HEAD] % self._cq_size * 32
        completion = Completion(*struct.unpack_from("Q8xIIIB", self._cq_ring.memory, start))
        words[Rings.HEAD] += 1
        if completion.op == RECV and not completion.error:
            self._post_receive()
        return completion

    def wait(self, op):
        """The next completion, but for the receives that a failure flushes."""
        while True:
            wait(self.cq, select.POLLIN)
            completion = self.poll()
            if op == RECV or completion.op != RECV:
                return completion


def listening_pair(client, server, kind, addresses=None, **options):
    """A bound socket and a listener; by default, on addresses that are new to each other."""
    sockets = Socket(client, kind, **options), Socket(server, kind, **options)
    for sock, address in zip(sockets, addresses or (client.new_address(), server.new_address())):
        sock.bind(address)
    sockets[1].listen()
    return sockets


def connect_streams(client, server, **options):
    near, listener = listening_pair(client, server, socket.SOCK_STREAM, **options)
    near.start_connect(listener)
    far = listener.accept()
    near.finish_connect()
    return near, far


def connect_queue_pairs(client, server, **options):
    sock, listener = listening_pair(client, server, socket.SOCK_RDM, **options)
    near = QueuePair(sock)
    sock.start_connect(listener)
    far = QueuePair(listener.accept())
    far.accept()
    sock.finish_connect()
    return near, far


def memory_of(data):
    memory = mmap.mmap(-1, len(data), mmap.MAP_PRIVATE)
    memory[:] = data
    return memory
