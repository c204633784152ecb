#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug
"""What a well-formed packet can do to a connection that is not its own, and a peer to its own."""

import errno
import select
import time

from mrctest import handshake, wire
from mrctest.flows import KIB, pattern
from mrctest.handshake import StreamClient
from mrctest.ledger import DropTrace, drops, unexplained
from mrctest.peer import PMTU, Peer, ScriptedLab
from mrctest.sockets import RECV, WRITE, held, wait
from mrctest.tap import (PATIENCE, UNLESS_VIRTUAL_TIME, VIRTUAL_TIME, check, note, raises, run,
                         wait_for)

WINDOW = 128


def forged(peer, source=None, target=None, opcode=wire.ONLY_IMM, **fields):
    """But for what is given, the write that the queue pair expects next."""
    return wire.encode((source or peer.address).packed, (target or peer.target).packed, opcode, **{
        "dqp": peer.target_qpn, "psn": peer.psn(0), "rkey": peer.key, "dmalen": 4,
        "payload": b"evil" * (opcode in wire.WRITES), "ar": 1} | fields)


def closing(peer, token):
    return handshake.encode(peer.address, peer.target, handshake.CLOSE, token=token,
                            dest_qpn=peer.target_qpn, reason=handshake.ABORTED)


def changes_nothing(lab, reason, make):
    """The queue pair has a write in flight, which forged feedback might complete or fail."""
    peer = Peer(lab, mpr=1, peer_mpr=1)
    peer.qp.write(peer.key, PMTU, 4, 1, 0)
    peer.expect(wire.ONLY)
    counted, trace = lab.h0.count(), DropTrace()

    assert peer.deliver(make(peer)) == -1
    assert not any(peer.memory[:]) and peer.qp.poll() is None
    assert drops(counted()) == trace.reasons() == {reason: 1}, (counted(), trace.reasons())
    wait_for(lambda: not unexplained(lab.h0), 0.5)

    assert peer.deliver(peer.write(0, 0, b"good")) == 0 and peer.memory[:4] == b"good"
    peer.send(wire.ACK, psn=peer.psn(0), syndrome=wire.ACKNOWLEDGED)
    assert peer.qp.wait(WRITE).error == 0


def close_needs_the_token(lab):
    client, counted = StreamClient(lab), lab.h0.count()
    assert client.deliver(closing(client, client.token ^ 1), client.write(0, 0, b"good")) == 0
    assert client.stream.recv(8) == b"good"
    assert drops(counted()) == {"no-qp": 1}, counted()
    client.inject(closing(client, client.token))
    wait(client.stream, select.POLLIN)
    with raises(errno.ECONNRESET):
        client.stream.recv(8)


def answer_needs_the_probes_address(lab):
    """A host with several addresses numbers the probes from each by themselves."""
    peer = Peer(lab)
    peer.dead_plane = 1
    probe = peer.expect(wire.ENDPOINT_REQUEST, plane=1)
    for target, dropped in (lab.h0.address, {"stale-feedback": 1}), (peer.target, {}):
        counted = lab.h0.count()
        peer.inject(forged(peer, target=target, opcode=wire.ENDPOINT_RESPONSE, ar=0, op=probe.op,
                           dqp=wire.ENDPOINT_QPN, psn=probe.psn), 1)
        time.sleep(0.001)
        assert drops(counted()) == dropped, counted()


def wrong_key_ends_only_its_queue_pair(lab):
    victim = Peer(lab)
    sibling = Peer(lab, addresses=(victim.address, victim.target))
    counted = lab.h0.count()
    victim.inject(forged(victim, rkey=sibling.key))
    victim.expect(wire.ACK, syndrome=wire.ACCESS_ERROR)
    assert victim.qp.wait(RECV).error
    assert not any(victim.memory[:]) and not any(sibling.memory[:])
    assert (counted()["drop-access-denied"], counted()["qps-failed"]) == (1, 1), counted()
    assert sibling.deliver(sibling.write(0, 0, b"good")) == 0 and sibling.memory[:4] == b"good"


