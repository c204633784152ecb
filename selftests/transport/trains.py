#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: debug timed
# long-guests: stock 6.1 latest
"""With trains forced on, the protocol holds: on the wire they are the specification's packets."""

import json
import struct

from mrctest import handshake, wire
from mrctest.capture import SOL_PACKET, Capture, has_good_udp_checksum, packet_socket, writes_in
from mrctest.flows import FLOWS, KIB, MIB, RdmFlow, pattern, run_until
from mrctest.lab import Lab, sh
from mrctest.libc import inside
from mrctest.node import back_to_back
from mrctest.peer import PMTU, Peer, ScriptedLab
from mrctest.tap import (SLOW_IF_EMULATED, UNLESS_REAL_TIME, UNLESS_VIRTUAL_TIME, VIRTUAL_TIME,
                         check, defer, note, run, scope, wait_for)
from mrctest.trains import (ALWAYS, AUTO, NEVER, SEGMENTING, allow_trains, set_features, set_links,
                            set_trains)

PACKET_VNET_HDR, NEEDS_CHECKSUM, GSO_UDP_L4 = 15, 1, 5
SIZE = MIB + 3
# An emulator with the kernel's checks is slow, so by default it runs a few cases of each kind.
SLOW = SLOW_IF_EMULATED
# About a round trip. Far more would be loss, and would leave the window too small for any train.
REORDERING = "40us" if VIRTUAL_TIME else "5ms"


def make_lab(options="--direct", planes=2, **more):
    lab = Lab(options, planes, **more)
    for host in lab.hosts:
        allow_trains(host)
    return lab


def encapsulate(lab, encap):
    """With no switch between the hosts, the whole of a path is the peer's own address."""
    for host, peer in zip(lab.hosts, reversed(lab.hosts)):
        host.mrc(f"profile replace 0 type srv6 encap {encap} sid {peer.address}")


def open_flow(lab, kind, **options):
    """The first packets go before the peer is known to take trains."""
    if lab.h0.address.version == 4:
        options["addresses"] = lab.h0.address, lab.h1.address
    flow = kind(lab.h0, lab.h1, **options)
    flow.transfer(64 * KIB)
    return flow


def transfer(lab, flow, size=SIZE):
    counts = [host.count() for host in lab.hosts[:2]]
    flow.transfer(size)
    return [counted() for counted in counts]


def arrive_whole(lab, kind, pmtu=4096):
    sender, receiver = transfer(lab, open_flow(lab, kind, pmtu=pmtu), 128 * pmtu + 3)
    assert 0 < receiver["rx-trains"] <= sender["tx-trains"] <= sender["tx-writes"] / 3, sender
    assert not receiver["drop-bad-icrc"], receiver
    ports = sum(sender[f"{link}-tx"] for link in lab.h0.planes)
    assert ports >= sender["tx-writes"], "a plane counts each packet of a train"


def arrive_whole_under(options, encap=None):
    lab = make_lab(options)
    if encap:
        encapsulate(lab, encap)
    arrive_whole(lab, RdmFlow)


def stay_on_one_host(lab, kind):
    counted, flow = lab.h0.count(), kind(lab.h0, lab.h0, addresses=(lab.h0.address,) * 2)
    flow.transfer(SIZE)
    assert counted()["rx-trains"] > 0


def segments_are_valid(options, encap=None):
    """The sender's port segments, and a port beyond it fills in the checksums."""
    lab = make_lab(options)
    set_features(lab.h0, SEGMENTING)
    for plane in range(2):
        leaf = f"p{plane}leaf{1 if encap else 0}"
        for port in json.loads(sh(f"ip -n {leaf} -j link show type veth")):
            sh(f"ip netns exec {leaf} ethtool -K {port['ifname']} tx off")
    flow = open_flow(lab, RdmFlow)
    capture = Capture(lab.h1)
    sender, receiver = transfer(lab, flow)
    packets = capture.stop()
    assert all(each.intact and each.udp_length == each.true_udp_length for each in packets)
    writes = writes_in(packets, outgoing=False)
    assert max(len(write.payload) for write in writes) == 4096
    assert sum(len(write.payload) for write in writes) >= SIZE
    assert all(bool(write.sid) == bool(encap) for write in writes)
    summed = [write for write in writes if write.udp_checksum]
    assert len(summed) > len(writes) / 2 and all(map(has_good_udp_checksum, summed))
    assert sender["tx-trains"] > 0 and not receiver["drop-bad-icrc"], (sender, receiver)


