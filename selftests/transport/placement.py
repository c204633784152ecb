#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1 latest
"""What may touch a receiver's memory, and when it hears of it.

First between two modules, then with a scripted requester that chooses the order of arrival.
"""

import errno
import socket

from mrctest import wire
from mrctest.capture import Capture, replay, writes_in
from mrctest.flows import KIB, RdmFlow, pattern
from mrctest.lab import Lab
from mrctest.peer import PMTU, Peer, ScriptedLab
from mrctest.sockets import RECV, WRITE, Domain, Socket, connect_queue_pairs, memory_of
from mrctest.tap import VIRTUAL_TIME, check, run, scope, wait_for

PAGE = 4096
BASE = 0x10000


def immediates_that_overtake(lab, slow_plane):
    """The flow compares the data at each Immediate. Returns the opcodes of the early ones."""
    flow = RdmFlow(lab.h0, lab.h1, chunk=8 * KIB, first_psn=0)
    flow.transfer(64 * KIB)
    lab.fail(f"plane {slow_plane}", "--delay " + ("100us" if VIRTUAL_TIME else "50ms"))
    capture = Capture(lab.h1)
    flow.transfer(512 * KIB)
    early = set()
    writes = writes_in(capture.stop(), outgoing=False)
    missing = {write.psn for write in writes}
    for write in writes:
        if hasattr(write, "imm") and write.psn in missing and min(missing) < write.psn:
            early.add(write.opcode)
        missing.discard(write.psn)
    return early


def immediate_waits_for_a_slow_plane(lab):
    """Only the few packets sent before a slow plane is set aside can be overtaken, and their
    paths are random. An empty Immediate overtakes in about 2 connections of 5, so the chance
    that none does in 32 is 0.6^32 < 1e-7. Wrong data in any connection fails the case."""
    early, both = set(), {wire.LAST_IMM, wire.ONLY_IMM}
    for connection in range(32):
        if connection >= 6 and early == both:
            break
        with scope():
            early |= immediates_that_overtake(lab, connection % 2)
    assert early == both, early


def replay_leaves_a_reused_buffer_alone(lab):
    flow = RdmFlow(lab.h0, lab.h1, slots=1)
    capture = Capture(lab.h0)
    flow.transfer(flow.chunk)
    old = writes_in(capture.stop(), outgoing=True)
    flow.transfer(flow.chunk)
    counted = lab.h1.count()
    replay(lab.h0, old)
    wait_for(lambda: counted()["rx-duplicates"] >= len(old) >= 32)
    assert flow.ring[:] == pattern(flow.chunk, flow.chunk)
    assert flow.far.poll() is None
    flow.transfer(flow.chunk)


def deregistered(domain, memory, key):
    domain.deregister(key)
    return key


def foreign(host):
    return lambda _, memory, key: Domain(Socket(host, socket.SOCK_RDM)).register(memory, iova=BASE)


def write_is_refused(lab, address=BASE, length=100, wrong_key=None):
    """The region is the middle third of the memory, and none of the memory may change."""
    near, far = connect_queue_pairs(lab.h0, lab.h1)
    source, memory = memory_of(pattern(0, 8 * PAGE)), memory_of(bytes(12 * PAGE))
    source_key = near.domain.register(source)
    key = far.domain.register(memory, 4 * PAGE, 4 * PAGE, BASE)
    counted, capture = lab.h1.count(), Capture(lab.h0, 500)
    near.write(source_key, 0, length, wrong_key(far.domain, memory, key) if wrong_key else key,
               address, imm=1)

    assert near.wait(WRITE).error == errno.EACCES
    assert far.wait(RECV).error
    assert memory[:] == bytes(12 * PAGE)
    near.write(source_key, 0, 100, key, BASE)
    assert near.wait(WRITE).error == errno.ECANCELED
    assert wire.ACCESS_ERROR in [packet.syndrome for packet in capture.stop()
                                 if packet.opcode == wire.ACK]
    assert counted()["drop-access-denied"] > 0


def message(peer, with_data):
    """A Write of three packets, then a Write-with-Immediate."""
    opcodes = wire.FIRST, wire.MIDDLE, wire.LAST
    packets = [peer.write(n, n * PMTU, pattern(n * PMTU, PMTU), opcode, dmalen=3 * PMTU, msn=1)
               for n, opcode in enumerate(opcodes)]
    return packets + [peer.write(3, 3 * PMTU, pattern(3 * PMTU, with_data), wire.ONLY_IMM,
                                 imm=0xCAFE0001, msn=2, rqmsn=1)]


