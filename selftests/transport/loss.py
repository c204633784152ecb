#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1 latest
"""Data is intact whatever the network does to packets. Each case proves that it did it."""

import collections
import select
import time

from mrctest import wire
from mrctest.capture import Capture, writes_in
from mrctest.flows import FLOWS, MIB, StreamFlow, run_until
from mrctest.lab import Lab, sh
from mrctest.tap import PATIENCE, VIRTUAL_TIME, check, defer, note, run, scope
from mrctest.trains import NEVER, set_trains

SIZE = 2 * MIB + 3
# Virtual time needs a delay to move at all. Reordering needs one that the next packet can beat.
DELAY = "20us" if VIRTUAL_TIME else "0us"
LONG_DELAY = "200us" if VIRTUAL_TIME else "20ms"


def impair(lab, netem, replies=True):
    """With `replies`, in both directions, so acknowledgements suffer too."""
    for host, words in (lab.h0, netem), (lab.h1, netem if replies else ""):
        host.tc(f"qdisc replace dev {{}} root netem limit 100000 delay {DELAY} {words}")
        defer(host.tc, "qdisc del dev {} root")


def damage_payloads(host):
    """netem cannot reach a payload that is attached by reference. This hits one packet in 16."""
    host.tc("qdisc add dev {} clsact",
            "filter add dev {} egress protocol ipv6 u32 match u16 0x1000 0xf000 at 4 "
            "action pass random determ pipe 16 action pedit munge offset 3000 u8 invert")
    defer(host.tc, "qdisc del dev {} clsact")


def transfer(lab, kind):
    """Returns the packets that h1 saw, and each host's counters."""
    counts, capture = [host.count() for host in lab.hosts], Capture(lab.h1)
    flow = kind(lab.h0, lab.h1)
    flow.transfer(SIZE)
    assert flow.receiver.info().rx_bytes == SIZE
    flow.close()
    return capture.stop(), *[counted() for counted in counts]


def reordering(lab, kind):
    impair(lab, f"delay {LONG_DELAY} reorder 25%")
    packets, _, receiver = transfer(lab, kind)
    psns = [write.psn for write in writes_in(packets, outgoing=False) if not write.rtx]
    assert sum(b - a & wire.PSN_MASK > 1 << 23 for a, b in zip(psns, psns[1:])) > 10
    assert receiver["rx-out-of-order"] > 10, receiver


def duplication(lab, kind):
    impair(lab, "duplicate 20%")
    packets, _, receiver = transfer(lab, kind)
    copies = collections.Counter(write.psn for write in writes_in(packets, outgoing=False))
    assert copies.total() - len(copies) > 30
    assert receiver["rx-duplicates"] > 30, receiver


def header_corruption(lab, kind):
    impair(lab, "corrupt 10%")
    packets, sender, receiver = transfer(lab, kind)
    assert any(not packet.intact for packet in packets if not packet.outgoing)
    assert receiver["drop-bad-icrc"] > 0 and sender["retransmits"] > 0, (sender, receiver)


def payload_corruption(lab, kind):
    impair(lab, "")
    damage_payloads(lab.h0)
    packets, sender, receiver = transfer(lab, kind)
    damaged = [packet for packet in packets if not packet.intact]
    assert receiver["drop-bad-icrc"] == len(damaged), (len(damaged), receiver)
    # The padded probes that revive a path are long enough to be damaged too, and are not resent.
    writes = sum(packet.dscp != wire.DSCP_NO_TRIM for packet in damaged)
    assert 10 < writes <= sender["retransmits"], (writes, sender)