def gro_joins_them(options):
    """Links that take no time deliver a train's packets together. Under SRv6, GRO leaves alone
    what comes out of a veth, so fabric/drivers.py tests that on a NIC."""
    lab = make_lab(options, shape="")
    set_features(lab.h0, SEGMENTING)
    set_features(lab.h1, "gro on")
    for kind in FLOWS:
        _, receiver = transfer(lab, open_flow(lab, kind))
        assert receiver["rx-trains"] > 0 and not receiver["drop-bad-icrc"], receiver


def gro_is_given_back():
    def is_on():
        return "rx-udp-gro-forwarding: on" in sh("ip netns exec a ethtool -k eth0")

    near, _ = back_to_back()
    assert is_on()
    near.ip("link set eth0 nomaster")
    assert not is_on()
    sh("ip netns exec a ethtool -K eth0 rx-udp-gro-forwarding on")
    near.ip("link set eth0 master mrc0", "link set eth0 nomaster")
    assert is_on()


def impaired(lab, kind, netem, host, counter):
    """netem takes a train as one packet."""
    flow = open_flow(lab, kind)
    lab.h0.tc(f"qdisc replace dev {{}} root netem limit 100000 delay 20us {netem}")
    defer(lab.h0.tc, "qdisc del dev {} root")
    counters = transfer(lab, flow, 2 * SIZE)
    assert counters[host][counter] >= 8 and counters[1]["rx-trains"] > 0, counters


def act_on_trains(host, action):
    """On each that arrives with 8 KiB or more. The window decides how long the trains are."""
    host.tc("qdisc add dev {} clsact", *(
        f"filter add dev {{}} ingress protocol ipv6 u32 match u16 {bit} {bit} at 4 action {action}"
        for bit in ("0x2000", "0x4000", "0x8000")))
    defer(host.tc, "qdisc del dev {} clsact")


def damage_costs_one_packet(lab, kind):
    flow = open_flow(lab, kind)
    act_on_trains(lab.h1, "pass random determ pipe 4 action pedit munge offset 6000 u8 invert")
    sender, receiver = transfer(lab, flow, 2 * SIZE)
    assert 0 < receiver["drop-bad-icrc"] <= sender["retransmits"], (sender, receiver)
    if VIRTUAL_TIME:
        assert sender["retransmits"] < 2 * receiver["drop-bad-icrc"], (sender, receiver)


def shares_are_equal(lab, kind):
    flow = open_flow(lab, kind)
    before = flow.plane_packets()
    # A share is counted in trains, of which each plane is to have many.
    sender, _ = transfer(lab, flow, (32 if VIRTUAL_TIME else 8) * MIB)
    shares = [count / sender["tx-writes"] for count in flow.plane_packets(before)]
    note("shares: " + " ".join(f"{share:.1%}" for share in shares))
    # After a guest has paused, the module rightly favours the planes that answer first.
    least, most = (0.11, 0.14) if VIRTUAL_TIME else (0.0625, 0.25)
    assert sender["tx-trains"] > 100 and all(least <= share <= most for share in shares)


def plane_dies(lab, kind):
    flow = open_flow(lab, kind)
    counted = lab.h0.count()
    lab.fail("plane 3", during=flow)
    flow.run_until(lambda: counted()["planes-retired"])
    flow.transfer()
    before = flow.plane_packets()
    sender, _ = transfer(lab, flow)
    assert sender["tx-trains"] > 0 and flow.plane_packets(before)[3] == 0, sender


def switch_trims():
    lab = make_lab("--bridge each --queue 64k", hosts=4)
    for host in lab.hosts:
        set_features(host, SEGMENTING)
    flows = [kind(host, lab.h0) for host in lab.hosts[1:] for kind in FLOWS]
    run_until(flows, lambda: all(flow.delivered >= MIB for flow in flows))
    senders, receiver = [host.counters() for host in lab.hosts[1:]], lab.h0.counters()
    assert receiver["rx-trimmed"] > 0 and not receiver["drop-bad-icrc"], receiver
    assert all(each["tx-trains"] and not each["paths-retired"] for each in senders), senders
    assert sum(each["rx-nacks"] for each in senders) > 0, senders


