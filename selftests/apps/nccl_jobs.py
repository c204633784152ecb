#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: stock
"""Four ranks run collectives through each version of the NCCL plug-in, and through faults."""

import collections
import functools
import itertools
import multiprocessing
import random
import time

from mrctest.flows import KIB, MIB
from mrctest.lab import Lab
from mrctest.nccl import REMOTE_ERROR, VERSIONS, Buffer, Failed, Net, Rank, poll
from mrctest.tap import LONG, PATIENCE, VIRTUAL_TIME, check, note, run, wait_for

RANKS = 4
STEP, STEPS = 512 * KIB, 8
SMALL = 0, 1, 7, 4096, 100_001, MIB
LARGEST = 64 * MIB if LONG and VIRTUAL_TIME else 8 * MIB
PERIOD = 4093
SILENCED = 5


@functools.cache
def period_of(*ranks):
    """The sum of those ranks' contributions. No byte of it overflows."""
    terms = [random.Random(rank).choices(range(64), k=PERIOD) for rank in ranks]
    return bytes(map(sum, zip(*terms)))


def data_of(start, end, *ranks):
    """Yields slices, each with its bytes.

    A whole copy would take a rank past 65,530 pages. User-Mode Linux may need a mapping of the host
    for each page, and kills a process for which it can get no more.
    """
    block = period_of(*ranks) * (STEP // PERIOD)
    for at in range(start, end, len(block)):
        yield slice(at, min(at + len(block), end)), block[:end - at]


def fill(buffer, *what):
    for place, data in data_of(*what):
        buffer.memory[place] = data


def holds(buffer, *what):
    return all(buffer.memory[place] == data for place, data in data_of(*what))


def add(one, other):
    return (int.from_bytes(one, "little") + int.from_bytes(other, "little")).to_bytes(len(one),
                                                                                      "little")


def pieces(start, end):
    """As NCCL cuts a transfer. An empty one is still a message."""
    return [(at, min(STEP, end - at)) for at in range(start, end, STEP)] or [(start, 0)]


class Member:
    """One rank, with a connection to and from each other."""

    def __init__(self, rank, version, mail, size):
        self.rank, self.net = rank, Net(version)
        self.peers = [peer for peer in range(RANKS) if peer != rank]
        listeners = {}
        for peer in self.peers:
            listeners[peer], handle = self.net.listen()
            mail[peer].put((rank, handle))
        self.to = {peer: poll(self.net.connecting(handle))
                   for peer, handle in [mail[rank].get() for _ in self.peers]}
        self.of = {peer: poll(lambda: self.net.accept(listeners[peer])) for peer in self.peers}
        for listener in listeners.values():
            self.net.call("closeListen", listener)
        # One registration of each serves all the connections.
        self.out, self.into = (Buffer(self.net, size + STEP, self.to[self.peers[0]])
                               for _ in range(2))

    def exchange(self, sends, receives):
        """Each maps a peer to a range of the buffer."""
        def receiver(peer):
            return lambda at, _: self.net.irecv(self.of[peer], (self.into, at, STEP, peer))

        def sender(peer):
            return lambda at, size: self.net.isend(self.to[peer], self.out, at, size, self.rank)

        def advance():
            moved = None
            for post, waiting, posted in lanes:
                while waiting and len(posted) < STEPS and (request := post(*waiting[0])):
                    posted.append((request, waiting.popleft()[1]))
                while posted and (sizes := self.net.test(posted[0][0])) is not None:
                    assert sizes == [posted.popleft()[1]]
                    moved = True
            return moved

        lanes = [(kind(peer), collections.deque(pieces(*span)), collections.deque())
                 for kind, spans in ((receiver, receives), (sender, sends))
                 for peer, span in spans.items()]
        while any(waiting or posted for _, waiting, posted in lanes):
            poll(advance, 10 * PATIENCE)

    def all_reduce(self, size):
        fill(self.out, 0, size, self.rank)
        for step in range(2 * (RANKS - 1)):
            sent, (start, end) = (share(size, (self.rank - step - n) % RANKS) for n in (0, 1))
            self.exchange({(self.rank + 1) % RANKS: sent}, {(self.rank - 1) % RANKS: (start, end)})
            for place in (slice(at, at + length) for at, length in pieces(start, end)):
                arrived = self.into.memory[place]
                self.out.memory[place] = \
                    add(arrived, self.out.memory[place]) if step < RANKS - 1 else arrived
        assert holds(self.out, 0, size, *range(RANKS)), size

    def all_to_all(self, size):
        part = size // RANKS
        spans = {peer: (peer * part, (peer + 1) * part) for peer in self.peers}
        for peer, (start, end) in spans.items():
            fill(self.out, start, end, self.rank * RANKS + peer)
        self.exchange(spans, spans)
        for peer, (start, end) in spans.items():
            assert holds(self.into, start, end, peer * RANKS + self.rank), size

    def close(self):
        for buffer in self.out, self.into:
            self.net.call("deregMr", self.to[self.peers[0]], buffer.handle)
        for peer in self.peers:
            self.net.call("closeSend", self.to[peer])
            self.net.call("closeRecv", self.of[peer])
        if self.net.context:
            self.net.call("finalize", *self.net.context)
        assert not self.net.warnings, self.net.warnings


def share(size, index):
    return size * index // RANKS, size * (index + 1) // RANKS


def start(lab, job, *arguments):
    mail = [multiprocessing.SimpleQueue() for _ in lab.hosts]
    return [Rank(host, job, rank, mail, *arguments) for rank, host in enumerate(lab.hosts)]


def collectives(rank, mail, versions, sizes):
    member = Member(rank, versions[rank % len(versions)], mail, max(sizes))
    for size in sizes:
        member.all_reduce(size)
        member.all_to_all(size)
    member.close()


def plane_bytes(lab):
    return [plane["tx_bytes"] for plane in lab.h0.mrc("stats")[0]["planes"]]


def sums_are_right(lab, versions, sizes, fault=None):
    before, counted = plane_bytes(lab), lab.h0.count()
    ranks = start(lab, collectives, versions, sizes)
    if fault:
        wait_for(lambda: counted()["tx-write-bytes"] > MIB)
        lab.fail(fault)
    for rank in ranks:
        rank.process.join()
    # A rank that is killed makes the others fail too, and their errors would hide the cause.
    assert [rank.process.exitcode for rank in ranks] == [0] * RANKS
    for rank in ranks:
        rank.result()
    shares = [now - then for now, then in zip(plane_bytes(lab), before)]
    note(f"bytes on each plane: {shares}")
    if fault:
        assert counted()["retransmits"] and shares.pop(SILENCED) < min(shares) / 2
    assert min(shares) > sum(sizes) / 40


def until_failure(rank, mail):
    """Returns when the failure came. Ending then passes it on round the ring."""
    member = Member(rank, VERSIONS[-1], mail, MIB)
    try:
        for _ in itertools.count():
            member.all_reduce(MIB)
    except Failed as failure:
        assert failure.args[0] == REMOTE_ERROR, failure
        return time.monotonic(), failure.args[1]


def others_hear(lab, end, within):
    counted = lab.h0.count()
    ranks = start(lab, until_failure)
    wait_for(lambda: counted()["tx-write-bytes"] > 2 * MIB)
    began = time.monotonic()
    end(ranks.pop(2))
    times, texts = zip(*(rank.result() for rank in ranks))
    note("\n".join(texts))
    assert max(times) - began < within or not VIRTUAL_TIME, max(times) - began
    return texts


def rank_is_killed(lab):
    texts = others_hear(lab, lambda rank: rank.process.kill(), 0.2)
    assert all("its process has ended" in text for text in texts)


def host_goes_silent(lab):
    texts = others_hear(lab, lambda _: lab.fail("port h2 0-7"), 32)
    assert any(f"ip mrc doctor {lab.hosts[2].address}" in text for text in texts)


def main():
    lab = Lab(hosts=RANKS)
    for version in VERSIONS:
        sizes = (*SMALL, LARGEST) if LONG or version == VERSIONS[-1] else SMALL
        check(f"version {version}: all-reduce and all-to-all, up to {sizes[-1] // MIB} MiB",
              sums_are_right, lab, [version], sizes)
    check("ranks of different versions work together", sums_are_right, lab, VERSIONS, SMALL)
    check("a job outlives a silent plane", sums_are_right, lab, VERSIONS[-1:], [8 * MIB],
          f"plane {SILENCED}")
    check("a killed rank fails the others at once", rank_is_killed, lab)
    check("a silent host fails the others after the timeout", host_goes_silent, lab)


run(main)
