#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
"""The module plays each end of a stored stream: its handshake, its framing and its close."""

import errno
import select
import socket
import types

from mrctest import wire
from mrctest.peer import Peer, ScriptedLab
from mrctest.promises import STORED
from mrctest.sockets import Socket, wait
from mrctest.tap import check, run, wait_for

TEXT = b"hello, MRC"
CLIENT_PORT, SERVER_PORT, CLIENT_PSN, SERVER_PSN = 5000, 7000, 0x111111, 0x222222
# Of a handshake message. All but the features and the credit are drawn anew for each connection.
FEATURES, TOKEN, COOKIE, CREDIT = slice(3, 4), slice(4, 12), slice(12, 20), slice(44, 48)
SENDER, RECEIVER = slice(20, 24), slice(24, 28)

PACKETS = {name: wire.decode(bytes.fromhex(data)) for name, data in (
    line.split() for line in (STORED / "stream.hex").read_text().splitlines() if line[0] != "#")}


def patched(message, *changes):
    message = bytearray(message)
    for field, value in changes:
        message[field] = value
    return bytes(message)


def send_message(peer, name, *changes):
    stored = PACKETS[name]
    peer.send(stored.opcode, dqp=stored.dqp, payload=patched(stored.payload, *changes))


def expect_message(peer, name, *drawn, copied=()):
    """It must be the stored one, but for the fields that are `drawn` or `copied` into it."""
    stored = PACKETS[name]
    message = peer.expect(stored.opcode, dqp=stored.dqp).payload
    wanted = patched(stored.payload, *((field, message[field]) for field in drawn), *copied)
    assert message[:len(wanted)] == wanted, f"{name}:\n{message.hex()}, not\n{wanted.hex()}"
    return message


def write_fields(name):
    fields = vars(PACKETS[name])
    return {key: fields[key] for key in ("psn", "va", "rkey", "dmalen", "imm", "payload")
            if key in fields}


def bound_socket(peer, port, psn):
    sock = Socket(peer.lab.h0, socket.SOCK_STREAM, first_psn=psn, pmtu=1024, mpr=8, max_wimm=16,
                  features=7)
    sock.bind(peer.target, port)
    return sock


def as_server(lab, *changes):
    peer = Peer(lab)
    listener = bound_socket(peer, SERVER_PORT, SERVER_PSN)
    listener.listen()

    send_message(peer, "request", *changes)
    cookie = expect_message(peer, "challenge", COOKIE)[COOKIE]
    send_message(peer, "request-again", (COOKIE, cookie), *changes)
    qpn = expect_message(peer, "accept", SENDER, CREDIT)[SENDER]

    sock = listener.accept()
    for name in "data", "end":
        peer.send(PACKETS[name].opcode, dqp=int.from_bytes(qpn, "big"), **write_fields(name))
    for wanted in TEXT, b"":
        wait(sock, select.POLLIN)
        assert sock.recv(100) == wanted
    send_message(peer, "close", (RECEIVER, qpn))
    wait_for(lambda: sock.info().error == errno.EPIPE)


def as_client(lab):
    peer = Peer(lab)
    sock = bound_socket(peer, CLIENT_PORT, CLIENT_PSN)
    sock.start_connect(types.SimpleNamespace(address=peer.address, port=SERVER_PORT))

    request = expect_message(peer, "request", TOKEN, SENDER, CREDIT)
    to_client = (TOKEN, request[TOKEN]), (RECEIVER, request[SENDER])
    send_message(peer, "challenge", *to_client)
    expect_message(peer, "request-again",
                   copied=[(field, request[field]) for field in (TOKEN, SENDER, CREDIT)])
    send_message(peer, "accept", *to_client)
    sock.finish_connect()

    sock.send(TEXT)
    sock.shutdown(socket.SHUT_WR)
    for name in "data", "end":
        peer.expect(PACKETS[name].opcode, dqp=PACKETS[name].dqp, **write_fields(name))


def main():
    lab = ScriptedLab(planes=1)
    check("a server answers the stored client as it did, and reads its stream", as_server, lab)
    check("so it does for a later client, with more features and fields", as_server, lab,
          (FEATURES, b"\xff"), (slice(60, None), b"more" * 8))
    check("a client says to the stored server what it did", as_client, lab)


run(main)
