# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Endless flows of either socket type, which compare every byte as it is delivered."""

import ctypes
import errno
import os
import random
import select
import socket
import time

from .libc import call
from .sockets import RECV, connect_queue_pairs, connect_streams, memory_of, wait
from .tap import PATIENCE

KIB = 1 << 10
MIB = 1 << 20
SO_SNDBUFFORCE = 32

# The period is prime, so that a packet in the wrong place cannot match.
PERIOD = 262139
CHUNK = 128 * KIB
PATTERN = random.Random(1).randbytes(PERIOD) * 2


def pattern(offset, length):
    return PATTERN[offset % PERIOD:][:length]


def _sleep_on(flows, seconds):
    """poll() with a timeout finer than its milliseconds."""
    waits = [word for flow in flows for fd, events in flow.waits() for word in (fd, events)]
    return call("ppoll", (ctypes.c_int * len(waits))(*waits), len(waits) // 2,
                (ctypes.c_long * 2)(*divmod(int(seconds * 1e9), 10**9)), None)


def run_until(flows, condition, step=PATIENCE):
    """Drives the flows, looking at the condition at least once in each `step` seconds."""
    while True:
        for flow in flows:
            flow.step()
        if condition():
            return
        _sleep_on(flows, step)
        latest = max(flow.delivered_at for flow in flows)
        assert time.monotonic() - latest < PATIENCE, f"nothing delivered for {PATIENCE} s"


def run_for(flows, seconds):
    """Returns the rate of each flow, in Gb/s."""
    start, before = time.monotonic(), [flow.delivered for flow in flows]
    run_until(flows, lambda: time.monotonic() >= start + seconds, seconds / 20)
    elapsed = time.monotonic() - start
    return [(flow.delivered - old) * 8e-9 / elapsed for flow, old in zip(flows, before)]


class Flow:
    def __init__(self, sender, receiver):
        self.sender, self.receiver = sender, receiver
        self.sent = self.delivered = 0
        self.limit = float("inf")
        self.delivered_at = time.monotonic()
        self.longest_pause = 0

    def _deliver(self, data):
        assert PATTERN.startswith(data, self.delivered % PERIOD), \
            f"wrong data in the {len(data)} bytes at {self.delivered}"
        now = time.monotonic()
        self.longest_pause = max(self.longest_pause, now - self.delivered_at)
        self.delivered += len(data)
        self.delivered_at = now

    def run_until(self, condition):
        self.delivered_at = time.monotonic()
        run_until([self], condition)

    def run(self, count):
        """Goes on until this much more is delivered, leaving more on its way."""
        target = self.delivered + count
        self.run_until(lambda: self.delivered >= target)

    def transfer(self, count=0):
        """Sends this much more, and waits until all is delivered and acknowledged."""
        self.limit = self.sent + count
        self.run_until(lambda: self.delivered == self.limit and self.settled())
        self.limit = float("inf")

    def settled(self):
        return True

    def plane_packets(self, since=(0,) * 8):
        return [now - then for now, then in zip(self.sender.info().plane_packets, since)]


class StreamFlow(Flow):
    name = "stream"

    def __init__(self, client, server, **options):
        super().__init__(*connect_streams(client, server, **options))
        # Whatever is buffered has to be delivered before a test can end.
        self.sender.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, MIB)

    def waits(self):
        yield self.receiver.fileno(), select.POLLIN
        if self.sent < self.limit:
            yield self.sender.fileno(), select.POLLOUT

    def send(self):
        start, count = self.sent % PERIOD, min(CHUNK, self.limit - self.sent)
        try:
            count = count and self.sender.send(memoryview(PATTERN)[start:start + count])
        except BlockingIOError:
            return 0
        self.sent += count
        return count

    def step(self):
        self.send()
        try:
            data = self.receiver.recv(CHUNK)
        except BlockingIOError:
            return
        assert data, "the stream ended early"
        self._deliver(data)

    def close(self):
        """Each end must learn of the other's close."""
        for closing, other in (self.sender, self.receiver), (self.receiver, self.sender):
            closing.shutdown(socket.SHUT_WR)
            wait(other, select.POLLIN)
            assert other.recv(1) == b""


class RdmFlow(Flow):
    """Reuses a ring of slots. Every other one is announced by a separate, empty Immediate."""

    name = "rdm"

    def __init__(self, client, server, slots=16, chunk=CHUNK, **options):
        self.near, self.far = connect_queue_pairs(client, server, **options)
        super().__init__(self.near.socket, self.far.socket)
        self.slots, self.chunk = slots, chunk
        self.source, self.ring = memory_of(PATTERN), memory_of(bytes(slots * chunk))
        self.source_key = self.near.domain.register(self.source, writable=False)
        self.key = self.far.domain.register(self.ring)
        self.lengths = []
        self.announced = self.posted = self.completed = 0

    def waits(self):
        return (self.near.cq, select.POLLIN), (self.far.cq, select.POLLIN)

    def _write(self, length, slot, imm):
        self.near.write(self.source_key, self.sent % PERIOD, length, self.key, slot * self.chunk,
                        imm, self.posted)
        self.posted += 1

    def _has_room(self):
        return (len(self.lengths) - self.announced < self.slots
                and self.posted - self.completed < 2 * self.slots)

    def step(self):
        while completion := self.near.poll():
            if completion.error and completion.error != errno.ECANCELED:
                raise OSError(completion.error, os.strerror(completion.error))
            if completion.op != RECV:
                # If no write was in flight when the queue pair failed, only its socket says why.
                if completion.error:
                    raise OSError(error := self.sender.info().error, os.strerror(error))
                assert (completion.id, completion.error) == (self.completed, 0), completion
                self.completed += 1
        while completion := self.far.poll():
            assert (completion.imm, completion.error) == (self.announced, 0), completion
            start = self.announced % self.slots * self.chunk
            self._deliver(self.ring[start:start + self.lengths[self.announced]])
            self.announced += 1
        while self.sent < self.limit and self._has_room():
            number, length = len(self.lengths), min(self.chunk, self.limit - self.sent)
            self._write(length, number % self.slots, None if number % 2 else number)
            if number % 2:
                self._write(0, 0, number)
            self.lengths.append(length)
            self.sent += length

    def settled(self):
        return self.completed == self.posted

    def close(self):
        """The far end must learn of the close."""
        self.near.close()
        assert self.far.wait(RECV).error == errno.ECANCELED
        assert self.receiver.info().error == errno.EPIPE


FLOWS = StreamFlow, RdmFlow