def loss(lab, kind, replies=True):
    impair(lab, "loss 5%", replies)
    packets, sender, receiver = transfer(lab, kind)
    writes = writes_in(packets, outgoing=False)
    needed = {write.psn for write in writes}
    lost = needed - {write.psn for write in writes if not write.rtx}
    note(f"{len(lost)} of {len(needed)} packets lost, {sender['retransmits']} resent")
    assert 0 < len(lost) <= sender["retransmits"], sender
    # Under emulation, a pause of the whole guest can look like the loss of what is in flight.
    excused = 0 if VIRTUAL_TIME else len(needed) // 2
    # What only a lost SACK reported looks lost too, and a lost ACK draws one resend.
    for reply, packets_reported in ("sacks", 64 + 1), ("acks", 1):
        excused += packets_reported * (receiver[f"tx-{reply}"] - sender[f"rx-{reply}"])
    assert len(writes) - len(needed) <= excused, (sender, receiver)


def everything(lab, kind):
    impair(lab, f"delay {LONG_DELAY} reorder 25% duplicate 5% corrupt 5% loss 5%")
    damage_payloads(lab.h0)
    _, sender, receiver = transfer(lab, kind)
    assert sender["retransmits"] > 0, sender
    assert all(receiver[name] for name in ("rx-out-of-order", "rx-duplicates", "drop-bad-icrc"))


def lagging_reader(lab):
    """The reader sleeps for longer than a silent peer is given, with every buffer full."""
    impair(lab, "")
    timeout = 0.1 if VIRTUAL_TIME else 2
    flow = StreamFlow(lab.h0, lab.h1, timeout=int(timeout * 1000))
    while flow.send() or select.select([], [flow.sender], [], timeout / 4)[1]:
        assert flow.sent < 64 * MIB, "nothing holds the sender back"
    held = flow.receiver.info().rx_bytes
    assert 0 < held < flow.sent

    capture = Capture(lab.h1)
    time.sleep(1.25 * timeout)
    assert not any(write.payload for write in writes_in(capture.stop(), outgoing=False))
    assert flow.receiver.info().rx_bytes == held
    flow.transfer(SIZE)
    flow.close()


def total_loss_is_quiet():
    """A host that resent at its links' rate would have no time for anything else."""
    lab = Lab(planes=4)
    addresses = lab.h0.new_address(), lab.h1.new_address()
    flows = [kind(lab.h0, lab.h1, addresses=addresses) for kind in FLOWS * 8]
    run_until(flows, lambda: sum(flow.delivered for flow in flows) > MIB)
    with scope():
        lab.fail("all", "--loss 100")
        log = sh("dmesg --level emerg,alert,crit,err,warn,notice")
        for flow in flows:
            flow.step()
        time.sleep(1)
        counted, start, longest = lab.h0.count(), time.monotonic(), 0
        for _ in range(100):
            before = time.monotonic()
            time.sleep(0.02)
            longest = max(longest, time.monotonic() - before)
        counters, elapsed = counted(), time.monotonic() - start
        rate = sum(counters[f"{plane}-tx"] for plane in lab.h0.planes) / elapsed
        note(f"{rate:.0f} packets a second for {len(flows)} connections")
        assert 0 < rate < 200 * len(flows) and counters["tx-writes"] < 50 * len(flows), counters
        if not VIRTUAL_TIME:
            assert longest < PATIENCE / 10, "the timers left no processor for this script"
        assert sh("dmesg --level emerg,alert,crit,err,warn,notice") == log
    for flow in flows:
        flow.limit = flow.sent
        flow.delivered_at = time.monotonic()
    run_until(flows, lambda: all(flow.delivered == flow.sent for flow in flows))


def main():
    # The cases count what happens to single packets; trains.py does so for trains.
    set_trains(NEVER)
    with scope():
        lab = Lab(shape="")
        for name, case in (("reordering", reordering), ("duplication", duplication),
                           ("corrupted headers", header_corruption),
                           ("corrupted payloads", payload_corruption), ("5% loss", loss),
                           ("all of these at once", everything)):
            for kind in FLOWS:
                check(f"{kind.name}: data is intact under {name}", case, lab, kind)
        for kind in FLOWS:
            check(f"{kind.name}: if no reply is lost, no resend is needless", loss, lab, kind,
                  replies=False)
        check("stream: data is intact when the reader lags far behind", lagging_reader, lab)
    check("at 100% loss a host sends little and logs nothing", total_loss_is_quiet)


run(main)
