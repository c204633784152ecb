#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""How the requester takes the word of a scripted responder. It needs time to stand still."""

import collections
import errno
import itertools
import time

from mrctest import handshake, wire
from mrctest.peer import PMTU, Peer, ScriptedLab
from mrctest.sockets import ASSUMED_MPR, ASSUMED_WIMM, DYNAMIC_MPR, SERVICE_TIME, TRIM_NACK, WRITE
from mrctest.tap import PATIENCE, UNLESS_VIRTUAL_TIME, check, defer, run

QUIET = 0.002
MOMENT = 0.00002
TIMEOUT = 0.04


class Responder(Peer):
    def __init__(self, lab, features=TRIM_NACK, **options):
        super().__init__(lab, features, size=1024 * PMTU, **options)
        self.arrived = set()
        self.cack = -1
        self.total = 0

    def post(self, packets, imm=None):
        self.qp.write(self.key, 0, packets * PMTU, 0x11223344, 0, imm)

    def writes(self, seconds=PATIENCE):
        return (packet for packet in self.packets(seconds) if packet.is_write)

    def take(self, count):
        writes = list(itertools.islice(self.writes(), count))
        assert len(writes) == count
        return writes

    def sack(self, write, **fields):
        number = self.number(write.psn)
        self.total += (number not in self.arrived) * (write.udp_length + 40)
        self.arrived.add(number)
        while self.cack + 1 in self.arrived:
            self.cack += 1
        base = max(self.cack, number - 63)
        self.send(wire.SACK, write.plane, **{
            "psn": self.psn(self.cack), "cack": self.psn(self.cack), "rtx": write.rtx,
            "ack_offset": number - self.cack, "entropy": write.ev, "sack_offset": base - self.cack,
            "bitmap": sum(1 << bit for bit in range(64) if base + bit in self.arrived),
            "ooo_count": len(self.arrived) - self.cack - 1, "rcvd_bytes": -(-self.total // 256),
            "timestamp": getattr(write, "timestamp", 0),
            "spdcid": self.target_qpn, "dpdcid": self.qpn} | fields)

    def nack(self, write, reason):
        self.send(wire.NACK, write.plane, psn=write.psn, nack_psn=write.psn, reason=reason,
                  rtx=write.rtx, entropy=write.ev, cc_type=2, spdcid=self.target_qpn,
                  dpdcid=self.qpn, udp_length=write.udp_length * (reason <= wire.TRIMMED_LAST_HOP))

    def ack(self, write, syndrome=wire.ACKNOWLEDGED):
        self.send(wire.ACK, psn=write.psn, syndrome=syndrome, ack_msn=write.msn)

    def only_answer_probes(self):
        """Yields the writes, and takes none of them, for as long as the queue pair lasts."""
        deadline = time.monotonic() + PATIENCE
        while not self.qp.socket.info().error:
            assert time.monotonic() < deadline
            for packet in self.packets(QUIET):
                if packet.is_write:
                    yield packet
                elif packet.opcode == wire.PROBE:
                    self.send(wire.SACK, packet.plane, psn=self.psn(self.cack), pr=1,
                              cack=self.psn(self.cack), ack_offset=packet.probe_id,
                              entropy=packet.ev, spdcid=self.target_qpn, dpdcid=self.qpn)

    def exchange(self, packets, sack_fields=lambda write: {}):
        """Sees one message through, and returns its packets."""
        self.post(packets)
        writes, last = [], self.cack + packets
        for write in self.writes():
            writes.append(write)
            self.sack(write, **sack_fields(write))
            if self.cack == last:
                break
        self.ack(max(writes, key=lambda write: self.number(write.psn)))
        assert self.qp.wait(WRITE).error == 0
        return writes

    def paths(self, **fields):
        return [path for path in self.lab.h0.paths(self.address)
                if fields.items() <= path.items()]


def only_an_ack_completes(lab):
    peer = Responder(lab)
    peer.post(1)
    peer.sack(*peer.take(1))
    again, = peer.take(1)
    assert again.rtx and peer.qp.poll() is None
    peer.ack(again)
    assert peer.qp.wait(WRITE).error == 0


def nak_fails_what_was_sacked(lab):
    peer = Responder(lab)
    peer.post(1)
    write, = peer.take(1)
    peer.sack(write)
    peer.ack(write, wire.ACCESS_ERROR)
    assert peer.qp.wait(WRITE).error == errno.EACCES


def unexpected_event_fails_what_was_sacked(lab):
    peer = Responder(lab)
    peer.post(1)
    write, = peer.take(1)
    peer.sack(write)
    peer.nack(write, wire.UNEXPECTED_EVENT)
    assert peer.qp.wait(WRITE).error == errno.EREMOTEIO


def one_of_ours(lab, **options):
    peer = Responder(lab, **options)
    time.sleep(10 * MOMENT)  # the round trip that the requester will expect
    peer.pose_as_ours()
    return peer


def small_writes_share_a_sack(lab):
    peer = one_of_ours(lab)

    def post(count, signaled=False):
        for _ in range(count):
            peer.qp.write(peer.key, 0, 64, 0x11223344, 0, signaled=signaled)

    post(10)
    first = sorted(peer.writes(MOMENT), key=lambda write: write.msn)
    assert [write.ar for write in first] == [1, 0, 0, 0], first
    peer.sack(first[0])
    assert len(list(peer.writes(MOMENT))) == 6
    post(1, signaled=True)
    last, = peer.writes(MOMENT)
    assert last.ar


def unasked_tail_is_probed_for(lab):
    peer = one_of_ours(lab)
    for _ in range(2):
        peer.qp.write(peer.key, 0, 64, 0x11223344, 0, signaled=False)
    asked, tail = sorted(peer.take(2), key=lambda write: write.msn)
    assert asked.ar and not tail.ar
    peer.sack(asked)
    peer.ack(asked)
    assert next(packet for packet in peer.packets(PATIENCE) if packet.opcode == wire.PROBE)


def only_the_hole_is_resent(lab):
    peer = Responder(lab)
    peer.post(12)
    writes = peer.take(12)
    lost = writes.pop(4)
    for write in writes:
        peer.sack(write)
    again, = peer.take(1)
    assert (again.psn, again.payload, again.rtx) == (lost.psn, lost.payload, 1), again
    assert again.plane != lost.plane and again.dscp == wire.DSCP_RETX, again


def late_resend_is_waited_for(lab):
    """Slow round trips make the requester more patient with a packet than its timeout is."""
    peer = Responder(lab, timeout=int(TIMEOUT * 1000))
    for _ in range(16):
        peer.exchange(1, lambda write: time.sleep(0.7 * TIMEOUT) or {})
    peer.post(1)
    peer.take(1)
    lost_at = time.monotonic()
    again = next(peer.only_answer_probes(), None)
    assert again, "it gave up without sending the write again"
    assert time.monotonic() - lost_at > TIMEOUT
    peer.sack(again)
    peer.ack(again)
    assert peer.qp.wait(WRITE).error == 0


def answers_alone_are_no_progress(lab):
    peer = Responder(lab, timeout=int(TIMEOUT * 1000))
    peer.exchange(1)
    start = time.monotonic()
    peer.post(1)
    assert len(list(peer.only_answer_probes())) >= 8
    assert 0.9 * TIMEOUT < time.monotonic() - start < 1.25 * TIMEOUT
    assert peer.qp.wait(WRITE).error == errno.ETIMEDOUT


def nack_draws_a_resend(lab, reason, skipped):
    peer = Responder(lab)
    peer.exchange(4)
    counted = lab.h0.count()
    peer.post(1)
    write, = peer.take(1)
    peer.nack(write, reason)
    again, = peer.take(1)
    peer.sack(again)
    peer.ack(again)
    assert (again.psn, again.rtx) == (write.psn, 1) and again.ev != write.ev, again
    counters = counted()
    assert counters["lost-timeout"] == counters["lost-fast"] == counters["paths-retired"] == 0
    assert counters["paths-skipped"] == skipped, counters


def untrimmable_without_trim_nacks(lab):
    assert {write.dscp for write in Responder(lab, 0).exchange(4)} == {wire.DSCP_NO_TRIM}
    assert {write.dscp for write in Responder(lab).exchange(4)} == {wire.DSCP_DATA}


def span_past_a_hole(peer, mpr):
    """Acknowledges all but packet 1, and returns the last that is sent."""
    peer.exchange(1, lambda write: {"mpr": mpr})
    peer.post(600)
    for write in peer.writes(5 * QUIET):
        if peer.number(write.psn) != 1:
            peer.sack(write, mpr=mpr)
    return max(peer.arrived)


def window_limits_the_span(lab):
    assert span_past_a_hole(Responder(lab, peer_mpr=2), mpr=1) == 256


def dynamic_mpr_moves_the_window(lab):
    assert span_past_a_hole(Responder(lab, DYNAMIC_MPR, peer_mpr=4), mpr=2) == 256


def immediates_are_held_back(lab):
    peer = Responder(lab, peer_max_wimm=2)
    for imm in range(3):
        peer.post(1, imm)
    first, second = peer.take(2)
    peer.sack(first)
    peer.sack(second)
    assert {write.imm for write in peer.writes(QUIET)} <= {0, 1}
    peer.ack(first)
    peer.expect(wire.ONLY_IMM, imm=2, rqmsn=3)


def repeat_ack(peer):
    """Ends the silence in which the requester holds back."""
    peer.send(wire.ACK, psn=peer.psn(peer.cack), syndrome=wire.ACKNOWLEDGED)


def tell_limits(peer, query, **fields):
    peer.inject(handshake.encode(peer.address, peer.target, handshake.LIMITS, **{
        "token": query["token"], "dest_qpn": query["source_qpn"]} | fields))
    peer.state()
    repeat_ack(peer)


def assumed_limits_are_asked_for(lab, assumed, told, window, immediates):
    peer = one_of_ours(lab, peer_mpr=2, peer_max_wimm=2, assumed=assumed)
    for imm in range(8):
        peer.post(1, imm)
    lost, = handshake.messages(peer, QUIET)
    repeat_ack(peer)
    query = next(handshake.messages(peer, PATIENCE))
    assert lost["type"] == query["type"] == handshake.QUERY, query
    assert (query["source_qpn"], query["dest_qpn"]) == (peer.target_qpn, peer.qpn), query

    tell_limits(peer, query, token=query["token"] ^ 1, **told)
    tell_limits(peer, query, source_qpn=peer.qpn + 1, **told)
    assert peer.qp.socket.info().window == 256
    tell_limits(peer, query, **told)
    assert peer.qp.socket.info().window == window

    counted = lab.h0.count()
    list(peer.packets(5 * QUIET))
    repeat_ack(peer)
    peer.state()
    assert peer.qp.socket.info().tx_bytes == immediates * PMTU
    assert not counted()["tx-handshakes"]


def assumed_window_grows_in_flight(lab):
    peer = one_of_ours(lab, peer_mpr=1, assumed=ASSUMED_MPR)
    peer.post(600)
    query = next(handshake.messages(peer, PATIENCE))
    for last in 127, 383:
        for write in peer.writes(5 * QUIET):
            if peer.number(write.psn):
                peer.sack(write)
        assert max(peer.arrived) == last
        tell_limits(peer, query, mpr=3)


def penalty_shrinks_the_window(lab):
    peer = Responder(lab)
    peer.exchange(64)
    before = peer.qp.socket.info().cwnd
    peer.exchange(64, lambda write: {"penalty": 127})
    assert peer.qp.socket.info().cwnd < before / 2
    peer.exchange(1, lambda write: {"restore_cwnd": 1})
    assert peer.qp.socket.info().cwnd >= before * 0.9


def service_time_is_not_path_delay(lab):
    def round_trip(features):
        peer, wait = Responder(lab, features), 15e-6

        def dawdle(write):
            start = time.monotonic()
            time.sleep(wait)
            ticks = int((time.monotonic() - start) / 128e-9)
            return {"timestamp": getattr(write, "timestamp", 0) + ticks * bool(features)}

        for _ in range(32):
            peer.exchange(1, dawdle)
        return peer.qp.socket.info().base_rtt_ns

    plain, timed = round_trip(0), round_trip(SERVICE_TIME)
    assert timed < plain - 10000, (plain, timed)


def with_profile(lab, words):
    lab.h0.mrc(f"profile add 9 type ecmp {words}")
    defer(lab.h0.mrc, "profile del 9")
    return Responder(lab, ev_profile=9)


def marked_ev_is_skipped(lab):
    peer = with_profile(lab, "evs 8")
    marked = peer.exchange(8)[0].ev
    uses = collections.Counter(peer.exchange(1, lambda write: {"m": write.ev == marked})[0].ev
                               for _ in range(96))
    assert 0 < uses.pop(marked) < 0.7 * min(uses.values()), uses


def spare_replaces_a_bad_ev(lab):
    peer = with_profile(lab, "evs 8 spares 4")
    used = {write.ev: write.plane for write in peer.exchange(32)}
    bad = next(iter(used))
    peer.ignored = {bad}
    peer.exchange(32, lambda write: {"m": wire.ALWAYS_SKIP * (write.ev == bad)})
    now = {write.ev: write.plane for write in peer.exchange(32)}
    assert len(used) == len(now) == 8 and used.keys() - now.keys() == {bad}, (used, now)
    assert now[(now.keys() - used.keys()).pop()] == used[bad]
    assert [path["entropy"] for path in peer.paths(state="assumed-bad")] == [bad]


def floor_of_active_evs(lab):
    peer = with_profile(lab, "evs 8 spares 0 min-active 3")
    peer.ignored = {write.ev for write in peer.exchange(16)}
    peer.exchange(32, lambda write: {"m": wire.ALWAYS_SKIP})
    assert len({write.ev for write in peer.exchange(16)}) == 3
    assert len(peer.paths(state="assumed-bad")) == 5


def flapping_ev_must_prove_more(lab):
    peer = with_profile(lab, "evs 8 spares 0")
    bad = peer.exchange(8)[0].ev

    def answers_to_revive():
        peer.ignored = {bad}
        peer.exchange(32, lambda write: {"m": wire.ALWAYS_SKIP * (write.ev == bad)})
        for _ in range(4):
            peer.expect(wire.ENDPOINT_REQUEST, ev=bad)
        peer.ignored = set()
        return sum(packet.ev == bad for packet in peer.packets(2 * QUIET))

    answers = [answers_to_revive() for _ in range(4)]
    assert answers[0] == 1 and answers[-1] > 2, answers


def port_status_is_heeded(lab):
    peer = Responder(lab)
    for peer.dead_plane, ports, planes in (0, 0b10, {1}), (None, 0b11, {0, 1}):
        peer.send(wire.ENDPOINT_REQUEST, 1, dqp=wire.ENDPOINT_QPN, op=wire.PORT_STATUS, ports=ports)
        list(peer.packets(QUIET))
        assert {write.plane for write in peer.exchange(16)} == planes


def main():
    lab = ScriptedLab()
    check("a write completes on an ACK, not on a SACK", only_an_ack_completes, lab)
    check("a NAK fails a write that was SACKed", nak_fails_what_was_sacked, lab)
    check("so does an unexpected event", unexpected_event_fails_what_was_sacked, lab)
    check("to one of ours, a run of small writes shares a SACK, and waits for it",
          small_writes_share_a_sack, lab)
    check("a run that ends without asking draws a probe", unasked_tail_is_probed_for, lab)
    check("only the hole is resent, on another plane", only_the_hole_is_resent, lab)
    check("a peer that answers is not given up before a resend", late_resend_is_waited_for, lab)
    check("one that takes no resend is given up in time", answers_alone_are_no_progress, lab)
    check("a trim NACK draws a resend, and skips the EV", nack_draws_a_resend, lab, wire.TRIMMED, 1)
    check("a last-hop trim does not count against the EV", nack_draws_a_resend, lab,
          wire.TRIMMED_LAST_HOP, 0)
    check("nor does a lack of buffers", nack_draws_a_resend, lab, wire.NO_BUFFER, 0)
    check("writes are trimmable only if the peer NACKs trims", untrimmable_without_trim_nacks, lab)
    check("a hole stops the sender one window later", window_limits_the_span, lab)
    check("Dynamic MPR moves that window", dynamic_mpr_moves_the_window, lab)
    check("Immediates beyond max_wimm are held back", immediates_are_held_back, lab)
    both = ASSUMED_MPR | ASSUMED_WIMM
    for name, assumed, mpr, max_wimm, window, immediates in (
            ("both limits rise", both, 4, 5, 512, 5),
            ("a window can fall", both, 1, 2, 128, 2),
            ("it rises to the default at most", both, 255, 2, 8192, 2),
            ("a max_wimm that was given stays", ASSUMED_MPR, 4, 5, 512, 2),
            ("an mpr that was given stays", ASSUMED_WIMM, 4, 5, 256, 5)):
        check(f"one of ours is asked for assumed limits: {name}", assumed_limits_are_asked_for,
              lab, assumed, {"mpr": mpr, "max_wimm": max_wimm}, window, immediates)
    check("an assumed window grows with packets in flight", assumed_window_grows_in_flight, lab)
    check("back-pressure shrinks the window until it is lifted", penalty_shrinks_the_window, lab)
    check("service time is taken out of the round trip", service_time_is_not_path_delay, lab)
    check("an EV that meets congestion is skipped, not dropped", marked_ev_is_skipped, lab)
    check("a spare of the same plane replaces a bad EV", spare_replaces_a_bad_ev, lab)
    check("the least number of EVs stays active", floor_of_active_evs, lab)
    check("an EV that flaps must answer more probes", flapping_ev_must_prove_more, lab)
    check("a plane that the peer reports down is avoided", port_status_is_heeded, lab)


run(main, skip=UNLESS_VIRTUAL_TIME)
