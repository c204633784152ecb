#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1
"""What the responder tells a scripted requester."""

from mrctest import handshake, wire
from mrctest.peer import Peer, ScriptedLab
from mrctest.sockets import DYNAMIC_MPR, SERVICE_TIME, TRIM_NACK
from mrctest.tap import PATIENCE, check, defer, run

EV = 0x0011C001


def sack_reports_the_holes(lab):
    peer = Peer(lab)
    for number in 0, 2, 3, 5:
        peer.inject(peer.write(number, 0, b"data", ev=EV + number, ar=number == 5, rtx=number == 5))
    sack = peer.expect(wire.SACK, entropy=EV + 5)
    base = peer.number(sack.cack) + sack.sack_offset
    reported = {base + bit for bit in range(64) if sack.bitmap >> bit & 1}
    assert (peer.number(sack.cack), reported - {0}) == (0, {2, 3, 5}), sack
    assert (sack.ack_offset, sack.ooo_count, sack.rtx, sack.m) == (5, 3, 1, 0), sack
    assert (sack.dqp, sack.spdcid, sack.dpdcid) == (peer.qpn, 0x0B0C, peer.target_qpn & 0xFFFF)
    # Four packets of 48 + 40 bytes, rounded up to units of 256.
    assert sack.rcvd_bytes == 2, sack


def filling_the_last_hole_draws_a_sack(lab):
    peer = Peer(lab)
    peer.deliver(peer.write(1, 0, b"data"))
    peer.inject(peer.write(0, 0, b"data", ar=0))
    peer.expect(wire.SACK, cack=peer.psn(1))


def sacks_take_turns_on_the_planes(lab):
    peer, planes = Peer(lab), set()
    for number in range(0, 12, 2):
        peer.inject(peer.write(number, 0, b"data", ar=0), 0)
        peer.inject(peer.write(number + 1, 0, b"data"), 1)
        planes.add(peer.expect(wire.SACK, cack=peer.psn(number + 1)).plane)
    assert planes == {0, 1}


def congestion_mark_is_echoed(lab):
    peer = Peer(lab)
    peer.inject(peer.write(0, 0, b"data", ev=EV, ar=0, ecn=wire.CE))
    assert peer.expect(wire.SACK, entropy=EV).m == wire.SKIP


def trimmed_packet_is_nacked(lab, dscp, reason):
    peer = Peer(lab, TRIM_NACK)
    packet = peer.write(0, 0, b"x" * 256, ev=EV, ts=1, ftype=1, timestamp=0x1000)
    peer.inject(wire.trim(packet, dscp))
    nack = peer.expect(wire.NACK)
    assert (nack.reason, nack.nack_psn, nack.entropy) == (reason, peer.psn(0), EV), nack
    assert (nack.udp_length, nack.true_udp_length) == (304, 44), nack
    assert (nack.dscp, nack.cc_type, nack.timestamp) == (wire.DSCP_CONTROL, 2, 0x1000), nack
    assert peer.deliver() == -1 and peer.deliver(packet) == 0


def window_is_announced_only_if_agreed(lab):
    assert Peer(lab, mpr=8).state().mpr == 0
    assert Peer(lab, DYNAMIC_MPR, mpr=8).state().mpr == 8


def echo(peer, number, **fields):
    peer.inject(peer.write(number, 0, b"data", ev=EV + number, **fields))
    return peer.expect(wire.SACK, entropy=EV + number).timestamp


def timestamps_are_echoed(lab):
    stamp = {"ts": 1, "ftype": 1, "timestamp": 0x1000}
    plain, timing = Peer(lab), Peer(lab, SERVICE_TIME)
    assert (echo(plain, 0, **stamp), echo(plain, 1)) == (0x1000, 0)
    assert echo(timing, 0, tsr=1, **stamp) == 0x1000, "private units come back untouched"
    assert 0x1000 <= echo(timing, 1, **stamp) < 0x9000


