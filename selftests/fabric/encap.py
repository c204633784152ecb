#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock 6.1 latest
"""Outer headers, what a plane takes in and what it leaves alone, and the controller's probes."""

import errno
import ipaddress
import os
import re
import socket
import struct

from mrctest import wire
from mrctest.capture import ETH_HLEN, Capture, packet_socket
from mrctest.genl import Client, refused
from mrctest.lab import Lab, sh
from mrctest.libc import inside
from mrctest.node import back_to_back
from mrctest.project import PROJECT
from mrctest.tap import PATIENCE, VIRTUAL_TIME, check, defer, run, scope, wait_for

SID, SEGMENT = "5f00:0:1:2:3::", "5f00:0:4:5::"
NEAR, FAR = (ipaddress.ip_address(address).packed for address in ("fd00::1", "fd00::2"))
IPV6 = 0x86DD
TRACING = "/sys/kernel/tracing"


def datagram_as_sent(near):
    """The frame that leaves for one fixed UDP datagram."""
    with scope():
        capture = Capture(near, 100)
        with inside(near.name), socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as sock:
            sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_TCLASS, 0xA2)
            sock.bind(("fd00::1", 1000))
            sock.sendto(b"marker", ("fd00::2", 9))

        def found():
            return [frame for frame, _, out in capture.frames() if out and b"marker" in frame]
        wait_for(found)
        return found()[0]


def same_as_the_kernel(encap, mode, segment):
    near, _ = back_to_back(1)
    # The kernel leaves the checksum to the link, and we do not.
    sh("ip netns exec a ethtool -K eth0 tx off")
    near.ip("sr tunsrc set fd00::1", "neighbour add fe80::9 dev eth0 lladdr 02:00:00:00:00:09")
    near.nl.do("plane-set", index=0, gateway="fe80::9")
    near.nl.do("ev-profile-set", id=0, type="srv6", encap=encap, sid=SID, segment=segment)
    ours = datagram_as_sent(near)

    segments = f"{SID},{segment}" if segment else SID
    near.ip("route add 5f00::/16 via fe80::9 dev eth0",
            f"route add fd00::2 encap seg6 mode {mode} segs {segments} dev eth0")
    theirs = datagram_as_sent(near)
    assert ours == theirs, f"\n{ours.hex()}\n{theirs.hex()}"


def wrap(inner, sid=SID, segments_left=None):
    srh = b"" if segments_left is None else bytes([41, 2, 4, segments_left, 0, 0, 0, 0]) + FAR
    return (inner[:4] + struct.pack("!HBB", len(srh + inner), 43 if srh else 41, 64) +
            inner[8:24] + ipaddress.ip_address(sid).packed + srh + inner)


class Injector:
    """Sends frames to the far host, and tells which of its counters each one moved."""

    def __init__(self):
        self.near, self.far = back_to_back(1)
        self.socket = packet_socket(self.near)
        self.target = bytes.fromhex(self.far.mac("eth0").replace(":", ""))
        self.probe = wire.encode(NEAR, FAR, wire.ENDPOINT_REQUEST, dqp=wire.ENDPOINT_QPN,
                                 op=wire.EV_PROBE)

    def send(self, packet, target=None, tag=b""):
        frame = (target or self.target) + b"\2\0\0\0\0\1" + tag + struct.pack("!H", IPV6) + packet
        with inside(self.near.name):
            self.socket.sendto(frame, ("eth0", 0))

    def effect(self, *args, **kwargs):
        before = self.far.nl.counters()
        self.send(*args, **kwargs)
        # Frames keep their order, so once this one is counted, all before it are.
        self.send(wire.encode(NEAR, FAR, wire.ENDPOINT_RESPONSE, psn=0x8000))
        fence = "drop-unknown-probe"
        wait_for(lambda: self.far.nl.counters()[fence] > before[fence])
        unrelated = {fence, "rx-probe-answers"}
        return {name for name, value in self.far.nl.counters().items()
                if value != before[name] and name.startswith(("rx-", "drop-"))} - unrelated