def device_cannot(change, words, mode):
    set_trains(mode)
    lab = make_lab()
    change(lab.h0, words)
    flow, capture = open_flow(lab, RdmFlow), Capture(lab.h1)
    sender, _ = transfer(lab, flow)
    assert not sender["tx-trains"], sender
    for packet in capture.stop():
        assert packet.intact, packet
        # A slow guest may ping its peer, and a handshake message always has a checksum.
        assert not packet.udp_checksum or packet.opcode == handshake.OPCODE, packet


def device_limits_the_length(words, most):
    lab = make_lab()
    set_links(lab.h0, words)
    sender, receiver = transfer(lab, open_flow(lab, RdmFlow))
    assert receiver["rx-trains"] == sender["tx-trains"] > 0.8 * sender["tx-writes"] / most, sender


def trains_are_agreed(ours):
    """The first release, like another implementation, does not countersign probes. The queue
    pair is connected from attributes."""
    lab = ScriptedLab()
    allow_trains(lab.h0)
    set_features(lab.h0, SEGMENTING)
    peer = Peer(lab, size=32 * PMTU)
    peer.ours = ours
    list(peer.packets(0.001))
    peer.qp.write(peer.key, 0, 32 * PMTU, 1, 0, None)
    writes = [packet for packet in peer.packets(0.001) if packet.is_write and not packet.rtx]
    assert len(writes) >= 8 and any(write.udp_checksum for write in writes) == ours, writes
    assert any(a.ev == b.ev for a, b in zip(writes, writes[1:])) == ours, writes


def send_joined(peer, datagrams, size=None):
    """Sends IPv6 packets as the one buffer that GRO would make of them."""
    body = b"".join(datagram[48:] for datagram in datagrams)
    length = struct.pack("!H", 8 + len(body))
    first = datagrams[0]
    offload = struct.pack("BBHHHH", NEEDS_CHECKSUM, GSO_UDP_L4, 62, size or len(first) - 48, 54, 6)
    sock = packet_socket(peer.lab.h1)
    sock.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    with inside("h1"):
        sock.sendto(offload + peer.lab.macs[0] + b"\x02\0\0\0\0\x01\x86\xdd" + first[:4] + length
                    + first[6:44] + length + first[46:48] + body, ("plane0", 0))
    sock.close()


def other_packets_are_taken_apart():
    """GRO joins any packets of one size: here whole messages, one of them twice."""
    lab = ScriptedLab()
    allow_trains(lab.h1)
    peer, counted = Peer(lab), lab.h0.count()
    send_joined(peer, [peer.write(n, n * PMTU, pattern(n * PMTU, PMTU)) for n in (0, 2, 2, 1)])
    assert peer.deliver() == 2 and peer.memory[:3 * PMTU] == pattern(0, 3 * PMTU)
    counters = counted()
    assert (counters["rx-writes"], counters["rx-duplicates"], counters["rx-trains"]) == (3, 1, 0)


def false_sizes_are_dropped():
    """The size comes from a guest or a NIC, and may be anything."""
    lab = ScriptedLab()
    allow_trains(lab.h1)
    peer, counted = Peer(lab), lab.h0.count()
    train = [peer.write(n, n * PMTU, pattern(n * PMTU, PMTU), opcode, dmalen=3 * PMTU, ar=n == 2)
             for n, opcode in enumerate((wire.FIRST, wire.MIDDLE, wire.LAST))]
    sizes = [*range(8, 48), PMTU, PMTU + 35, PMTU + 37, 2 * PMTU + 71, 3 * PMTU + 107]
    for size in sizes:
        send_joined(peer, train, size)
    assert peer.deliver() == -1 and not any(peer.memory[:])
    counters = counted()
    assert counters["drop-bad-icrc"] + counters["drop-truncated"] >= len(sizes), counters

    send_joined(peer, train)
    assert peer.deliver() == 2 and peer.memory[:3 * PMTU] == pattern(0, 3 * PMTU)
    assert counted()["rx-trains"] == 1


def assert_no_trains(mode):
    set_trains(mode)
    lab = make_lab(shape="--rate 100gbit --delay 2us")
    sender, _ = transfer(lab, open_flow(lab, RdmFlow), (16 if VIRTUAL_TIME else 2) * MIB)
    assert not sender["tx-trains"], sender


def trains_start_by_themselves():
    """Trains also wait for a calm fabric, and each pause of the guest looks like a queue."""
    set_trains(AUTO)
    lab = make_lab()
    flow = open_flow(lab, RdmFlow)
    wait_for(lambda: transfer(lab, flow, 2 * MIB)[0]["tx-trains"])