def write_that_runs_past_its_region(lab):
    """Bounds are checked on each packet, which does not say where its message begins."""
    peer = Peer(lab, size=4 * PMTU)
    key = peer.qp.domain.register(peer.memory, 0, 2 * PMTU - 1)
    for n, opcode in enumerate((wire.FIRST, wire.MIDDLE, wire.LAST_IMM)):
        peer.inject(peer.write(n, n * PMTU, pattern(n * PMTU, PMTU), opcode, dmalen=3 * PMTU,
                               rkey=key))
    peer.expect(wire.ACK, syndrome=wire.ACCESS_ERROR, psn=peer.psn(1))
    assert peer.qp.wait(RECV).error
    assert peer.memory[:] == pattern(0, PMTU) + bytes(3 * PMTU)


def port_status_is_rationed(lab):
    """It names no queue pair, so the peer's address is all that a forger needs."""
    peer, counted, count = Peer(lab), lab.h0.count(), 0
    while count < 20000 and not counted()["drop-rate-limited"]:
        for _ in range(500):
            peer.send(wire.ENDPOINT_REQUEST, dqp=wire.ENDPOINT_QPN, op=wire.PORT_STATUS, ports=0b01)
        count += 500
        peer.state()
    counters = counted()
    assert counters["rx-port-status"] + counters["drop-rate-limited"] == count, counters
    assert counters["rx-port-status"] >= 4096 and counters["drop-rate-limited"], counters


def fill(lab, client, offsets, size, junk=0):
    """Sends a packet for each offset until one is refused. Returns how many were not."""
    counted = lab.h0.count()
    for number, offset in enumerate(offsets):
        client.inject(client.write(number, offset, pattern(offset, size), ar=0) + bytes(junk))
        if number % 64 == 63 and client.deliver() < number:
            break
    taken = client.deliver() + 1
    note(f"{taken} packets taken, {held(client.stream) // KIB} KiB held for "
         f"{client.credit // KIB} of credit")
    # The client answers probes only between its bursts, which in real time can be too late.
    late = set() if VIRTUAL_TIME else {"stale-feedback"}
    assert drops(counted()).keys() <= {"no-buffer"} | late, counted()
    return taken


def packets_beyond_a_gap_are_bounded(lab, step, junk):
    client, count = StreamClient(lab), 20000
    taken = fill(lab, client, (4 + step * n for n in range(count)), 4, junk)
    assert taken < count and held(client.stream) <= 4 * client.credit

    # The packet that fills the gap always has room.
    client.inject(client.write(taken, 0, pattern(0, 4)))
    wait(client.stream, select.POLLIN)
    expected = pattern(0, 8 + step * (taken - 1))
    assert client.stream.recv(len(expected) + 1) == expected
    assert held(client.stream) == 0


def wasteful_packets_are_packed(lab):
    client, count = StreamClient(lab), 2000
    assert fill(lab, client, range(count), 1, junk=4000) == count
    assert held(client.stream) <= 32 * KIB
    assert client.stream.recv(count + 1) == pattern(0, count)


def stream_is_reset(lab, make):
    client = StreamClient(lab)
    assert client.deliver(client.write(0, 0, b"good")) == 0
    assert client.stream.recv(8) == b"good"
    client.inject(make(client))
    assert any(packet.opcode == wire.ACK and packet.syndrome != wire.ACKNOWLEDGED
               for packet in client.packets(PATIENCE))
    wait(client.stream, select.POLLIN)
    with raises(errno.ECONNRESET, errno.EPROTO):
        client.stream.recv(8)
    assert held(client.stream) == 0


