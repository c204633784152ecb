#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: 6.1 timed
# long-guests: debug stock latest
"""On a healthy fabric: how packets are spread, and what an independent decoder makes of them.

    h0 --- pNleaf0 --- pNspine0, pNspine1 --- pNleaf1 --- h1      for N = 0 ... 7
"""

import collections
import statistics

from mrctest import handshake, wire
from mrctest.capture import Capture, has_good_udp_checksum, writes_in
from mrctest.flows import FLOWS, KIB, MIB, RdmFlow, pattern
from mrctest.lab import Lab
from mrctest.tap import VIRTUAL_TIME, check, note, run, scope
from mrctest.trains import NEVER, set_trains

SPINES = [f"p{plane}spine{spine}" for plane in range(8) for spine in range(2)]
CONTROL_LENGTHS = {wire.ACK: 28, wire.SACK: 60, wire.NACK: 44, wire.PROBE: 40,
                   wire.ENDPOINT_REQUEST: 40, wire.ENDPOINT_RESPONSE: 60}


def decoder_reads_a_known_packet():
    known = bytes.fromhex("45020044000040004011b691c000020ac000020b c003136b00300000"
                          "ca00ffff000a0b0ca0000001 00000002 00000000000020001122334400000004"
                          "deadbeef c640e983")
    packet = wire.decode(known)
    assert (packet.opcode, packet.psn, packet.va, packet.rtx) == (wire.ONLY, 1, 0x2000, 1), packet
    assert packet.payload == bytes.fromhex("deadbeef")
    assert not wire.decode(known[:-5] + b"\xee" + known[-4:]).intact


def assert_equal_shares(counts):
    assert len(counts) == 8 and all(0.11 <= n / sum(counts) <= 0.14 for n in counts), counts


def usual_counts(writes, span=128):
    """Each plane's median count in a span. After a guest has paused, the module rightly favours
    the planes that answer first, for a while."""
    spans = [collections.Counter(write.plane for write in writes[start:start + span])
             for start in range(0, len(writes) - span + 1, span)]
    return [statistics.median(counts[plane] for counts in spans) for plane in range(8)]


def planes_share_equally(lab, kind):
    flow = kind(lab.h0, lab.h1)
    counted, capture = lab.h0.count(), Capture(lab.h0, 6000)
    before = [lab.received(spine) for spine in SPINES]
    flow.transfer(8 * MIB)
    writes, counters = writes_in(capture.stop(), outgoing=True), counted()

    by_plane = collections.Counter(write.plane for write in writes)
    note(f"shares: {' '.join(f'{100 * by_plane[n] / len(writes):.1f}' for n in range(8))}")
    assert_equal_shares(usual_counts(writes))
    assert min(by_plane[n] for n in range(8)) > len(writes) / 8 / 2, by_plane
    if VIRTUAL_TIME:
        assert_equal_shares(list(by_plane.values()))
        assert_equal_shares(flow.plane_packets())
        assert_equal_shares([counters[f"{link}-tx"] for link in lab.h0.planes])
    assert 128 <= len({write.ev for write in writes}) <= 256

    assert len({write.sid for write in writes}) == len(SPINES)
    carried = {spine: lab.received(spine) - old for spine, old in zip(SPINES, before)}
    assert min(carried.values()) > len(writes) / len(SPINES) / 2, carried


def assert_well_formed(packet, pmtu):
    assert packet.intact and packet.variant == 0, packet
    if packet.opcode == handshake.OPCODE and len(packet.source) == 16:
        assert packet.udp_checksum and has_good_udp_checksum(packet), packet
    else:
        assert packet.udp_checksum == 0, packet
    assert packet.udp_length == packet.true_udp_length, packet
    if packet.sid:
        assert packet.outer_class >> 2 == packet.dscp, packet
    # A probe in the data's class is padded to the length of a write.
    if packet.opcode in CONTROL_LENGTHS and packet.dscp != wire.DSCP_DATA:
        assert packet.udp_length == CONTROL_LENGTHS[packet.opcode], packet
    if packet.opcode in (wire.ACK, wire.SACK):
        assert (packet.dscp, packet.ecn) == (wire.DSCP_CONTROL, 0), packet
    if packet.is_write:
        assert packet.dscp == (wire.DSCP_RETX if packet.rtx else wire.DSCP_DATA), packet
        assert (packet.ecn, packet.pkey) == (wire.ECT, 0xFFFF), packet
        assert len(packet.payload) <= pmtu, packet
        assert len(packet.payload) == pmtu or packet.opcode not in (wire.FIRST, wire.MIDDLE)


def capture_holds_the_data(lab, pmtu=4096, segments=1, **options):
    """Across a PSN wrap, the captured writes alone must rebuild what was sent."""
    first_psn, size = wire.PSN_MASK - 20, 64 * pmtu + 5
    capture = Capture(lab.h0, 1000)
    flow = RdmFlow(lab.h0, lab.h1, chunk=16 * pmtu, pmtu=pmtu, first_psn=first_psn, **options)
    flow.transfer(size)
    packets = capture.stop()
    for packet in packets:
        assert_well_formed(packet, pmtu)

    writes = writes_in(packets, outgoing=True)
    rebuilt = bytearray(size)
    for write in writes:
        rebuilt[write.va:write.va + len(write.payload)] = write.payload
        assert write.dqp == flow.receiver.info().qpn, write
        assert write.rkey == flow.key or not write.payload, write
        assert bool(write.sid) == (segments is not None), write
        assert (write.segments or []) == [write.sid] * (segments or 0), write
    assert rebuilt == pattern(0, size)

    # 65 packets of data, and two empty Immediates.
    assert {write.psn for write in writes} == {first_psn + n & wire.PSN_MASK for n in range(67)}
    assert {write.opcode for write in writes} == set(wire.WRITES) - {wire.ONLY}
    sacks = [packet for packet in packets if packet.opcode == wire.SACK]
    assert sacks and {sack.entropy for sack in sacks if not sack.pr} <= {w.ev for w in writes}
    assert any((packet.psn, packet.syndrome, packet.ack_msn) == (45, wire.ACKNOWLEDGED, 7)
               for packet in packets if packet.opcode == wire.ACK)


def main():
    # An emulated processor is always the limit, and would send trains; see trains.py.
    set_trains(NEVER)
    check("the decoder reads a known packet, and sees damage", decoder_reads_a_known_packet)
    with scope():
        lab = Lab()
        for kind in FLOWS:
            check(f"{kind.name}: each plane carries an eighth, and every spine is used",
                  planes_share_equally, lab, kind)
        for pmtu in 256, 512, KIB, 2 * KIB, 4 * KIB:
            check(f"a capture decodes to the data: seg6, PMTU {pmtu}",
                  capture_holds_the_data, lab, pmtu)
    with scope():
        check("a capture decodes to the data: seg6-reduced",
              capture_holds_the_data, Lab("--encap seg6-reduced", planes=2), segments=0)
    with scope():
        lab = Lab("--direct --ipv4", planes=2)
        check("a capture decodes to the data: IPv4", capture_holds_the_data, lab, segments=None,
              addresses=(lab.h0.address, lab.h1.address))


run(main)