def only_our_frames_are_taken():
    link = Injector()
    taken, probe = {"rx-ev-probes"}, link.probe
    for packet in probe, wrap(probe), wrap(probe, segments_left=0), probe + bytes(7):
        assert link.effect(packet) == taken
    assert link.effect(probe, tag=b"\x81\x00\xa0\x00") == taken

    assert not link.effect(probe, tag=b"\x81\x00\x00\x07")
    assert not link.effect(probe, target=b"\2\0\0\0\0\7")
    assert not link.effect(probe, target=b"\xff" * 6)
    assert not link.effect(probe.replace(FAR, FAR[:15] + b"\3"))
    assert not link.effect(wrap(probe, segments_left=1))

    empty = struct.pack("!IHBB", 6 << 28, 0, 59, 255) + NEAR + FAR
    assert link.effect(wrap(empty)) == {"rx-ip"}
    assert not link.effect(wrap(empty.replace(NEAR, b"\xfe\x80" + NEAR[2:])))

    link.far.nl.do("dev-set", locator="5f00::", locator_len=32)
    assert link.effect(wrap(probe)) == link.effect(wrap(probe, "fd00::2")) == taken
    assert not link.effect(wrap(probe, "5f01::1"))


def damage_is_counted():
    link = Injector()
    assert link.effect(link.probe[:-1] + bytes([link.probe[-1] ^ 1])) == {"drop-bad-icrc"}
    for packet in link.probe, wrap(link.probe, segments_left=0):
        assert link.effect(packet[:-1]) == {"drop-truncated"}
        before = link.far.nl.counters()["rx-ev-probes"]
        for length in range(1, len(packet)):
            link.send(packet[:length])
        link.effect(packet)
        assert link.far.nl.counters()["rx-ev-probes"] == before + 1


def drops_are_traced():
    link = Injector()
    if not os.path.isdir(f"{TRACING}/events"):
        sh(f"mount -t tracefs none {TRACING}")
        defer(sh, f"umount {TRACING}")
    instance = f"{TRACING}/instances/mrc"
    os.mkdir(instance)
    defer(os.rmdir, instance)
    with open(f"{instance}/events/mrc/mrc_drop/enable", "w") as switch:
        switch.write("1")
    link.effect(link.probe[:-1])
    with open(f"{instance}/trace") as trace:
        assert f"dev=mrc0 reason=truncated len={len(link.probe) - 1} " in trace.read()


def manuals_filter_works():
    link = Injector()
    stranger = wire.encode(b"\xfc" + NEAR[1:], FAR, wire.ENDPOINT_REQUEST, dqp=wire.ENDPOINT_QPN,
                           op=wire.EV_PROBE)
    sh("ip netns exec b nft -f -",
       ["table inet t { chain c { type filter hook prerouting priority 0; policy drop; }; }"])
    assert link.effect(stranger) == link.effect(wrap(stranger)) == {"rx-ev-probes"}

    manual = (PROJECT / "Documentation/security.rst").read_text()
    rules = re.search(r"^    table netdev.*?^    }$", manual, re.S | re.M).group()
    sh("ip netns exec b nft -f -", [rules.replace("eth1, eth2", "eth0").replace("::1 ", "::2 ")])
    assert link.effect(link.probe) == link.effect(wrap(link.probe)) == {"rx-ev-probes"}
    assert not link.effect(stranger) and not link.effect(wrap(stranger))


def client_of(host):
    with inside(host.name):
        return Client(host.name, socket.if_nametoindex("mrc0"))


def loop(plane, spine=None):
    """From h0 to its leaf, or on to a spine, and back."""
    leaf, port = 0x2000 | plane << 10, 0x6000 | plane << 10
    usids = [leaf, port] if spine is None else [leaf, 0x4000 | plane << 10 | spine, leaf, port]
    return {"plane": plane, "sid": "5f00:0:" + ":".join(f"{usid:x}" for usid in usids) + "::"}


def errors(results):
    return [result["error"] for result in results]