def strangers(lab):
    """What is sent, the reason for its drop, and how to make it."""
    stale = 1 << 20
    return (
        ("a write from another address", "wrong-peer",
         lambda peer: forged(peer, source=lab.h1.address)),
        ("a write to another address of the host", "wrong-peer",
         lambda peer: forged(peer, target=lab.h0.address)),
        ("a write for no queue pair", "no-qp", lambda peer: forged(peer, dqp=peer.target_qpn + 1)),
        ("a write beyond the window", "out-of-window",
         lambda peer: forged(peer, psn=peer.psn(WINDOW))),
        ("a wrong key beyond the window", "out-of-window",
         lambda peer: forged(peer, psn=peer.psn(WINDOW), rkey=1)),
        ("an unknown opcode beyond the window", "out-of-window",
         lambda peer: forged(peer, opcode=0xC0, psn=peer.psn(WINDOW))),
        ("a write of another partition", "bad-pkey", lambda peer: forged(peer, pkey=1)),
        ("a RoCE write", "bad-header", lambda peer: forged(peer, opcode=0x0A)),
        ("a damaged write", "bad-icrc", lambda peer: forged(peer).replace(b"evil", b"live")),
        ("half a write", "truncated", lambda peer: forged(peer)[:60]),
        ("an ACK from another address", "wrong-peer",
         lambda peer: forged(peer, lab.h1.address, opcode=wire.ACK, syndrome=wire.ACKNOWLEDGED)),
        ("an ACK of what was not sent", "stale-feedback",
         lambda peer: forged(peer, opcode=wire.ACK, syndrome=wire.ACKNOWLEDGED, psn=peer.psn(1))),
        ("a NAK outside the window", "stale-feedback",
         lambda peer: forged(peer, opcode=wire.ACK, syndrome=wire.ACCESS_ERROR,
                             psn=peer.psn(-stale))),
        ("a SACK outside the window", "stale-feedback",
         lambda peer: forged(peer, opcode=wire.SACK, cack=peer.psn(stale), bitmap=2**64 - 1)),
        ("a fatal NACK of what was not sent", "stale-feedback",
         lambda peer: forged(peer, opcode=wire.NACK, reason=0x19, nack_psn=peer.psn(1))),
        ("a CLOSE of a queue pair that had no handshake", "no-qp", lambda peer: closing(peer, 1)),
        ("a CLOSE with no token", "bad-handshake", lambda peer: closing(peer, 0)))


def main():
    lab = ScriptedLab()
    for name, reason, make in strangers(lab):
        check(f"{name} changes nothing, and is dropped as {reason}",
              changes_nothing, lab, reason, make)
    check("only a CLOSE with the connection's token ends it", close_needs_the_token, lab)
    check("a probe is answered only at the address that it came from",
          answer_needs_the_probes_address, lab, skip=UNLESS_VIRTUAL_TIME)
    check("a wrong key writes nothing, and ends only its queue pair",
          wrong_key_ends_only_its_queue_pair, lab)
    check("of a write that runs past its region, only whole packets inside it are placed",
          write_that_runs_past_its_region, lab)
    check("a flood of port status updates is not acted on", port_status_is_rationed, lab,
          skip=UNLESS_VIRTUAL_TIME and "an emulator cannot send as fast as the limit")
    for name, step, junk in (("tiny packets", 4, 0), ("copies of one packet", 0, 0),
                             ("tiny packets in long frames", 4, 4000)):
        check(f"a stream holds a bounded amount of {name} beyond a gap",
              packets_beyond_a_gap_are_bounded, lab, step, junk)
    check("a stream packs single bytes that come in long frames", wasteful_packets_are_packed, lab)
    for name, make in {
        "data beyond its credit": lambda client: client.write(1, client.credit - 3, b"evil"),
        "data at an offset that wraps": lambda client: client.write(1, 2**64 - 2, b"evil"),
        "data that it has had": lambda client: client.write(1, 0, b"evil"),
        "an end at the wrong offset": lambda client: client.write(1, 0, b"", wire.ONLY_IMM,
                                                                  imm=1 << 30 | 5),
        "credit that is taken back": lambda client: client.write(1, 0, b"", wire.ONLY_IMM, imm=1),
    }.items():
        check(f"a stream is reset by {name}", stream_is_reset, lab, make)


run(main)
