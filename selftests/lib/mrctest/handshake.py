# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The module's handshake, and a scripted client that opens a stream with it."""

import random
import socket

from . import wire
from .peer import PMTU, Peer
from .sockets import Socket
from .tap import PATIENCE

OPCODE, QPN = 0xFF, 1
REQUEST, CHALLENGE, ACCEPT, REJECT, CLOSE, PING, PONG, QUERY, LIMITS = range(1, 10)
STREAM, RDM = 1, 2
ABORTED = 2
MESSAGE = wire.Header("version:8 type:8 service:8 features:8 token:64 cookie:64 source_qpn:32 "
                      "dest_qpn:32 first_psn:32 source_port:16 dest_port:16 pmtu:16 max_wimm:16 "
                      "mpr:8 attempt:8 reason:8 client_plane:8 credit:32 _:96")


def encode(source, target, kind, **fields):
    message = MESSAGE.write({"version": 1, "type": kind, "service": STREAM, "pmtu": PMTU, "mpr": 1,
                             "max_wimm": 8, "source_qpn": Peer.qpn} | fields)
    return wire.encode(source.packed, target.packed, OPCODE, dqp=QPN, payload=message)


def decode(packet):
    """The fields of a handshake message, or None for any other packet."""
    if packet.opcode != OPCODE:
        return None
    fields = {}
    MESSAGE.read(packet.payload, 0, fields)
    return fields


def messages(peer, seconds):
    """Yields the handshake messages that the module sends in that time."""
    return filter(None, map(decode, peer.packets(seconds)))


class StreamClient(Peer):
    """Its `stream` is the socket that h0 accepted, and `credit` what that granted."""

    def __init__(self, lab, **options):
        self.attach(lab)
        self.key, self.token = 0, random.getrandbits(63) + 1
        listener = Socket(lab.h0, socket.SOCK_STREAM, **options)
        listener.bind(self.target)
        listener.listen()
        request = {"dest_port": listener.port, "first_psn": self.first_psn, "credit": 1 << 20}
        self.tell(REQUEST, **request)
        self.tell(REQUEST, cookie=self.hear(CHALLENGE)["cookie"], **request)
        accepted = self.hear(ACCEPT)
        self.target_qpn, self.credit = accepted["source_qpn"], accepted["credit"]
        self.stream = listener.accept()

    def tell(self, kind, **fields):
        self.inject(encode(self.address, self.target, kind, **{"token": self.token} | fields))

    def hear(self, kind):
        for message in messages(self, PATIENCE):
            if message["type"] == kind:
                return message
        raise AssertionError(f"no handshake message of type {kind}")
