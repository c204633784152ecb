#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug
"""Floods of connection requests, on a plane where every forged source would be a neighbour.

    h1, which forges --- h0, which listens
"""

import itertools
import socket
import time

from mrctest import handshake, wire
from mrctest.capture import ETH_P_ALL, decode_frame, packet_socket
from mrctest.flows import KIB, MIB, StreamFlow
from mrctest.lab import Lab, sh
from mrctest.libc import inside
from mrctest.memory import assert_growth, kernel_memory
from mrctest.peer import SO_RCVBUFFORCE
from mrctest.sockets import Socket
from mrctest.tap import PATIENCE, VIRTUAL_TIME, check, note, run, wait_for

# Several times what the neighbour table holds.
COUNT = 4000
BACKLOG = 16
FORGER = bytes.fromhex("020000000001")


class Flooder:
    def __init__(self, lab):
        self.lab = lab
        self._socket = packet_socket(lab.h1)
        with inside("h1"):
            self._socket.bind(("plane0", 0))
        mac = sh("ip -n h0 -br link show plane0").split()[2]
        self._header = bytes.fromhex(mac.replace(":", "")) + FORGER + b"\x86\xdd"

    def send(self, datagrams):
        """Returns how many bytes that was."""
        total = 0
        for count, datagram in enumerate(datagrams):
            total += self._socket.send(self._header + datagram)
            if count % 100 == 99:
                time.sleep(0.001)
        return total


def listener_on(host, kind=socket.SOCK_STREAM):
    listener = Socket(host, kind)
    listener.bind(host.address)
    listener.listen(BACKLOG)
    return listener


def sent_by(host):
    """Frames and bytes, neighbour discovery included."""
    with inside(host.name), open("/proc/thread-self/net/dev") as table:
        rows = [row.split(":")[1].split() for row in table if "plane" in row]
    return sum(int(row[9]) for row in rows), sum(int(row[8]) for row in rows)


def real_client_is_served(lab):
    """Its address is new to h0, which needs room for one more neighbour."""
    start = time.monotonic()
    StreamFlow(lab.h1, lab.h0).transfer(64 * KIB)
    assert time.monotonic() - start < (0.1 if VIRTUAL_TIME else PATIENCE)


def forged_sources(lab, make):
    flooder, port = Flooder(lab), listener_on(lab.h0).port
    datagrams = [make(lab.h1.address + (1 << 40) + n, port, n) for n in range(COUNT)]
    # h0 may still be soliciting some sources of the last flood, and would drop its answers to them.
    sh("ip -n h0 -6 neigh flush nud incomplete")
    counted, memory, before = lab.h0.count(), kernel_memory(), sent_by(lab.h0)
    size = flooder.send(datagrams)
    wait_for(lambda: counted()["plane0-tx"] + counted()["plane1-tx"] >= COUNT, 0.2)
    assert_growth(memory, MIB)
    neighbours = len(sh("ip -n h0 -6 neigh show nud all").splitlines())

    # Whatever solicitations the flood began have ended by then.
    time.sleep(4)
    frames, octets = (now - then for now, then in zip(sent_by(lab.h0), before))
    note(f"{COUNT} frames of {size} bytes drew {frames} of {octets}; {neighbours} neighbours")
    assert frames <= COUNT + 400 and neighbours < 200
    assert counted()["qps-connected"] == counted()["drop-no-neighbour"] == 0, counted()

    flooder.send(datagrams[:COUNT // 2])
    real_client_is_served(lab)
    return (octets - 400 * 100) / size


def requests_from_forged_sources(lab, attempts):
    assert forged_sources(lab, lambda source, port, n: handshake.encode(
        source, lab.h0.address, handshake.REQUEST, token=n + 1, dest_port=port,
        attempt=n % attempts)) <= 1


def pings_from_forged_sources(lab):
    assert forged_sources(lab, lambda source, port, n: handshake.encode(
        source, lab.h0.address, handshake.PING, token=n + 1, attempt=n % 8)) <= 1


def probes_from_forged_sources(lab):
    """The specification makes the answer 20 bytes longer than the probe."""
    assert forged_sources(lab, lambda source, port, n: wire.encode(
        source.packed, lab.h0.address.packed, wire.ENDPOINT_REQUEST, dqp=wire.ENDPOINT_QPN,
        op=wire.EV_PROBE)) <= 114 / 94


def requests_with_cookies(lab, kind, service):
    """The flooder does receive at its address, and the listener accepts nothing."""
    flooder, port, source = Flooder(lab), listener_on(lab.h0, kind).port, lab.h1.new_address()
    tap = packet_socket(lab.h1, ETH_P_ALL)
    tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, MIB)
    tap.settimeout(PATIENCE)

    def request(token, cookie=0):
        return handshake.encode(source, lab.h0.address, handshake.REQUEST, service=service,
                                token=token, cookie=cookie, dest_port=port)

    def challenges():
        while True:
            packet = decode_frame(tap.recv(KIB), 0, False)
            message = packet and handshake.decode(packet)
            if message and message["type"] == handshake.CHALLENGE:
                yield message["token"], message["cookie"]

    counted, memory = lab.h0.count(), kernel_memory()
    for first in range(1, COUNT + 1, 50):
        flooder.send(request(token) for token in range(first, first + 50))
        flooder.send([request(*each) for each in itertools.islice(challenges(), 50)])
    wait_for(lambda: counted()["listen-overflows"] == COUNT - BACKLOG - 1, 0.2)
    assert_growth(memory, 3 * MIB)
    assert counted()["qps-connected"] <= BACKLOG + 1
    real_client_is_served(lab)


def main():
    lab = Lab("--direct", planes=2)
    check("requests from forged sources hold nothing, amplify nothing and keep no client out",
          requests_from_forged_sources, lab, 1)
    check("nor do those that ask for their answer on another plane",
          requests_from_forged_sources, lab, 8)
    check("nor do PINGs", pings_from_forged_sources, lab)
    check("nor do EV probes", probes_from_forged_sources, lab)
    for name, kind, service in (("stream", socket.SOCK_STREAM, handshake.STREAM),
                                ("rdm", socket.SOCK_RDM, handshake.RDM)):
        check(f"{name}: requests with cookies fill one listener's backlog, and no more",
              requests_with_cookies, lab, kind, service)


run(main)
