#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""A scripted requester that checks every field of every reply, and moves on transport ACKs alone.

One packet arrives at a time, so the state that each reply must report is known exactly.
"""

import errno
import heapq
import itertools
import random

from mrctest import wire
from mrctest.flows import pattern
from mrctest.peer import PMTU, Peer, ScriptedLab, require
from mrctest.sockets import DYNAMIC_MPR, RECV, SERVICE_TIME, TRIM_NACK
from mrctest.tap import UNLESS_VIRTUAL_TIME, check, run, scope

ROUND_TRIP = 0.00006  # at most
SACK_THRESHOLD = 16  # packets of up to 1 KiB
IMMEDIATES = wire.LAST_IMM, wire.ONLY_IMM
ENDS = wire.LAST, wire.ONLY, *IMMEDIATES


class Requester(Peer):
    def __init__(self, lab, addresses, first_psn, features=0, mpr=1, max_wimm=8, **options):
        self.first_psn = first_psn & wire.PSN_MASK
        super().__init__(lab, features, size=512 * PMTU, addresses=addresses, mpr=mpr,
                         max_wimm=max_wimm, **options)
        self.features, self.window, self.slots = features, 128 * mpr, max_wimm
        self.planned = []  # the fields of each packet
        self.length = self.messages = 0
        # What the responder must know.
        self.placed, self.requests = set(), set()
        self.refused = {}  # the syndrome for each packet that it has had and cannot take
        self.cack = -1
        self.total = self.unreported = 0

    def plan(self, length, imm=False):
        """Adds a message. Its MSN counts from 0, as some implementations have it."""
        count = max(-(-length // PMTU), 1)
        last = ((wire.ONLY, wire.ONLY_IMM), (wire.LAST, wire.LAST_IMM))[count > 1][imm]
        for index in range(count):
            va = self.length + index * PMTU
            self.planned.append({
                "opcode": last if index == count - 1 else wire.MIDDLE if index else wire.FIRST,
                "va": va, "payload": pattern(va, min(PMTU, length - index * PMTU)),
                "dmalen": length, "msn": self.messages, "imm": len(self.planned)})
        self.length += length
        self.messages += 1

    def count(self, opcodes, last):
        return sum(fields["opcode"] in opcodes for fields in self.planned[:last + 1])

    def exchange(self, datagram):
        """Returns the replies, by opcode."""
        self.inject(datagram)
        replies = {wire.SACK: [], wire.NACK: [], wire.ACK: []}
        for packet in self.packets(ROUND_TRIP):
            if packet.opcode != wire.ENDPOINT_REQUEST:
                replies[packet.opcode].append(packet)
        return replies

    def require_reply(self, reply, **fields):
        require(reply, dqp=self.qpn, dscp=wire.DSCP_CONTROL, ecn=0, **fields)

    def require_echo(self, reply, trigger, **fields):
        stamp = trigger.get("timestamp", 0)
        if self.features & SERVICE_TIME and not trigger.get("tsr"):
            assert (reply.timestamp - stamp) % 0x10000 * 128e-9 < ROUND_TRIP, reply
            stamp = reply.timestamp
        self.require_reply(reply, entropy=trigger["ev"], rtx=trigger.get("rtx", 0), timestamp=stamp,
                           spdcid=self.qpn & 0xFFFF, dpdcid=self.target_qpn & 0xFFFF, **fields)

    def require_sack(self, sack, trigger, **fields):
        assert 0 <= sack.sack_offset < self.window, sack
        base = self.cack + sack.sack_offset
        self.require_echo(
            sack, trigger, cack=self.psn(self.cack), cc_type=0, penalty=0, restore_cwnd=0,
            m=wire.SKIP * (trigger.get("ecn") == wire.CE),
            mpr=self.window // 128 if self.features & DYNAMIC_MPR else 0,
            bitmap=sum(1 << bit for bit in range(64)
                       if base + bit <= self.cack or base + bit in self.placed),
            ooo_count=len(self.placed) - self.cack - 1, rcvd_bytes=-(-self.total // 256), **fields)
        self.unreported = 0

    def require_acks(self, acks):
        """Returns whether a NAK was due."""
        expected = [(wire.ACKNOWLEDGED, self.cack)] * bool(acks)
        if syndrome := self.refused.get(self.cack + 1):
            expected = [(wire.ACKNOWLEDGED, self.cack), (syndrome, self.cack + 1)]
        assert len(acks) == len(expected), acks
        for ack, (syndrome, number) in zip(acks, expected):
            self.require_reply(ack, syndrome=syndrome, psn=self.psn(number),
                               ack_msn=self.count(ENDS, self.cack))
        return len(expected) == 2

    def place(self, number, datagram):
        self.placed.add(number)
        self.total += len(datagram)
        self.unreported += 1
        while self.cack + 1 in self.placed:
            self.cack += 1

    def arrive(self, number, **fields):
        """Delivers a packet, checks what that draws, and returns it."""
        fields = {"ev": 0x10000 * number + 0xC000, "ar": 0} | fields | self.planned[number]
        datagram, duplicate, before = self.write(number, **fields), number in self.placed, self.cack
        if not duplicate:
            self.place(number, datagram)
        if fields["ar"]:
            self.requests.add(number)
        passed = range(before + 1, self.cack + 1)
        owed = duplicate or not self.requests.isdisjoint(passed)
        replies = self.exchange(datagram)

        assert not replies[wire.NACK] and len(replies[wire.SACK]) <= 1, replies
        if (owed or fields["ar"] or fields.get("rtx") or fields.get("ecn") == wire.CE
                or self.unreported > SACK_THRESHOLD):
            assert replies[wire.SACK], f"no SACK for packet {number}"
        for sack in replies[wire.SACK]:
            self.require_sack(sack, fields, pr=0, psn=self.psn(self.cack),
                              ack_offset=number - self.cack & 0xFFFF)
        assert replies[wire.ACK] or not owed, f"no ACK at packet {number}, cack {self.cack}"
        self.require_acks(replies[wire.ACK])
        return replies

    def arrive_trimmed(self, number, dscp, reason, **fields):
        fields = {"ev": 0x7777C000} | fields | self.planned[number]
        datagram = self.write(number, **fields)
        replies = self.exchange(wire.trim(datagram, dscp))
        nacks = replies.pop(wire.NACK)
        assert len(nacks) == bool(self.features & TRIM_NACK and number not in self.placed), nacks
        assert not any(replies.values()), replies
        for nack in nacks:
            self.require_echo(nack, fields, reason=reason, psn=self.psn(number), cc_type=2,
                              nack_psn=self.psn(number), udp_length=len(datagram) - 40,
                              true_udp_length=44)

    def probe(self, dice):
        fields = stamp(dice) | {"ev": dice.getrandbits(32), "probe_id": dice.getrandbits(16),
                                "ecn": dice.choice((0, wire.CE)), "psn": dice.getrandbits(24)}
        fields.pop("ts", None)
        replies = self.exchange(self.encode(wire.PROBE, **fields))
        sack, = replies[wire.SACK]
        self.require_sack(sack, fields, pr=1, psn=0, ack_offset=fields["probe_id"])
        self.require_acks(replies[wire.ACK])

    def require_immediates(self, completions):
        """Each that has succeeded must be delivered, in order, and no other."""
        assert [(completion.op, completion.imm, completion.len) for completion in completions] == [
            (RECV, fields["imm"], fields["dmalen"]) for fields in self.planned[:self.cack + 1]
            if fields["opcode"] in IMMEDIATES], completions


def stamp(dice):
    if dice.random() < 0.5:
        return {}
    return {"ts": 1, "ftype": 1, "timestamp": dice.getrandbits(16), "tsr": dice.getrandbits(1)}


def cross(peer, dice, number, loss, **fields):
    """Takes a packet through the fabric. Returns the replies that get back."""
    fields |= stamp(dice)
    if dice.random() < loss:
        if dice.random() < 0.5:
            peer.arrive_trimmed(number, *dice.choice((
                (wire.DSCP_TRIMMED, wire.TRIMMED),
                (wire.DSCP_TRIMMED_LAST_HOP, wire.TRIMMED_LAST_HOP))), **fields)
        return []
    replies = peer.arrive(number, ecn=wire.CE if dice.random() < 0.03 else wire.ECT, **fields)
    return [reply for reply in replies[wire.ACK] if dice.random() >= loss]


def transfer(lab, addresses, seed, longest, spread, loss, **options):
    dice = random.Random(seed)
    peer = Requester(lab, addresses, -dice.randrange(1, 300), **options)
    while len(peer.planned) < 300:
        peer.plan(dice.choice((0, PMTU, *dice.choices(range(longest * PMTU), k=4))),
                  imm=dice.random() < 0.6)
    flying, completions, sent, acked, timeouts = [], [], 0, -1, 0

    def may_send(number):
        return (number < len(peer.planned) and number <= acked + peer.window and
                peer.count(IMMEDIATES, number) - peer.count(IMMEDIATES, acked) <= peer.slots)

    def send(number, ar, rtx):
        for _ in range(2 if dice.random() < loss else 1):
            heapq.heappush(flying, (now + dice.uniform(0, spread), number, ar, rtx))

    for now in itertools.count():
        if may_send(sent):
            send(sent, sent % 5 == 4 or not may_send(sent + 1), rtx=False)
            sent += 1
        elif not flying:
            if acked == len(peer.planned) - 1:
                break
            timeouts += 1
            peer.probe(dice)
            for number in set(range(acked + 1, sent)) - peer.placed | {sent - 1}:
                send(number, number == sent - 1, rtx=True)
        while flying and flying[0][0] <= now:
            _, number, ar, rtx = heapq.heappop(flying)
            for ack in cross(peer, dice, number, loss, ar=ar, rtx=rtx):
                acked = max(acked, peer.number(ack.psn))
            completions += iter(peer.qp.poll, None)
            peer.require_immediates(completions)

    assert bool(timeouts) == bool(loss), timeouts
    assert peer.memory[:peer.length] == pattern(0, peer.length)


def acks_keep_up_with_steady_reordering(lab, addresses):
    """Some packet with ar is always beyond a hole, and no message ends."""
    peer = Requester(lab, addresses, -20)
    peer.plan(64 * PMTU)
    order = sorted(range(60), key=lambda number: number + 9 * (number % 4 == 0))
    acks = [ack for number in order for ack in peer.arrive(number, ar=number % 4 == 3)[wire.ACK]]
    assert [peer.number(ack.psn) for ack in acks] == list(range(3, 60, 4))


def duplicate_may_be_the_first_to_ask(lab, addresses):
    peer = Requester(lab, addresses, -1)
    peer.plan(4 * PMTU)
    peer.arrive(1)
    peer.arrive(1, ar=1, rtx=1)
    assert peer.arrive(0)[wire.ACK]


def refusal(lab, addresses, syndrome, error, fault, receives=2):
    """Two messages succeed and the third is refused, in every order of their packets."""
    for turn, order in enumerate(itertools.permutations(range(4))):
        with scope():
            peer = Requester(lab, addresses, -(turn % 5), receives=receives)
            for imm in turn % 2 == 0, turn % 2 == 1, True, False:
                peer.plan(8, imm)
            peer.planned[2] |= fault
            for number in order:
                datagram = peer.write(number, **peer.planned[number], ar=turn // 2 % 2)
                if number < 2:
                    peer.place(number, datagram)
                elif number == 2:
                    peer.refused[number] = syndrome
                peer.require_acks(peer.exchange(datagram)[wire.ACK])

            # The answer is the same if it was lost and is asked for again.
            assert peer.require_acks(peer.exchange(peer.write(0, **peer.planned[0]))[wire.ACK])
            assert peer.qp.socket.info().error == error
            peer.require_immediates([completion for completion in iter(peer.qp.poll, None)
                                     if not completion.error])


def immediate_beyond_max_wimm(lab, addresses):
    peer = Requester(lab, addresses, -2, max_wimm=2)
    for imm in False, True, True, True:
        peer.plan(8, imm)
    peer.arrive(1)
    peer.arrive(2)
    peer.refused = {3: wire.INVALID_REQUEST}
    assert not any(peer.exchange(peer.write(3, **peer.planned[3])).values())
    peer.place(0, b"")
    assert peer.require_acks(peer.exchange(peer.write(0, **peer.planned[0]))[wire.ACK])


def main():
    lab = ScriptedLab()
    addresses = lab.h1.new_address(), lab.h0.new_address()
    everything = TRIM_NACK | DYNAMIC_MPR | SERVICE_TIME
    for seed, (name, longest, spread, loss, options) in enumerate((
            ("long messages, reordered", 150, 40, 0, {}),
            ("short messages, reordered", 2, 20, 0, {"features": everything}),
            ("loss and trims", 12, 10, 0.1, {"features": TRIM_NACK, "max_wimm": 2}),
            ("loss, reordered beyond a bitmap", 60, 200, 0.05,
             {"features": everything, "mpr": 3, "max_wimm": 32}),
            ("heavy loss, with no optional feature", 6, 100, 0.25, {"max_wimm": 32}))):
        check(f"every reply is right and none is missing: {name}",
              transfer, lab, addresses, seed, longest, spread, loss, **options)
    check("under steady reordering, each ar draws an ACK",
          acks_keep_up_with_steady_reordering, lab, addresses)
    check("so does the ar of a duplicate", duplicate_may_be_the_first_to_ask, lab, addresses)
    for name, *case in (
            ("an Immediate with no receive", wire.OPERATION_ERROR, errno.ENOBUFS, {}, 1),
            ("a wrong key", wire.ACCESS_ERROR, errno.EACCES, {"rkey": 0}),
            ("a wrong length", wire.INVALID_REQUEST, errno.EPROTO, {"dmalen": 9}),
            ("a Send", wire.INVALID_REQUEST, errno.EPROTO, {"opcode": 0xC4})):
        check(f"{name} is refused with the right PSN and MSN, in any order",
              refusal, lab, addresses, *case)
    check("so is an Immediate beyond max_wimm", immediate_beyond_max_wimm, lab, addresses)


run(main, skip=UNLESS_VIRTUAL_TIME)