def probes_come_back(lab):
    nl = client_of(lab.h0)
    probes = [loop(1), loop(1, 0), loop(1, 1), loop(0, 1) | {"encap": "seg6"}]
    results = nl.probe(*probes)
    assert [result.get("plane") for result in results] == [1, 1, 1, 0], results
    assert all(result["rtt_ns"] for result in results)

    lab.fail("switch p1spine0")
    assert errors(nl.probe(*probes, timeout_us=300000)) == [0, errno.ETIMEDOUT, 0, 0]


def segment_continues_the_path(lab):
    probe = {"plane": 0, "sid": "5f00:0:2000:4001::", "segment": "5f00:0:2000:6000::"}
    assert errors(client_of(lab.h0).probe(probe, probe | {"encap": "seg6"})) == [0, 0]


def probes_cross_what_is_denied(lab):
    nl = client_of(lab.h0)
    nl.do("denial-set", plane=0)
    defer(lambda: nl.do("denial-del", plane=0))
    nl.do("plane-set", index=1, enabled=0)
    defer(lambda: nl.do("plane-set", index=1, enabled=1))
    assert errors(nl.probe(loop(0), loop(1))) == [0, 0]


def probes_have_the_size_asked_for(lab):
    nl, capture = client_of(lab.h0), Capture(lab.h0, 100)
    results = nl.probe(*(loop(0) | {"size": size, "dscp": 7} for size in (1, 1003, 4352, 4356)),
                       loop(5))
    assert errors(results) == [0, 0, 0, errno.EMSGSIZE, errno.ENODEV]
    assert [(len(packet.frame) - ETH_HLEN, packet.dscp) for packet in capture.stop()
            if packet.outgoing and packet.intact] == [(120, 7), (1000, 7), (4352, 7)]


def peer_answers_probes(lab):
    nl, peer = client_of(lab.h0), str(lab.h1.address)
    probes = [{"peer": peer} | {key: path[key] for key in ("plane", "sid", "encap", "entropy")}
              for path in nl.dump("path-resolve", peer=peer)]
    probes += [probes[0] | {"size": 4000}, probes[0] | {"port_status": 3}]
    assert errors(nl.probe(*probes)) == [0] * 6


def ordinary_ip_is_encapsulated(lab):
    sh(f"ip netns exec h0 ping -q -c 1 -w {PATIENCE} -M do -s 4240 {lab.h1.address}")


def probes_are_bounded(lab):
    nl, other = client_of(lab.h0), client_of(lab.h0)
    batch = [loop(0) | {"sid": "5f00:0:2000:4000:7fff::"}] * 256
    for cookie in range(16):
        nl.do("probe", probe=batch, cookie=cookie, timeout_us=500000 if VIRTUAL_TIME else 10000000)
    refused("4096 probes in flight", other.probe, loop(0))
    assert [nl.event()[1]["cookie"] for _ in range(16)] == list(range(16))
    assert errors(other.probe(loop(0))) == [0]


def main():
    for encap, mode, segment in (("seg6", "encap", None), ("seg6-reduced", "encap.red", None),
                                 ("seg6-reduced", "encap.red", SEGMENT)):
        check(f"{encap} with {'two SIDs' if segment else 'one SID'} equals the kernel's {mode}",
              same_as_the_kernel, encap, mode, segment)
    check("a plane takes only the frames that are for the fabric", only_our_frames_are_taken)
    check("a damaged or shortened packet is dropped and counted", damage_is_counted)
    check("a drop is traced with its reason", drops_are_traced)
    check("MRC bypasses the IP firewall, but not the manual's ingress filter", manuals_filter_works)

    lab = Lab(planes=2)
    check("probes come back from the leaf and each live spine", probes_come_back, lab)
    check("a second SID continues a path", segment_continues_the_path, lab)
    check("probes cross denied and drained planes", probes_cross_what_is_denied, lab)
    check("a probe has the size asked for, or says why not", probes_have_the_size_asked_for, lab)
    check("a peer answers probes on each of its paths", peer_answers_probes, lab)
    check("ordinary IP crosses an SRv6 fabric at the full MTU", ordinary_ip_is_encapsulated, lab)
    check("probes in flight are bounded", probes_are_bounded, lab)


run(main)
