#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: stock
"""What a packet and a change cost, by counting: allocations, copies, replies and calls."""

import re
import subprocess
from pathlib import Path

from mrctest.crowd import idle_peers
from mrctest.flows import FLOWS, MIB
from mrctest.lab import Lab, sh
from mrctest.tap import check, defer, note, run

TRACING = Path("/run/tracing")
SIZE = 16 * MIB
PMTU = 4096


def command(file, text):
    """Truncating one of these files would remove every entry in it."""
    with open(TRACING / file, "r+b", buffering=0) as control:
        control.write(text.encode())


def counter(event, field=None, condition=""):
    """Returns a function that tells how often the event has happened, or the sum of its field."""
    trigger = f"hist:keys=common_type:vals={field or 'hitcount'}:size=128 {condition}"
    command(f"events/{event}/trigger", trigger)
    defer(command, f"events/{event}/trigger", "!" + trigger)
    return lambda: sum(map(int, re.findall(rf" {field or 'hitcount'}: +(\d+)",
                                           (TRACING / "events" / event / "hist").read_text())))


def probe(function, arguments=""):
    command("kprobe_events", f"p:cost/{function} {function} {arguments}")
    defer(command, "kprobe_events", f"-:cost/{function}")


def warm_flow(lab, kind):
    flow = kind(lab.h0, lab.h1)
    flow.transfer(MIB)
    return flow


def payload_is_copied_once(lab, kind):
    flow = warm_flow(lab, kind)
    attached = counter("net/net_dev_start_xmit", "data_len")
    copied = [counter("cost/skb_copy_bits", "len"), counter("skb/skb_copy_datagram_iovec", "len")]
    reshaped = [counter("cost/__pskb_pull_tail"), counter("cost/pskb_expand_head")]
    flow.transfer(SIZE)
    assert attached() >= SIZE, "the sender copied payload into its packets"
    assert SIZE <= sum(count() for count in copied) < 1.01 * SIZE
    assert sum(count() for count in reshaped) < SIZE / PMTU / 100


def packet_takes_one_buffer(lab, kind):
    flow = warm_flow(lab, kind)
    sent = counter("net/net_dev_start_xmit")
    allocations = [counter("kmem/kmalloc"), counter("kmem/kmem_cache_alloc")]
    before = sum(count() for count in allocations)
    flow.transfer(SIZE)
    each = (sum(count() for count in allocations) - before) / sent()
    note(f"{each:.2f} allocations for each packet")
    assert 0 < each < 2.5, "an skb and its head are two"


def batch_shares_a_sack(lab, kind):
    flow = warm_flow(lab, kind)
    counted = lab.h1.count()
    flow.transfer(SIZE)
    counters = counted()
    note(f"{counters['tx-sacks']} SACKs for {counters['rx-writes']} writes")
    assert 0 < counters["tx-sacks"] < counters["rx-writes"] / 8


def writes_share_system_calls(lab):
    writes = SIZE // PMTU
    server = subprocess.Popen(f"ip netns exec {lab.h1.name} mrc-perf server".split(),
                              stdout=subprocess.DEVNULL)
    defer(server.wait)
    defer(server.kill)
    calls = counter("raw_syscalls/sys_enter", condition='if COMM == "mrc-perf"')
    sh(f"ip netns exec {lab.h0.name} mrc-perf bw {lab.h1.address} --size {PMTU} --bytes {SIZE}")
    note(f"{calls()} system calls at both ends for {writes} writes")
    assert 0 < calls() < writes / 2


def change_costs_only_the_peers_it_touches(lab):
    addresses = [lab.h1.address + ((1 + n) << 32) for n in range(20)]
    idle_peers(lab.h0, addresses)
    entropy = lab.h0.paths(addresses[0])[0]["entropy"]
    builds = counter("cost/mrc_peer_reload")

    def peers_paying(*lines):
        before = builds()
        sh(f"ip-mrc -n {lab.h0.name} -batch -", lines)
        return builds() - before

    assert peers_paying("route add fd77::/48 leaf 1", "route del fd77::/48") == 0
    assert peers_paying(*(f"denial add usid {0x2100 + n}" for n in range(20))) == 0
    assert peers_paying(f"route add {addresses[3]}/128 leaf 1") == 1
    assert peers_paying(f"denial add peer {addresses[0]}/128 entropy {entropy}") == 1
    assert any(path["state"] == "denied" for path in lab.h0.paths(addresses[0]))


def main():
    TRACING.mkdir()
    defer(TRACING.rmdir)
    sh(f"mount -t tracefs tracefs {TRACING}")
    defer(sh, f"umount {TRACING}")
    probe("skb_copy_bits", "len=$arg4:u32")
    probe("__pskb_pull_tail")
    probe("pskb_expand_head")
    probe("mrc_peer_reload")

    lab = Lab("--direct")
    for kind in FLOWS:
        check(f"{kind.name}: payload is attached, and copied once on arrival",
              payload_is_copied_once, lab, kind)
        check(f"{kind.name}: a packet takes one buffer", packet_takes_one_buffer, lab, kind)
        check(f"{kind.name}: a batch of packets shares a SACK", batch_shares_a_sack, lab, kind)
    check("a batch of writes shares its system calls", writes_share_system_calls, lab)
    check("a route or a denial costs only the peers that it touches",
          change_costs_only_the_peers_it_touches, lab)


run(main)
