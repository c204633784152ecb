#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""A scripted responder that checks every field of every request, and says no more than it must.

It sends a transport ACK only for ar and for duplicates, and none for the end of a message or a
probe. Its bitmaps follow section 7.5.2.2 of the specification, and so do not repeat themselves.
"""

import collections
import heapq
import itertools
import random
import time

from mrctest import wire
from mrctest.flows import pattern
from mrctest.peer import PMTU, Peer, ScriptedLab, require
from mrctest.sockets import ASSUMED_MPR, ASSUMED_WIMM, DYNAMIC_MPR, RING, TRIM_NACK
from mrctest.tap import PATIENCE, UNLESS_VIRTUAL_TIME, check, run

KEY, BASE = 0x11223344, 0x7F0000001000
SIZE = 1200 * PMTU
MOMENT = 0.00002
QUIET = 0.005
RETRIES = wire.NO_BITMAP, wire.NO_BUFFER, wire.NO_RESOURCE, wire.OUT_OF_WINDOW


class Responder(Peer):
    def __init__(self, lab, features=0, mpr=8, max_wimm=8, threshold=16, first_psn=-100):
        """The limits are only assumed by the requester, as with libmrc's defaults."""
        self.first_psn = first_psn & wire.PSN_MASK
        super().__init__(lab, features, mpr, max_wimm, SIZE, assumed=ASSUMED_MPR | ASSUMED_WIMM)
        self.memory[:] = pattern(0, SIZE)
        self.features, self.threshold = features, threshold
        self.planned = []  # the fields of each packet
        self.must_ask = set()
        self.ends, self.immediates = [], []  # the last packet of each message; the first of some
        self.signaled, self.completed = [], []
        self.seen, self.probe_ids, self.resends = set(), set(), 0
        self.placed, self.requests = set(), set()
        self.cack = self.highest = self.low = -1
        self.total = self.unreported = 0
        self.known, self.acked = set(), -1  # what the requester has been told
        self.loses_reply = lambda: False
        # Until its neighbours are resolved, the requester's host drops most of a burst.
        assert not list(self.requests_in(10 * MOMENT))

    def post(self, length, imm=False, signaled=True):
        count, start = max(-(-length // PMTU), 1), len(self.planned) % 64
        last = ((wire.ONLY, wire.ONLY_IMM), (wire.LAST, wire.LAST_IMM))[count > 1][imm]
        if imm:
            self.immediates.append((len(self.planned), len(self.planned) + count - 1))
        for index in range(count):
            payload = pattern(start + index * PMTU, min(PMTU, length - index * PMTU))
            self.planned.append({
                "opcode": last if index == count - 1 else wire.MIDDLE if index else wire.FIRST,
                "va": BASE + index * PMTU, "rkey": KEY, "dmalen": length, "payload": payload,
                "pad": -len(payload) % 4, "msn": len(self.ends) + 1,
                "rqmsn": len(self.immediates) * imm})
        end = len(self.planned) - 1
        self.ends.append(end)
        if imm:
            self.planned[end]["imm"] = end
        if signaled:
            self.signaled.append(end)
        if signaled or imm:
            self.must_ask.add(end)
        self.qp.write(self.key, start, length, KEY, BASE, end if imm else None, end, signaled)

    def require_write(self, write):
        number = self.number(write.psn)
        again = number in self.seen
        dscp = (wire.DSCP_DATA, wire.DSCP_RETX)[again]
        require(write, dqp=self.qpn, ecn=wire.ECT, rtx=again, **self.planned[number],
                dscp=dscp if self.features & TRIM_NACK else wire.DSCP_NO_TRIM,
                ar=write.ar or again or number in self.must_ask)
        self.seen.add(number)
        self.resends += again

        hole = next(n for n in itertools.count(self.acked + 1) if n not in self.known)
        assert number < hole + 128 * self.mpr, f"packet {number} is beyond the window"
        begun = sum(first <= number and last > self.acked for first, last in self.immediates)
        assert begun <= self.max_wimm, f"{begun} Immediates are in flight"

    def require_probe(self, probe):
        if probe.opcode == wire.PROBE:
            require(probe, dqp=self.qpn, psn=0, spdcid=self.target_qpn & 0xFFFF,
                    dpdcid=self.qpn & 0xFFFF, dscp=wire.DSCP_NO_TRIM, ftype=0)
            number = probe.probe_id
        else:
            assert probe.opcode == wire.ENDPOINT_REQUEST, f"not in the specification: {probe}"
            padded = probe.true_udp_length > 40
            require(probe, dqp=wire.ENDPOINT_QPN, op=wire.EV_PROBE, ports=0,
                    payload=bytes(PMTU + 8) * padded, ftype=1,
                    dscp=wire.DSCP_NO_TRIM if padded else wire.DSCP_CONTROL)
            number = probe.psn
        assert number <= 0xFFFF and number not in self.probe_ids, probe
        self.probe_ids.add(number)

    def requests_in(self, seconds):
        """Yields the writes and reliability probes, checked."""
        for packet in self.packets(seconds):
            (self.require_write if packet.is_write else self.require_probe)(packet)
            if packet.opcode != wire.ENDPOINT_REQUEST:
                yield packet

    def reply(self, opcode, trigger, **fields):
        """Returns whether it gets through."""
        if self.loses_reply():
            return False
        self.send(opcode, trigger.plane, entropy=trigger.ev, spdcid=self.target_qpn,
                  dpdcid=self.qpn, **{"rtx": trigger.rtx} | fields)
        return True

    def sack(self, trigger):
        base = max(min(self.low, self.highest - 64), self.cack)
        self.low, self.unreported = base + 64, 0
        reported = self.placed.intersection(range(base, base + 64))
        fields = {"bitmap": sum(1 << number - base for number in reported)}
        if trigger.is_write:
            reported.add(self.number(trigger.psn))
            fields |= {"psn": self.psn(self.cack),
                       "ack_offset": self.number(trigger.psn) - self.cack}
        else:
            fields |= {"pr": 1, "ack_offset": trigger.probe_id}
        if self.reply(wire.SACK, trigger, cack=self.psn(self.cack), sack_offset=base - self.cack,
                      ooo_count=len(self.placed) - self.cack - 1, rcvd_bytes=-(-self.total // 256),
                      mpr=self.mpr * bool(self.features & DYNAMIC_MPR), **fields):
            self.known.update(reported, range(self.acked, self.cack + 1))

    def ack(self, trigger):
        if self.reply(wire.ACK, trigger, psn=self.psn(self.cack), syndrome=wire.ACKNOWLEDGED, rtx=0,
                      ack_msn=sum(end <= self.cack for end in self.ends)):
            self.acked = self.cack

    def nack(self, write, reason):
        self.reply(wire.NACK, write, psn=write.psn, nack_psn=write.psn, reason=reason, cc_type=2,
                   udp_length=write.udp_length * (reason not in RETRIES))

    def take(self, packet):
        if not packet.is_write:
            self.sack(packet)
            return

        number, before = self.number(packet.psn), self.cack
        duplicate = number in self.placed
        if not duplicate:
            self.placed.add(number)
            self.total += packet.udp_length + 40
            self.unreported += 1
            self.highest = max(self.highest, number)
        if packet.ar:
            self.requests.add(number)
        while self.cack + 1 in self.placed:
            self.cack += 1

        owed = duplicate or not self.requests.isdisjoint(range(before + 1, self.cack + 1))
        if owed or packet.ar or packet.rtx or self.unreported > self.threshold:
            self.sack(packet)
        else:
            self.low = max(self.low, self.cack) if self.cack > before else min(self.low, number)
        if owed:
            self.ack(packet)

    def serve(self, delay=lambda packet: 0):
        """Sees every message through. `delay` says how late a packet is, or None if it is lost."""
        late, order, deadline = [], itertools.count(), time.monotonic() + PATIENCE
        while self.acked < len(self.planned) - 1 or self.completed != self.signaled:
            assert time.monotonic() < deadline, f"stuck with ACK {self.acked}, cack {self.cack}"
            for packet in self.requests_in(MOMENT):
                if seconds := delay(packet):
                    heapq.heappush(late, (time.monotonic() + seconds, next(order), packet))
                elif seconds is not None:
                    self.take(packet)
            while late and late[0][0] <= time.monotonic():
                self.take(heapq.heappop(late)[2])
            for completion in iter(self.qp.poll, None):
                assert not completion.error and completion.id <= self.acked, completion
                self.completed.append(completion.id)


def transfer(lab, seed, longest, spread, loss, **options):
    dice = random.Random(seed)
    peer = Responder(lab, **options)
    peer.loses_reply = lambda: dice.random() < loss
    reasons = RETRIES + (wire.TRIMMED, wire.TRIMMED_LAST_HOP) * bool(peer.features & TRIM_NACK)

    def delay(packet):
        if dice.random() >= loss:
            return dice.uniform(0, spread)
        if packet.is_write and dice.random() < 0.5:
            peer.nack(packet, dice.choice(reasons))
        return None

    while len(peer.planned) < 400:
        for _ in range(dice.randrange(1, 24 if longest < 10 else 4)):
            peer.post(dice.choice((0, PMTU, *dice.choices(range(longest * PMTU), k=4))),
                      imm=dice.random() < 0.5, signaled=dice.random() < 0.5)
        # Nothing will follow this one until all is acknowledged.
        peer.post(dice.randrange(PMTU), signaled=False)
        peer.must_ask.add(peer.ends[-1])
        peer.serve(delay)
    assert peer.resends or not loss
    assert not peer.resends or loss or spread, peer.resends


def last_packet_asks(lab, messages, **options):
    """With no reply at all, the requester stops for one reason or another."""
    peer = Responder(lab, **options)
    for message in messages:
        peer.post(**message)
    writes = [packet for packet in peer.requests_in(QUIET) if packet.is_write]
    assert max(writes, key=lambda write: (not write.rtx, peer.number(write.psn))).ar
    for write in writes:
        peer.take(write)
    peer.serve()


def limits_of_8_survive_a_hole(lab, messages, last):
    peer = Responder(lab)
    for message in messages:
        peer.post(**message)
    while peer.highest < last:
        packet = next(peer.requests_in(PATIENCE))
        if packet.psn != peer.psn(0) or not packet.is_write:
            peer.take(packet)
    for packet in peer.requests_in(QUIET):
        if not packet.is_write:
            peer.take(packet)
    assert max(peer.seen) == last
    peer.serve()


def second_loss_waits_for_a_timer(lab):
    """Traffic goes on, so SACKs keep showing the hole. A second one opens during a long wait."""
    peer, copies, other = Responder(lab, threshold=0), collections.defaultdict(list), None
    while len(copies[8]) < 7:
        assert len(peer.ends) < RING
        if other is None and len(copies[8]) == 6:
            other = len(peer.planned)
        peer.post(4 * PMTU, signaled=False)
        for packet in peer.requests_in(4 * MOMENT):
            if packet.is_write:
                number = peer.number(packet.psn)
                copies[number].append(time.monotonic())
                if number == 8 or number == other and not packet.rtx:
                    continue
            peer.take(packet)

    _, *waits = (later - earlier for earlier, later in itertools.pairwise(copies[8]))
    assert all(later > 1.5 * earlier for earlier, later in itertools.pairwise(waits)), waits
    assert copies[other][1] - copies[other][0] < waits[-1] / 4, (waits, copies[other])


def main():
    lab = ScriptedLab()
    for seed, (name, longest, spread, loss, options) in enumerate((
            ("nothing is lost, and nothing resent", 20, 0, 0, {}),
            ("reordering", 100, 0.0002, 0, {"mpr": 1, "features": DYNAMIC_MPR}),
            ("short messages, with loss and NACKs", 2, 0.00005, 0.1, {"features": TRIM_NACK}),
            ("long messages, with loss and reordering", 200, 0.0002, 0.05, {"mpr": 1}),
            ("heavy loss, with SACKs only on request", 8, 0.0001, 0.25,
             {"threshold": SIZE, "max_wimm": 1}))):
        check(f"every request is right, and each completes: {name}",
              transfer, lab, seed, longest, spread, loss, **options)

    small, immediate = {"length": 64, "signaled": False}, {"length": 64, "imm": True}
    for name, messages, options in (
            ("a run of unsignalled writes ends", [small] * 3, {}),
            ("the PSN window is full", [{"length": 200 * PMTU}], {"mpr": 1}),
            ("the congestion window is full", [{"length": 600 * PMTU}], {"threshold": SIZE}),
            ("an Immediate has to wait", [immediate, small, immediate], {"max_wimm": 1})):
        check(f"the last packet has ar when {name}", last_packet_asks, lab, messages, **options)

    check("behind a hole, an assumed max_wimm of 8 is kept",
          limits_of_8_survive_a_hole, lab, [immediate] * 40, 7)
    check("so is an assumed mpr of 8",
          limits_of_8_survive_a_hole, lab, [{"length": 1100 * PMTU}], 1023)
    check("SACKs draw one resend of a packet, and a timer that backs off draws the rest",
          second_loss_waits_for_a_timer, lab)


run(main, skip=UNLESS_VIRTUAL_TIME)
