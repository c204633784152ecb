#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: stock
"""What a packet and a change cost, by counting: buffers, copies, replies, calls and processors."""

import re
import subprocess
from pathlib import Path

from mrctest.crowd import idle_peers
from mrctest.flows import FLOWS, MIB, RdmFlow
from mrctest.lab import Lab, sh
from mrctest.sockets import WRITE
from mrctest.tap import check, defer, note, run, scope
from mrctest.trains import ALWAYS, NEVER, set_parameter, set_trains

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


def second_processors_share(event):
    """Returns a function that tells how much of the event has happened on that processor."""
    trigger = "hist:keys=common_cpu"
    command(f"events/{event}/trigger", trigger)
    defer(command, f"events/{event}/trigger", "!" + trigger)

    def share():
        text = (TRACING / "events" / event / "hist").read_text()
        counts = {int(cpu): int(count)
                  for cpu, count in re.findall(r"common_cpu: +(\d+) } hitcount: +(\d+)", text)}
        return counts.get(1, 0) / sum(counts.values())
    return share


def probe(function, arguments=""):
    command("kprobe_events", f"p:cost/{function} {function} {arguments}")
    defer(command, "kprobe_events", f"-:cost/{function}")


def warm_flow(lab, kind):
    flow = kind(lab.h0, lab.h1)
    flow.transfer(MIB)
    return flow


def run_perf(lab, receiver, options, transport="rdm", wrapper=""):
    def perf(host, words):
        return f"ip netns exec {host.name} {wrapper} mrc-perf {words} --transport {transport}"

    server = subprocess.Popen(perf(receiver, "server").split(), stdout=subprocess.DEVNULL)
    defer(server.wait)
    defer(server.kill)
    sh(perf(lab.h0, f"bw {receiver.address} {options}"))


def payload_is_copied_once(lab, kind):
    flow = warm_flow(lab, kind)
    attached = counter("net/net_dev_start_xmit", "data_len")
    copied = [counter("cost/skb_copy_bits", "len"), counter("cost/mrc_mr_place", "len"),
              counter("skb/skb_copy_datagram_iovec", "len")]
    reshaped = [counter("cost/__pskb_pull_tail"), counter("cost/pskb_expand_head")]
    flow.transfer(SIZE)
    assert attached() >= SIZE, "the sender copied payload into its packets"
    assert SIZE <= sum(count() for count in copied) < 1.01 * SIZE
    assert sum(count() for count in reshaped) < SIZE / PMTU / 100


def packet_takes_one_buffer(lab, kind):
    set_trains(NEVER)
    flow = warm_flow(lab, kind)
    sent = counter("net/net_dev_start_xmit")
    allocations = [counter("kmem/kmalloc"), counter("kmem/kmem_cache_alloc")]
    before = sum(count() for count in allocations)
    flow.transfer(SIZE)
    each = (sum(count() for count in allocations) - before) / sent()
    note(f"{each:.2f} allocations for each packet")
    assert 0 < each < 2.5, "an skb and its head are two"


def train_takes_one_buffer(lab, kind):
    """A train also shares the search for its queue pair, and the check of its lower headers."""
    set_trains(ALWAYS)
    # A pause of the guest would shrink the window, and the trains with it.
    lab.h0.mrc("cc replace 0 base-rtt 100ms target-delay 1s max-cwnd 1m disable-qa")
    defer(lab.h0.mrc, "cc replace 0")
    counts = {event: counter(event) for event in (
        "net/net_dev_start_xmit", "cost/mrc_qp_lookup", "cost/mrc_wire_build",
        "cost/mrc_icrc_lower")}
    probed = [host.count() for host in lab.hosts]
    before = {event: count() for event, count in counts.items()}
    run_perf(lab, lab.h1, f"--no-verify --size 1m --bytes {SIZE}", kind.name)
    totals = {event: count() - before[event] for event, count in counts.items()}

    # Probes and their answers go by the clock, and a pause of the guest sets off hundreds.
    probes = sum(moved["tx-ev-probes"] + moved["rx-ev-probes"] for moved in (c() for c in probed))
    for event in "net/net_dev_start_xmit", "cost/mrc_wire_build":
        totals[event] -= probes
    each = {event: round(total / (SIZE / PMTU), 2) for event, total in totals.items()}
    note(f"for each packet: {each}")
    assert all(count() for count in counts.values()), "an event was not counted"
    assert all(count < 0.5 for count in each.values()), "without trains, each is over 1"


