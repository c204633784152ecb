#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""The short handshake with a peer that was just heard from, cookies, and the news of a close."""

import socket
import time

from mrctest import handshake
from mrctest.flows import MIB, RdmFlow
from mrctest.handshake import ACCEPT, CHALLENGE, REQUEST
from mrctest.lab import Lab
from mrctest.peer import Peer, ScriptedLab
from mrctest.sockets import Socket, connect_streams
from mrctest.tap import UNLESS_VIRTUAL_TIME, check, run, scope

COOKIE_SECONDS = 8


def acquainted(lab):
    addresses = lab.h0.new_address(), lab.h1.new_address()
    connect_streams(lab.h0, lab.h1, addresses=addresses)
    return lambda: connect_streams(lab.h0, lab.h1, addresses=addresses)


def takes_one_round_trip(lab):
    connect = acquainted(lab)
    counted = lab.h0.count()
    for _ in range(200):
        connect()
        time.sleep(COOKIE_SECONDS / 160)
    # The cookie runs out once or twice.
    assert 200 < counted()["tx-handshakes"] == counted()["rx-handshakes"] <= 202, counted()
    assert min(counted()[f"{plane}-tx"] for plane in lab.h0.planes) > 60, counted()


def outlives_a_silent_plane(lab):
    connects = [acquainted(lab) for _ in range(24)]
    lab.fail("plane 1")
    counted = lab.h0.count()
    for connect in connects:
        start = time.monotonic()
        connect()
        assert time.monotonic() - start < 0.003
    assert counted()["tx-handshakes"] > len(connects), "no request met the silent plane"


def close_needs_one_plane():
    lab = Lab("--direct", planes=8)
    flows = [RdmFlow(lab.h0, lab.h1) for _ in range(4)]
    for flow in flows:
        flow.transfer(MIB)
    for plane in range(7):
        lab.fail(f"plane {plane}")
    for flow in flows:
        flow.close()


class Client(Peer):
    def __init__(self, lab, listener, target):
        self.attach(lab, (lab.h1.new_address(), target))
        self._port = listener.port

    def ask(self, token, cookie=0):
        self.inject(handshake.encode(self.address, self.target, REQUEST, token=token, cookie=cookie,
                                     source_qpn=100 + token, dest_port=self._port))
        answer, = (each for each in handshake.messages(self, 0.01) if each["token"] == token)
        return answer


def two_clients(lab):
    listener, target = Socket(lab.h0, socket.SOCK_STREAM), lab.h0.new_address()
    listener.bind(target)
    listener.listen()
    return [Client(lab, listener, target) for _ in range(2)]


def cookie_is_bound_to_its_address_and_time(lab):
    client, other = two_clients(lab)
    cookie = client.ask(1)["cookie"]
    assert [client.ask(token, cookie)["type"] for token in (1, 2)] == [ACCEPT, ACCEPT]
    assert client.ask(3, cookie ^ 1)["type"] == other.ask(3, cookie)["type"] == CHALLENGE
    time.sleep(COOKIE_SECONDS)
    assert client.ask(4, cookie)["type"] == CHALLENGE


def late_copy_opens_nothing(lab):
    client, _ = two_clients(lab)
    cookie, counted = client.ask(1)["cookie"], lab.h0.count()
    assert client.ask(2, cookie)["type"] == ACCEPT
    for delay in 3, COOKIE_SECONDS:
        time.sleep(delay)
        client.ask(2, cookie)
    assert counted()["qps-connected"] == 1


def main():
    with scope():
        lab = Lab("--direct", planes=2)
        check("a peer that was just heard from is reached in one round trip",
              takes_one_round_trip, lab)
        check("and within 3 ms if the plane on which it is asked is silent",
              outlives_a_silent_plane, lab)
    check("an idle queue pair hears of a close when seven planes of eight are silent",
          close_needs_one_plane)
    lab = ScriptedLab()
    check("a cookie serves one address, for some seconds", cookie_is_bound_to_its_address_and_time,
          lab)
    check("a late copy of a request opens no second connection", late_copy_opens_nothing, lab)


run(main, skip=UNLESS_VIRTUAL_TIME)