def immediate_waits_for_each_hole(lab, length):
    for hole in range(3):
        peer = Peer(lab)
        packets = message(peer, length)
        late = packets.pop(hole)
        assert peer.deliver(*reversed(packets)) == hole - 1
        assert peer.qp.poll() is None
        placed = peer.memory[:3 * PMTU + length]
        expected = bytearray(pattern(0, len(placed)))
        expected[hole * PMTU:(hole + 1) * PMTU] = bytes(PMTU)
        assert placed == expected, "packets are to be placed as they come"

        peer.inject(late)
        completion = peer.qp.wait(RECV)
        assert (completion.imm, completion.len, completion.error) == (0xCAFE0001, length, 0)
        assert peer.memory[:len(placed)] == pattern(0, len(placed))
        peer.expect(wire.ACK, psn=peer.psn(3), syndrome=wire.ACKNOWLEDGED, ack_msn=2)


def immediates_complete_in_order(lab):
    peer = Peer(lab)
    packets = [peer.write(n, 0, b"", wire.ONLY_IMM, imm=n, msn=n + 1, rqmsn=n + 1)
               for n in range(6)]
    assert peer.deliver(*[packets[n] for n in (5, 2, 2, 4, 1, 3, 0, 5)]) == 5
    assert [completion.imm for completion in iter(peer.qp.poll, None)] == list(range(6))


def duplicate_above_a_hole_is_not_placed(lab):
    peer = Peer(lab)
    assert peer.deliver(peer.write(1, 0, b"old!")) == -1
    peer.memory[:4] = b"mine"
    assert peer.deliver(peer.write(1, 0, b"old!", rtx=1), peer.write(0, 4, b"next")) == 1
    assert peer.memory[:8] == b"minenext"


def packet_outside_the_window_is_dropped(lab):
    peer = Peer(lab, mpr=1)
    counted = lab.h0.count()
    assert peer.deliver(peer.write(128, 0, b"far!"), peer.write(127, 4, b"edge")) == -1
    assert peer.memory[:8] == bytes(4) + b"edge"
    assert counted()["drop-out-of-window"] == 1


def malformed_write_is_refused(lab):
    for opcode, length, dmalen in ((wire.ONLY, 8, 4), (wire.ONLY, PMTU + 4, PMTU + 4),
                                   (wire.FIRST, PMTU - 4, 2 * PMTU)):
        peer = Peer(lab)
        peer.inject(peer.write(0, 0, pattern(0, length), opcode, dmalen=dmalen))
        peer.expect(wire.ACK, syndrome=wire.INVALID_REQUEST)
        assert not any(peer.memory[:])


def between_modules(lab):
    check("an Immediate that overtakes data waits for it", immediate_waits_for_a_slow_plane, lab)
    check("a late duplicate leaves a reused buffer alone", replay_leaves_a_reused_buffer_alone, lab)
    for name, arguments in {
        "a wrong key": {"wrong_key": lambda domain, memory, key: key ^ 1},
        "a key that was deregistered": {"wrong_key": deregistered},
        "another domain's key": {"wrong_key": foreign(lab.h1)},
        "the key of a local region": {"wrong_key": lambda domain, memory, key: domain.register(
            memory, iova=BASE, writable=False)},
        "a range that starts a byte early": {"address": BASE - 1},
        "a range that ends a byte late": {"address": BASE + 4 * PAGE - 99},
        "a range that wraps round": {"address": 2**64 - 50},
        "many packets past the end": {"address": BASE + 4 * PAGE, "length": 8 * PAGE},
    }.items():
        check(f"{name} fails the write and changes no memory", write_is_refused, lab, **arguments)


def scripted(lab):
    check("an Immediate waits for each earlier packet", immediate_waits_for_each_hole, lab, 5)
    check("so does an empty one", immediate_waits_for_each_hole, lab, 0)
    check("Immediates complete once each, in order", immediates_complete_in_order, lab)
    check("a duplicate above a hole is not placed", duplicate_above_a_hole_is_not_placed, lab)
    check("a packet outside the window is dropped", packet_outside_the_window_is_dropped, lab)
    check("a write whose lengths disagree is refused", malformed_write_is_refused, lab)


def main():
    with scope():
        between_modules(Lab("--direct", planes=2))
    with scope():
        scripted(ScriptedLab())


run(main)