def short_write_draws_one_reply(lab):
    flow = RdmFlow(lab.h0, lab.h1, chunk=2)
    flow.transfer(2)
    counted = lab.h1.count()
    for _ in range(20):
        flow.near.write(flow.source_key, 0, 2, flow.key, 0)
        assert not flow.near.wait(WRITE).error
    counters = counted()
    # A pause of the guest sets off a probe, which is answered by both.
    assert counters["tx-acks"] >= 20 and counters["tx-sacks"] < 10, counters


def shares_of_second_processor(lab, receiver):
    """Both programs keep to the first processor, and veth receives where it sends."""
    counts = [second_processors_share(f"cost/{name}") for name in ("mrc_build", "mrc_mr_place")]
    run_perf(lab, receiver, f"--no-verify --size 1m --bytes {4 * SIZE}", wrapper="taskset 1")
    shares = [share() for share in counts]
    note("the second processor's share of sending {:.0%}, of receiving {:.0%}".format(*shares))
    return shares


def connection_uses_two_processors(lab, receiver):
    assert min(shares_of_second_processor(lab, receiver)) > 0.1


def helpers_can_be_turned_off(lab):
    set_parameter("helpers", 0)
    assert max(shares_of_second_processor(lab, lab.h1)) < 0.01


def batch_shares_a_sack(lab, kind):
    flow = warm_flow(lab, kind)
    counted = lab.h1.count()
    flow.transfer(SIZE)
    counters = counted()
    note(f"{counters['tx-sacks']} SACKs for {counters['rx-writes']} writes")
    assert 0 < counters["tx-sacks"] < counters["rx-writes"] / 8


def writes_share_system_calls(lab):
    writes = SIZE // PMTU
    calls = counter("raw_syscalls/sys_enter", condition='if COMM == "mrc-perf"')
    run_perf(lab, lab.h1, f"--size {PMTU} --bytes {SIZE}")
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
    probe("mrc_mr_place", "len=$arg3:u32")
    for function in ("__pskb_pull_tail", "pskb_expand_head", "mrc_peer_reload", "mrc_qp_lookup",
                     "mrc_wire_build", "mrc_icrc_lower", "mrc_build"):
        probe(function)

    lab = Lab("--direct")
    for kind in FLOWS:
        check(f"{kind.name}: payload is attached, and copied once on arrival",
              payload_is_copied_once, lab, kind)
        check(f"{kind.name}: a packet takes one buffer", packet_takes_one_buffer, lab, kind)
        check(f"{kind.name}: a train takes one buffer", train_takes_one_buffer, lab, kind)
        check(f"{kind.name}: a batch of packets shares a SACK", batch_shares_a_sack, lab, kind)
    check("a batch of writes shares its system calls", writes_share_system_calls, lab)
    check("a short write draws one reply", short_write_draws_one_reply, lab)
    check("ranks on one host use two processors", connection_uses_two_processors, lab, lab.h0)
    with scope():
        for host, peer in (lab.h0, lab.h1), (lab.h1, lab.h0):
            host.mrc(f"profile replace 0 type srv6 encap seg6-reduced sid {peer.address}")
            defer(host.mrc, "profile replace 0 type ecmp")
        check("under SRv6 and with no RPS, one connection uses two processors",
              connection_uses_two_processors, lab, lab.h1)
    check("helpers can be turned off", helpers_can_be_turned_off, lab)
    check("a route or a denial costs only the peers that it touches",
          change_costs_only_the_peers_it_touches, lab)


run(main)
