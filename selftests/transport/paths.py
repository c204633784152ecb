#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""Paths are left when they fail and taken up when they mend, with no daemon to help."""

import socket
import time

from mrctest import wire
from mrctest.capture import Capture, writes_in
from mrctest.flows import KIB, MIB, RdmFlow, run_for
from mrctest.lab import Lab
from mrctest.libc import inside
from mrctest.tap import UNLESS_VIRTUAL_TIME, check, defer, note, run, wait_for

RATE = 10


def warm_flow(lab):
    flow = RdmFlow(lab.h0, lab.h1, chunk=64 * KIB, slots=64)
    flow.transfer(MIB)
    return flow


def bad_planes(lab, flow):
    """The plane of each retired path."""
    return [path["plane"] for path in lab.h0.paths(flow.receiver.address)
            if path["state"] == "assumed-bad"]


def lossless_transfer(flow):
    """Returns each plane's share of it."""
    before = flow.sender.info()
    flow.transfer(MIB)
    assert flow.sender.info().retransmits == before.retransmits
    packets = flow.plane_packets(before.plane_packets)
    return [count / sum(packets) for count in packets]


def assert_all_planes_used(flow):
    """A plane that has come back is given little at first."""
    lossless_transfer(flow)
    shares = lossless_transfer(flow)
    assert min(shares) > 0.1, shares


def healthy_fabric(lab):
    counted = lab.h0.count()
    flow = warm_flow(lab)
    flow.transfer(4 * MIB)
    counters = counted()
    assert counters["paths-retired"] == counters["retransmits"] == 0, counters


def dead_spine(lab):
    """The spine may carry the responder's SACKs too, and a lost one can cost a resend. So the
    responder finds the fault first, with data of its own.
    """
    flow = warm_flow(lab)
    back = RdmFlow(lab.h1, lab.h0, addresses=(flow.receiver.address, flow.sender.address))
    lab.fail("switch p2spine1")
    back.transfer(MIB)
    flow.transfer(2 * MIB)
    assert bad_planes(lab, flow) == [2]
    assert lossless_transfer(flow)[2] > 0.1


def plane_returns_after_a_long_time(lab):
    flow = warm_flow(lab)
    lab.fail("plane 5")
    flow.transfer(MIB)
    assert bad_planes(lab, flow) == [5, 5]
    time.sleep(3600)
    counted = lab.h0.count()
    lab.restore("plane 5")
    wait_for(lambda: not bad_planes(lab, flow), 0.5)
    assert counted()["paths-revived"] == 2
    assert_all_planes_used(flow)


def next_connection_knows(lab):
    flow = warm_flow(lab)
    lab.fail("plane 1")
    flow.transfer(MIB)
    flow.close()
    assert lossless_transfer(
        RdmFlow(lab.h0, lab.h1, addresses=(flow.sender.address, flow.receiver.address)))[1] == 0


def plain_ip_avoids_a_dead_plane(lab):
    """No MRC connection exists to find the fault."""
    def udp_socket(host, address):
        with inside(host.name):
            sock = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        defer(sock.close)
        sock.bind((str(address), 0))
        return sock

    def arrivals():
        for sender in senders:
            sender.sendto(b"x", receiver.getsockname())
        time.sleep(0.01)
        count = 0
        while True:
            try:
                count += len(receiver.recv(1))
            except BlockingIOError:
                return count

    source, receiver = lab.h0.new_address(), udp_socket(lab.h1, lab.h1.new_address())
    senders = [udp_socket(lab.h0, source) for _ in range(64)]
    capture = Capture(lab.h1)
    assert arrivals() == len(senders)
    assert len({plane for frame, plane, _ in capture.frames() if frame.endswith(b"x")}) > 4
    lab.fail("plane 0-3")
    wait_for(lambda: arrivals() == len(senders), 0.05)


def replies_avoid_a_dead_way_back(lab):
    flow = warm_flow(lab)
    lab.fail("port h1 4", "--one-way")
    flow.transfer(4 * MIB)
    capture = Capture(lab.h1)
    flow.transfer(MIB)
    planes = {p.plane for p in capture.stop() if p.opcode in (wire.SACK, wire.ACK)}
    assert planes and 4 not in planes, planes


def carrier(lab, host):
    """Neither host has to lose a packet to learn of it."""
    flow = warm_flow(lab)
    counted = lab.h0.count()
    lab.fail(f"port {host.name} 2,6", "--carrier")
    time.sleep(0.02)
    shares = lossless_transfer(flow)
    assert shares[2] == shares[6] == 0, shares
    assert counted()["tx-port-status" if host is lab.h0 else "rx-port-status"] > 0
    lab.restore(f"port {host.name} 2,6")
    time.sleep(0.02)
    assert_all_planes_used(flow)


def denied_path(lab):
    flow = warm_flow(lab)
    sid = lab.h0.paths(flow.receiver.address)[5]["sid"]

    def used():
        capture = Capture(lab.h0)
        lossless_transfer(flow)
        return {socket.inet_ntop(socket.AF_INET6, write.sid)
                for write in writes_in(capture.stop(), outgoing=True)}

    everything = used()
    lab.h0.mrc(f"denial add sid {sid}")
    try:
        assert everything - used() == {sid}
    finally:
        lab.h0.mrc(f"denial del sid {sid}")
    assert used() == everything


def grey_plane(lab, fault, least_gbps=0):
    """Spraying evenly would hold every plane to the pace of this one."""
    flow = warm_flow(lab)
    lab.fail("plane 3", fault)
    flow.run(6 * MIB)
    before = flow.plane_packets()
    rate, = run_for([flow], 0.001)
    packets = flow.plane_packets(before)
    carried = rate * packets[3] / sum(packets)
    note(f"{rate:.1f} Gb/s in virtual time, {carried:.2f} of them on that plane")
    assert rate > 0.8 * 7 * RATE and carried >= least_gbps
    flow.transfer()


def main():
    lab = Lab(shape=f"--rate {RATE}gbit --delay 2us")
    check("a healthy fabric retires nothing and resends nothing", healthy_fabric, lab)
    check("a dead spine costs only its own path", dead_spine, lab)
    check("probes bring a plane back after an hour", plane_returns_after_a_long_time, lab)
    check("the next connection avoids a dead plane without loss", next_connection_knows, lab)
    check("ordinary IP finds its way round dead planes", plain_ip_avoids_a_dead_plane, lab)
    check("acknowledgements leave a dead way back", replies_avoid_a_dead_way_back, lab)
    check("ports without carrier are left, and taken up again", carrier, lab, lab.h0)
    check("so are the peer's, by its port status", carrier, lab, lab.h1)
    check("a denied path carries no data until it is allowed", denied_path, lab)
    check("a slow plane carries what it can", grey_plane, lab, "--rate 1gbit", 0.3)
    check("a late plane does not hold back the rest", grey_plane, lab, "--delay 1ms")
    check("nor does a lossy one", grey_plane, lab, "--loss 5")


run(main, skip=UNLESS_VIRTUAL_TIME)