def endpoint_requests_are_answered(lab):
    peer = Peer(lab)
    for op, plane in (wire.EV_PROBE, 0), (wire.EV_PROBE, 1), (wire.PORT_STATUS, 1):
        peer.send(wire.ENDPOINT_REQUEST, plane, dqp=wire.ENDPOINT_QPN, psn=7, op=op, ports=3)
        answer = peer.expect(wire.ENDPOINT_RESPONSE)
        assert (answer.psn, answer.op, answer.plane) == (7, op, plane), answer
        assert (answer.dqp, answer.dscp) == (wire.ENDPOINT_QPN, wire.DSCP_CONTROL), answer


def only_our_signature_is_countersigned(lab):
    peer = Peer(lab)
    for change in {}, {"vendor": 0}, {"timestamp": 1}, {"tsr": 0}:
        fields = wire.SIGNATURE | change
        peer.send(wire.ENDPOINT_REQUEST, dqp=wire.ENDPOINT_QPN, op=wire.EV_PROBE, **fields)
        expected = fields["timestamp"] if change else wire.COUNTERSIGNATURE
        assert peer.expect(wire.ENDPOINT_RESPONSE).timestamp == expected, change


def only_the_far_end_is_told_the_limits(lab):
    peer = Peer(lab, mpr=3, max_wimm=5)
    for token, qpn in (1, peer.qpn + 1), (2, peer.qpn):
        peer.inject(handshake.encode(peer.address, peer.target, handshake.QUERY, token=token,
                                     source_qpn=qpn, dest_qpn=peer.target_qpn))
    answer = next(handshake.messages(peer, PATIENCE))
    assert answer.items() >= {"type": handshake.LIMITS, "token": 2, "mpr": 3, "max_wimm": 5,
                              "source_qpn": peer.target_qpn, "dest_qpn": peer.qpn}.items(), answer


def only_our_partition_is_heard(lab):
    lab.h0.mrc("dev set mrc0 pkey 0x8005")
    defer(lab.h0.mrc, "dev set mrc0 pkey 0xffff")
    peer, moved = Peer(lab), lab.h0.count()
    handshake = peer.encode(0xFF, dqp=1, payload=bytes(60))
    assert peer.deliver(handshake, peer.write(0, 0, b"data"),
                        peer.write(0, 0, b"data", pkey=0x8004)) == -1
    assert moved()["drop-bad-pkey"] == 3, moved()
    assert peer.deliver(peer.write(0, 0, b"full", pkey=0x8005)) == 0
    assert peer.deliver(peer.write(1, 0, b"limited", pkey=0x0005)) == 1
    assert peer.state().pkey == 0x8005


def main():
    lab = ScriptedLab()
    check("a SACK reports what has arrived, and echoes its trigger", sack_reports_the_holes, lab)
    check("filling the last hole draws a SACK", filling_the_last_hole_draws_a_sack, lab)
    check("SACKs take turns on the planes, whichever asks", sacks_take_turns_on_the_planes, lab)
    check("a congestion mark is echoed at once", congestion_mark_is_echoed, lab)
    check("a trimmed packet is NACKed, not placed", trimmed_packet_is_nacked, lab,
          wire.DSCP_TRIMMED, wire.TRIMMED)
    check("a trim at the last hop has its own reason", trimmed_packet_is_nacked, lab,
          wire.DSCP_TRIMMED_LAST_HOP, wire.TRIMMED_LAST_HOP)
    check("SACKs carry the window only with Dynamic MPR", window_is_announced_only_if_agreed, lab)
    check("timestamps are echoed, with and without service time", timestamps_are_echoed, lab)
    check("EV probes and port status updates are answered", endpoint_requests_are_answered, lab)
    check("only the module's own EV probes are countersigned",
          only_our_signature_is_countersigned, lab)
    check("a queue pair tells its limits, to its far end only",
          only_the_far_end_is_told_the_limits, lab)
    check("writes and handshakes need the device's partition key",
          only_our_partition_is_heard, lab)


run(main)