def lost_trains_pause():
    """Something on the way drops every train, and nothing else."""
    set_trains(AUTO)
    lab = make_lab()
    act_on_trains(lab.h1, "drop")
    sender, _ = transfer(lab, open_flow(lab, RdmFlow), 8 * MIB)
    note(f"{sender['retransmits']} of {sender['tx-writes']} writes resent")
    assert sender["tx-trains"] > 0 and sender["retransmits"] < sender["tx-writes"] / 4, sender


def check_whole_trains():
    lab = make_lab()
    for kind in FLOWS:
        # Trains of short packets are built by copying, and streams keep what arrives.
        slow = SLOW if kind is RdmFlow else None
        for pmtu in 256, KIB, 4 * KIB:
            check(f"{kind.name}: trains arrive whole, PMTU {pmtu}", arrive_whole, lab, kind, pmtu,
                  skip=None if pmtu == KIB else slow)
        check(f"{kind.name}: trains run within one host", stay_on_one_host, lab, kind, skip=slow)
        check(f"{kind.name}: damage costs one packet of a train", damage_costs_one_packet, lab,
              kind, skip=slow)
        for netem, host, counter in (("loss 10%", 0, "retransmits"),
                                     ("duplicate 20%", 1, "rx-duplicates"),
                                     (f"delay {REORDERING} reorder 50%", 1, "rx-out-of-order")):
            check(f"{kind.name}: data is intact with {netem}", impaired, lab, kind, netem, host,
                  counter, skip=SLOW if host else None)


def check_planes():
    lab = make_lab(planes=8)
    for kind in FLOWS:
        check(f"{kind.name}: the planes have equal shares", shares_are_equal, lab, kind)
    check("a dead plane is left", plane_dies, lab, RdmFlow)


def check_the_wire():
    for name, options, encap in (("IPv6", "", None), ("IPv4", "--ipv4", None),
                                 ("seg6", "", "seg6"), ("seg6-reduced", "", "seg6-reduced")):
        check(f"trains arrive whole: {name}", arrive_whole_under, f"--direct {options}", encap,
              skip=SLOW)
        check(f"each packet is valid after segmentation: {name}", segments_are_valid,
              f"--encap {encap} --spines 1" if encap else f"--bridge each {options}", encap,
              skip=SLOW)
        if not encap:
            check(f"GRO joins a train again: {name}", gro_joins_them, f"--direct {options}",
                  skip=SLOW)
    check("joined packets that are no train are taken apart", other_packets_are_taken_apart,
          skip=UNLESS_VIRTUAL_TIME)
    check("a buffer with a false packet size is dropped", false_sizes_are_dropped,
          skip=UNLESS_VIRTUAL_TIME)
    check("a port gets its GRO setting back", gro_is_given_back, skip=SLOW)
    check("trimmed packets of trains are resent", switch_trims, skip=UNLESS_VIRTUAL_TIME)


def check_fallbacks():
    check("a port with gso_max_segs 1 gets single packets", device_cannot, set_links,
          "gso_max_segs 1", ALWAYS, skip=SLOW)
    for words in "tx off", "sg off", "gso off tx-udp-segmentation off":
        check(f"a port with {words} gets single packets", device_cannot, set_features, words, AUTO,
              skip=UNLESS_REAL_TIME or SLOW)
    for words in "gso_max_segs 3", "gso_max_size 14000":
        check(f"a port with {words} gets short trains", device_limits_the_length, words, 3,
              skip=SLOW)
    for ours, name in (False, "any other peer gets no"), (True, "a peer of ours gets"):
        check(f"{name} trains", trains_are_agreed, ours, skip=UNLESS_VIRTUAL_TIME)

    check("no trains go while the links are the limit", assert_no_trains, AUTO,
          skip=UNLESS_VIRTUAL_TIME)
    check("trains go while the processor is the limit", trains_start_by_themselves,
          skip=UNLESS_REAL_TIME or SLOW)
    check("trains can be turned off", assert_no_trains, NEVER, skip=SLOW)
    check("trains that do not arrive give way to single packets", lost_trains_pause,
          skip=UNLESS_REAL_TIME or SLOW)


def main():
    set_trains(ALWAYS)
    with scope():
        check_whole_trains()
    if SLOW:
        check("the planes have equal shares, and a dead one is left", None, skip=SLOW)
    else:
        with scope():
            check_planes()
    check_the_wire()
    check_fallbacks()


run(main)
