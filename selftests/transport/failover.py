#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: debug timed
# long-guests: stock 6.1 latest
"""Planes and peers that die with their links up, so that only silence tells of it."""

import errno
import socket
import time

from mrctest.capture import Capture, writes_in
from mrctest.flows import FLOWS, KIB, MIB, RdmFlow
from mrctest.lab import Lab
from mrctest.sockets import listening_pair
from mrctest.tap import SLOW_IF_EMULATED, VIRTUAL_TIME, check, note, raises, run, wait_for

# In seconds: two timeouts far enough apart to tell, and how late each may strike. The handshake
# has to fit in the shorter one, and takes most of a second when emulated under KASAN.
TIMEOUTS, SLACK = ((0.05, 0.4), 0.03) if VIRTUAL_TIME else ((3, 6), 2)
DEAD_PLANES = (0,) if SLOW_IF_EMULATED else range(8)


def seven_planes_die(lab, kind, dead, survivor):
    flow = kind(lab.h0, lab.h1)
    flow.run(MIB)
    assert all(flow.plane_packets())
    counted = lab.h0.count()
    lab.fail(f"plane {dead}", during=flow)
    flow.run(2 * MIB)
    flow.transfer()
    note(f"longest pause {flow.longest_pause * 1e3:.2f} ms")

    before, capture = flow.plane_packets(), Capture(lab.h1)
    flow.transfer(MIB)
    assert {write.plane for write in writes_in(capture.stop(), outgoing=False)} == {survivor}
    sent = flow.plane_packets(before)
    assert sent[survivor] == sum(sent), sent
    assert counted()["retransmits"] > 0

    # The planes were suspended at once. Retiring them takes rounds of probes, not bytes.
    wait_for(lambda: counted()["planes-retired"] >= 7)
    flow.close()


def one_plane_is_dead(lab, plane, mute, deaf):
    """h0 connects. Nothing that `mute` sends on the plane arrives; the other way works."""
    lab.fail(f"port {mute.name} {plane}", "--one-way")
    # A probe of an earlier peer may have passed the port already, and is not to be captured.
    time.sleep(0.001)
    capture = Capture(deaf, 1000)
    for kind in FLOWS:
        flow = kind(lab.h0, lab.h1)
        flow.transfer(128 * KIB)
        flow.close()
    heard = {packet.plane for packet in capture.stop() if not packet.outgoing}
    assert heard and plane not in heard, heard


def peer_dies(lab, kind, timeout):
    flow = kind(lab.h0, lab.h1, timeout=int(timeout * 1000))
    flow.transfer(128 * KIB)
    counted = lab.h0.count()
    cut = time.monotonic()
    lab.fail("port h1 0-7")
    start = time.monotonic()
    with raises(errno.ETIMEDOUT):
        flow.run(MIB)
    assert 0.9 * timeout <= time.monotonic() - cut
    # A receiver whose credit was in flight at the cut gives up first, just before the sender.
    wait_for(lambda: counted()["qps-failed"] > 0)
    assert time.monotonic() - start <= timeout + SLACK


def peer_is_dead(lab):
    lab.fail("port h1 0-7")
    for timeout in TIMEOUTS:
        sock, listener = listening_pair(lab.h0, lab.h1, socket.SOCK_STREAM,
                                        timeout=int(timeout * 1000))
        capture, start = Capture(lab.h0), time.monotonic()
        sock.start_connect(listener)
        with raises(errno.ETIMEDOUT):
            sock.finish_connect()
        assert 0.9 * timeout <= time.monotonic() - start <= timeout + SLACK
        tried = {p.plane for p in capture.stop() if p.target == listener.address.packed}
        assert len(tried) == 8, tried


def outage_is_shorter_than_the_timeout(lab):
    flow = RdmFlow(lab.h0, lab.h1)
    flow.transfer(128 * KIB)
    lab.fail("port h1 0-7")
    flow.step()
    time.sleep(TIMEOUTS[0])
    assert flow.receiver.info().rx_bytes == flow.delivered < flow.sent
    lab.restore("port h1 0-7")
    flow.transfer()


def main():
    lab = Lab()
    for kind, dead, survivor in zip(FLOWS, ("0-6", "0-2,4-7"), (7, 3)):
        check(f"{kind.name}: seven of eight planes die in mid-transfer",
              seven_planes_die, lab, kind, dead, survivor)
    for plane in DEAD_PLANES:
        for mute, deaf in lab.hosts, lab.hosts[::-1]:
            check(f"connect, acknowledge and close with plane {plane} dead from {mute.name}",
                  one_plane_is_dead, lab, plane, mute, deaf)
    for kind in FLOWS:
        for timeout in TIMEOUTS:
            check(f"{kind.name}: a peer that dies gives an error after the {timeout} s asked for",
                  peer_dies, lab, kind, timeout,
                  skip=None if timeout == TIMEOUTS[0] else SLOW_IF_EMULATED)
    check("connecting to a dead peer gives an error after the timeout", peer_is_dead, lab,
          skip=SLOW_IF_EMULATED)
    check("a connection outlives an outage of every plane", outage_is_shorter_than_the_timeout, lab)


run(main)
